"""The plan: everything that the robot knows about the building, as shapes, a door graph and a grid."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
import shapely
from scipy import ndimage

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.errors import InputError, suggest
from robot_ql.floorplan.doors import Door, place_doors
from robot_ql.floorplan.grid import RESOLUTION, Grid, Window, signed_distance
from robot_ql.floorplan.world_file import Layout, Shape, Spot
from robot_ql.geometry import Point, Pose
from robot_ql.robot.spec import RobotSpec
from robot_ql.yaml_files import IN_METRES

NO_ROOM = -1
CHARGER = "charger"
MAX_SIDE = 200.0
MAX_WALL_THICKNESS = 1.0
START_CLEARANCE = 0.5
PASSING_MARGIN = 0.04
"""The least gap, in metres, that a path leaves between the robot and anything else."""
_LARGEST_HEADING = 100 * math.tau
"""No person or program means more turns than this, and the sums on a vast angle lose all of its precision."""
_KEEP_OUT_MARGIN = 0.05
_SNAP = 1e-6
_DOCK_DEPTH, _DOCK_WIDTH = 0.1, 0.24


class Plan:
    """The building as the robot knows it.

    Rooms and doors are numbered in the order in which the world file lists them.
    """

    def __init__(self, layout: Layout, robot: RobotSpec, map_walls: shapely.Geometry | None, source: str) -> None:
        self.layout, self.robot, self.map_walls, self.source = layout, robot.as_told(), map_walls, source
        self.rooms = tuple(layout.rooms)
        outlines = [shape.outline() for shape in layout.rooms.values()]
        self.bounds = tuple(shapely.total_bounds([*outlines, map_walls]).tolist())
        self._check_size()
        self.floors = self._floors(outlines)
        self.doors = place_doors(layout, self.floors, map_walls is None, source)
        self.doors_of: list[list[int]] = [[] for _ in self.rooms]
        for number, door in enumerate(self.doors):
            self._check_width(door)
            for room in door.rooms:
                self.doors_of[room].append(number)
        self.check_on_plan("obstacles", layout.obstacles)
        self.check_on_plan("keep_out", layout.keep_out)
        self.obstacles = [shape.outline() for shape in layout.obstacles]
        self.keep_out = [shape.outline() for shape in layout.keep_out]
        self.grid = Grid.covering(self.bounds, margin=layout.wall_thickness + 0.2)
        charger = layout.charger
        self.charger = Pose(*charger.at, math.radians(charger.facing_deg)) if charger else None
        if self.charger:
            self._check_charger(self.charger)
        for name, spot in layout.spots.items():
            self._check_spot(name, spot)
        self._start_spots: dict[int, Pose] = {}
        self._main_floors: dict[int, tuple[Window, Bools]] = {}

    def __reduce__(self) -> tuple[object, ...]:
        """A worker process builds a plan once, however many jobs bring it."""
        walls = None if self.map_walls is None else self.map_walls.wkb
        return _rebuild, (self.layout.model_dump_json(), self.robot.model_dump_json(), walls, self.source)

    def same_building(self, other: "Plan") -> bool:
        """Whether the two differ in their robots at most."""
        return (self.layout, self.rooms, self.map_walls) == (other.layout, other.rooms, other.map_walls)

    def with_robot(self, robot: RobotSpec) -> "Plan":
        """The same building with another robot, which must fit its doors."""
        return self if robot.as_told() == self.robot else Plan(self.layout, robot, self.map_walls, self.source)

    def room_number(self, name: str, where: str) -> int:
        if name not in self.rooms:
            raise InputError(f"{where}: no room is called '{name}'. {suggest(name, self.rooms)}")
        return self.rooms.index(name)

    def door_number(self, name: str, where: str) -> int:
        """A door by its name, or by its two rooms in either order if no other door joins them."""
        names = [door.name for door in self.doors]
        if name in names:
            return names.index(name)
        joining = [
            number
            for number, (first, second) in enumerate(door.rooms for door in self.doors)
            if name in (f"{self.rooms[first]}-{self.rooms[second]}", f"{self.rooms[second]}-{self.rooms[first]}")
        ]
        if len(joining) != 1:
            raise InputError(f"{where}: no door is called '{name}'. {suggest(name, names)}")
        return joining[0]

    @cached_property
    def walls(self) -> shapely.Geometry:
        if self.map_walls is not None:
            return self.map_walls
        half = self.layout.wall_thickness / 2
        borders = shapely.buffer(
            shapely.boundary(shapely.simplify(self.floors, _SNAP)), half, join_style="mitre", mitre_limit=2
        )
        openings = shapely.union_all([door.outline(door.depth + 2 * door.bulge + 0.02) for door in self.doors])
        # In floating point, the union of slanting walls that all but coincide now and then fills a whole room.
        walls = shapely.difference(shapely.union_all(borders, grid_size=_SNAP), openings, grid_size=_SNAP)
        return walls.simplify(2 * _SNAP)

    @cached_property
    def dock(self) -> shapely.Polygon:
        """The dock's footprint, just ahead of the docked robot. Empty if there is no charger."""
        if not self.charger:
            return shapely.Polygon()
        near, far, side = self.robot.radius, self.robot.radius + _DOCK_DEPTH, _DOCK_WIDTH / 2
        corners = [(near, -side), (far, -side), (far, side), (near, side)]
        return shapely.Polygon([self.charger.ahead(*corner).point for corner in corners])

    @cached_property
    def room_grid(self) -> Ints:
        """Each cell's room, or NO_ROOM."""
        rooms = np.full(self.grid.shape, NO_ROOM, dtype=np.int16)
        for number, floor in enumerate(self.floors):
            window = self.grid.window(floor.bounds)
            rooms[window][self.grid.inside(floor, window)] = number
        # Rooms that were drawn a wall apart, or whose border bends in the doorway, meet where the door would shut.
        for door in self.doors:
            doorway = door.outline(door.depth + 2 * door.bulge + 0.2)
            window = self.grid.window(doorway.bounds)
            shared = (NO_ROOM, *door.rooms) if door.bulge else (NO_ROOM,)
            gap = self.grid.inside(doorway, window) & np.isin(rooms[window], shared)
            across = [door.centre.offset_of(*point)[0] for point in self.grid.points(window, gap)]
            rooms[window][gap] = np.where(np.array(across) < 0, *door.rooms)
        return rooms

    @cached_property
    def surface_distance(self) -> Floats:
        """Each cell's signed distance to what a range sensor can see."""
        return signed_distance(self.grid.rasterize([self.walls, self.dock, *self.obstacles]))

    @cached_property
    def clearance(self) -> Floats:
        """Each cell's signed distance to anything that the robot must stay clear of."""
        if not self.keep_out:
            return self.surface_distance
        return np.asarray(np.minimum(self.surface_distance, self.keep_out_distance - np.float32(_KEEP_OUT_MARGIN)))

    @cached_property
    def keep_out_distance(self) -> Floats:
        """Each cell's signed distance to the keep-out zones, on a plan that has some."""
        return signed_distance(self.grid.rasterize(self.keep_out))

    def keep_out_gap(self, x: float, y: float) -> float:
        """Metres between the nearest keep-out zone and the rim of a robot that stands here."""
        return self.keep_out_distance.item(self.grid.index(x, y)) - self.robot.radius if self.keep_out else math.inf

    def check_on_plan(self, field: str, shapes: Sequence[Shape]) -> None:
        """A zone that misses every room was mistyped, and would leave unguarded what it was meant to guard."""
        outlines = np.array([shape.outline() for shape in shapes], dtype=object)
        touching = shapely.STRtree(self.floors).query(outlines, predicate="intersects")[0]
        for number in sorted(set(range(len(shapes))) - set(touching.tolist())):
            raise InputError(f"{self.source}: {field}[{number}]: lies in no room. {IN_METRES}")

    @property
    def least_clearance(self) -> float:
        return self.robot.radius + PASSING_MARGIN

    def room_at(self, x: float, y: float) -> int:
        return int(self.room_grid.item(self.grid.index(x, y)))

    def clearance_at(self, x: float, y: float) -> float:
        return float(self.clearance.item(self.grid.index(x, y)))

    def main_floor(self, room: int) -> tuple[Window, Bools]:
        """The largest connected part of a room where the robot's centre can be. It uses no other part."""
        if room not in self._main_floors:
            self._main_floors[room] = self._find_main_floor(room)
        return self._main_floors[room]

    def _find_main_floor(self, room: int) -> tuple[Window, Bools]:
        window = self.grid.window(self.floors[room].bounds)
        drivable = (self.room_grid[window] == room) & (self.clearance[window] >= self.least_clearance)
        parts, count = ndimage.label(drivable)
        if not count:
            raise InputError(
                f"{self.source}: rooms.{self.rooms[room]}: has no floor on which the {self.robot.diameter:g} m "
                "robot fits. Give lengths in metres, and enlarge the room, clear it or remove it."
            )
        return window, parts == 1 + np.bincount(parts[drivable])[1:].argmax()

    def on_main_floor(self, room: int, point: Point) -> bool:
        """Whether a point is on that part of a room, or within the robot's radius of it."""
        window, floor = self.main_floor(room)
        (row, column), reach = self.grid.index(*point), math.ceil(self.robot.radius / RESOLUTION)
        row, column = row - window[0].start, column - window[1].start
        rows, columns = (slice(max(at - reach, 0), max(at + reach + 1, 0)) for at in (row, column))
        return bool(floor[rows, columns].any())

    def start_spot(self, room: int) -> Pose:
        """The point nearest the room's centroid that is well clear of everything, or its most open point."""
        if room not in self._start_spots:
            window, floor = self.main_floor(room)
            clearance = self.clearance[window]
            points = self.grid.points(window, floor & (clearance >= min(START_CLEARANCE, clearance[floor].max())))
            centroid = np.array(self.floors[room].centroid.coords[0])
            distances = np.hypot(*(points - centroid).T)
            spot = centroid if distances.min() < RESOLUTION else points[distances.argmin()]
            self._start_spots[room] = Pose(float(spot[0]), float(spot[1]), 0.0)
        return self._start_spots[room]

    def start_pose(self, start: str | tuple[float, ...]) -> Pose:
        """The pose meant by a room's name, a spot's, `charger` or `x,y,deg`."""
        if isinstance(start, str) and start in self.rooms:
            return self.start_spot(self.rooms.index(start))
        if start == CHARGER:
            return self.require_charger()
        point, heading = self.locate(start, "`start=`")
        if heading is None and start not in self.layout.spots:
            raise InputError(f"`start=`: {point[0]:g},{point[1]:g} has no heading. Give x,y,deg, or a room.")
        if self.clearance_at(*point) < self.robot.radius - RESOLUTION / 2:
            raise InputError(
                f"`start=`: at {point[0]:g},{point[1]:g} the robot would overlap a wall, an obstacle or a "
                "keep-out zone. Move it onto open floor."
            )
        return Pose(*point, heading or 0.0)

    def locate(self, given: str | tuple[float, ...], where: str) -> tuple[Point, float | None]:
        """The point in a room that is meant by a spot's name, `x,y` or `x,y,deg`, and the heading if there is one."""
        if isinstance(given, str) and (spot := self.layout.spots.get(given)):
            return spot.at, None if spot.facing_deg is None else math.radians(spot.facing_deg)
        try:
            x, y, *rest = map(float, given.split(",") if isinstance(given, str) else given)
            (heading,) = rest or (None,)
        except ValueError:
            choices = suggest(str(given), [*self.rooms, *self.layout.spots])
            raise InputError(f"{where}: '{given}' is not a room, a spot, `charger` or x,y,deg. {choices}") from None
        if not self._is_in_a_room(x, y):
            raise InputError(f"{where}: {x:g},{y:g} is in no room. Give x,y in metres, and degrees.")
        if heading is not None:
            heading = math.radians(heading) if isinstance(given, str) else heading
            _check_heading(heading, where)
        return (x, y), heading

    def require_charger(self) -> Pose:
        if not self.charger:
            raise InputError(f"{self.source}: has no charger. Add `charger: {{at: [x, y], facing_deg: D}}`.")
        return self.charger

    @property
    def charger_room(self) -> int:
        return self.room_at(*self.require_charger().point)

    def _is_in_a_room(self, x: float, y: float) -> bool:
        left, bottom, right, top = self.bounds
        return left <= x <= right and bottom <= y <= top and self.room_at(x, y) != NO_ROOM

    def _check_spot(self, name: str, spot: Spot) -> None:
        where = f"{self.source}: spots.{name}"
        if name in self.rooms or name == CHARGER:
            raise InputError(f"{where}: a room or the charger has that name, so a goal could mean either. Rename it.")
        _check_heading(math.radians(spot.facing_deg or 0.0), f"{where}.facing_deg")
        if not self._is_in_a_room(*spot.at) or self.clearance_at(*spot.at) <= 0:
            raise InputError(
                f"{where}.at: is not on open floor. Give the robot's centre, inside a room and clear of walls, "
                "obstacles and keep-out zones."
            )

    def _check_size(self) -> None:
        width, height = self.bounds[2] - self.bounds[0], self.bounds[3] - self.bounds[1]
        if max(width, height) > MAX_SIDE:
            raise InputError(
                f"{self.source}: rooms: the plan is {width:g} by {height:g} m, past the limit of {MAX_SIDE:g} m "
                f"a side. {IN_METRES}"
            )
        if self.layout.wall_thickness > MAX_WALL_THICKNESS:
            raise InputError(f"{self.source}: wall_thickness: at most {MAX_WALL_THICKNESS:g}. {IN_METRES}")

    def _floors(self, outlines: list[shapely.Polygon]) -> tuple[shapely.Geometry, ...]:
        tree = shapely.STRtree(outlines)
        floors = []
        for number, outline in enumerate(outlines):
            earlier = [outlines[other] for other in sorted(tree.query(outline)) if other < number]
            floor = outline.difference(shapely.union_all(earlier)) if earlier else outline
            if floor.area < 1e-6:
                raise InputError(
                    f"{self.source}: rooms.{self.rooms[number]}: is hidden by the rooms listed before it. "
                    "Where rooms overlap the first wins, so list inner rooms first."
                )
            floors.append(floor)
        return tuple(floors)

    def _check_width(self, door: Door) -> None:
        if door.width < self.robot.narrowest_door - 1e-9:
            raise InputError(
                f"{self.source}: door {door.name}: its width of {door.width:g} m is too narrow for the "
                f"{self.robot.diameter:g} m robot, which needs {self.robot.narrowest_door:g} m. "
                "Widen the door or remove it."
            )

    def _check_charger(self, charger: Pose) -> None:
        _check_heading(charger.heading, f"{self.source}: charger.facing_deg")
        at = shapely.Point(charger.point)
        gap = shapely.distance(at, [self.walls, *self.obstacles, *self.keep_out]).min()
        if not shapely.intersects(at, self.floors).any() or gap < self.robot.radius:
            raise InputError(
                f"{self.source}: charger.at: the docked robot would not stand on open floor. Give the robot's "
                f"centre, inside a room and at least {self.robot.radius:g} m from walls and obstacles."
            )


def _check_heading(heading: float, where: str) -> None:
    if not abs(heading) <= _LARGEST_HEADING:
        raise InputError(f"{where}: {math.degrees(heading):g} is no heading. Give degrees, from -360 to 360.")


@lru_cache(maxsize=4)
def _rebuild(layout: str, robot: str, walls: bytes | None, source: str) -> Plan:
    return Plan(
        Layout.model_validate_json(layout), RobotSpec.model_validate_json(robot), shapely.from_wkb(walls), source
    )
