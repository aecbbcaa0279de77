"""The Gaussian sum particle filter (Kotecha and Djurić): one step of prediction, and one of correction.

The belief is a weighted sum of Gaussians over the pose and over how the wheels differ from the robot file. To correct
it, particles are drawn afresh from each Gaussian and weighed, and their mean and covariance are kept. They are drawn on
a lattice along the Gaussian's own axes, so a direction of which the sensors say nothing stays as uncertain as it was.
Random particles, resampled again and again, grow sure of themselves along a bare corridor.
"""

import math

import numpy as np

from robot_ql.arrays import Floats, Ints
from robot_ql.compiled import inlined, kernel

X, Y, HEADING, MISMATCH, WHEEL_SCALE, TRACK_SCALE = range(6)
NOMINAL_WHEELS, WHEELS_SIGMA = (0.0, 1.0, 1.0), (0.015, 0.015, 0.025)
# Slip adds up like a random walk, so each of these is for the root of a metre or of a radian.
_ALONG, _ACROSS, _VEER, _OVERTURN = 0.01, 0.006, 0.012, 0.015
_MISMATCH_DRIFT, _TRACK_DRIFT = 0.0004, 0.001
# A wheel rolls a little further on one floor than on another, and no plan is measured better than this.
_LEAST_SCALE_SIGMA = 0.005

_COUNTS = np.array([3, 5, 7, 9, 13, 17])
_SPACINGS = np.array([math.sqrt(3), 1.3, 1.0, 0.85, 0.6, 0.45])
_FINEST_METRES, _FINEST_RADIANS = 0.06, 0.042
# Along a long axis, a change this small may come from the plan's grid alone, and would add up to false certainty.
_LONG_AXIS, _FAINT_SHIFT, _FAINT_NARROWING = 0.04, 0.1, 0.1


