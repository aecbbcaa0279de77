"""The wheel faults that this firmware does not look for. No I/O.

Given a dead or reversed encoder, its speed loop winds up to full power and stays there.
"""

from collections import deque

from firmware_bridge.errors import WheelFaultError

_STALL_SECONDS, _STALL_RADIANS = 0.6, 0.1
_MARGIN, _MARGIN_SHARE = 2.0, 0.3  # rad/s, and of the speed that was asked for
_MOST_SURGES, _SURGE_MEMORY_SECONDS = 3, 3.0
_CHECK = "`robot-ql check --driver ros-arduino-bridge`"
_ADVICE = {
    "stall": "stalled, so the power was cut. Free the robot if it is stuck. If it is not, check the motor "
    f"battery, and that wheel's motor and encoder wires: {_CHECK} tells which.",
    "backwards": "ran backwards by its encoder, so the power was cut. Unless the robot was pushed, a motor or "
    f"an encoder is reversed or swapped: {_CHECK} tells what to change.",
    "runaway": "ran faster than it was told to, so the power was cut. Unless the robot was pushed, left and "
    f"right are swapped, or the sketch's PID gains are too high: run {_CHECK}.",
}


class WheelGuard:
    """Watches one wheel for a stall, a backwards count or a runaway."""

    def __init__(self, wheel: str) -> None:
        self._wheel = wheel
        self._speed = self._strained_seconds = self._strained_radians = self._power = 0.0
        self._surges: deque[float] = deque(maxlen=_MOST_SURGES)

    def relax(self) -> None:
        """The wheel is not straining, or the power has been cut."""
        self._strained_seconds = self._strained_radians = self._power = 0.0

    def watch_for_stall(self, seconds: float, asked: float, speed: float, power_added: float, power: float) -> None:
        """A stall is a wheel that stands while the board adds the whole of its power, and has no more to add.

        Speeds are rad/s, and powers are shares of full power.
        """
        self._strained_radians += speed * seconds
        self._strained_seconds += seconds
        self._power += power_added
        if not asked or abs(self._strained_radians) > _STALL_RADIANS:
            self.relax()
        if abs(self._power) >= 1 and abs(power) >= 1 and self._strained_seconds > _STALL_SECONDS:
            raise self._fault("stall")

    def surges(self, time: float, asked: float, kick: float, speed: float) -> bool:
        """Whether the wheel is getting away, so that the power should be cut for a tick.

        One surge may be a garbled command or the end of a rug. Several are a fault, unless the wheel was told a
        higher speed to `kick` it into motion, and kept to that.
        """
        speeding_up, self._speed = abs(speed) > abs(self._speed), speed
        backwards = speed * asked < 0
        allowed = _MARGIN + (0 if backwards else (1 + _MARGIN_SHARE) * abs(asked))
        if not speeding_up or abs(speed) <= allowed:
            return False
        if speed * kick > 0 and abs(speed) <= _MARGIN + abs(kick):
            return True
        self._surges.append(time)
        if len(self._surges) == _MOST_SURGES and time - self._surges[0] < _SURGE_MEMORY_SECONDS:
            raise self._fault("backwards" if backwards else "runaway")
        return True

    def _fault(self, reason: str) -> WheelFaultError:
        return WheelFaultError(f"The {self._wheel} wheel {_ADVICE[reason]}", wheel=self._wheel, reason=reason)
