"""A battery's state of charge, by multiple-model adaptive estimation.

A bank of extended Kalman filters has one for each chemistry, capacity and starting charge, weighted by how well it
has foretold the voltage. Voltages are shares of the pack's full voltage. Work is counted in rated batteries: one is
`battery_minutes` at top speed.
"""

import math
from enum import Enum, auto

import numpy as np

from robot_ql.arrays import Floats, Ints
from robot_ql.compiled import inlined, kernel
from robot_ql.robot.battery.chemistry import RESTING_VOLTS, TENTHS, Chemistry, resting_charge
from robot_ql.robot.battery.voltmeter import VoltageSample


class Start(Enum):
    """What is known of a pack before its voltage is read."""

    CHARGED = auto()
    """It has levelled off on its charger."""
    USUAL = auto()
    """The robot has just been switched on, and most are charged first."""
    ANY = auto()


MOST_MISREADING = 0.1
"""The share by which a voltage may be misread: an Arduino measures against its USB supply, through two resistors."""
_LEVEL_SPREAD, _KNOWN_LEVEL_SPREAD = 0.04, 0.01

# A filter's state: the charge, the charge that a unit of work takes, what a full pack reads, the sag that comes at
# once and the sag that builds up, how far this pack is from the tabulated curve, and how fast that changes.
_CHARGE, _DRAIN, _LEVEL, _SAG, _SLOW_SAG, _DEPARTURE, _VEER = range(7)
_STATES = 7

_FULL_VOLTS = np.array([curve[-1] for curve in RESTING_VOLTS.values()])
_CURVES = np.array(list(RESTING_VOLTS.values())) / _FULL_VOLTS[:, None]
_CHEMISTRY_PRIOR = np.array([0.47, 0.47, 0.06])
_CAPACITIES, _DRAIN_SPREAD = 2.0 ** np.arange(-3.5, 3.6, 0.25), 0.09
_STARTS = np.array([1.0, 0.95, 0.88, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.12, 0.04])
_START_SPREADS = np.array([0.004, 0.025] + [0.035] * 10)
_START_PRIORS = {
    Start.CHARGED: np.array([0.9, 0.08, 0.02] + [1e-6] * 9),
    Start.USUAL: np.array([0.8, 0.05, 0.03, 0.02, 0.02] + [0.01] * 7),
    Start.ANY: np.ones(len(_STARTS)),
}
# A charger holds the full level from about this charge on.
_LEAST_WHEN_LEVEL = 0.85
_KINDS, _SIZES, _BEGINNINGS = np.indices((len(_CURVES), len(_CAPACITIES), len(_STARTS))).reshape(3, -1)
# Most packs are about as large as their owners say, but any size is possible.
_AS_RATED = np.exp(-0.5 * (np.log(_CAPACITIES) / 0.25) ** 2)
_CAPACITY_PRIOR = 0.9 * _AS_RATED / _AS_RATED.sum() + 0.1 * _CAPACITIES**0.7 / (_CAPACITIES**0.7).sum()

# Volts a cell, as a mean and a standard deviation.
_SAG_VOLTS, _SLOW_SAG_VOLTS, _CHARGING_VOLTS = (0.08, 0.035), (0.02, 0.02), (0.06, 0.05)
_SLOW_SECONDS = 15.0
# The departure is a smooth (Matérn 3/2) process with this standard deviation, which fades over this much charge.
_DEPARTURE_SPREAD, _DEPARTURE_REACH = 0.004, 0.11
_COUNTING_SPREAD, _LEVEL_DRIFT = 0.01, 3e-5
_READING_SPREAD, _LOAD_SPREAD = 0.0015, 0.06
_DEGREES_OF_FREEDOM, _OUTLIER = 8, 4.0
# No real pack fits the model, so a reading counts for less than the model says.
_TEMPERING = 0.6
_NEGLIGIBLE = 1e-12
_DOUBT_OF_THE_OWNER = 0.002


