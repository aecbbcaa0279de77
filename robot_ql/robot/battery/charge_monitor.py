"""Whether a battery on its dock is charging, from the trend of its voltage."""

import math
from bisect import bisect_left
from enum import Enum, auto

import numpy as np

from robot_ql.robot.battery.voltmeter import VoltageSample

# A larger pack's voltage moves more slowly, so it must be watched for longer.
_SHARE_OF_DRIVING_TIME, _SHORTEST_SECONDS, _LONGEST_SECONDS = 0.1, 20.0, 120.0
# The current goes on tapering unseen once the voltage is level, for about this share of the time before.
_TAPER_SHARE = 0.3
# The middle of a curve is so flat that a slow charger takes several watches to show there.
_WATCHES_AFTER_A_RISE, _WATCHES_OF_A_LOW_PACK = 2, 5
# Trends, in standard errors.
_RISE, _FALL, _PLAIN_FALL = 2.0, -2.5, -4.0
_LATEST_INTERVALS = 5


class Charging(Enum):
    """What the voltage on the dock has shown so far."""

    UNKNOWN = auto()
    RISING = auto()
    FULL = auto()
    """The voltage has levelled off where a full pack's could."""
    IDLE = auto()
    """It could be a full pack's, but has only fallen: the charger has either finished or does not work."""
    FAILED = auto()
    """It has stayed too low for a full pack."""


class ChargeMonitor:
    """One stay on the dock. Voltages are shares of the pack's full voltage."""

    def __init__(self, driving_seconds: float, least_full: float) -> None:
        self._watch = min(max(_SHARE_OF_DRIVING_TIME * driving_seconds, _SHORTEST_SECONDS), _LONGEST_SECONDS)
        self._least_full = least_full
        self._times: list[float] = []
        self._volts: list[float] = []
        self._variances: list[float] = []
        self._seconds, self._rose = 0.0, False

    def __len__(self) -> int:
        return len(self._times)

    def add(self, interval: VoltageSample) -> None:
        self._seconds += interval.seconds
        self._times.append(self._seconds)
        self._volts.append(interval.volts)
        self._variances.append(interval.variance)

    def latest(self) -> tuple[float, float]:
        """The voltage of the last few seconds, and its variance."""
        weights = 1 / np.array(self._variances[-_LATEST_INTERVALS:])
        return float(np.average(self._volts[-_LATEST_INTERVALS:], weights=weights)), float(1 / weights.sum())

    def judge(self) -> Charging:
        low = self.latest()[0] < self._least_full
        watches = _WATCHES_OF_A_LOW_PACK if low else _WATCHES_AFTER_A_RISE if self._rose else 1
        if self._seconds < self._watch:
            return Charging.UNKNOWN
        if low and self._trend(self._watch) < _PLAIN_FALL:
            return Charging.FAILED
        trend = self._trend(max(watches * self._watch, _TAPER_SHARE * self._seconds))
        if trend > _RISE:
            self._rose = True
            return Charging.RISING
        if self._seconds < watches * self._watch:
            return Charging.UNKNOWN
        if low:
            return Charging.FAILED
        return Charging.IDLE if trend < _FALL and not self._rose else Charging.FULL

    def _trend(self, seconds: float) -> float:
        """The slope of a straight line through the last `seconds`, in standard errors."""
        first = bisect_left(self._times, self._seconds - seconds)
        weights = 1 / np.array(self._variances[first:])
        times = np.array(self._times[first:])
        times -= np.average(times, weights=weights)
        return float((weights * times) @ self._volts[first:] / math.sqrt(weights @ times**2))
