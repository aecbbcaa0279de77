"""Which wheel is turning, and which way, told from the sonars alone.

A robot on one powered wheel swings round the other. Each sensor then sees what its neighbour saw a moment
before, which gives the direction and the rate. The sensors on the powered side stand further from the pivot,
and so read shorter, which gives the side.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.robot.spec import RobotSpec

LEFT, RIGHT = 0, 1
TURN_RATES = np.geomspace(0.25, 3.5, 130)
_MOST_DISAGREEMENT = 0.2
_FEWEST_PAIRS = 40
_LONGEST_SILENCE = 0.55  # seconds; nothing is known of what a sensor would have seen in a longer one
_CLEAR_LEAD = 1.2
_MOVING_METRES, _MOVING_SHARE = 0.15, 0.06


class Pivot(NamedTuple):
    """The wheel that was seen to turn, and its direction."""

    wheel: int
    forwards: bool
    turn_rate: float = math.nan
    """Radians a second, without sign, if it was measured."""


def view_changed(pings: Floats, robot: RobotSpec) -> bool:
    """Whether the ranges vary by more than noise and outliers would explain."""
    for times, ranges in _by_sensor(pings, robot).values():
        # Each range counts until the next, since a sensor may rest after hearing no echo.
        latest = np.searchsorted(times, np.linspace(times[0], times[-1], 2 * len(times)), side="right") - 1
        low, high = np.quantile(ranges[latest], (0.2, 0.8))
        if high - low > _MOVING_METRES + _MOVING_SHARE * high:
            return True
    return False


def find_pivot(pings: Floats, robot: RobotSpec, counted_rate: float) -> Pivot | None:
    """None unless one of the four ways to pivot explains the pings (sensor, metres, time) clearly best.

    The turn rate by the encoders may be far off, so it only settles a close call.
    """
    if not view_changed(pings, robot):
        return None
    series = _by_sensor(pings, robot)
    likely = TURN_RATES[np.clip(TURN_RATES, counted_rate / 2, counted_rate * 2) == TURN_RATES]
    return _best_pivot(series, robot, TURN_RATES) or (_best_pivot(series, robot, likely) if len(likely) else None)


def _best_pivot(series: dict[int, tuple[Floats, Floats]], robot: RobotSpec, rates: Floats) -> Pivot | None:
    fits = []
    for wheel, forwards in itertools.product((LEFT, RIGHT), (True, False)):
        anticlockwise = 1 if (wheel == RIGHT) == forwards else -1
        costs = [_disagreement(series, robot, wheel, anticlockwise * rate) for rate in rates]
        fits.append((min(costs), Pivot(wheel, forwards, float(rates[np.argmin(costs)]))))
    (best, pivot), (second, _) = sorted(fits)[:2]
    return pivot if second > _CLEAR_LEAD * best else None


def _by_sensor(pings: Floats, robot: RobotSpec) -> dict[int, tuple[Floats, Floats]]:
    rows = {int(sensor): pings[pings[:, 0] == sensor] for sensor in np.unique(pings[:, 0])}
    return {sensor: (own[:, 2], own[:, 1].clip(max=robot.sonars.max_range)) for sensor, own in rows.items()}


def _disagreement(series: dict[int, tuple[Floats, Floats]], robot: RobotSpec, wheel: int, turn_rate: float) -> float:
    """By how many metres two sensors differ, on average, when they look the same way."""
    angles = np.radians(robot.sonars.angles_deg)
    beyond_pivot = (1 if wheel == LEFT else -1) * robot.track / 2 * np.sin(angles)
    gaps: list[Floats] = [np.empty(0)]
    for first, second in itertools.permutations(series, 2):
        (times, ranges), (other_times, other_ranges) = series[first], series[second]
        lag = math.remainder(angles[first] - angles[second], math.tau) / turn_rate
        later = np.interp(times + lag, other_times, other_ranges, left=np.nan, right=np.nan)
        next_ping = np.searchsorted(other_times, times + lag).clip(1, len(other_times) - 1)
        later[other_times[next_ping] - other_times[next_ping - 1] > _LONGEST_SILENCE] = np.nan
        gap = np.abs(ranges + beyond_pivot[first] - later - beyond_pivot[second])
        gaps.append(gap[np.minimum(ranges, later) < robot.sonars.max_range])
    pairs = np.concatenate(gaps).clip(max=_MOST_DISAGREEMENT)
    return float(pairs.mean()) if len(pairs) >= _FEWEST_PAIRS else _MOST_DISAGREEMENT
