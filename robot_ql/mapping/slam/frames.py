"""Moving poses and surfels between frames."""

import math

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.compiled import kernel
from robot_ql.geometry import Pose, wrap

ORIGIN = Pose(0.0, 0.0, 0.0)


def between(start: Pose, end: Pose) -> Pose:
    """`end` as seen from `start`."""
    return Pose(*start.offset_of(end.x, end.y), wrap(end.heading - start.heading))


def carried(pose: Pose, anchor: Pose, moved_anchor: Pose) -> Pose:
    """Where a pose goes if it is fixed to an anchor that moves."""
    return moved_anchor.ahead(*between(anchor, pose))


def differ(first: Pose, second: Pose, metres: float, radians: float) -> bool:
    return math.hypot(first.x - second.x, first.y - second.y) > metres or (
        abs(wrap(first.heading - second.heading)) > radians
    )


@kernel
def placed(surfels: Floats, pose: tuple[float, float, float]) -> Floats:
    """Surfels that were given as seen from a pose, in that pose's frame of reference."""
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    moved = np.empty((len(surfels), 4))
    for row in range(len(surfels)):
        x, y, nx, ny = surfels[row, 0], surfels[row, 1], surfels[row, 2], surfels[row, 3]
        moved[row, 0], moved[row, 1] = pose[0] + cos * x - sin * y, pose[1] + sin * x + cos * y
        moved[row, 2], moved[row, 3] = cos * nx - sin * ny, sin * nx + cos * ny
    return moved
