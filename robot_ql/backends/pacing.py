"""Slowing a robot to the pace of its host."""

from collections import deque

from robot_ql.robot.interface import TICK_SECONDS

_TICKS_AVERAGED = 8
_ON_TIME_SECONDS = 1.1 * TICK_SECONDS


class Pacer:
    """Slows a robot to its host.

    If ticks take twice as long, both the wheels and the clock run at half speed.

    The navigator then sees the robot that it was tuned for, which covers no more ground between two looks than it
    can brake in, and the host's slowness is not learned as a slow floor.
    """

    def __init__(self) -> None:
        self._ticks = deque([TICK_SECONDS] * _TICKS_AVERAGED, maxlen=_TICKS_AVERAGED)
        self.pace = 1.0
        """The share of the wanted speed to drive at, and of the time to count."""
        self.lost_seconds = 0.0
        """By how much the clock is behind the board's."""

    def count_tick(self, seconds: float) -> None:
        self.lost_seconds += (1 - self.pace) * seconds
        self._ticks.append(seconds)
        self.pace = min(1.0, _ON_TIME_SECONDS * _TICKS_AVERAGED / sum(self._ticks))

    def count_pause(self, seconds: float, driven_seconds: float) -> None:
        self.lost_seconds += seconds - self.pace * min(seconds, driven_seconds)