def _nodes(count: int, spacing: float) -> Floats:
    """Evenly spaced points and their weights, with a mean of 0 and a variance of 1."""
    points = (np.arange(count) - count // 2) * spacing
    weights = np.exp(-(points**2) / 2) / np.exp(-(points**2) / 2).sum()
    return np.pad([points / math.sqrt(weights @ points**2), weights], ((0, 0), (0, _COUNTS[-1] - count)))


_NODES = np.array([_nodes(*each) for each in zip(_COUNTS, _SPACINGS, strict=True)])


@kernel
def predict(means: Floats, covariances: Floats, left: float, right: float, track: float, skid: float) -> None:
    """Follow the wheels, which rolled so many metres by the encoders, and may `skid` more than usual."""
    rolled, slopes = (abs(left) + abs(right)) / 2, np.zeros((3, 6))
    product = np.empty((6, 6))
    for number in range(len(means)):
        mean, covariance = means[number], covariances[number]
        scale, width = mean[WHEEL_SCALE], track * mean[TRACK_SCALE]
        forward = scale * (left + right + mean[MISMATCH] * (right - left)) / 2
        turn = scale * (right - left + mean[MISMATCH] * (left + right)) / width
        cos, sin = math.cos(mean[HEADING] + turn / 2), math.sin(mean[HEADING] + turn / 2)
        mean[X], mean[Y], mean[HEADING] = mean[X] + forward * cos, mean[Y] + forward * sin, mean[HEADING] + turn
        slopes[X, HEADING], slopes[Y, HEADING] = -forward * sin, forward * cos
        for column, by_forward, by_turn in (
            (MISMATCH, scale * (right - left) / 2, scale * (left + right) / width),
            (WHEEL_SCALE, forward / scale, turn / scale),
            (TRACK_SCALE, 0.0, -turn / mean[TRACK_SCALE]),
        ):
            slopes[X, column] = by_forward * cos - forward * sin * by_turn / 2
            slopes[Y, column] = by_forward * sin + forward * cos * by_turn / 2
            slopes[HEADING, column] = by_turn
        # Each pass multiplies by the motion's Jacobian and transposes.
        for _ in range(2):
            for row in range(6):
                for column in range(6):
                    total = covariance[row, column]
                    for inner in range(HEADING, 6 if row < 3 else 0):
                        total += slopes[row, inner] * covariance[inner, column]
                    product[column, row] = total
            for row in range(6):
                for column in range(6):
                    covariance[row, column] = product[row, column]
        along, across = (_ALONG**2 + skid * skid) * rolled, _ACROSS**2 * rolled
        covariance[X, X] += along * cos * cos + across * sin * sin
        covariance[Y, Y] += along * sin * sin + across * cos * cos
        covariance[X, Y] = covariance[Y, X] = covariance[X, Y] + (along - across) * cos * sin
        covariance[HEADING, HEADING] += (_VEER**2 + skid * skid) * rolled + _OVERTURN**2 * abs(turn)
        covariance[MISMATCH, MISMATCH] += _MISMATCH_DRIFT**2 * rolled
        covariance[TRACK_SCALE, TRACK_SCALE] += _TRACK_DRIFT**2 * abs(turn)
        covariance[WHEEL_SCALE, WHEEL_SCALE] = max(covariance[WHEEL_SCALE, WHEEL_SCALE], _LEAST_SCALE_SIGMA**2)


@inlined
def _find_axes(covariance: Floats, axes: Floats) -> None:
    """Fill in the state's change for one standard deviation of heading, then across, then along the long axis.

    Each is what the ones before it leave, as in a Cholesky factor, so the last changes neither of the others.
    """
    slant = math.atan2(2 * covariance[X, Y], covariance[X, X] - covariance[Y, Y]) / 2
    cos, sin = math.cos(slant), math.sin(slant)
    for axis, (x, y, heading) in enumerate(((0.0, 0.0, 1.0), (-sin, cos, 0.0), (cos, sin, 0.0))):
        for row in range(6):
            axes[axis, row] = covariance[row, X] * x + covariance[row, Y] * y + covariance[row, HEADING] * heading
        for earlier in range(axis):
            shared = axes[earlier, X] * x + axes[earlier, Y] * y + axes[earlier, HEADING] * heading
            for row in range(6):
                axes[axis, row] -= shared * axes[earlier, row]
        sigma = math.sqrt(max(axes[axis, X] * x + axes[axis, Y] * y + axes[axis, HEADING] * heading, 1e-12))
        for row in range(6):
            axes[axis, row] /= sigma


@kernel
def draw(means: Floats, covariances: Floats) -> tuple[Floats, Floats, Ints]:
    """The particles' poses; and for each Gaussian, its axes and how finely each is divided."""
    axes, grades = np.empty((len(means), 3, 6)), np.zeros((len(means), 3), dtype=np.int64)
    total = 0
    for number in range(len(means)):
        _find_axes(covariances[number], axes[number])
        for axis in range(3):
            step = axes[number, axis]
            extent = max(math.hypot(step[X], step[Y]) / _FINEST_METRES, abs(step[HEADING]) / _FINEST_RADIANS)
            while grades[number, axis] < len(_COUNTS) - 1 and _SPACINGS[grades[number, axis]] * extent > 1:
                grades[number, axis] += 1
        total += _COUNTS[grades[number, 0]] * _COUNTS[grades[number, 1]] * _COUNTS[grades[number, 2]]
    poses, particle = np.empty((total, 3)), 0
    for number in range(len(means)):
        first, second, third = grades[number]
        for i in range(_COUNTS[first]):
            for j in range(_COUNTS[second]):
                for k in range(_COUNTS[third]):
                    for row in range(3):
                        poses[particle, row] = (
                            means[number, row]
                            + _NODES[first, 0, i] * axes[number, 0, row]
                            + _NODES[second, 0, j] * axes[number, 1, row]
                            + _NODES[third, 0, k] * axes[number, 2, row]
                        )
                    particle += 1
    return poses, axes, grades


@kernel
def reweigh(
    means: Floats, covariances: Floats, axes: Floats, grades: Ints, log_likelihoods: Floats, power: float
) -> Floats:
    """Give each Gaussian the moments of its weighed particles, and return the logarithm of its evidence.

    A `power` below 1 discounts readings that repeat the last ones.
    """
    evidence, particle = np.empty(len(means)), 0
    shift, change, node = np.empty(3), np.empty((3, 3)), np.empty(3)
    for number in range(len(means)):
        first, second, third = grades[number]
        best = log_likelihoods[particle : particle + _COUNTS[first] * _COUNTS[second] * _COUNTS[third]].max()
        shift[:], change[:], total = 0, 0, 0.0
        for i in range(_COUNTS[first]):
            for j in range(_COUNTS[second]):
                for k in range(_COUNTS[third]):
                    weight = _NODES[first, 1, i] * _NODES[second, 1, j] * _NODES[third, 1, k]
                    weight *= math.exp(power * (log_likelihoods[particle] - best))
                    node[0], node[1], node[2] = _NODES[first, 0, i], _NODES[second, 0, j], _NODES[third, 0, k]
                    total, particle = total + weight, particle + 1
                    for row in range(3):
                        shift[row] += weight * node[row]
                        for column in range(3):
                            change[row, column] += weight * node[row] * node[column]
        evidence[number] = power * best + math.log(total)
        shift /= total
        for row in range(3):
            for column in range(3):
                change[row, column] = change[row, column] / total - shift[row] * shift[column]
        for row in range(3):
            # The lattice cannot show anything narrower than its own spacing.
            change[row, row] = max(change[row, row], _SPACINGS[grades[number, row]] ** 2 / 8) - 1
        faint = abs(shift[2]) < _FAINT_SHIFT and abs(change[2, 2]) < _FAINT_NARROWING
        kept = 2 if faint and math.hypot(axes[number, 2, X], axes[number, 2, Y]) > _LONG_AXIS else 3
        for row in range(6):
            for axis in range(kept):
                means[number, row] += shift[axis] * axes[number, axis, row]
                for other in range(kept):
                    share = change[axis, other] * axes[number, axis, row]
                    for column in range(6):
                        covariances[number, row, column] += share * axes[number, other, column]
    return evidence
