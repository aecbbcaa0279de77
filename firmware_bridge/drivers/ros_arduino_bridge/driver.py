"""One control tick on a ros_arduino_bridge board. The board keeps no time, so the host's clock paces it."""

import math

from firmware_bridge.drivers.base import STALE_SECONDS, TICK_SECONDS, Sample, Setup
from firmware_bridge.drivers.ros_arduino_bridge.console import REFUSAL, STOP, Console
from firmware_bridge.drivers.ros_arduino_bridge.guard import WheelGuard
from firmware_bridge.drivers.ros_arduino_bridge.odometer import Odometer
from firmware_bridge.drivers.ros_arduino_bridge.speed_compensation import FRAME_SECONDS, FULL_POWER, SpeedCompensator
from firmware_bridge.errors import BadInputError, BridgeError

_FEWEST_TICKS_A_FRAME, _MOST_TICKS_A_FRAME = 5, 2**15 - 1
_MOST_POWER, _RUNAWAY_POWER = 0.6, 0.7
_REPLY_SECONDS = 0.25


class RosArduinoBridgeDriver:
    """A connected ros_arduino_bridge board. See `Driver`. No wheel is ever told to go faster than `max_speed`."""

    sonars = 0

    def __init__(self, port: str, setup: Setup) -> None:
        self._host = setup.host
        self._ticks_a_frame = setup.counts_per_turn / math.tau * FRAME_SECONDS  # at 1 rad/s
        self.max_speed = setup.speed_limit
        self._limit = int(min(self.max_speed * self._ticks_a_frame, _MOST_TICKS_A_FRAME))
        if self._limit < _FEWEST_TICKS_A_FRAME:
            raise BadInputError(
                f"counts_per_turn: with {setup.counts_per_turn}, a safe speed is only {self._limit} ticks a "
                "frame, which is too few for ros_arduino_bridge to hold. Shorten AUTO_STOP_INTERVAL in the "
                "sketch, and state it in the robot file as command_timeout."
            )
        self._guards = WheelGuard("left"), WheelGuard("right")
        self._compensators = [SpeedCompensator(setup.counts_per_turn, self._limit) for _ in self._guards]
        self._surging = self._powered = self._closed = False
        self._tick_seconds = TICK_SECONDS
        self._failure: BridgeError | None = None
        self._console = Console(self._host, port)
        try:
            self._console.greet()
            self._has_raw_power = self._knows("o 0 0")
            self._stop()
            self._odometer = Odometer(self._console, self._host, setup.counts_per_turn)
        except BaseException:
            self.close()
            raise
        self._opened_at = self._tick_ends = self._odometer.time

    def step(self, left: float, right: float) -> Sample:
        self._check_usable(left, right)
        share = min(1.0, self.max_speed / max(abs(left), abs(right), 1e-9))
        wanted = share * left, share * right
        if self._surging or self._stale() or not any(wanted):
            self._stop()
        else:
            pairs = zip(self._compensators, wanted, strict=True)
            self._aim(*(compensator.for_speed(speed * self._ticks_a_frame) for compensator, speed in pairs))
        return self._finish_tick(wanted)

    def step_power(self, left: float, right: float) -> Sample:
        self._check_usable(left, right)
        left, right = (min(max(share, -_MOST_POWER), _MOST_POWER) for share in (left, right))
        if self._stale() or not (left or right):
            self._stop()
        elif self._has_raw_power:
            self._console.tell(f"o {round(left * FULL_POWER)} {round(right * FULL_POWER)}")
            self._forget_loop()
            self._powered = True
        elif any(abs(each.power) > _RUNAWAY_POWER * FULL_POWER for each in self._compensators):
            self._stop()
        else:
            self._aim(self._compensators[0].for_power(left), self._compensators[1].for_power(right))
        return self._finish_tick(None)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._console.close()

    def _knows(self, request: str) -> bool:
        replies = self._console.ask(request, _REPLY_SECONDS)
        return next((line for line in replies if line in (b"OK", REFUSAL)), None) == b"OK"

    def _check_usable(self, left: float, right: float) -> None:
        if self._closed:
            raise ValueError("the driver is closed")
        if not math.isfinite(left + right):
            raise ValueError(f"wheel speeds must be finite, not {left} and {right}")
        if self._failure:
            raise self._failure

    def _stale(self) -> bool:
        """The host has paused, since the last sample or just before it, with the wheels under power."""
        return self._powered and max(self._host.now() - self._odometer.time, self._tick_seconds) > STALE_SECONDS

    def _stop(self) -> None:
        self._console.tell(STOP)
        self._forget_loop()
        self._powered = False
        for guard in self._guards:
            guard.relax()

    def _forget_loop(self) -> None:
        for compensator in self._compensators:
            compensator.reset()

    def _aim(self, left: int, right: int) -> None:
        # Two zeros would cut the power and reset the loop. It cannot tell 1 from 0.
        self._console.tell(f"m {left if left or right else 1} {right}")
        self._powered = True

    def _finish_tick(self, wanted: tuple[float, float] | None) -> Sample:
        odometer, now = self._odometer, self._host.now()
        # After an overrun, the command still gets a frame in which to act.
        self._tick_ends = max(self._tick_ends + TICK_SECONDS, now + FRAME_SECONDS)
        self._host.sleep(self._tick_ends - now)
        before = odometer.time
        late = now - before
        try:
            odometer.read()
            self._tick_seconds = odometer.time - before
            self._watch_wheels(wanted, self._tick_seconds, late)
        except BridgeError as error:
            self._failure = error
            self._stop()
            raise
        return Sample(odometer.time - self._opened_at, odometer.counts)

    def _watch_wheels(self, wanted: tuple[float, float] | None, seconds: float, late: float) -> None:
        """For the first `late` of these seconds, the board still obeyed the command before."""
        self._surging = False
        for side, (compensator, guard) in enumerate(zip(self._compensators, self._guards, strict=True)):
            ticks = self._odometer.rates[side] * FRAME_SECONDS
            told = (compensator.target or 0) / self._ticks_a_frame if compensator.kicking else 0.0
            added = compensator.observe(ticks, seconds / FRAME_SECONDS, late / FRAME_SECONDS) / FULL_POWER
            if wanted and any(wanted):
                speed = ticks / self._ticks_a_frame
                guard.watch_for_stall(seconds, wanted[side], speed, added, compensator.power / FULL_POWER)
                self._surging |= guard.surges(self._odometer.time, wanted[side], told, speed)
