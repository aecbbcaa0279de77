"""A map's pixels as wall geometry: the one truth behind the robot's grid, the simulator and the doors."""

import numpy as np
import shapely
from scipy import ndimage
from shapely.geometry.base import BaseGeometry

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.floorplan.plan import Plan
from robot_ql.floorplan.ros_map import OccupancyMap
from robot_ql.floorplan.world_file import Layout, Shape
from robot_ql.robot.spec import RobotSpec

BORDER = 0.3
"""Metres of solid wall round the floor's bounding box."""

_FINEST_PIXEL = 0.025
_NARROWEST_FLOOR = 0.25
_SMALLEST_FLOOR_AREA = 0.25
_LARGEST_SPECK_AREA = 0.0051
_LONE_SPECK_GAP = 0.17
_PASSAGE = 0.45

# In pixels. A straight wall's staircase stays within one pixel of the line between its ends.
_STAIRCASE_TOLERANCE = 0.95
_CORNER_TOLERANCE = 0.3
_CORNER_REACH = 3
_CORNER_ANGLE = np.radians(40)


def walls_of(map: OccupancyMap) -> BaseGeometry:
    """Everything that is not floor, out to a border round the building, in metres in the map's own frame."""
    free, pixel = coarsened(map.free, map.resolution, _FINEST_PIXEL)
    floor = outline(without_noise(free | _blocking_specks(free, pixel), pixel, _NARROWEST_FLOOR), pixel)
    height, width = np.array(free.shape) * pixel
    left, bottom, right, top = (0, 0, width, height) if floor.is_empty else floor.bounds
    walls = shapely.box(left - BORDER, bottom - BORDER, right + BORDER, top + BORDER).difference(floor)
    return shapely.transform(walls, map.to_frame)


def plan_of_map(map: OccupancyMap, robot: RobotSpec, source: str) -> Plan:
    """A map as a plan of one room, which is enough to localise on. Its walls are those of any world made from it."""
    walls = walls_of(map)
    return Plan(Layout(rooms={"map": Shape.model_construct(rect=walls.bounds)}), robot, walls, source)


def _blocking_specks(free: Bools, pixel: float) -> Bools:
    """Lone specks that alone shut off part of the building, as a passer-by's ankle does in a doorway.

    Any other speck may be a chair leg, and a row of them a wall.
    """
    groups, count = ndimage.label(ndimage.maximum_filter(~free, 2 * round(_LONE_SPECK_GAP / 2 / pixel) + 1))
    is_lone = np.bincount(groups[~free], minlength=count + 1) * pixel**2 <= _LARGEST_SPECK_AREA
    specks = np.where(~free & is_lone[groups], groups, 0)
    blocking = np.zeros_like(free)
    if not specks.any():
        return blocking
    clearance = _PASSAGE / 2 / pixel + 0.5
    parts, count = ndimage.label(ndimage.distance_transform_edt(free) >= clearance)
    is_large = np.bincount(parts.ravel()) * pixel**2 >= _SMALLEST_FLOOR_AREA
    joined_to = np.where(is_large, np.arange(count + 1), 0)
    numbers, firsts = np.unique(specks[specks > 0], return_index=True)
    places, reach = np.argwhere(specks)[firsts], int(3 * clearance)
    for number, place in zip(numbers, places, strict=True):
        window = tuple(slice(max(middle - reach, 0), middle + reach + 1) for middle in place)
        if len(set(joined_to[parts[window]].ravel().tolist()) - {0}) < 2 or _is_in_a_row(place, places):
            continue
        speck = specks[window] == number
        ways, _ = ndimage.label(ndimage.distance_transform_edt(free[window] | speck) >= clearance)
        sides = set(joined_to[parts[window][ways == ways[speck].max()]].tolist()) - {0}
        if len(sides) > 1:
            blocking[window] |= speck
            joined_to[np.isin(joined_to, list(sides))] = min(sides)
    return blocking


