"""Keeping people out of the submaps.

In a bare corridor, someone who walks ahead is all that faces the robot, and would make it seem to stand still.
"""

import math
from collections import deque

import numpy as np

from robot_ql.arrays import Bools, Floats
from robot_ql.compiled import kernel
from robot_ql.geometry import Point

_BODY_METRES, _CLEAR_BEHIND, _SAME_PLACE = 0.65, 0.25, 0.1
_VIEWS, _BASELINE, _LEAST_KEPT = 4, 0.6, 0.4


class PeopleFilter:
    """Something small and free-standing counts only once it has stayed put while the robot moved."""

    def __init__(self) -> None:
        self._views: deque[tuple[Point, Floats]] = deque(maxlen=_VIEWS)

    def without(self, surfels: Floats, lidar_at: Point) -> Floats:
        """A keyframe's surfels, less what may be people, unless there is little else."""
        apart = (seen for at, seen in reversed(self._views) if math.dist(at, lidar_at) > _BASELINE)
        kept = _steady(surfels, lidar_at, next(apart, surfels[:0]))
        if not self._views or math.dist(self._views[-1][0], lidar_at) > _BASELINE / 2:
            self._views.append((lidar_at, surfels))
        return kept if len(kept) >= _LEAST_KEPT * len(surfels) else surfels


@kernel
def _steady(surfels: Floats, lidar_at: Point, earlier: Floats) -> Floats:
    """The surfels, less those of small free-standing things that were not in the same place among the `earlier`."""
    kept = ~_foreground(surfels, lidar_at)
    for row in range(len(surfels)):
        other = 0
        while not kept[row] and other < len(earlier):
            x, y = surfels[row, 0] - earlier[other, 0], surfels[row, 1] - earlier[other, 1]
            kept[row], other = x * x + y * y < _SAME_PLACE**2, other + 1
    return surfels[kept]


@kernel
def _foreground(surfels: Floats, lidar_at: Point) -> Bools:
    """Runs of points no wider than a body, with a step back in range, or another such run, on each side."""
    count = len(surfels)
    ranges, standing = np.empty(count), np.zeros(count, np.bool_)
    for row in range(count):
        ranges[row] = math.hypot(surfels[row, 0] - lidar_at[0], surfels[row, 1] - lidar_at[1])
    for _ in range(3):
        start = 0
        for stop in range(1, count):
            if abs(ranges[stop] - ranges[stop - 1]) < _CLEAR_BEHIND:
                continue
            last = stop - 1
            width = math.hypot(surfels[start, 0] - surfels[last, 0], surfels[start, 1] - surfels[last, 1])
            if start and width < _BODY_METRES:
                before = ranges[start - 1] > ranges[start] or (standing[start - 1] and last > start)
                after = ranges[stop] > ranges[last] or (standing[stop] and last > start)
                standing[start:stop] = before and after
            start = stop
    return standing