class ChargeFilter:
    """A bank of extended Kalman filters, one for each guess at the pack."""

    def __init__(self, start: Start, level: float | None = None) -> None:
        """`level` is what this pack read when it was last full."""
        cell = _FULL_VOLTS[_KINDS]
        drains, starts = 1 / _CAPACITIES[_SIZES], _STARTS[_BEGINNINGS]
        self._means, spreads = np.zeros((2, len(_KINDS), _STATES))
        for state, (mean, spread) in {
            _CHARGE: (starts, _START_SPREADS[_BEGINNINGS]),
            _DRAIN: (drains, _DRAIN_SPREAD * drains),
            _LEVEL: (level, _KNOWN_LEVEL_SPREAD) if level else (1.0, _LEVEL_SPREAD),
            _SAG: (_SAG_VOLTS[0] / cell, _SAG_VOLTS[1] / cell),
            _SLOW_SAG: (_SLOW_SAG_VOLTS[0] / cell, _SLOW_SAG_VOLTS[1] / cell),
            _DEPARTURE: (0.0, _DEPARTURE_SPREAD * np.sqrt(-np.expm1(2 * (starts - 1) / _DEPARTURE_REACH))),
            _VEER: (0.0, _DEPARTURE_SPREAD / _DEPARTURE_REACH),
        }.items():
            self._means[:, state], spreads[:, state] = mean, spread
        self._covariances = spreads[:, :, None] ** 2 * np.eye(_STATES)
        weights = _CHEMISTRY_PRIOR[_KINDS] * _CAPACITY_PRIOR[_SIZES] * _START_PRIORS[start][_BEGINNINGS]
        self._weights: Floats = weights / weights.sum()
        self._topped_up = (start is Start.CHARGED) & (starts >= _LEAST_WHEN_LEVEL)
        self._slow_load = 0.0

    def observe_on_dock(self, volts: float, variance: float) -> None:
        """The charger raises the voltage by an unknown amount, but never above the full level."""
        cell = _FULL_VOLTS[_KINDS]
        resting = np.array([np.interp(_STARTS, TENTHS, curve) for curve in _CURVES])[_KINDS, _BEGINNINGS]
        resting[self._topped_up] = 1.0
        raised = np.minimum(resting + _CHARGING_VOLTS[0] / cell, 1.0)
        doubt = np.minimum(_CHARGING_VOLTS[1] / cell, (1 - resting) / 3) ** 2 + variance + _READING_SPREAD**2
        levels, level_variances = self._means[:, _LEVEL], self._covariances[:, _LEVEL, _LEVEL]
        surprises, variances = volts - raised * levels, raised**2 * level_variances + doubt
        levels += level_variances * raised * surprises / variances
        level_variances *= doubt / variances
        logs = -0.5 * surprises**2 / variances
        self._weights *= np.exp(logs - logs.max()) / np.sqrt(variances)
        self._weights /= self._weights.sum()

    def observe(self, interval: VoltageSample, work: float) -> bool:
        """Take in an interval of discharge, and tell whether any filter could account for it."""
        volts, variance, seconds, load, _ = interval
        self._slow_load += (load - self._slow_load) * -math.expm1(-seconds / _SLOW_SECONDS)
        bank = self._means, self._covariances, self._weights, _KINDS, _CURVES
        return _step(*bank, volts, variance, seconds, load, self._slow_load, work) < _OUTLIER**2

    def charge(self, named: Chemistry | None) -> float:
        """The mean estimate, given what the owner says is fitted."""
        return float(self._weights_given(named) @ self._means[:, _CHARGE].clip(0, 1))

    def work_left(self, named: Chemistry | None, risk: float, least_volts: float = 0.0) -> float:
        """The work that the pack can still do before it rests at `least_volts`, but for a chance of `risk`."""
        floors = np.array([resting_charge(chemistry, least_volts) for chemistry in RESTING_VOLTS])
        return _quantile(self._means, self._covariances, self._weights_given(named), _KINDS, floors, risk)

    def _weights_given(self, named: Chemistry | None) -> Floats:
        """The readings can overrule the owner."""
        if named is None:
            return self._weights
        weights = self._weights * np.where(list(RESTING_VOLTS).index(named) == _KINDS, 1.0, _DOUBT_OF_THE_OWNER)
        return np.asarray(weights / weights.sum())


@inlined
def _resting(curve: Floats, charge: float) -> float:
    """Carried on in a straight line past either end."""
    position = charge * (len(curve) - 1)
    below = min(max(int(position), 0), len(curve) - 2)
    return float(curve[below] + (position - below) * (curve[below + 1] - curve[below]))


@inlined
def _advance(states: Floats, first: int, stop: int, work: float, used: float) -> None:
    """The linear transition of some rows, in place. Its step is implicit, and so stable for the smallest of packs."""
    span = used / _DEPARTURE_REACH
    pull, damping = span / _DEPARTURE_REACH, 1 / (1 + span) ** 2
    for row in range(first, stop):
        states[row, _CHARGE] -= work * states[row, _DRAIN]
        states[row, _VEER] = (states[row, _VEER] - pull * states[row, _DEPARTURE]) * damping
        states[row, _DEPARTURE] += used * states[row, _VEER]


