"""The battery's voltage, averaged over intervals of about a second, with its noise measured as it goes."""

from typing import NamedTuple

from robot_ql.robot.battery.load import IDLE_LOAD
from robot_ql.robot.interface import Reading

_READINGS_AN_INTERVAL = 10
# Standard deviations of a reading. However steady it is, it has been rounded to a step of the converter.
_USUAL_NOISE, _LEAST_NOISE = 0.004, 0.001
_PRIOR_READINGS, _REMEMBERED_READINGS = 5, 200


class VoltageSample(NamedTuple):
    """The mean voltage and load over about a second. Spent wholly on the dock, or wholly off it."""

    volts: float
    """The mean, as a share of the pack's full voltage."""
    variance: float
    """Of that mean."""
    seconds: float
    load: float
    docked: bool


class Voltmeter:
    """Turns readings into averaged voltage samples."""

    def __init__(self, full_volts: float) -> None:
        self._full_volts = full_volts
        self._variance, self._remembered = _USUAL_NOISE**2, _PRIOR_READINGS
        self._volts: list[float] = []
        self._seconds = self._loaded_seconds = 0.0
        self._docked = False

    def first(self, reading: Reading) -> VoltageSample:
        """One reading alone, of a robot that stands still."""
        return VoltageSample(reading.volts / self._full_volts, self._variance, 0.0, IDLE_LOAD, reading.charging)

    def add(self, reading: Reading, seconds: float, load: float) -> VoltageSample | None:
        """Gives the interval before this reading, if that is over."""
        over = len(self._volts) == _READINGS_AN_INTERVAL or (self._volts and reading.charging != self._docked)
        interval, volts = self._close() if over else None, reading.volts / self._full_volts
        if self._volts:
            self._remembered = min(self._remembered + 1, _REMEMBERED_READINGS)
            self._variance += ((volts - self._volts[-1]) ** 2 / 2 - self._variance) / self._remembered
        self._volts.append(volts)
        self._seconds += seconds
        self._loaded_seconds += load * seconds
        self._docked = reading.charging
        return interval

    def _close(self) -> VoltageSample:
        count, variance = len(self._volts), max(self._variance, _LEAST_NOISE**2)
        load = self._loaded_seconds / self._seconds
        interval = VoltageSample(sum(self._volts) / count, variance / count, self._seconds, load, self._docked)
        self._volts, self._seconds, self._loaded_seconds = [], 0.0, 0.0
        return interval
