"""Planning paths: inside one room and at most one of its doors, or to anywhere nearby."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import ndimage

from robot_ql.arrays import Bools, Floats
from robot_ql.errors import InputError
from robot_ql.floorplan.doors import Door
from robot_ql.floorplan.grid import RESOLUTION, Bounds, Window
from robot_ql.floorplan.plan import NO_ROOM, Plan
from robot_ql.geometry import Point, Pose
from robot_ql.motion.grid_search import distances, search, smooth, with_obstacles
from robot_ql.motion.keep_out_filter import KeepOutFilter
from robot_ql.motion.obstacle_layer import ObstacleLayer

COMFORT_MARGIN = 0.25
"""A path keeps this gap where it can. That is also what lines the robot up for the middle of a door."""
_CLEAR_OF_DOOR = 0.04
_RUN_OUT = 0.25
_USEFUL_SHARE_OF_RANGE = 0.75
STAGING_METRES = _HIDDEN_WITHIN = 0.5
_BLOCK_CELLS, _FINE_BLOCK_CELLS, _HEMMED_IN_CELLS, _BORDER_CELLS = 8, 2, 600, 9


@dataclass(frozen=True)
class Destination:
    """The point to which a path is planned, and how near will do."""

    point: Point
    tolerance: float
    """If the point is blocked, the nearest free one within so many metres will do."""
    door: Door | None = None
    """The door to pass through, if the point lies in the next room."""
    bounds: Bounds | None = None
    """A part of the plan to keep to. Within it, the point may lie anywhere beyond the door."""
    gap: float = COMFORT_MARGIN


def clear_of_door(plan: Plan, door: Door) -> float:
    """How far past a door's middle the robot's centre is when the whole robot has passed."""
    return door.depth / 2 + plan.robot.radius + _CLEAR_OF_DOOR


def through(plan: Plan, door: Door, into: int) -> Destination:
    """A point straight on from the door, far enough that the robot need not brake before it is through."""
    beyond = door.facing(into).ahead(clear_of_door(plan, door) + _RUN_OUT)
    return Destination(beyond.point, _RUN_OUT + door.width / 2, door)


def staging_pose(plan: Plan) -> Pose:
    """Where the straight approach to the dock begins."""
    return plan.require_charger().ahead(-STAGING_METRES)


def check_dock(plan: Plan) -> None:
    room, staging = plan.charger_room, staging_pose(plan)
    if plan.room_at(*staging.point) != room or plan.clearance_at(*staging.point) < plan.least_clearance:
        raise InputError(
            f"{plan.source}: charger: the robot needs 0.7 m of clear floor behind it to approach. "
            "Check that facing_deg points at the dock, which usually stands against a wall."
        )
    if not plan.on_main_floor(room, staging.point):
        raise InputError(
            f"{plan.source}: charger: is cut off from most of {plan.rooms[room]} by obstacles or keep-out zones. "
            "Move it, or list its part of the floor as a room of its own."
        )


def find_path(
    plan: Plan,
    start: Point,
    room: int,
    destination: Destination,
    sensed: ObstacleLayer | None = None,
    berth: KeepOutFilter | None = None,
) -> Floats | None:
    """Points about a grid cell apart, or None if there is no way."""
    grid, door = plan.grid, destination.door
    left, bottom, right, top = destination.bounds or plan.floors[room].bounds
    xs, ys = zip(start, destination.point, strict=True)
    window = grid.window((min(left, *xs), min(bottom, *ys), max(right, *xs), max(top, *ys)), margin=0.3)
    corner = np.array(grid.corner(window))
    comfortable = plan.robot.radius + destination.gap
    clearance = _clearance(plan, window, comfortable, sensed, berth)

    rooms = plan.room_grid[window]
    allowed = rooms == room
    x, y = grid.centres(window)
    landing = allowed
    if door is not None:
        exit_pose = door.facing(door.beyond(room))
        cos, sin = math.cos(exit_pose.heading), math.sin(exit_pose.heading)
        past = (x - exit_pose.x) * cos + (y - exit_pose.y) * sin
        aside = np.abs((y - exit_pose.y) * cos - (x - exit_pose.x) * sin)
        passage = (aside < door.width / 2) & (past > -0.3) & (past < 1.0 + plan.robot.radius)
        landing = (rooms == door.beyond(room)) & (passage if destination.bounds is None else past > 0)
        allowed = allowed | landing | (passage & (np.abs(past) < door.depth))
    first = _cell(start, corner, allowed)
    # The robot may still be astride the border of the room that it has just left.
    allowed[max(first[1] - 3, 0) : first[1] + 4, max(first[0] - 3, 0) : first[0] + 4] = True

    last = _cell(destination.point, corner, allowed)
    # Only the near side of a thing has been seen, so a point that seems free may lie inside it.
    hidden = sensed and door and not destination.bounds and sensed.crowds(np.array([destination.point]), _HIDDEN_WITHIN)
    if not hidden and landing[last[::-1]] and clearance[last[::-1]] >= plan.least_clearance:
        path = _path(plan, window, clearance, allowed, first, destination.point, comfortable)
        if path is not None or sensed is None or door is None:
            return path
    landing = landing & (clearance >= plan.least_clearance)
    driving = np.zeros(landing.shape)
    if sensed is not None and door is not None and destination.bounds is None:
        driving = distances(clearance, allowed, first, plan.least_clearance) * RESOLUTION
        landing &= np.isfinite(driving)
        through_door = landing & (past > clear_of_door(plan, door) + RESOLUTION)
        landing = through_door if through_door.any() else landing
    points = grid.points(window, landing)
    misses = np.hypot(*(points - destination.point).T)
    if not len(points) or misses.min() > destination.tolerance:
        return None
    end = points[np.where(misses > destination.tolerance, np.inf, misses / 2 + driving[landing]).argmin()]
    return _path(plan, window, clearance, allowed, first, (end[0], end[1]), comfortable)


class Surroundings:
    """The floor within `reach` of a point, through any doors or in one `room`, and the driving to each part of it."""

    def __init__(
        self,
        plan: Plan,
        start: Point,
        reach: float,
        sensed: ObstacleLayer,
        berth: KeepOutFilter | None,
        room: int = NO_ROOM,
    ) -> None:
        self._plan, self._comfortable = plan, plan.robot.radius + COMFORT_MARGIN
        self._window = window = plan.grid.window((*start, *start), margin=reach)
        self._clearance = _clearance(plan, window, self._comfortable, sensed, berth)
        rooms = plan.room_grid[window]
        self._allowed = rooms != NO_ROOM if room == NO_ROOM else rooms == room
        self._first = column, row = _cell(start, np.array(plan.grid.corner(window)), rooms)
        self._allowed[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4] = True
        self._borders = ndimage.maximum_filter(rooms, _BORDER_CELLS) != ndimage.minimum_filter(rooms, _BORDER_CELLS)

    @cached_property
    def stopping_places(self) -> tuple[Floats, Floats]:
        """Evenly spread points clear of the rooms' borders, and the metres of driving to each."""
        metres = distances(self._clearance, self._allowed, self._first, self._plan.least_clearance) * RESOLUTION
        usable = np.isfinite(metres) & (self._clearance >= self._plan.least_clearance) & ~self._borders
        # A robot that is hemmed in needs the very edges of the floor that it has.
        block = _BLOCK_CELLS if usable.sum() > _HEMMED_IN_CELLS else _FINE_BLOCK_CELLS
        rows, columns = (-(-size // block) for size in metres.shape)
        merit = np.full((rows * block, columns * block), -np.inf, dtype=np.float32)
        merit[: metres.shape[0], : metres.shape[1]][usable] = self._clearance[usable].clip(max=self._comfortable)
        blocks = merit.reshape(rows, block, columns, block).swapaxes(1, 2).reshape(rows, columns, -1)
        row, column = np.nonzero(np.isfinite(blocks.max(axis=2)))
        up, right = np.divmod(blocks[row, column].argmax(axis=1), block)
        row, column = row * block + up, column * block + right
        points = (np.column_stack([column, row]) + 0.5) * RESOLUTION + self._plan.grid.corner(self._window)
        return points, metres[row, column]

    def path_to(self, end: Point) -> Floats | None:
        return _path(self._plan, self._window, self._clearance, self._allowed, self._first, end, self._comfortable)


def _clearance(
    plan: Plan, window: Window, comfortable: float, sensed: ObstacleLayer | None, berth: KeepOutFilter | None
) -> Floats:
    clearance = np.ascontiguousarray(plan.clearance[window])
    if berth is not None:
        clearance = berth.narrow(clearance, window, comfortable)
    if sensed is not None:
        clearance = with_obstacles(clearance, sensed.marked(window), math.ceil(comfortable / RESOLUTION), RESOLUTION)
    return clearance


def _path(
    plan: Plan,
    window: Window,
    clearance: Floats,
    allowed: Bools,
    first: tuple[int, int],
    end: Point,
    comfortable: float,
) -> Floats | None:
    corner = np.array(plan.grid.corner(window))
    last = _cell(end, corner, allowed)
    blind = plan.surface_distance[window] > _USEFUL_SHARE_OF_RANGE * (plan.robot.lidar or plan.robot.sonars).max_range
    cells = search(clearance, allowed, blind, first, last, plan.least_clearance, comfortable)
    if not len(cells):
        return None
    cells[-1] = np.clip((end - corner) / RESOLUTION, last, np.add(last, 0.99))
    return np.asarray(smooth(cells, clearance, allowed & ~blind, comfortable) * RESOLUTION + corner)


def driving_distance(plan: Plan, room: int, target: Point, position: Point) -> float:
    """Metres of driving between two points of a room. It is quick for many positions and one target."""
    corner, metres = _distance_field(plan, room, target)
    return float(metres[_cell(position, corner, metres)[::-1]])


@lru_cache(maxsize=256)
def _distance_field(plan: Plan, room: int, target: Point) -> tuple[Floats, Floats]:
    window, floor = plan.main_floor(room)
    corner = np.array(plan.grid.corner(window))
    nearest = ndimage.distance_transform_edt(~floor, return_distances=False, return_indices=True)
    row, column = nearest[:, *_cell(target, corner, floor)[::-1]].tolist()
    cells = distances(np.ascontiguousarray(plan.clearance[window]), floor, (column, row), plan.least_clearance)
    return corner, cells[tuple(nearest)] * RESOLUTION


def _cell(point: Point, corner: Floats, window: np.ndarray) -> tuple[int, int]:
    column, row = int((point[0] - corner[0]) / RESOLUTION), int((point[1] - corner[1]) / RESOLUTION)
    return min(max(column, 0), window.shape[1] - 1), min(max(row, 0), window.shape[0] - 1)


def segment_lengths(path: Floats) -> Floats:
    return np.asarray(np.hypot(*np.diff(path, axis=0).T))
