"""The files of an exploration: the earlier map that it extends, if any, and the map and world that it leaves."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import shapely
import yaml

from robot_ql.errors import InputError
from robot_ql.files import atomic_write, check_writable, free_name, read_text
from robot_ql.floorplan.grid import RESOLUTION, Grid
from robot_ql.floorplan.ros_map import OccupancyMap, read_map
from robot_ql.floorplan.world import World, load_world
from robot_ql.geometry import Pose
from robot_ql.inputs import Role, Source, announce_output, check_not_among, same_file, set_aside
from robot_ql.mapping.importer import ImportedMap, import_map
from robot_ql.mapping.slam import Occupancy, save_ros_map
from robot_ql.mapping.slam.map_file import image_beside
from robot_ql.robot.spec import RobotSpec
from robot_ql.yaml_files import MAX_BYTES, read_yaml

_OCCUPIED_FROM = 65
_START_AFRESH = "Choose another name, or give `force=True` to start afresh."


class ExplorationFiles:
    """WORLD.yaml, with WORLD.map.yaml and its image. What is there already is extended, unless it is `forced` away."""

    def __init__(self, world: Path, inputs: Iterable[Source], force: bool) -> None:
        """Refuses, before the robot moves, to write where it cannot or where one of the `inputs` is."""
        if world.suffix.lower() not in (".yaml", ".yml"):
            raise InputError(f"{world}: a world is a YAML file. End the name with .yaml.")
        self.world, self.map = world, _map_beside(world)
        for path, role in ((world, Role.WORLD), (self.map, Role.MAP), (image_beside(self.map), Role.IMAGE)):
            check_writable(path)
            check_not_among(path, inputs)
            announce_output(path, updates=role)
        self.outputs = [world, self.map, image_beside(self.map)]
        self.earlier_world: World | None = None
        self.earlier_map: OccupancyMap | None = None
        self.kept_as: Path | None = None
        """The copy of the earlier world, once that has been rewritten."""
        self._replaced: OccupancyMap | None = None
        with set_aside(), suppress(*[InputError] * force):
            self._read_earlier()
        if self.earlier_world:
            self._replaced = self.earlier_map
        if force:
            self.earlier_world = self.earlier_map = None

    @property
    def keep_out(self) -> list[shapely.Geometry]:
        """An obstacle that was drawn in may be one that a lidar misses, so it counts as a zone too."""
        return [*self.earlier_world.plan.keep_out, *self.earlier_world.plan.obstacles] if self.earlier_world else []

    def save_map(self, occupancy: Occupancy, finished: bool) -> None:
        """Even `force` does not give up a whole world for part of one."""
        if self._replaced and (self.earlier_world or not finished):
            self._keep_earlier(self._replaced)
        save_ros_map(occupancy, self.map, extends=True)

    def save_world(self, robot: RobotSpec, start: Pose, docked: bool) -> ImportedMap:
        """From the saved map. Names, spots, zones and the charger are carried over from the earlier world."""
        plan = self.earlier_world.plan if self.earlier_world else None
        with set_aside():
            imported = import_map(
                self.map,
                self.world,
                robot.as_told(),
                keep_out=self.keep_out,
                charger=start if docked else plan.charger if plan else None,
                home=start.point,
                name=self.earlier_world.name if self.earlier_world else None,
                spots=plan.layout.spots if plan else None,
                earlier_rooms=dict(zip(plan.rooms, plan.floors, strict=True)) if plan else None,
                update=True,
            )
        imported.save()
        return imported

    def _read_earlier(self) -> None:
        path = self.map
        if self.world.exists():
            try:
                self.earlier_world = load_world(self.world)
            except InputError as error:
                raise InputError(
                    f"{error}\n{self.world}: cannot be extended until that is mended. {_START_AFRESH}"
                ) from None
            if self.earlier_world.plan.map_walls is None:
                raise InputError(f"{self.world}: exists, and was drawn, so it has no map to extend. {_START_AFRESH}")
            path = self.world.parent / {key.lower(): value for key, value in read_yaml(self.world).items()}["map"]
            if self.map.exists() and not same_file(path, self.map):
                raise InputError(f"{self.map}: exists, and is not the map of {self.world}. {_START_AFRESH}")
        if path.exists():
            self.earlier_map = read_map(path)

    def _keep_earlier(self, map: OccupancyMap) -> None:
        """The new world lacks the old one's comments and redrawn outlines, and a wrong pose could spoil the map."""
        self.kept_as = free_name(self.world.with_stem(f"{self.world.stem}-before"))
        copy = free_name(_map_beside(self.kept_as))
        save_ros_map(occupancy_of(map), copy)
        with set_aside():
            text = read_text(self.world, MAX_BYTES).replace("\N{NO-BREAK SPACE}", " ")
        document: Any = yaml.compose(text, yaml.BaseLoader)
        value = next(value for key, value in document.value if key.value.lower() == "map")
        before, after = text[: value.start_mark.index], text[len(text[: value.end_mark.index].rstrip()) :]
        with atomic_write(self.kept_as) as file:
            file.write(f"{before}{json.dumps(copy.name, ensure_ascii=False)}{after}".encode())


def occupancy_of(map: OccupancyMap) -> Occupancy:
    """Any ROS map on SLAM's own grid, whose axes are the frame's."""
    occupied = ~map.free & (map.occupancy >= _OCCUPIED_FROM)
    x, y, yaw = map.origin
    if not yaw and map.resolution == RESOLUTION:
        return Occupancy(map.free, occupied, (x, y))
    grid = Grid.covering(map.footprint().bounds, margin=0.1)
    free = map.resampled(map.free.astype(np.uint8), (*grid.origin, 0.0), RESOLUTION, grid.shape) > 0
    walls = np.zeros(grid.shape, bool)
    walls[grid.indices(map.to_frame((np.argwhere(occupied)[:, ::-1] + 0.5) * map.resolution))] = True
    walls |= map.resampled(occupied.astype(np.uint8), (*grid.origin, 0.0), RESOLUTION, grid.shape) > 0
    return Occupancy(free & ~walls, walls, grid.origin)


def _map_beside(world: Path) -> Path:
    return world.with_name(f"{world.stem}.map.yaml")
