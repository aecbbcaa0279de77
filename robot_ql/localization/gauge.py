"""The battery's charge, from its noisy voltage."""

import math
from typing import NamedTuple

from robot_ql.floorplan.robot_file import RobotSpec
from robot_ql.robot import Reading

_SMOOTHING_READINGS = 60


class Reserve(NamedTuple):
    """The work that the battery can still do, in rated batteries: 1 is `battery_minutes` at top speed."""

    sure: float
    likely: float


class Gauge:
    """Smooths the level and its trend, so that it does not lag behind a steady drain."""

    def __init__(self, robot: RobotSpec, first: Reading) -> None:
        self._empty, self._span = robot.empty_volts, robot.full_volts - robot.empty_volts
        self._readings, self._trend = 0, 0.0
        self.charge = 1.0
        """From 0 to 1. It stays at 1 on a robot that cannot measure its battery."""
        self.update(first, (0.0, 0.0))

    @property
    def used(self) -> float:
        """The work done so far, in rated batteries."""
        return 1 - self.charge

    @property
    def reserve(self) -> Reserve:
        return Reserve(self.charge, self.charge)

    @property
    def flat(self) -> bool:
        """Whether wheels that have stalled may be put down to the battery."""
        return self.charge < 0.02

    def update(self, reading: Reading, command: tuple[float, float]) -> None:
        """`command` is the rad/s that the wheels were given for this tick."""
        if math.isnan(reading.volts):
            return
        self._readings += 1
        gain = 1 / min(self._readings, _SMOOTHING_READINGS)
        surprise = (reading.volts - self._empty) / self._span - self.charge - self._trend
        self.charge += self._trend + gain * surprise
        if self._readings >= _SMOOTHING_READINGS:
            self._trend += gain * gain / 3 * surprise
