"""Nav2's keep-out masks: a ROS map whose occupied cells the robot must not enter."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage
from skimage.measure import block_reduce

from robot_ql.arrays import Bools, Ints
from robot_ql.errors import InputError
from robot_ql.floorplan.map_walls import without_noise
from robot_ql.floorplan.ros_map import FREE, OCCUPIED, OccupancyMap, read_whole_map

_FINEST_PIXEL, _COARSEST_PIXEL = 0.025, 0.06
_WIDEST_MISFIT = 0.15
_BEYOND_FLOOR = 0.5
_NARROWEST_FLOOR = 0.15
_MOST_EXACT_CORNERS = 12
_MOST_ZONES, _MOST_EDGES = 1000, 100_000


class Mask(NamedTuple):
    """What a mask says of one map's floor."""

    zones: list[shapely.Geometry]
    graded_area: float
    """Square metres that Nav2 would only be reluctant to cross."""


def read_mask(path: Path, map: OccupancyMap) -> Mask:
    """The zones painted on a mask. It is often a painted copy of the map, whose own walls are no zones."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{path}: `keep_out=` takes the mask's YAML file, which names its image and places it.")
    mask = read_whole_map(path)
    if not mask.footprint().intersects(map.footprint()):
        raise InputError(f"{path}: the mask lies wholly off the map. Check its origin and resolution.")
    mask = mask.cropped_to(map.footprint())
    barred, pixel = _regridded(mask.occupancy == OCCUPIED, mask.resolution)
    graded, _ = _regridded((mask.occupancy > FREE) & (mask.occupancy < OCCUPIED), mask.resolution)

    def on_mask(cells: Bools) -> Bools:
        return map.resampled(cells.view(np.uint8), mask.origin, pixel, barred.shape) > 0

    def grown(cells: Bools, metres: float) -> Bools:
        return np.asarray(ndimage.maximum_filter(cells, 2 * math.ceil(metres / pixel - 1e-6) + 1))

    # Walls that were copied at another size land up to a pixel away.
    misfit = min(max(mask.resolution, map.resolution, pixel), _WIDEST_MISFIT)
    walls = ndimage.maximum_filter(map.occupancy > FREE, math.ceil(pixel / map.resolution - 1e-6))
    floor = on_mask(without_noise(map.free, map.resolution, _NARROWEST_FLOOR))
    clear = ~grown(on_mask(walls), misfit)
    # A lidar leaves a stairwell unknown, so a zone may lie just off the floor.
    steps = math.ceil(_BEYOND_FLOOR / pixel)
    painted = barred & clear & ndimage.binary_dilation(floor & clear, iterations=steps, mask=clear)
    zones = barred & grown(painted, misfit + pixel)
    if np.count_nonzero(np.diff(zones, axis=1)) > _MOST_EDGES or ndimage.label(zones)[1] > _MOST_ZONES:
        raise InputError(f"{path}: past the limit of {_MOST_ZONES:,} zones, or too ragged. Paint them in solid black.")
    shapes = [shapely.transform(_tidied(part, pixel), mask.to_frame) for part in _polygons(zones, pixel)]
    return Mask(shapes, float(np.count_nonzero(graded & floor & clear) * pixel**2))


def _regridded(cells: Bools, resolution: float) -> tuple[Bools, float]:
    """In pixels of a few centimetres, with no marked cell lost."""
    times = math.ceil(resolution / _COARSEST_PIXEL)
    step = max(int(_FINEST_PIXEL / resolution + 1e-6), 1)
    cells = block_reduce(cells, step, np.any) if step > 1 else cells.repeat(times, axis=0).repeat(times, axis=1)
    return cells, resolution * step / times


def _polygons(cells: Bools, pixel: float) -> list[shapely.Polygon]:
    """The cells' exact outlines, in metres."""
    changes: Ints = np.argwhere(np.diff(cells, axis=1, prepend=False, append=False))
    (rows, starts), ends = changes[::2].T, changes[1::2, 1]
    merged = shapely.union_all(shapely.box(starts, rows, ends, rows + 1)).simplify(0)
    return list(shapely.get_parts(shapely.transform(merged, lambda points: points * pixel)))


def _tidied(zone: shapely.Polygon, pixel: float) -> shapely.Geometry:
    """A staircase of pixels as a few corners that still take it all in."""
    if shapely.get_num_coordinates(zone) <= _MOST_EXACT_CORNERS + 1:
        return zone
    return zone.simplify(pixel).buffer(pixel, join_style="mitre", mitre_limit=1.5).simplify(pixel / 10)