@kernel
def _step(
    means: Floats,
    covariances: Floats,
    weights: Floats,
    kinds: Ints,
    curves: Floats,
    volts: float,
    variance: float,
    seconds: float,
    load: float,
    slow_load: float,
    work: float,
) -> float:
    """Predict, correct and reweigh every filter. Gives the least squared surprise, in standard deviations."""
    least = math.inf
    slopes, shared = np.zeros(_STATES), np.zeros(_STATES)
    for number in range(len(weights)):
        if weights[number] < _NEGLIGIBLE:
            weights[number] = 0.0
            continue
        mean, covariance, curve = means[number], covariances[number], curves[kinds[number]]
        used = mean[_DRAIN] * work
        _advance(means, number, number + 1, work, used)
        _advance(covariance, 0, _STATES, work, used)
        _advance(covariance.T, 0, _STATES, work, used)
        covariance[_CHARGE, _CHARGE] += _COUNTING_SPREAD**2 * used
        covariance[_LEVEL, _LEVEL] += _LEVEL_DRIFT**2 * seconds
        covariance[_VEER, _VEER] += 4 * _DEPARTURE_SPREAD**2 / _DEPARTURE_REACH**3 * used

        # The curve has corners, so it is linearised across the doubt about the charge and not at a point.
        reach = math.sqrt(3 * covariance[_CHARGE, _CHARGE])
        middle = _resting(curve, mean[_CHARGE])
        lower, upper = _resting(curve, mean[_CHARGE] - reach), _resting(curve, mean[_CHARGE] + reach)
        bend = (lower + upper - 2 * middle) / 6
        true = middle + bend + mean[_DEPARTURE] - mean[_SAG] * load - mean[_SLOW_SAG] * slow_load
        level = mean[_LEVEL]
        slopes[_CHARGE], slopes[_LEVEL], slopes[_DEPARTURE] = level * (upper - lower) / (2 * reach), true, level
        slopes[_SAG], slopes[_SLOW_SAG] = -level * load, -level * slow_load
        expected = variance + _READING_SPREAD**2 + (_LOAD_SPREAD * mean[_SAG]) ** 2 + 2 * bend**2
        for row in range(_STATES):
            total = 0.0
            for column in range(_STATES):
                total += covariance[row, column] * slopes[column]
            shared[row] = total
            expected += total * slopes[row]
        surprise = volts - level * true
        squared = surprise**2 / expected
        least = min(least, squared)
        # Student's t, so that one wild reading decides nothing.
        weights[number] *= (expected * (1 + squared / _DEGREES_OF_FREEDOM) ** (_DEGREES_OF_FREEDOM + 1)) ** (
            -_TEMPERING / 2
        )
        trust = 1 / (expected * max(squared / _OUTLIER**2, 1.0))
        for row in range(_STATES):
            mean[row] += shared[row] * trust * surprise
            for column in range(_STATES):
                covariance[row, column] -= shared[row] * shared[column] * trust
        mean[_DRAIN] = max(mean[_DRAIN], 0.01)
    weights /= weights.sum()
    return least


@kernel
def _quantile(means: Floats, covariances: Floats, weights: Floats, kinds: Ints, floors: Floats, risk: float) -> float:
    """Of the work that is left above each chemistry's floor, by bisection on the mixture."""
    heavy = np.flatnonzero(weights > 1e-4 * risk)
    centres, spreads = np.empty(len(heavy)), np.empty(len(heavy))
    for each, number in enumerate(heavy):
        drain, covariance = means[number, _DRAIN], covariances[number]
        left = (means[number, _CHARGE] - floors[kinds[number]]) / drain
        variance = covariance[_CHARGE, _CHARGE] - 2 * left * covariance[_CHARGE, _DRAIN]
        centres[each], spreads[each] = left, math.sqrt(variance + left**2 * covariance[_DRAIN, _DRAIN]) / drain
    low, high = 0.0, 16.0
    for _ in range(14):
        middle, chance = (low + high) / 2, 0.0
        for each, number in enumerate(heavy):
            deviations = (middle - centres[each]) / spreads[each]
            if deviations > -4:
                chance += weights[number] * (1.0 if deviations > 4 else 0.5 * math.erfc(-deviations / math.sqrt(2)))
        low, high = (middle, high) if chance < risk else (low, middle)
    return low
