"""Importing a map: survey it, check the world, and only then write its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
import yaml
from PIL import Image

from robot_ql.errors import InputError
from robot_ql.files import atomic_write, check_writable
from robot_ql.floorplan.plan import Plan
from robot_ql.floorplan.ros_map import OccupancyMap, find_image, read_description
from robot_ql.floorplan.world_file import Spot, WorldFile
from robot_ql.geometry import Point, Pose
from robot_ql.inputs import Role, Source, announce_output, check_distinct, check_not_among, ways_to
from robot_ql.mapping.charger import docked_at, docked_near
from robot_ql.mapping.mask import read_mask
from robot_ql.mapping.names import LONGEST_NAME, one_line
from robot_ql.mapping.room_extraction import RoomExtraction, extract_rooms
from robot_ql.mapping.source import MapSource
from robot_ql.mapping.world_writer import WorldDraft
from robot_ql.robot.spec import RobotSpec, load_robot
from robot_ql.yaml_files import validate

_SMALLEST_NOTED_AREA = 0.25


@dataclass(frozen=True, eq=False)
class ImportedMap:
    """A world that has been checked, and is ready to be saved."""

    map: OccupancyMap
    survey: RoomExtraction
    plan: Plan
    files: Mapping[Path, bytes]
    """The world file, last, after any copy of its map."""
    notes: Sequence[str] = ()
    """What was assumed, or was given and could not be used."""

    def save(self) -> None:
        for (path, content), role in zip(self.files.items(), _roles(len(self.files)), strict=True):
            with atomic_write(path, updates=role) as file:
                file.write(content)

    def label_image(self) -> Image.Image:
        """A 16-bit image the size of the map's own: each pixel's room number, or 0."""
        whole = np.zeros(self.map.image_shape, np.uint16)
        whole[self.map.window] = self.survey.labels
        return Image.fromarray(whole[::-1])

    def save_labels(self, path: Path) -> None:
        with atomic_write(path) as file:
            self.label_image().save(file, "PNG")


def import_map(
    source: MapSource | Path | str,
    world: Path | str,
    robot: RobotSpec | Path | str | None = None,
    force: bool = False,
    pictures: Sequence[Path] = (),
    *,
    keep_out: Sequence[shapely.Geometry | Path | str] = (),
    charger: Pose | None = None,
    spots: Mapping[str, Spot] | None = None,
    earlier_rooms: Mapping[str, shapely.Geometry] | None = None,
    home: Point | None = None,
    name: str | None = None,
    update: bool = False,
) -> ImportedMap:
    """The world of a map, to be saved at `world`. Lengths are in the map's own frame.

    - `robot`: a spec is written into the world. A robot file, or a shipped robot, is named in it.
    - `pictures`: the caller's outputs, which are checked with the world's.
    - `keep_out`: areas, or the YAML files of Nav2 masks. Floor that they shut off is left out.
    - `charger`, `spots`: one that is not on open floor becomes a comment, and is among the `notes`.
    - `earlier_rooms`: outlines by name. A room that mostly is one of them keeps its name.
    - `home`: where the robot is, which decides the side of the zones that is kept. By default, at its charger.
    - `name`: the world's, if not its file's.
    - `update`: the caller has announced `world` as an output itself, and any world that is there is replaced.
    """
    source, world = source if isinstance(source, MapSource) else MapSource.open(Path(source)), Path(world)
    spec = load_robot(robot) if isinstance(robot, Path | str) else robot or RobotSpec()
    map = source.read()
    masks = [Path(each) for each in keep_out if isinstance(each, Path | str)]
    zones, notes = _zones_of(masks, map)
    zones += [each for each in keep_out if not isinstance(each, Path | str)]
    if source.vacuum:
        zones += source.vacuum.keep_out
        notes += source.vacuum.notes
    map_path, files = source.attach_to(world)
    _check_outputs([*files, world], pictures, source, masks, update)
    if not (force or update):
        _check_replaceable(world, files)

    home = home or (charger.point if charger else source.vacuum.dock if source.vacuum else None)
    found = extract_rooms(map, spec, source.path, zones, source.segments(map), earlier_rooms or {}, spots or (), home)
    if gone := [room for room in earlier_rooms or () if room not in found.names]:
        notes.append(f"No room is now called {', '.join(gone)}.")
    name = name or one_line(world.stem)[:LONGEST_NAME] or "home"
    draft = WorldDraft(found, name, map_path, _robot_entry(robot or spec, world.parent), notes=notes)
    origin = f"the world found in {source.path}"
    plan = _plan_of(draft, spec, origin)
    if charger:
        draft.add_charger(docked_at(plan, charger), charger.point)
    elif source.vacuum and source.vacuum.dock:
        draft.add_charger(docked_near(plan, source.vacuum.dock, source.vacuum.dock_heading), source.vacuum.dock)
    if draft.charger:
        plan = _plan_of(draft, spec, origin)
    if spots:
        draft.add_spots(spots, plan)
        plan = _plan_of(draft, spec, origin)
    return ImportedMap(map, found, plan, files | {world: draft.text().encode()}, draft.all_notes())


def _plan_of(draft: WorldDraft, robot: RobotSpec, origin: str) -> Plan:
    """From the text, so that what is checked is what will be read."""
    layout = validate(WorldFile, yaml.load(draft.text(), yaml.BaseLoader), origin).layout()
    return Plan(layout, robot, draft.found.walls, origin)


def _zones_of(masks: Sequence[Path], map: OccupancyMap) -> tuple[list[shapely.Geometry], list[str]]:
    zones, notes = [], []
    for path in masks:
        mask = read_mask(path, map)
        zones += mask.zones
        if not mask.zones:
            notes.append(f"{path.name} bars no floor. Zones must be black; check its origin and negate too.")
        if mask.graded_area >= _SMALLEST_NOTED_AREA:
            notes.append(f"{path.name} only grades {mask.graded_area:.1f} m2 of floor. To bar that, paint it black.")
    return zones, notes


def _robot_entry(robot: RobotSpec | Path | str, folder: Path) -> object:
    if isinstance(robot, RobotSpec):
        return robot.model_dump(mode="json", exclude_defaults=True)
    return ways_to(Path(robot), folder)[0] if Path(robot).is_file() else str(robot)


def _roles(count: int) -> tuple[Role, ...]:
    """Of the files that an import writes. The image's copy, or both files of the map, may not be needed."""
    return (Role.IMAGE, Role.MAP, Role.WORLD)[-count:]


def _check_outputs(
    files: list[Path], pictures: Sequence[Path], source: MapSource, masks: Sequence[Path], update: bool
) -> None:
    # A map's copy may replace an earlier copy, but never what it is made from.
    inputs = [Source(source.image, Role.MAP if source.vacuum else Role.IMAGE), Source(source.path, Role.MAP)]
    for mask in masks:
        inputs += [Source(mask, Role.OTHER), Source(find_image(read_description(mask), mask), Role.OTHER)]
    outputs = [*pictures, *files]
    for number, path in enumerate(outputs):
        check_writable(path)
        check_not_among(path, inputs)
        check_distinct(path, outputs[:number])
    for path, role in zip(files, _roles(len(files)), strict=True):
        if not (update and role is Role.WORLD):
            announce_output(path, updates=role)


def _check_replaceable(world: Path, copies: Mapping[Path, bytes]) -> None:
    if world.exists():
        raise InputError(f"{world}: exists, and may hold your edits. Choose another name, or add `force=True`.")
    for path, content in copies.items():
        if path.is_file() and path.read_bytes() != content:
            raise InputError(f"{path}: exists, and is another map. Name the world differently, or add `force=True`.")
