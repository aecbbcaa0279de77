"""An earlier map that is being extended: its walls to match against, and how new sightings are laid over it."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from robot_ql.arrays import Bools, Floats
from robot_ql.errors import InputError
from robot_ql.geometry import Point
from robot_ql.localization.scan_matcher import field_of_surfels
from robot_ql.mapping.slam.frames import ORIGIN
from robot_ql.mapping.slam.occupancy import RESOLUTION, Occupancy
from robot_ql.mapping.slam.submap import FIELD_REACH

_SAME_WALL_CELLS, _NORMAL_CELLS = 5, 1.5


class PriorMap:
    """It stands in for a submap that is fixed to the map's frame."""

    pose = ORIGIN

    def __init__(self, earlier: Occupancy) -> None:
        if earlier.free.shape != earlier.occupied.shape or not (earlier.free.any() and earlier.occupied.any()):
            raise InputError("prior: has no floor or no walls. Give `free` and `occupied` arrays of one shape.")
        self._map = earlier = _resampled(earlier)
        self.surfels = _faces(earlier)
        self.field = field_of_surfels(self.surfels, RESOLUTION, FIELD_REACH)
        self._tree = KDTree(self.surfels[:, :2])

    def distance(self, point: Point) -> float:
        return float(self._tree.query(point)[0])

    def corner_near(self, point: Point) -> Point:
        """A corner of a cell, so that a new grid lines up with this one."""
        x, y = self._map.origin
        return x + round((point[0] - x) / RESOLUTION) * RESOLUTION, y + round((point[1] - y) / RESOLUTION) * RESOLUTION

    def extended(self, new: Occupancy) -> Occupancy:
        """Old walls stay as they are, unless there is now open floor in their place, as where a door has opened."""
        (old_free, old_walls), (free, walls), origin = _on_one_grid(self._map, new)
        gone = ndimage.minimum_filter(free, 3) & ~_near(walls)
        # An opened door's leaf goes right up to its frame.
        old_walls &= ~ndimage.binary_dilation(gone & old_walls, np.ones((3, 3)), iterations=3, mask=free)
        free |= old_free
        repeats = _near(old_walls) & (old_free | ~ndimage.binary_dilation(free & ~old_walls & ~walls))
        walls = old_walls | walls & ~repeats
        return Occupancy(free & ~walls, walls, origin)


def _near(cells: Bools) -> Bools:
    return np.asarray(ndimage.maximum_filter(cells, _SAME_WALL_CELLS))


def _on_one_grid(*maps: Occupancy) -> tuple[tuple[Bools, Bools], tuple[Bools, Bools], Point]:
    """The free and occupied cells of two maps, padded to cover both, and their origin."""
    origin = np.min([each.origin for each in maps], axis=0)
    starts = [np.rint((each.origin - origin)[::-1] / RESOLUTION).astype(int) for each in maps]
    ends = [start + each.free.shape for start, each in zip(starts, maps, strict=True)]
    first, second = (
        (np.pad(each.free, pads := np.column_stack([start, np.max(ends, axis=0) - end])), np.pad(each.occupied, pads))
        for each, start, end in zip(maps, starts, ends, strict=True)
    )
    return first, second, (float(origin[0]), float(origin[1]))


def _resampled(earlier: Occupancy) -> Occupancy:
    """At the grid's own resolution. No wall is lost from a finer map."""
    scale = earlier.resolution / RESOLUTION
    rows, columns = (
        np.minimum((np.arange(np.ceil(size * scale - 1e-6)) + 0.5) / scale, size - 1).astype(int)
        for size in earlier.free.shape
    )
    occupied = earlier.occupied[np.ix_(rows, columns)]
    occupied[tuple(((np.argwhere(earlier.occupied) + 0.5) * scale).astype(int).T)] = True
    return Occupancy(earlier.free[np.ix_(rows, columns)] & ~occupied, occupied, (earlier.origin[0], earlier.origin[1]))


def _faces(earlier: Occupancy) -> Floats:
    """A surfel at each occupied cell for each side on which it has floor."""
    free, walls = np.pad(earlier.free, 1), np.pad(earlier.occupied, 1)
    solid = walls.astype(np.float32)
    slope_x, slope_y = (ndimage.gaussian_filter(solid, _NORMAL_CELLS, order) for order in ((0, 1), (1, 0)))
    faces = []
    for up, right in ((0, 1), (0, -1), (1, 0), (-1, 0)):
        rows, columns = np.nonzero(walls & np.roll(free, (-up, -right), (0, 1)))
        normals = -(slope_x[rows + up, columns + right] + 1j * slope_y[rows + up, columns + right])
        normals = np.exp(1j * np.angle(normals + 1e-3 * complex(right, up)))
        # A hair towards the floor, so that each face of a wall one cell thick is the nearest from its own side.
        centres = complex(*earlier.origin) + (columns - 0.5 + 1j * (rows - 0.5)) * RESOLUTION + 1e-3 * normals
        faces.append(np.column_stack([centres.real, centres.imag, normals.real, normals.imag]))
    return np.concatenate(faces)
