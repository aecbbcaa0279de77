"""Where the robot may drive on the map as it stands, and the ways there."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely
from scipy import ndimage

from robot_ql.arrays import Bools, Floats
from robot_ql.floorplan.grid import RESOLUTION, Grid
from robot_ql.floorplan.plan import PASSING_MARGIN
from robot_ql.geometry import Point
from robot_ql.mapping.slam import Occupancy
from robot_ql.motion.grid_search import distances, search, smooth
from robot_ql.motion.planner import COMFORT_MARGIN
from robot_ql.robot.spec import RobotSpec

# SLAM has no uncertainty to go by, so a keep-out zone gets a fixed berth.
KEEP_OUT_BERTH = 0.15


def grid_of(occupancy: Occupancy) -> Grid:
    rows, columns = occupancy.free.shape
    return Grid(occupancy.origin, (rows, columns))


class Costmap:
    """Unknown floor is as good as a wall, so the robot drives only where it has looked."""

    def __init__(
        self, occupancy: Occupancy, robot: RobotSpec, start: Point, keep_out: Sequence[shapely.Geometry], marks: Floats
    ) -> None:
        """`marks` are points that have stopped the robot, though the map may not show them."""
        self.robot, self.grid, self.free = robot, grid_of(occupancy), occupancy.free
        solid = ~occupancy.free
        solid[self.grid.indices(marks)] = True
        if keep_out:
            solid |= self.grid.rasterize(zone.buffer(KEEP_OUT_BERTH) for zone in keep_out)
        self.clearance: Floats = ((ndimage.distance_transform_edt(~solid) - 0.5) * RESOLUTION).astype(np.float32)
        self._least, self._anywhere = robot.radius + PASSING_MARGIN, np.ones(self.grid.shape, bool)
        self._start = self.grid.index(*start)[::-1]

    @cached_property
    def metres(self) -> Floats:
        """Of driving to each cell at which the robot could stop, and inf to the others."""
        cells = distances(self.clearance, self._anywhere, self._start, self._least)
        return np.where(self.clearance >= self._least, cells * RESOLUTION, np.inf)

    def clearance_at(self, x: float, y: float) -> float:
        return float(self.clearance.item(self.grid.index(x, y)))

    def points(self, cells: Bools) -> Floats:
        return self.grid.points((slice(0, None), slice(0, None)), cells)

    def nearest_stop(self, point: Point, within: float) -> Point | None:
        """The point itself if the robot can get there, or else the nearest to it that it can."""
        if np.isfinite(self.metres[self.grid.index(*point)]):
            return point
        window = self.grid.window((*point, *point), margin=within)
        points = self.grid.points(window, np.isfinite(self.metres[window]))
        return tuple(points[np.hypot(*(points - point).T).argmin()].tolist()) if len(points) else None

    def path_to(self, end: Point) -> Floats:
        """Points about a cell apart, to one that can be reached."""
        comfortable, last = self.robot.radius + COMFORT_MARGIN, self.grid.index(*end)[::-1]
        cells = search(self.clearance, self._anywhere, ~self._anywhere, self._start, last, self._least, comfortable)
        cells[-1] = np.clip(np.subtract(end, self.grid.origin) / RESOLUTION, last, np.add(last, 0.99))
        return np.asarray(smooth(cells, self.clearance, self._anywhere, comfortable) * RESOLUTION + self.grid.origin)
