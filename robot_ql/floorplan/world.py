"""A world: the plan that the robot knows, and what only the simulator knows."""

import json
import re
import textwrap
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import shapely

from robot_ql.errors import InputError, suggest
from robot_ql.floorplan.plan import Plan
from robot_ql.floorplan.units import check_units
from robot_ql.floorplan.world_file import Layout, Simulation, WorldFile
from robot_ql.inputs import Source, note_inputs, set_aside
from robot_ql.notebook import Displayed
from robot_ql.robot.spec import Imperfections, RobotFile, RobotSpec, load_robot
from robot_ql.shipped import locate
from robot_ql.yaml_files import parse_yaml, read_yaml, validate

_UNNAMED = "world"
_YAML_TEXT = re.compile(r"\n|\brooms\W?:")


@dataclass(frozen=True, eq=False)
class World(Displayed):
    """A plan with its robot, and how the simulated building and robot differ from them."""

    name: str
    plan: Plan
    simulation: Simulation
    imperfections: Imperfections = field(default_factory=Imperfections)
    sources: tuple[Source, ...] = ()
    """The files that it was made from."""

    def __post_init__(self) -> None:
        where = f"{self.plan.source}: simulation"
        by_door = {key: self._by_door_name(key) for key in ("doors_open", "sills")}
        self.plan.check_on_plan("simulation.slow_floors", self.simulation.slow_floors)
        self.plan.check_on_plan("simulation.clutter", self.simulation.clutter)
        object.__setattr__(self, "simulation", self.simulation.model_copy(update=by_door))
        for room in self.simulation.rubbish:
            if room not in self.plan.rooms:
                raise InputError(f"{where}.rubbish: no room is called '{room}'. {suggest(room, self.plan.rooms)}")

    def _by_door_name(self, key: str) -> dict[str, float]:
        """A field of `simulation`, with each door under the name that the plan gives it."""
        where, given = f"{self.plan.source}: simulation.{key}", getattr(self.simulation, key)
        named = {self.plan.doors[self.plan.door_number(name, where)].name: value for name, value in given.items()}
        if len(named) < len(given):
            raise InputError(f"{where}: a door is listed twice, with its rooms in either order. Remove one.")
        return named

    def __repr__(self) -> str:
        return f"<World {self.name}: {len(self.plan.rooms)} rooms, {len(self.plan.doors)} doors>"

    def __reduce__(self) -> tuple[object, ...]:
        return _rebuild, (self.name, self.plan, self.simulation.model_dump_json(), self.imperfections, self.sources)

    @property
    def robot(self) -> RobotFile:
        return RobotFile.model_construct(**dict(self.plan.robot), imperfections=self.imperfections)

    def with_robot(self, robot: RobotSpec) -> "World":
        """The same building with another robot, which must fit its doors. A robot file brings its imperfections."""
        imperfections = robot.imperfections if isinstance(robot, RobotFile) else self.imperfections
        return replace(self, plan=self.plan.with_robot(robot), imperfections=imperfections)

    def with_robot_file(self, name: str | Path) -> "World":
        """The same, given a robot file's path or a shipped robot's name. The file becomes one of the sources."""
        with set_aside() as sources:
            robot = load_robot(name)
        note_inputs(sources)
        return self.with_robot(robot).with_sources(sources)

    def with_sources(self, more: Iterable[Source]) -> "World":
        return replace(self, sources=tuple(dict.fromkeys((*self.sources, *more))))

    def to_fields(self) -> dict[str, Any]:
        """Everything about this world as JSON values, with no reference to another file."""
        walls = self.plan.map_walls
        return {
            "name": self.name,
            "layout": self.plan.layout.model_dump(mode="json", exclude_none=True),
            "map_walls": None if walls is None else walls.wkb_hex,
            "robot": self.robot.model_dump(mode="json"),
            "simulation": self.simulation.model_dump(mode="json", exclude_none=True),
        }

    @classmethod
    def from_fields(cls, fields: dict[str, Any], source: str) -> "World":
        layout = validate(Layout, fields["layout"], source)
        robot = validate(RobotFile, fields["robot"], source)
        plan = Plan(layout, robot, shapely.from_wkb(fields["map_walls"]), source)
        return cls(str(fields["name"]), plan, validate(Simulation, fields["simulation"], source), robot.imperfections)


WorldLike = World | str | Path | Mapping[Any, Any]
"""A world, a file's path, a shipped world's name, or what a file holds, as YAML text or a dict."""
RobotLike = RobotSpec | str | Path
"""A robot, a file's path or a shipped robot's name."""


@lru_cache(maxsize=4)
def _rebuild(
    name: str, plan: Plan, simulation: str, imperfections: Imperfections, sources: tuple[Source, ...]
) -> World:
    return World(name, plan, Simulation.model_validate_json(simulation), imperfections, sources)


def load_world(name: str | Path) -> World:
    """A world file, given its path or a shipped world's name."""
    with set_aside() as sources:
        world = _read_world(name)
    note_inputs(sources)
    return world.with_sources(sources)


def _read_world(name: str | Path) -> World:
    path = locate("world", name)
    if zipfile.is_zipfile(path):
        raise InputError(
            f"{path}: is a table, not a world. To train it further: `robot-ql train WORLD -o {path} --resume`"
        )
    return _build_world(read_yaml(path), path, str(name))


def _build_world(fields: dict[str, Any], path: Path, source: str) -> World:
    file = validate(WorldFile, fields, path)
    check_units(file, source)
    if isinstance(file.robot, str):
        robot = load_robot(file.robot, path.parent)
    else:
        robot = validate(RobotFile, file.robot or {}, f"{path}: robot")
    map_walls = None
    if file.map:
        from robot_ql.floorplan.map_walls import walls_of
        from robot_ql.floorplan.ros_map import read_map

        map_walls = walls_of(read_map(path.parent / file.map))
    plan = Plan(file.layout(), robot, map_walls, source)
    return World(file.name or path.stem, plan, file.simulation, robot.imperfections)


def _world_from_text(text: str) -> World:
    """Any files that it names are looked for in the current folder."""
    fields = parse_yaml(textwrap.dedent(text), Path(_UNNAMED))
    with set_aside() as sources:
        world = _build_world(fields, Path(_UNNAMED), _UNNAMED)
    note_inputs(sources)
    return world.with_sources(sources)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else dict(value) if isinstance(value, Mapping) else str(value)


def as_world(world: WorldLike, robot: RobotLike | None = None) -> World:
    """A world however it is given, with another `robot` in it if there is one."""
    if isinstance(world, Mapping):
        world = _world_from_text(json.dumps(world, ensure_ascii=False, default=_plain))
    elif isinstance(world, str) and _YAML_TEXT.search(world):
        world = _world_from_text(world)
    elif isinstance(world, str | Path):
        world = load_world(world)
    elif not isinstance(world, World):
        raise InputError(f"`world=`: is a {type(world).__name__}. Give a file, a name, YAML text, a dict or a World.")
    if isinstance(robot, str | Path):
        return world.with_robot_file(robot)
    if robot is not None and not isinstance(robot, RobotSpec):
        raise InputError(f"`robot=`: is a {type(robot).__name__}. Give a file, a name or what `load_robot()` returns.")
    return world if robot is None else world.with_robot(robot)
