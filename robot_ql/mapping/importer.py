"""Importing a map: survey it, check the world, and only then write its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from robot_ql.errors import InputError
from robot_ql.files import atomic_write, check_writable
from robot_ql.floorplan.plan import Plan
from robot_ql.floorplan.ros_map import OccupancyMap
from robot_ql.floorplan.world_file import WorldFile
from robot_ql.inputs import Role, Source, announce_output, check_distinct, check_not_among
from robot_ql.mapping.room_extraction import RoomExtraction, extract_rooms
from robot_ql.mapping.source import MapSource
from robot_ql.mapping.world_writer import world_text
from robot_ql.robot.spec import RobotSpec
from robot_ql.yaml_files import validate

_LONGEST_NAME = 80


@dataclass(frozen=True, eq=False)
class ImportedMap:
    """A world that has been checked, and is ready to be saved."""

    map: OccupancyMap
    survey: RoomExtraction
    plan: Plan
    files: Mapping[Path, bytes]
    """The world file, last, after any copy of its map."""

    def save(self) -> None:
        for (path, content), role in zip(self.files.items(), _roles(len(self.files)), strict=True):
            with atomic_write(path, updates=role) as file:
                file.write(content)

    def label_image(self) -> Image.Image:
        """A 16-bit image the size of the map's own: each pixel's room number, or 0."""
        whole = np.zeros(self.map.image_shape, np.uint16)
        (bottom, left), (height, width) = self.map.offset, self.survey.labels.shape
        whole[bottom : bottom + height, left : left + width] = self.survey.labels
        return Image.fromarray(whole[::-1])

    def save_labels(self, path: Path) -> None:
        with atomic_write(path) as file:
            self.label_image().save(file, "PNG")


def import_map(
    source: MapSource, world: Path, robot: RobotSpec | None = None, force: bool = False, pictures: Sequence[Path] = ()
) -> ImportedMap:
    """The world of a map, to be saved at `world`. `pictures` are the caller's outputs, checked with it."""
    robot = robot or RobotSpec()
    map = source.read()
    map_path, files = source.attach_to(world)
    _check_outputs([*files, world], pictures, source)
    if world.exists() and not force:
        raise InputError(f"{world}: exists, and may hold your edits. Choose another name, or add `force=True`.")
    for path, content in files.items():
        if path.is_file() and not force and path.read_bytes() != content:
            raise InputError(f"{path}: exists, and is another map. Name the world differently, or add `force=True`.")
    found = extract_rooms(map, robot, source.path)
    text = world_text(found, world.stem[:_LONGEST_NAME], map_path, robot)
    origin = f"the world found in {source.path}"
    layout = validate(WorldFile, yaml.load(text, yaml.BaseLoader), origin).layout()
    plan = Plan(layout, robot, found.walls, origin)
    return ImportedMap(map, found, plan, files | {world: text.encode()})


def _roles(count: int) -> tuple[Role, ...]:
    """Of the files that an import writes. The image's copy, or both files of the map, may not be needed."""
    return (Role.IMAGE, Role.MAP, Role.WORLD)[-count:]


def _check_outputs(files: list[Path], pictures: Sequence[Path], source: MapSource) -> None:
    outputs = [*pictures, *files]
    for number, path in enumerate(outputs):
        check_writable(path)
        # A map's copy may replace an earlier copy, but never the map that it is made from.
        check_not_among(path, [Source(source.image, Role.IMAGE), Source(source.path, Role.MAP)])
        check_distinct(path, outputs[:number])
    for path, role in zip(files, _roles(len(files)), strict=True):
        announce_output(path, updates=role)
