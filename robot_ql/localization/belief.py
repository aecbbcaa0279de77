"""The belief: a weighted sum of Gaussians, which holds every pose that fits what the sensors have seen.

A hypothesis is one answer to where the robot started. Its Gaussian is split when it grows too long for one, as along a
corridor, and Gaussians are merged when they come together.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.compiled import inlined, kernel
from robot_ql.localization.particle_filter import HEADING, NOMINAL_WHEELS, WHEELS_SIGMA, X, Y

RULED_OUT = 12.0
"""The log-odds against a hypothesis at which it is dropped."""
EVIDENCE_SHARE = 0.3
"""Beams err together, so only this share of their log-likelihood counts between one Gaussian and another."""
SIGMAS = 3.0
"""The robot may be anywhere within so many standard deviations."""
# Look-alike places differ a little by the plan's grid alone, which must not add up to a verdict.
_FAINT_EVIDENCE = 0.5
# What no number of readings removes: the plan's grid, and the sensors' own bias.
_LEAST_SIGMA = 0.018
_SPLIT_SIGMA, _MERGED_SIGMA, _MOST_PARTS = 0.25, 0.2, 27
_SPLIT_OFFSET, _SPLIT_WEIGHT = 1.1, 0.265
_SAME_METRES, _SAME_RADIANS = 0.15, 0.15
_RINGS = np.array(
    [(0.0, 0.0)]
    + [(math.cos(turn) / 2, math.sin(turn) / 2) for turn in np.linspace(0, math.tau, 6, endpoint=False)]
    + [(math.cos(turn), math.sin(turn)) for turn in np.linspace(0, math.tau, 16, endpoint=False)]
)


@dataclass
class Belief:
    """A Gaussian mixture over the pose and the wheels' errors. Each array has an entry for each Gaussian."""

    means: Floats
    covariances: Floats
    log_weights: Floats
    hypotheses: Ints

    @classmethod
    def of(cls, poses: Floats, covariances: Floats, log_weights: Floats) -> Self:
        """A hypothesis for each pose, with wheels of which nothing is known yet."""
        whole = np.zeros((len(poses), 6, 6))
        whole[:, :3, :3], whole[:, 3:, 3:] = covariances, np.diag(WHEELS_SIGMA) ** 2
        means = np.column_stack([poses, np.tile(NOMINAL_WHEELS, (len(poses), 1))])
        return cls(means, whole, np.array(log_weights, dtype=float), np.arange(len(poses)))

    def only(self, chosen: Bools | Ints) -> "Belief":
        return Belief(self.means[chosen], self.covariances[chosen], self.log_weights[chosen], self.hypotheses[chosen])

    def copy(self) -> "Belief":
        return Belief(self.means.copy(), self.covariances.copy(), self.log_weights.copy(), self.hypotheses)

    def weighed(self, evidence: Floats) -> "Belief":
        """After a measurement: without what it rules out, and merged or split as needed."""
        kept, too_long = _reduce(self.means, self.covariances, self.log_weights, evidence)
        belief = self if len(kept) == len(evidence) else self.only(kept)
        return belief._split() if too_long and len(kept) + 2 <= _MOST_PARTS else belief

    def summary(self, hypothesis: int) -> tuple[float, float, float, float]:
        """A hypothesis's mean pose, and the standard deviation of its position along the longer axis."""
        return _summary(self.means, self.covariances, self.log_weights, self.hypotheses, hypothesis)

    def outline(self, widen: float = 1.0) -> tuple[Floats, Ints]:
        """Poses that span where the robot may be, and the Gaussian of each. Every hypothesis counts in full."""
        return _outline(self.means, self.covariances, self.log_weights, self.hypotheses, widen)

    def _split(self) -> "Belief":
        """With three Gaussians, of the same mean and covariance together, in place of the longest."""
        variances, axes = np.linalg.eigh(self.covariances[:, :2, :2])
        longest, count = int(variances[:, 1].argmax()), len(variances)
        step = _SPLIT_OFFSET * self.covariances[longest, :, :2] @ axes[longest, :, 1] / math.sqrt(variances[longest, 1])
        split, parts = self.only(np.array([*range(count), longest, longest])), [longest, count, count + 1]
        split.means[parts] += np.outer((0, -1, 1), step)
        split.covariances[parts] -= 2 * _SPLIT_WEIGHT * np.outer(step, step)
        split.log_weights[parts] += np.log([1 - 2 * _SPLIT_WEIGHT, _SPLIT_WEIGHT, _SPLIT_WEIGHT])
        return split


@inlined
def _long_axis(xx: float, xy: float, yy: float) -> tuple[float, float, float]:
    """The standard deviations along and across an ellipse, and its slant."""
    middle, half = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
    return math.sqrt(middle + half), math.sqrt(max(middle - half, 0.0)), math.atan2(2 * xy, xx - yy) / 2


@inlined
def _turn_between(start: float, end: float) -> float:
    return (end - start + math.pi) % math.tau - math.pi


