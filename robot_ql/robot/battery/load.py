"""The current that the robot draws, judged from what its wheels are told and what they do."""

import math

from robot_ql.robot.interface import Reading
from robot_ql.robot.spec import RobotSpec

IDLE_LOAD = 0.35
"""The share of the current at top speed that is taken to go on the electronics."""
# Wheels whose speed has settled this far below their command, for so many ticks, are at full power.
_SHORTFALL, _HELD_TICKS = 0.04, 4
_SMOOTHING = 0.5


class LoadMeter:
    """A slow floor takes full power at less than top speed, so effort is counted against the speed that it allows."""

    def __init__(self, robot: RobotSpec, first: Reading) -> None:
        self._top_rate = robot.top_speed / robot.wheel_radius
        self._radians_a_count = math.tau / robot.counts_per_turn
        self._counts = first.counts
        self._asked = self._reached = 0.0
        self._allowed, self._held = 1.0, 0

    def measure(self, reading: Reading, command: tuple[float, float], seconds: float) -> float:
        """The load over the last `seconds`, as a share of the load at top speed."""
        counts = max(abs(reading.counts[0] - self._counts[0]), abs(reading.counts[1] - self._counts[1]))
        self._counts = reading.counts
        left, right = abs(command[0]) / self._top_rate, abs(command[1]) / self._top_rate
        change = _SMOOTHING * (counts * self._radians_a_count / (seconds * self._top_rate) - self._reached)
        self._reached += change
        self._asked += _SMOOTHING * (max(left, right) - self._asked)
        held_back = self._asked - self._reached > _SHORTFALL > change
        self._held = self._held + 1 if held_back else 0
        if self._held >= _HELD_TICKS or self._reached > self._allowed:
            self._allowed = min(max(self._reached, _SHORTFALL), 1.0)
        effort = (min(left, self._allowed) + min(right, self._allowed)) / (2 * self._allowed)
        return IDLE_LOAD + (1 - IDLE_LOAD) * effort
