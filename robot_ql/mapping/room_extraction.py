"""From a map to the rooms and doors that one robot can use, and an account of what is left out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.errors import InputError
from robot_ql.floorplan.grid import RESOLUTION, Grid
from robot_ql.floorplan.map_walls import walls_of
from robot_ql.floorplan.ros_map import OccupancyMap
from robot_ql.geometry import Point
from robot_ql.mapping.doorways import Doorway, find_doorways
from robot_ql.mapping.names import inherited_names, room_names
from robot_ql.mapping.outdoors import glimpses, margins
from robot_ql.mapping.outlines import CENTIMETRE, faces_of
from robot_ql.mapping.reach import Lanes, largest_part, reachable_rooms
from robot_ql.mapping.segmentation import Segments, at_full_size, find_rooms, marked_rooms, working_copy
from robot_ql.mapping.zones import fitted_zones
from robot_ql.robot.spec import RobotSpec

MAX_EDGE_METRES = 10_000.0
_FENCE_INSET = 0.2
_READING_ROW = 2.0
_SMALLEST_REPORTED_PART = 0.5
_NARROWEST_REAL_DOOR = 0.5
_ZONE_BERTH = 0.05
_MOST_OF_A_ROOM = 0.9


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
    names: list[str]
    doorways: list[Doorway]
    zones: list[shapely.Polygon]
    """The keep-out zones that were given."""
    far_zones: list[shapely.Polygon]
    """Those of them that are near no room, which a world would take for typing mistakes."""
    keep_out: list[shapely.Polygon]
    """Floor that was left out, where a room surrounds it."""
    left_out: list[LeftOut]
    labels: Ints
    """The room's number, or 0, for each cell of the map's array."""


def extract_rooms(
    map: OccupancyMap,
    robot: RobotSpec,
    source: Path,
    zones: Sequence[shapely.Geometry] = (),
    segments: Segments | None = None,
    earlier: Mapping[str, shapely.Geometry] | None = None,
    reserved: Collection[str] = (),
    home: Point | None = None,
) -> RoomExtraction:
    """The rooms and doors of `map` that `robot` can use while it keeps out of `zones`. Errors name `source`.

    Rooms are named after their `segments` or the `earlier` rooms, and otherwise by a number that is not `reserved`.
    If the zones cut the floor in two, the part with the robot's `home` is kept, or else the larger.
    """
    working = working_copy(map)
    _check_detail(working, source)
    walls = walls_of(map)
    floor = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(walls)))) - walls
    grid = Grid.covering(walls.bounds, margin=0)
    barred = shapely.union_all(zones).buffer(_ZONE_BERTH, quad_segs=2)
    lanes = Lanes.of(_side_of(home, floor - barred, robot) if zones else floor, grid, robot.narrowest_door)
    labels, glimpsed = _regions(working, map, segments)

    seen = working.resampled(labels, (*grid.origin, 0), RESOLUTION, grid.shape)
    indoors = ~np.isin(seen, [0, *glimpsed])
    rooms, lane_rooms = reachable_rooms(seen, indoors, lanes, robot.radius)
    unbarred = largest_part(Lanes.of(floor, grid, robot.narrowest_door).cells & indoors) if zones else lane_rooms > 0
    if not lane_rooms.any():
        remedy = "Check resolution (metres per pixel) and negate."
        if unbarred.any():
            remedy = "The keep-out zones bar it all. In a mask, they must be black and the rest white: check negate."
        raise InputError(
            f"{source}: has no room for the {robot.diameter:g} m robot, which needs floor "
            f"{robot.narrowest_door:g} m wide. {remedy}"
        )
    shapes = _faces_by_room(faces_of(rooms, grid, floor.buffer(-RESOLUTION, quad_segs=2)), lane_rooms, grid)
    found = find_doorways(shapes, lanes, robot.narrowest_door)
    doorways, joined = _joined_up(shapes, [each for each in found if _is_reached(each, lane_rooms, grid)])
    kept = sorted(joined, key=lambda room: _listing_order(shapes[room]))
    dropped = sorted(set(np.unique(labels).tolist()) - {0, *kept})
    numbers = np.zeros(labels.max() + 1, np.uint16)
    numbers[kept + dropped] = np.arange(len(kept + dropped)) + 1
    floors = [shapes[room] for room in kept]
    marked = dict(enumerate(segments.names if segments else [], start=1))
    inherited = inherited_names(floors, earlier or {})
    wanted = [name or marked.get(room, "") for room, name in zip(kept, inherited, strict=True)]
    names = dict(zip(kept, room_names(wanted, [*reserved, *(earlier or ())]), strict=True))

    def obstacle(cells: Bools) -> str:
        if zones and unbarred[cells].any():
            return "no way in past the keep-out zones"
        return f"no way in that is {robot.narrowest_door:g} m wide"

    left_out = []
    for room in dropped:
        cells = map.to_frame((np.argwhere(labels == room)[:, ::-1] + 0.5) * working.resolution)
        reason = "only glimpsed through a gap" if room in glimpsed else obstacle(seen == room)
        owners = np.bincount(rooms[seen == room], minlength=1)
        if (host := int(owners.argmax())) in joined and owners[host] >= _MOST_OF_A_ROOM * owners.sum():
            reason = f"too little floor to drive into, so joined to {names[host]}"
        reason = f"{marked[room]}: {reason}" if marked.get(room) else reason
        left_out.append(_left_out(int(numbers[room]), cells, working.resolution, reason))
    for room in sorted(joined.intersection(seen[rooms > seen.max()].tolist())):
        part = (seen == room) & (rooms > seen.max())
        reason = f"part of {names[room]} with {obstacle(part)}"
        left_out.append(_left_out(int(numbers[room]), grid.points(np.s_[0:, 0:], part), RESOLUTION, reason))

    outlines = [shapely.Polygon(shape.exterior).simplify(0) for shape in floors]
    near, far = fitted_zones(zones, shapely.union_all(floors))
    return RoomExtraction(
        walls=walls,
        rooms=outlines,
        names=list(names.values()),
        doorways=sorted(_renumbered(doorway, numbers) for doorway in doorways),
        zones=near,
        far_zones=far,
        keep_out=_fences(outlines, floors, lanes),
        left_out=[each for each in left_out if each.number > len(kept) or each.area >= _SMALLEST_REPORTED_PART],
        labels=at_full_size(numbers[labels], working, map),
    )


def _side_of(home: Point | None, floor: shapely.Geometry, robot: RobotSpec) -> shapely.Geometry:
    """The floor, less the parts to which no way leads from `home`."""
    parts = shapely.get_parts(floor.buffer(RESOLUTION - robot.narrowest_door / 2))
    if home is None or len(parts) < 2:
        return floor
    return floor - shapely.union_all(np.delete(parts, shapely.distance(parts, shapely.Point(home)).argmin()))


def _regions(working: OccupancyMap, map: OccupancyMap, segments: Segments | None) -> tuple[Ints, set[int]]:
    """Each cell's room on the working copy, and the rooms that were only glimpsed."""
    if segments:
        labels = marked_rooms(segments.labels, working, map)
        return labels, {room for room in glimpses(labels, working) if room > segments.labels.max()}
    labels = find_rooms(working)
    labels[np.isin(labels, list(margins(labels)))] = 0
    return labels, glimpses(labels, working)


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