@kernel
def _summary(
    means: Floats, covariances: Floats, log_weights: Floats, hypotheses: Ints, hypothesis: int
) -> tuple[float, float, float, float]:
    first, total, x, y, turn, xx, xy, yy = -1, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for number in range(len(means)):
        if hypotheses[number] == hypothesis:
            first = number if first < 0 else first
            weight = math.exp(log_weights[number])
            dx, dy = means[number, X] - means[first, X], means[number, Y] - means[first, Y]
            total, x, y = total + weight, x + weight * dx, y + weight * dy
            turn += weight * _turn_between(means[first, HEADING], means[number, HEADING])
            xx += weight * (covariances[number, X, X] + dx * dx)
            xy += weight * (covariances[number, X, Y] + dx * dy)
            yy += weight * (covariances[number, Y, Y] + dy * dy)
    x, y = x / total, y / total
    along = _long_axis(xx / total - x * x, xy / total - x * y, yy / total - y * y)[0]
    heading = _turn_between(0.0, means[first, HEADING] + turn / total)
    return means[first, X] + x, means[first, Y] + y, heading, math.hypot(along, _LEAST_SIGMA)


@kernel
def _outline(
    means: Floats, covariances: Floats, log_weights: Floats, hypotheses: Ints, widen: float
) -> tuple[Floats, Ints]:
    peaks = np.full(hypotheses.max() + 1, -np.inf)
    for number in range(len(means)):
        peaks[hypotheses[number]] = max(peaks[hypotheses[number]], log_weights[number])
    poses, sources = np.empty((len(means) * len(_RINGS), 3)), np.empty(len(means) * len(_RINGS), dtype=np.int64)
    count = 0
    for number in range(len(means)):
        # The contour on which the density has fallen as far below the hypothesis's peak as it does at SIGMAS.
        squared = SIGMAS**2 - 2 * (peaks[hypotheses[number]] - log_weights[number])
        if squared <= 0:
            continue
        covariance, reach = covariances[number], widen * math.sqrt(squared)
        along, across, slant = _long_axis(
            covariance[X, X] + _LEAST_SIGMA**2, covariance[X, Y], covariance[Y, Y] + _LEAST_SIGMA**2
        )
        cos, sin = math.cos(slant), math.sin(slant)
        turn_along = (covariance[HEADING, X] * cos + covariance[HEADING, Y] * sin) / along
        turn_across = (covariance[HEADING, Y] * cos - covariance[HEADING, X] * sin) / across
        for point in range(len(_RINGS)):
            u, v = reach * _RINGS[point, 0], reach * _RINGS[point, 1]
            poses[count, 0] = means[number, X] + u * along * cos - v * across * sin
            poses[count, 1] = means[number, Y] + u * along * sin + v * across * cos
            poses[count, 2] = means[number, HEADING] + u * turn_along + v * turn_across
            sources[count], count = number, count + 1
    return poses[:count], sources[:count]


@kernel
def _merge(means: Floats, covariances: Floats, log_weights: Floats, into: int, other: int) -> bool:
    """Make one Gaussian of two with the same mean and covariance, unless it would be too long."""
    share = 1 / (1 + math.exp(log_weights[into] - log_weights[other]))
    apart = means[other] - means[into]
    apart[HEADING] = _turn_between(0.0, apart[HEADING])
    merged = np.empty((6, 6))
    for row in range(6):
        for column in range(6):
            mixed = (1 - share) * covariances[into, row, column] + share * covariances[other, row, column]
            merged[row, column] = mixed + share * (1 - share) * apart[row] * apart[column]
    if _long_axis(merged[X, X], merged[X, Y], merged[Y, Y])[0] > _MERGED_SIGMA:
        return False
    for row in range(6):
        means[into, row] += share * apart[row]
        for column in range(6):
            covariances[into, row, column] = merged[row, column]
    log_weights[into] -= math.log(1 - share)
    return True


@kernel
def _reduce(means: Floats, covariances: Floats, log_weights: Floats, evidence: Floats) -> tuple[Ints, bool]:
    """Weigh and merge in place. Returns the Gaussians that are left, and whether any is too long."""
    best = evidence.max()
    for number in range(len(means)):
        log_weights[number] -= EVIDENCE_SHARE * max(best - evidence[number] - _FAINT_EVIDENCE, 0.0)
    top = log_weights.max()
    kept, count, too_long = np.empty(len(means), dtype=np.int64), 0, False
    for number in range(len(means)):
        log_weights[number] -= top
        gone = log_weights[number] < -RULED_OUT
        for into in kept[:count]:
            if (
                not gone
                and abs(means[into, X] - means[number, X]) < _SAME_METRES
                and abs(means[into, Y] - means[number, Y]) < _SAME_METRES
                and abs(_turn_between(means[into, HEADING], means[number, HEADING])) < _SAME_RADIANS
            ):
                gone = _merge(means, covariances, log_weights, into, number)
        if not gone:
            kept[count], count, spread = number, count + 1, covariances[number]
            too_long |= _long_axis(spread[X, X], spread[X, Y], spread[Y, Y])[0] > _SPLIT_SIGMA
    return kept[:count], too_long
