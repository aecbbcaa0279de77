"""From a map to the rooms and doors that one robot can use, and an account of what is left out."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet

from robot_ql.arrays import Floats, Ints
from robot_ql.errors import InputError
from robot_ql.floorplan.grid import RESOLUTION, Grid
from robot_ql.floorplan.map_walls import walls_of
from robot_ql.floorplan.ros_map import OccupancyMap
from robot_ql.mapping.doorways import Doorway, find_doorways
from robot_ql.mapping.outdoors import glimpses, margins
from robot_ql.mapping.outlines import CENTIMETRE, faces_of
from robot_ql.mapping.reach import Lanes, reachable_rooms
from robot_ql.mapping.segmentation import at_full_size, find_rooms, working_copy
from robot_ql.robot.spec import RobotSpec

MAX_EDGE_METRES = 10_000.0
_FENCE_INSET = 0.2
_READING_ROW = 2.0
_SMALLEST_REPORTED_PART = 0.5
_NARROWEST_REAL_DOOR = 0.5


@dataclass(frozen=True)
class LeftOut:
    """A part of a map that the robot cannot use, and why."""

    number: int
    """Its number in the labels. Part of a room has that room's."""
    at: tuple[float, float]
    area: float
    reason: str


@dataclass(frozen=True, eq=False)
class RoomExtraction:
    """A map's rooms and doors. Rooms are numbered from 1 in the order of `rooms`, and those left out follow them."""

    walls: shapely.Geometry
    rooms: list[shapely.Polygon]
    """Without holes: a room that surrounds others comes after them."""
    doorways: list[Doorway]
    keep_out: list[shapely.Polygon]
    """Floor that was left out, where a room surrounds it."""
    left_out: list[LeftOut]
    labels: Ints
    """The room's number, or 0, for each cell of the map's array."""


def extract_rooms(map: OccupancyMap, robot: RobotSpec, source: Path) -> RoomExtraction:
    """The rooms and doors of `map` that `robot` can use. Errors name `source`."""
    working = working_copy(map)
    _check_detail(working, source)
    walls = walls_of(map)
    floor = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(walls)))) - walls
    grid = Grid.covering(walls.bounds, margin=0)
    lanes = Lanes.of(floor, grid, robot.narrowest_door)
    labels = find_rooms(working)
    labels[np.isin(labels, list(margins(labels)))] = 0
    glimpsed = glimpses(labels, working)

    seen = _on_grid(labels, working, grid)
    rooms, lane_rooms = reachable_rooms(seen, ~np.isin(seen, [0, *glimpsed]), lanes, robot.radius)
    if not lane_rooms.any():
        raise InputError(
            f"{source}: has no room for the {robot.diameter:g} m robot, which needs floor "
            f"{robot.narrowest_door:g} m wide. Check resolution (metres per pixel) and negate."
        )
    shapes = _faces_by_room(faces_of(rooms, grid, floor.buffer(-RESOLUTION, quad_segs=2)), lane_rooms, grid)
    found = find_doorways(shapes, lanes, robot.narrowest_door)
    doorways, joined = _joined_up(shapes, [each for each in found if _is_reached(each, lane_rooms, grid)])
    kept = sorted(joined, key=lambda room: _listing_order(shapes[room]))
    dropped = sorted(set(np.unique(labels).tolist()) - {0, *kept})
    numbers = np.zeros(labels.max() + 1, np.uint16)
    numbers[kept + dropped] = np.arange(len(kept + dropped)) + 1

    left_out = []
    too_narrow = f"no way in that is {robot.narrowest_door:g} m wide"
    for room in dropped:
        cells = map.to_frame((np.argwhere(labels == room)[:, ::-1] + 0.5) * working.resolution)
        reason = "only glimpsed through a gap" if room in glimpsed else too_narrow
        left_out.append(_left_out(int(numbers[room]), cells, working.resolution, reason))
    for room in sorted(joined.intersection(seen[rooms > seen.max()].tolist())):
        cells = grid.points(np.s_[0:, 0:], (seen == room) & (rooms > seen.max()))
        reason = f"part of {room_name(numbers[room])} with {too_narrow}"
        left_out.append(_left_out(int(numbers[room]), cells, RESOLUTION, reason))

    left_out = [each for each in left_out if each.number > len(kept) or each.area >= _SMALLEST_REPORTED_PART]

    outlines = [shapely.Polygon(shapes[room].exterior).simplify(0) for room in kept]
    fences = _fences(outlines, [shapes[room] for room in kept], lanes)
    renumbered = sorted(_renumbered(doorway, numbers) for doorway in doorways)
    return RoomExtraction(walls, outlines, renumbered, fences, left_out, at_full_size(numbers[labels], working, map))


