"""Correcting a Gaussian by the pose at which a scan fits, in only those directions of which the scan tells."""

import math

import numpy as np

from robot_ql.arrays import Floats, Ints
from robot_ql.compiled import inlined
from robot_ql.localization.linking import linked
from robot_ql.localization.particle_filter import HEADING, X, Y
from robot_ql.localization.scan_matcher import NO_SURFEL

Triple = tuple[float, float, float]
# A field's cells, surfels, origin and resolution.
Field = tuple[Ints, Floats, tuple[float, float], float]

SIGMA = 0.05
"""How far a point may lie from its surface, by the errors of the lidar and the plan."""
# A point tells of a direction only if it is near its surfel, and that surfel faces within 60° of the direction.
_NEAR_SURFEL, _FACING, _STRAY_POINTS, _FIRM_POINTS = 0.15, 0.5, 0.5, 4.0
# The errors of a plan do not average out over a scan's points, nor over scans.
_LEAST_METRES, _LEAST_RADIANS = 0.01, 0.004
_GATE, _WILDEST_SHIFT, _WILDEST_TURN = 3.5, 0.2, 0.15


@linked
def fuse(
    field: Field, points: Floats, mean: Floats, covariance: Floats, pose: Triple, information: Floats, convincing: bool
) -> Triple:
    """Correct a Gaussian by a match, as three independent measurements: across, along, and of the heading.

    Returns how much deeper the points lie than the surfaces, and by how much the squared errors of the wheels' step
    and turn exceeded what was expected.
    """
    turning = information[2, 2] + 1e-9
    by_x, by_y = information[0, 2] / turning, information[1, 2] / turning
    xx, yy = information[0, 0] - by_x * information[0, 2], information[1, 1] - by_y * information[1, 2]
    xy = information[0, 1] - by_x * information[1, 2]
    middle, half, slant = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy), math.atan2(2 * xy, xx - yy) / 2
    cos, sin = math.cos(slant), math.sin(slant)
    # A rough wall seems to tell a little of the way along it, which would add up to false certainty.
    facing, deeper = _support(field, points, pose, -sin, cos)
    weakest = min(middle - half, (facing - _STRAY_POINTS) / SIGMA**2)

    ahead_x, ahead_y = math.cos(mean[HEADING]), math.sin(mean[HEADING])
    shift_excess = turn_excess = 0.0
    for axis, (row, strength) in enumerate(
        (((by_x, by_y, 1.0), turning), ((cos, sin, 0.0), middle + half), ((-sin, cos, 0.0), weakest))
    ):
        if strength > 1e-6:
            firm = convincing and strength > _FIRM_POINTS / SIGMA**2
            least, wildest = (_LEAST_RADIANS, _WILDEST_TURN) if axis == 0 else (_LEAST_METRES, _WILDEST_SHIFT)
            error, expected = _measure(mean, covariance, pose, row, 1 / strength, least, firm)
            excess = min(error**2, wildest**2) - min(expected, wildest**2) if firm else 0.0
            if axis == 0:
                turn_excess = excess
            else:
                shift_excess += excess * (row[0] * ahead_x + row[1] * ahead_y) ** 2
    return deeper, shift_excess, turn_excess


@inlined
def _measure(
    mean: Floats, covariance: Floats, pose: Triple, row: Triple, variance: float, least: float, firm: bool
) -> tuple[float, float]:
    """Kalman's update for one combination of x, y and heading. Returns its error, and the square that was expected."""
    turn = (pose[2] - mean[HEADING] + math.pi) % math.tau - math.pi
    error = row[0] * (pose[0] - mean[X]) + row[1] * (pose[1] - mean[Y]) + row[2] * turn
    variance += least**2
    prior = 0.0
    for i in range(3):
        for j in range(3):
            prior += row[i] * covariance[i, j] * row[j]
    expected = prior + variance
    surprising = error**2 > _GATE**2 * expected
    # Against a firm match it is the wheels that are wrong. Against a few points it is more likely those.
    widened = max(error**2 if surprising else 0.0, least**2 / 2 - prior) if firm else 0.0
    if surprising and not firm:
        variance = error**2
    free = (0.0, 0.0, 1.0) if row[2] else row
    for i in range(3):
        for j in range(3):
            covariance[i, j] += widened * free[i] * free[j]
    shared, total = np.empty(6), prior + widened + variance
    for i in range(6):
        shared[i] = covariance[i, X] * row[0] + covariance[i, Y] * row[1] + covariance[i, HEADING] * row[2]
    for i in range(6):
        mean[i] += shared[i] * error / total
        for j in range(6):
            covariance[i, j] -= shared[i] * shared[j] / total
    return error, expected


@linked
def _support(field: Field, points: Floats, pose: Triple, along_x: float, along_y: float) -> tuple[float, float]:
    """How many points' worth lie on surfaces that face along a direction, and how deep in them points lie."""
    nearest, surfels, origin, resolution = field
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    facing = depth = weights = 0.0
    for point in range(len(points)):
        arm_x, arm_y = cos * points[point, 0] - sin * points[point, 1], sin * points[point, 0] + cos * points[point, 1]
        across, up = (pose[0] + arm_x - origin[0]) / resolution, (pose[1] + arm_y - origin[1]) / resolution
        if not (0 <= across < nearest.shape[1] and 0 <= up < nearest.shape[0]):
            continue
        number = nearest[int(up), int(across)]
        if number == NO_SURFEL:
            continue
        normal_x, normal_y = surfels[number, 2], surfels[number, 3]
        off_x, off_y = pose[0] + arm_x - surfels[number, 0], pose[1] + arm_y - surfels[number, 1]
        if off_x**2 + off_y**2 < _NEAR_SURFEL**2 and normal_x * arm_x + normal_y * arm_y < 0:
            gap, towards = normal_x * off_x + normal_y * off_y, normal_x * along_x + normal_y * along_y
            weight = 1 / (1 + (gap / (2 * SIGMA)) ** 2) ** 2
            depth, weights = depth - weight * gap, weights + weight
            facing += weight * towards**2 * (abs(towards) > _FACING)
    return facing, depth / max(weights, 1.0)
