"""Choosing the points of a scan that are worth matching."""

import math

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.compiled import kernel

_LEAST_SPACING, _WIDEST_GAP = 0.06, 0.3


@kernel
def thinned(scan: Floats, most: int) -> Floats:
    """At most so many returns, evenly spaced along the surfaces, so that a leg nearby does not outvote a far wall."""
    steps, last = np.zeros(len(scan)), -1
    for row in range(len(scan)):
        if math.isfinite(scan[row, 1]):
            apart = abs(scan[row, 1] - scan[last, 1]) + scan[row, 1] * abs(scan[row, 0] - scan[last, 0])
            steps[row], last = _WIDEST_GAP if last < 0 else min(apart, _WIDEST_GAP), row
    spacing = max(steps.sum() / most, _LEAST_SPACING)
    kept, count, travelled = np.empty((most, 3)), 0, 0.0
    for row in range(len(scan)):
        travelled += steps[row]
        if steps[row] > 0 and travelled >= spacing and count < most:
            kept[count, 0], kept[count, 1], kept[count, 2] = scan[row, 0], scan[row, 1], scan[row, 2]
            count, travelled = count + 1, min(travelled - spacing, spacing / 2)
    return kept[:count]


@kernel
def end_points(beams: Floats) -> Floats:
    points = np.empty((len(beams), 2))
    for row in range(len(beams)):
        points[row, 0] = beams[row, 0] + beams[row, 3] * math.cos(beams[row, 2])
        points[row, 1] = beams[row, 1] + beams[row, 3] * math.sin(beams[row, 2])
    return points