def room_name(number: int) -> str:
    return f"room_{number}"


def _check_detail(map: OccupancyMap, source: Path) -> None:
    edge = np.count_nonzero(map.free & ~ndimage.binary_erosion(map.free)) * map.resolution
    if edge > MAX_EDGE_METRES:
        raise InputError(
            f"{source}: the floor has {edge / 1000:.0f} km of edges, past the limit of "
            f"{MAX_EDGE_METRES / 1000:g} km. Check that it is a map with plain floor, or crop it."
        )


def _renumbered(doorway: Doorway, numbers: Ints) -> Doorway:
    low, high = sorted(int(numbers[room]) for room in doorway.rooms)
    return doorway._replace(rooms=(low, high))


def _on_grid(labels: Ints, map: OccupancyMap, grid: Grid) -> Ints:
    """The map's labels, looked up at each cell of the robot's grid."""
    x, y, yaw = map.origin
    turn = np.array([[math.cos(yaw), -math.sin(yaw)], [math.sin(yaw), math.cos(yaw)]]) / map.resolution
    first_centre = np.array([grid.origin[1] - y, grid.origin[0] - x]) + RESOLUTION / 2
    return np.asarray(
        ndimage.affine_transform(
            labels, turn * RESOLUTION, turn @ first_centre - 0.5, grid.shape, order=0, mode="grid-constant"
        )
    )


def _faces_by_room(faces: list[shapely.Polygon], lane_rooms: Ints, grid: Grid) -> dict[int, shapely.Polygon]:
    """For each room with lanes, the face that holds the middle of its widest one."""
    tree, shapes = shapely.STRtree(faces), {}
    for room, window in enumerate(ndimage.find_objects(lane_rooms), start=1):
        if window:
            depth = ndimage.distance_transform_edt(np.pad(lane_rooms[window] == room, 1))[1:-1, 1:-1]
            middle = shapely.Point(grid.points(window, depth == depth.max())[0])
            shapes[room] = faces[tree.nearest(middle)]
    return shapes


def _is_reached(doorway: Doorway, lane_rooms: Ints, grid: Grid) -> bool:
    """A border may also cross a pocket of floor that is shut off from both of its rooms."""
    return bool(np.isin(lane_rooms[grid.window(doorway.at * 2, RESOLUTION)], doorway.rooms).any())


def _joined_up(shapes: dict[int, shapely.Polygon], found: list[Doorway]) -> tuple[list[Doorway], set[int]]:
    """The largest group of rooms that doors join, and its doors.

    A gap narrower than any real door is more often a flaw in the map, so it counts only as the sole way.
    """
    groups, doorways = DisjointSet(shapes), []
    for doorway in sorted(found, key=lambda each: -each.width):
        if groups.merge(*doorway.rooms) or doorway.width >= _NARROWEST_REAL_DOOR:
            doorways.append(doorway)
    joined = set(max(groups.subsets(), key=lambda group: sum(shapes[room].area for room in group)))
    return [doorway for doorway in doorways if doorway.rooms[0] in joined], joined


def _listing_order(shape: shapely.Polygon) -> tuple[float, int, float]:
    """As a page is read, except that the first room listed wins, so what surrounds others comes last."""
    enclosed = shapely.Polygon(shape.exterior).area if shape.interiors else 0
    return enclosed, -round(shape.centroid.y / _READING_ROW), shape.centroid.x


def _fences(outlines: list[shapely.Polygon], shapes: list[shapely.Polygon], lanes: Lanes) -> list[shapely.Polygon]:
    """A polygon has no holes, so it would otherwise make a sealed room within it part of its own floor."""
    holes = shapely.union_all(outlines).difference(shapely.union_all(shapes))
    insets = shapely.set_precision(holes.buffer(-_FENCE_INSET, join_style="mitre"), CENTIMETRE)
    return [shapely.Polygon(inset.exterior) for inset in shapely.get_parts(insets) if lanes.shape.intersects(inset)]


def _left_out(number: int, cells: Floats, cell_size: float, reason: str) -> LeftOut:
    x, y = cells[np.hypot(*(cells - cells.mean(axis=0)).T).argmin()].tolist()
    return LeftOut(number, (round(x, 2), round(y, 2)), round(len(cells) * cell_size**2, 1), reason)