def _is_in_a_row(place: Ints, places: Ints) -> bool:
    """Whether the step to the nearest other speck, taken twice or taken backwards, leads to a third."""
    offsets = places - place
    step = offsets[np.argsort(np.hypot(*offsets.T))[:2][-1]]
    return bool(step.any() and any((np.hypot(*(offsets - times * step).T) <= 2).any() for times in (2, -1)))


def coarsened(free: Bools, resolution: float, wanted: float) -> tuple[Bools, float]:
    """A finely drawn plan in larger pixels, of at most `wanted` metres. The thinnest line stays a wall."""
    step = max(int(wanted / resolution + 1e-6), 1)
    padded = np.pad(free, [(0, -size % step) for size in free.shape])
    blocks = padded.reshape(padded.shape[0] // step, step, -1, step)
    return np.asarray(blocks.all(axis=(1, 3))), resolution * step


def without_noise(free: Bools, pixel: float, narrowest: float) -> Bools:
    """The floor, less stray rays, cracks in walls and pockets of a few pixels. No wall becomes floor."""
    radius = narrowest / 2 / pixel
    steps = np.arange(-int(radius), int(radius) + 1)
    floor = ndimage.binary_opening(free, np.hypot(*np.meshgrid(steps, steps)) <= radius)
    pieces, _ = ndimage.label(floor)
    large = np.bincount(pieces.ravel()) * pixel**2 >= _SMALLEST_FLOOR_AREA
    return np.asarray(floor & large[pieces])


def outline(floor: Bools, pixel: float) -> BaseGeometry:
    """The floor as polygons in metres, with sharp corners and straight sides."""
    if not floor.any():
        return shapely.Polygon()
    rings = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(_contour_segments(floor))))
    sides = [side for ring in rings for side in _split_at_corners(shapely.get_coordinates(ring)[:-1])]
    owners = np.repeat(np.arange(len(sides)), [len(side) for side in sides])
    lines = shapely.multilinestrings(shapely.linestrings(np.concatenate(sides), indices=owners))
    area = shapely.build_area(shapely.node(shapely.simplify(lines, _STAIRCASE_TOLERANCE)))
    area = shapely.transform(shapely.simplify(area, _CORNER_TOLERANCE), lambda points: points * pixel)
    return shapely.make_valid(area, method="structure", keep_collapsed=False)


def _contour_segments(floor: Bools) -> Floats:
    """Marching squares, in which wall pixels that touch at a corner are joined."""
    padded = np.pad(floor, 1).astype(np.uint8)
    cases = padded[:-1, :-1] + 2 * padded[:-1, 1:] + 4 * padded[1:, 1:] + 8 * padded[1:, :-1]
    rows, columns = np.nonzero((cases > 0) & (cases < 15))
    centres, cases = np.column_stack([columns, rows]), cases[rows, columns]
    # Side k of a square lies between its corners k - 1 and k, counter-clockwise from the lower left.
    middles = np.array([(-0.5, 0), (0, -0.5), (0.5, 0), (0, 0.5)])
    segments = []
    for case in range(1, 15):
        on_floor = [bool(case >> corner % 4 & 1) for corner in range(8)]
        for first in range(4):
            if on_floor[first] and not on_floor[first - 1]:
                last = on_floor.index(False, first) % 4
                segments.append(centres[cases == case, None] + middles[[first, last]])
    return np.concatenate(segments)


def _split_at_corners(ring: Floats) -> list[Floats]:
    """Simplifying each side alone keeps thin walls and chair legs from being whittled to a point."""
    points = ring[:, 0] + 1j * ring[:, 1]
    reach = min(_CORNER_REACH, len(ring) // 4)
    turn = np.angle((np.roll(points, -reach) - points) / (points - np.roll(points, reach)))
    corners = np.flatnonzero(np.abs(turn) > _CORNER_ANGLE)
    if len(corners) < 2:
        corners = np.array([0, len(ring) // 2])
    twice = np.concatenate([ring, ring])
    ends = [*corners[1:], corners[0] + len(ring)]
    return [twice[start : end + 1] for start, end in zip(corners, ends, strict=True)]
