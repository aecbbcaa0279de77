"""A square grid laid over the plan. Arrays on it are indexed [row, column], with row 0 at the bottom."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage
from scipy.spatial import KDTree

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.geometry import Point

RESOLUTION = 0.05
_EXACT_WITHIN = 0.25
Bounds = tuple[float, float, float, float]
Window = tuple[slice, slice]


@dataclass(frozen=True)
class Grid:
    """The origin and size of a grid, with conversions between metres and cells."""

    origin: Point
    shape: tuple[int, int]

    @classmethod
    def covering(cls, bounds: Bounds, margin: float) -> "Grid":
        left, bottom = (math.floor((edge - margin) / RESOLUTION) for edge in bounds[:2])
        right, top = (math.ceil((edge + margin) / RESOLUTION) for edge in bounds[2:])
        return cls((left * RESOLUTION, bottom * RESOLUTION), (top - bottom, right - left))

    def index(self, x: float, y: float) -> tuple[int, int]:
        """The cell that holds a point, or the nearest one at the grid's edge."""
        row, column = int((y - self.origin[1]) / RESOLUTION), int((x - self.origin[0]) / RESOLUTION)
        rows, columns = self.shape
        if 0 <= row < rows and 0 <= column < columns:
            return row, column
        return min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)

    def indices(self, points: Floats) -> tuple[Ints, Ints]:
        cells = ((points - self.origin) / RESOLUTION).astype(np.intp)
        return cells[:, 1].clip(0, self.shape[0] - 1), cells[:, 0].clip(0, self.shape[1] - 1)

    def window(self, bounds: Bounds, margin: float = 0.0) -> Window:
        bottom, left = self.index(bounds[0] - margin, bounds[1] - margin)
        top, right = self.index(bounds[2] + margin, bounds[3] + margin)
        return slice(bottom, top + 1), slice(left, right + 1)

    def corner(self, window: Window) -> Point:
        return self.origin[0] + window[1].start * RESOLUTION, self.origin[1] + window[0].start * RESOLUTION

    def centres(self, window: Window) -> tuple[Floats, Floats]:
        """The x (as a row) and y (as a column) of a window's cell centres."""
        rows, columns = (np.arange(span.start, span.stop) + 0.5 for span in window)
        return self.origin[0] + columns[None, :] * RESOLUTION, self.origin[1] + rows[:, None] * RESOLUTION

    def points(self, window: Window, chosen: Bools) -> Floats:
        """The centres of a window's chosen cells, one to a row."""
        return np.asarray((np.argwhere(chosen)[:, ::-1] + 0.5) * RESOLUTION + self.corner(window))

    def inside(self, shape: shapely.Geometry, window: Window) -> Bools:
        shapely.prepare(shape)
        x, y = self.centres(window)
        # The nudge decides centres that lie exactly on an edge the same way everywhere.
        return np.asarray(shapely.contains_xy(shape, x + 1e-6, y + 1e-6))

    def rasterize(self, shapes: Iterable[shapely.Geometry]) -> Bools:
        """The cells that the shapes cover. A shape thinner than a cell is not lost."""
        covered = np.zeros(self.shape, dtype=bool)
        edges = [np.empty((0, 2))]
        for shape in shapes:
            if not shape.is_empty:
                window = self.window(shape.bounds)
                covered[window] |= self.inside(shape, window)
                edges.append(shapely.get_coordinates(shape.boundary.segmentize(RESOLUTION / 2)))
        rows, columns = self.indices(np.concatenate(edges))
        missed = ~ndimage.maximum_filter(covered, size=3)[rows, columns]
        covered[rows[missed], columns[missed]] = True
        return covered


def signed_distance(solid: Bools) -> Floats:
    """Metres from each cell's centre to the nearest solid surface; negative inside a solid."""
    outside = ndimage.distance_transform_edt(~solid).astype(np.float32)
    inside = ndimage.distance_transform_edt(solid).astype(np.float32)
    return np.asarray(np.where(solid, 0.5 - inside, outside - 0.5) * RESOLUTION, dtype=np.float32)


def sharpened(distance: Floats, grid: Grid, solids: Sequence[shapely.Geometry]) -> Floats:
    """A signed distance that is exact near the surface. Cells alone would turn a slanting wall into steps."""
    near = (distance > -2 * RESOLUTION) & (distance < _EXACT_WITHIN)
    surface = KDTree(
        shapely.get_coordinates(shapely.segmentize(shapely.boundary(solids), RESOLUTION / 5)), balanced_tree=False
    )
    rows, columns = np.nonzero(near)
    metres, _ = surface.query((np.column_stack([columns, rows]) + 0.5) * RESOLUTION + grid.origin)
    exact = distance.copy()
    exact[near] = np.copysign(metres, distance[near])
    return exact
