"""Free space that is no part of the building: the paper round a plan, and what was seen through a window."""

import numpy as np
import shapely
from scipy import ndimage

from robot_ql.arrays import Bools, Ints
from robot_ql.floorplan.map_walls import outline
from robot_ql.floorplan.ros_map import OccupancyMap
from robot_ql.mapping.furniture import without_islands

_WALL_SEARCH = 0.15
_RECTANGULAR_SHARE = 0.88
_LEAST_WALLED_SHARE = 0.6
_WELL_WALLED_SHARE = 0.8
_BEST_WALLED_FAN = 0.85
_NEAR_A_DOORPOST, _SHORTEST_SHADOW = 0.5, 0.8
_BY_THE_WALL, _WIDEST_SPREAD = 0.25, 1.0
_SQUAREST_FAN = 0.95
_SEEN_SHARE = 0.85
_SAMPLES = 100
_WHOLE_SIDE = 0.9


def margins(rooms: Ints) -> set[int]:
    """The regions round the building, in an image whose background is drawn like floor."""
    # From one cell in, since a working copy's last row and column may be padding.
    inner = rooms[1:-1, 1:-1] if min(rooms.shape) > 2 else rooms
    sides = [inner[0], inner[-1], inner[:, 0], inner[:, -1]]
    edge = np.concatenate(sides)
    touching = set(edge[edge > 0].tolist())
    # A plan cropped to the inside of its outer walls has floor along its edges too, and few other rooms.
    if np.isin(rooms, [0, *touching], invert=True).mean() <= 0.1:
        return set()
    if np.mean(edge > 0) <= 0.75:
        # Paper may be left along some sides only. Unlike a corridor, it leads to the front door at most.
        strips = {room for room in touching if any(np.mean(side == room) > _WHOLE_SIDE for side in sides)}
        touching = {room for room in strips if len(_neighbours(room, rooms) - strips) <= 1}
    return touching | _inside_a_frame(np.where(np.isin(rooms, list(touching)), 0, rooms))


def _inside_a_frame(rooms: Ints) -> set[int]:
    """The paper between a building and a frame that is drawn round it: it has no door to the rooms within."""
    windows = {room: window for room, window in enumerate(ndimage.find_objects(rooms), start=1) if window}
    if len(windows) < 3:
        return set()
    outer = max(windows, key=lambda room: rooms[windows[room]].size)
    within = rooms[ndimage.binary_fill_holes(rooms == outer)]
    surrounds_all = np.count_nonzero(within) > _WHOLE_SIDE * np.count_nonzero(rooms)
    has_rooms = len(set(within.tolist()) - {0, outer}) > 1 and np.mean(within != outer) > 0.1
    return {outer} if surrounds_all and has_rooms and not _neighbours(outer, rooms) else set()


def glimpses(rooms: Ints, map: OccupancyMap) -> set[int]:
    """The dead ends that fade into unknown space, on a map that shows other rooms' walls as occupied."""
    floor = np.where(map.free, rooms, 0)
    # Floor under free-standing furniture has no rim: a chair leg is often grey in a drawn plan.
    rim = (floor > 0) & ~ndimage.binary_erosion(without_islands(map.free, map.resolution))
    walled = ndimage.maximum_filter(map.occupancy > 0, 2 * round(_WALL_SEARCH / map.resolution) + 1)
    length, walled_length = (np.bincount(floor[each], minlength=rooms.max() + 1) for each in (rim, rim & walled))
    if length[walled_length > _WELL_WALLED_SHARE * length].sum() < length.sum() / 3:
        return set()
    fading = set(np.flatnonzero(walled_length < _LEAST_WALLED_SHARE * length).tolist())
    doubtful = np.flatnonzero(walled_length < _BEST_WALLED_FAN * length).tolist()
    fans = {room for room in doubtful if _is_a_fan(room, floor, rim & ~walled, map.resolution)}
    dead_ends = (room for room in fading | fans if len(_neighbours(room, floor) - fading - fans) <= 1)
    return {room for room in dead_ends if room in fans or _squareness(rooms == room) <= _RECTANGULAR_SHARE}


def _is_a_fan(room: int, floor: Ints, frontier: Bools, pixel: float) -> bool:
    """Whether all of a region is in sight of its way in, and a doorpost's shadow bounds it.

    Rays may well end on walls, but from outside a room they never show the wall that its door is in.
    """
    inside = floor == room
    way_in = inside & ndimage.binary_dilation((floor > 0) & ~inside)
    edges, _ = ndimage.label(ndimage.binary_dilation(frontier & inside), np.ones((3, 3)))
    at_door = set(edges[ndimage.maximum_filter(way_in, 2 * round(_NEAR_A_DOORPOST / pixel) + 1)].tolist()) - {0}
    if not any(np.hypot(*np.ptp(np.argwhere(edges == edge), axis=0)) * pixel >= _SHORTEST_SHADOW for edge in at_door):
        return False
    if _runs_along_wall(inside, way_in, pixel) or _squareness(inside) > _SQUAREST_FAN:
        return False
    eyes, cells = (each[:: len(each) // _SAMPLES + 1] for each in (np.argwhere(way_in), np.argwhere(inside)))
    sights = np.rint(np.linspace(eyes[:, None], cells[None], _SAMPLES)).astype(int)
    is_seen = (floor[sights[..., 0], sights[..., 1]] > 0).all(axis=0).any(axis=0)
    return bool(is_seen.mean() >= _SEEN_SHARE)


def _runs_along_wall(room: Bools, way_in: Bools, pixel: float) -> bool:
    """Whether a room's floor spreads along the wall that its door is in."""
    door = np.argwhere(way_in)
    axes = np.linalg.svd(door - door.mean(axis=0), full_matrices=len(door) < 2)[2]
    along, across = axes @ (np.argwhere(room) - door.mean(axis=0)).T * pixel
    beside = along[np.abs(across) <= _BY_THE_WALL]
    return bool(beside.size and np.ptp(beside) > np.ptp(door @ axes[0]) * pixel + _WIDEST_SPREAD)


def _squareness(room: Bools) -> float:
    """Rays spread out. Straight, parallel sides are walls, though drawn in a grey that reads as unknown."""
    shape = outline(room, 1.0)
    return float(shape.area / shapely.oriented_envelope(shape).area)


def _neighbours(room: int, floor: Ints) -> set[int]:
    return set(floor[ndimage.binary_dilation(floor == room)].tolist()) - {0, room}
