"""Encoder counts that can be trusted, from replies that cannot.

A reply may have lost a digit, and the firmware may read a count while an interrupt is changing it, which puts
it out by 256. So a reply is believed if it is about what the last speed predicts, or if another bears it out.
"""

import math

from firmware_bridge.drivers.ros_arduino_bridge.console import STOP, Console
from firmware_bridge.errors import BoardResetError, LinkLostError
from firmware_bridge.host import Host
from firmware_bridge.protocol import change

_REPLY_SECONDS, _STOP_AFTER_SECONDS = 0.06, 0.25
_SILENCE_SECONDS = 4.0  # longer than a restart, so that one is reported as such
_SURPRISE_RADIANS, _LEAST_SURPRISE, _MOST_SURPRISE = 0.12, 3, 100
_FASTEST_WHEEL = 40  # rad/s


class Odometer:
    """The wheels' counts, from replies that are checked against the last speed."""

    def __init__(self, console: Console, host: Host, counts_per_turn: int) -> None:
        self._console, self._host = console, host
        self._counts_per_radian = counts_per_turn / math.tau
        self._surprise = min(max(_SURPRISE_RADIANS * self._counts_per_radian, _LEAST_SURPRISE), _MOST_SURPRISE)
        self.time = host.now()
        self.counts = (0, 0)
        """Since it was made."""
        self.rates = (0.0, 0.0)
        """Counts a second, between the last two readings."""
        self._raw = (0, 0)
        self.time, self._raw, _ = self._ask([])

    def read(self) -> None:
        time, raw, was_silent = self._ask([(0.0, 0.0)])
        (left, right), seconds = self._moved(raw), time - self.time
        jump = max(abs(left), abs(right))
        impossible = jump > _FASTEST_WHEEL * self._counts_per_radian * seconds
        back_to_zero = jump > max(self._surprise, 2 * abs(raw[0]), 2 * abs(raw[1]))
        if back_to_zero and (was_silent or impossible):
            raise BoardResetError(
                "The board restarted, and the wheels are stopped. Most likely its power dipped when the "
                "motors drew current. Charge the battery, power the board apart from the motors, and start again."
            )
        self.time, self._raw = time, raw
        self.counts = self.counts[0] + left, self.counts[1] + right
        self.rates = left / seconds, right / seconds

    def _moved(self, raw: tuple[int, int]) -> tuple[int, int]:
        return change(self._raw[0], raw[0], 32), change(self._raw[1], raw[1], 32)

    def _ask(self, credible: list[tuple[float, float]]) -> tuple[float, tuple[int, int], bool]:
        """`credible` holds the departures from the prediction that need no second reply."""
        waited = 0.0
        while waited < _SILENCE_SECONDS:
            asked = self._host.now()
            if waited > _STOP_AFTER_SECONDS:
                self._console.tell(STOP)  # it may still hear, and it would otherwise drive on blind
            raw = self._console.counts(_REPLY_SECONDS)
            now = self._host.now()
            if raw is not None and now - asked < 2 * _REPLY_SECONDS:  # after a pause, there is no telling its age
                time, moved = (asked + now) / 2, self._moved(raw)
                left, right = (moved[side] - self.rates[side] * (time - self.time) for side in (0, 1))
                if any(math.dist((left, right), other) <= self._surprise for other in credible):
                    return time, raw, waited > _STOP_AFTER_SECONDS
                credible.append((left, right))
            waited += min(now - asked, 2 * _REPLY_SECONDS)  # a pause of this process is not the board's fault
        raise LinkLostError(
            f"The board on {self._console.port} has not reported its encoders for {_SILENCE_SECONDS:g} s: it "
            "hung, or lost power or its connection. A hung board leaves the motors on, so switch them off. "
            "Then unplug it, plug it in again, and start again."
        )
