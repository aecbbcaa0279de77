"""Telling furniture from walls, so that it neither splits a room nor leaves a hole in it."""

import numpy as np
import shapely
from scipy import ndimage

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.floorplan.map_walls import outline
from robot_ql.mapping.openings import THICKEST_WALL

_EIGHT_WAYS = np.ones((3, 3), bool)
_SHORTEST_WALL = 0.8
_LONGEST_FURNITURE = 4.0
_LARGEST_FURNITURE_AREA = 5.0
_SHALLOWEST_FURNITURE = 0.25
_LEAST_RECTANGULAR_SHARE = 0.7
_SHALLOWEST_SOFA, _DEEPEST_SOFA, _LONGEST_SOFA = 0.4, 1.25, 3.2
_RAGGED = 0.17
_STRAY_SHARE = 0.03
_MOSTLY = 0.65


def without_islands(floor: Bools, pixel: float) -> Bools:
    """The floor with free-standing furniture lifted off it. Islands with long, thin parts are walls, or sofas."""
    islands, count = ndimage.label(np.pad(~floor, 1, constant_values=True), _EIGHT_WAYS)
    is_furniture = np.zeros(count + 1, bool)
    # The first island is the padding, and all that hangs on the outer walls.
    for number, window in enumerate(ndimage.find_objects(islands)[1:], start=2):
        is_furniture[number] = _is_furniture(islands[window] == number, pixel)
    return np.asarray(floor | is_furniture[islands[1:-1, 1:-1]])


def _is_furniture(island: Bools, pixel: float) -> bool:
    if max(island.shape) * pixel > _LONGEST_FURNITURE or island.sum() * pixel**2 > _LARGEST_FURNITURE_AREA:
        return False
    cells = np.argwhere(island)
    length = (2 * shapely.minimum_bounding_radius(shapely.linestrings(cells[[0, *range(len(cells))]])) + 1) * pixel
    if not _SHORTEST_WALL <= length <= _LONGEST_FURNITURE:
        return bool(length < _SHORTEST_WALL)
    if _is_sofa(cells * pixel, pixel):
        return True
    # Grown by a cell, since `outline` parts cells that touch only at a corner.
    solid = outline(ndimage.binary_fill_holes(ndimage.binary_dilation(np.pad(island, 1), _EIGHT_WAYS)), pixel)
    radius = THICKEST_WALL / 2 + pixel
    thin_parts = shapely.get_parts(solid.difference(solid.buffer(-radius).buffer(1.5 * radius)))
    return bool(np.all(2 * shapely.minimum_bounding_radius(thin_parts) < _SHORTEST_WALL + 2 * pixel))


def _is_sofa(points: Floats, pixel: float) -> bool:
    """Whether cells trace a back and its arms, which is all that a lidar sees of a sofa, as it looks under the seat.

    They run round the sides of a rectangle. Walls between doors meet in a T or a cross instead.
    """
    edges = np.diff(shapely.get_coordinates(shapely.convex_hull(shapely.multipoints(points))), axis=0)
    for heading in np.unique(np.arctan2(edges[:, 1], edges[:, 0]).round(2) % (np.pi / 2)):
        turned = points @ np.array([[np.cos(heading), -np.sin(heading)], [np.sin(heading), np.cos(heading)]])
        turned = turned[:, np.argsort(np.ptp(turned, axis=0))]
        turned -= turned.min(axis=0)
        # A shoe or a cable beside it must not stretch the rectangle.
        low, high = np.quantile(turned, [_STRAY_SHARE, 1 - _STRAY_SHARE], axis=0)
        trimmed = turned.clip(low, high) - low
        depth, length = high - low + pixel
        if depth < _SHALLOWEST_SOFA or length > _LONGEST_SOFA:
            continue
        backs, arms = (_traced(trimmed, axis, _RAGGED, pixel) for axis in (0, 1))
        if backs[1] < _MOSTLY * length:
            continue
        if depth > _DEEPEST_SOFA:
            # A corner sofa has two backs, and an arm at the end of each.
            if arms[1] >= _MOSTLY * depth and all(
                _SHALLOWEST_SOFA <= arm <= _DEEPEST_SOFA for arm in (arms[0], backs[0])
            ):
                return True
        elif arms[0] >= _MOSTLY * depth or _is_one_armed(turned, pixel):
            return True
    return False


def _is_one_armed(points: Floats, pixel: float) -> bool:
    """The arm must be at the very end of the back, or this is a T with a door beside its junction."""
    depth, length = points.max(axis=0) + pixel
    return bool(length >= 1.5 * depth and _traced(points, 1, 1.5 * pixel, pixel)[1] >= _MOSTLY * depth)


def _traced(points: Floats, axis: int, within: float, pixel: float) -> list[float]:
    """How much of the low and the high side of their box, across `axis`, has points `within` reach. Least first."""
    across, along = points[:, axis], np.rint(points[:, 1 - axis] / pixel)
    return sorted(np.unique(along[near]).size * pixel for near in (across <= within, across >= across.max() - within))


def with_floor_under_furniture(rooms: Ints, pixel: float) -> Ints:
    """Rooms that also take in what stands against their walls: furniture-sized bites out of a rectangle."""
    filled = rooms.copy()
    lowest_near = ndimage.minimum_filter(np.where(rooms > 0, rooms, rooms.max()), 3)
    contacts = (rooms > 0) & (lowest_near != ndimage.maximum_filter(rooms, 3))
    # A doorway juts into the wall, and would stretch its room's rectangle over that wall.
    in_doorway = ndimage.maximum_filter(contacts, 2 * round(THICKEST_WALL / 2 / pixel) + 1)
    for number, window in enumerate(ndimage.find_objects(rooms), start=1):
        room = rooms[window] == number
        rows, columns = np.nonzero(~room)
        for bite in _bites(room, room & ~in_doorway[window], pixel):
            inside = shapely.contains_xy(bite, (columns + 0.5) * pixel, (rows + 0.5) * pixel)
            cells = rows[inside], columns[inside]
            if not filled[window][cells].any():
                filled[window][cells] = number
    return filled


def _bites(room: Bools, body: Bools, pixel: float) -> list[shapely.Polygon]:
    shape = outline(room, pixel)
    rim = (np.argwhere(body & ~ndimage.binary_erosion(body))[:, ::-1] + 0.5) * pixel
    rectangle = shapely.oriented_envelope(shapely.multipoints(rim)).buffer(pixel / 2, join_style="mitre")
    if shape.area < _LEAST_RECTANGULAR_SHARE * rectangle.area:
        return []
    depth = _SHALLOWEST_FURNITURE / 2
    bites = rectangle.difference(shape).buffer(-depth, join_style="mitre").buffer(depth, join_style="mitre")
    return [bite for bite in shapely.get_parts(bites) if 0 < bite.area <= _LARGEST_FURNITURE_AREA]
