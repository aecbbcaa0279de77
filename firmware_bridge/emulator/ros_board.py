"""A stand-in for an Arduino that runs ros_arduino_bridge, with that firmware's quirks. It fits where a `Board` does."""

import math
import random
import re
from collections import deque

from firmware_bridge.emulator.board import FRAME_SENT, STEP_ENDED

_BYTE_SECONDS, _FRAME_SECONDS, _SLICE_SECONDS = 10 / 57600, 0.033, 0.005
_FULL_POWER, _STOCK_GAINS = 255, (20, 12, 0, 50)
_LONGEST_ARGUMENT, _RECEIVE_BUFFER = 15, 64
_ECHOLESS_PING_SECONDS = 0.7
_MEGA_WAITS, _MEGA_WAITS_AFTER_A_BYTE = 1.1, 5.0
_TORN_SHARE = 0.005  # far more than on a real board, so that every trip meets some


def _signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def _atoi(text: str) -> int:
    digits = re.match(r"[-+]?[0-9]+", text)
    return _signed(int(digits[0]), 16) if digits else 0


class _SpeedLoop:
    """The firmware's integer PID loop, for one wheel."""

    def __init__(self, count: int) -> None:
        self._count = count
        self.target = self.ticks = self._sum = self._power = 0

    def update(self, count: int, gains: tuple[int, ...]) -> int:
        proportional, derivative, integral, divisor = gains
        ticks, self._count = count - self._count, count
        error, change, self.ticks = self.target - ticks, ticks - self.ticks, ticks
        power = self._power + int((proportional * error - derivative * change + self._sum) / (divisor or 1))
        if abs(power) < _FULL_POWER:
            self._sum += integral * error
        self._power = min(max(power, -_FULL_POWER), _FULL_POWER)
        return self._power


class RosBoard:
    """An emulated ros_arduino_bridge board."""

    def __init__(self, fork: str, timeout: float, start_counts: int = 0, mega: bool = False) -> None:
        self._fork, self._timeout, self._start_counts = fork, timeout, start_counts
        self._mega, self._random = mega, random.Random(0)
        self.seconds = self._step_began = self._step_ends = 0.0
        self._counts_before = self._counts_after = (0.0, 0.0)
        self._work = [0.0, 0.0]
        self._inbox: deque[tuple[float, int]] = deque()
        self._outbox: deque[tuple[float, bytes]] = deque()
        self.reset(0.0)

    def reset(self, bootloader_seconds: float) -> None:
        self._boot_at(self.seconds + (min(bootloader_seconds, _MEGA_WAITS) if self._mega else bootloader_seconds))
        self._powers, self._moving, self._stops_at = (0, 0), False, math.inf
        self._gains: tuple[int, ...] = _STOCK_GAINS
        self._words = [""]
        self._outbox.clear()
        self._zero_counts(self._start_counts)

    def hang(self) -> None:
        self._busy_until = math.inf  # it has no watchdog, so the motors stay as they are

    def duties(self) -> tuple[float, float]:
        return self._powers[0] / _FULL_POWER, self._powers[1] / _FULL_POWER

    def mean_duties(self) -> tuple[float, float]:
        seconds = max(self.seconds - self._step_began, 1e-9)
        return self._work[0] / seconds, self._work[1] / seconds

    def begin_step(self, ends: float, counts: tuple[float, float], **_: float) -> None:
        self._step_began, self._step_ends, self._work = self.seconds, ends, [0.0, 0.0]
        self._counts_before, self._counts_after = self._counts_after, counts

    def echo(self, sonar: int, metres: float, hold_seconds: float) -> None:
        """It fires no sonar."""

    def write(self, data: bytes) -> None:
        arrives = max(self.seconds, self._inbox[-1][0] if self._inbox else 0.0)
        for byte in data:
            arrives += _BYTE_SECONDS
            if arrives < self._boots_at:
                if self._mega:
                    self._boot_at(arrives + _MEGA_WAITS_AFTER_A_BYTE)
            elif arrives >= self._busy_until or len(self._inbox) < _RECEIVE_BUFFER:
                self._inbox.append((arrives, byte))

    def read(self) -> bytes:
        sent = b""
        while self._outbox and self._outbox[0][0] <= self.seconds:
            sent += self._outbox.popleft()[1]
        return sent

    def run(self) -> int:
        """Run until a reply has been sent, the step has ended, or a few milliseconds have passed."""
        if self.seconds >= self._step_ends:
            return STEP_ENDED
        until = min(self.seconds + _SLICE_SECONDS, self._step_ends)
        while self.seconds < (until := min(until, self._outbox[0][0] if self._outbox else math.inf)):
            due = min(self._next_frame, self._stops_at, self._inbox[0][0] if self._inbox else math.inf)
            then = min(max(due, self._busy_until, self.seconds), until)
            for side, duty in enumerate(self.duties()):
                self._work[side] += duty * (then - self.seconds)
            self.seconds = then
            if then >= self._busy_until:
                self._loop()
        return FRAME_SENT

    def _boot_at(self, seconds: float) -> None:
        self._boots_at = self._busy_until = seconds
        self._next_frame = seconds + _FRAME_SECONDS

    def _loop(self) -> None:
        while self._inbox and self._inbox[0][0] <= self.seconds >= self._busy_until:
            self._receive(chr(self._inbox.popleft()[1]))
        if self.seconds >= self._next_frame:
            self._next_frame += _FRAME_SECONDS
            if self._moving:
                pairs = zip(self._loops, self._counts(), strict=True)
                left, right = (loop.update(count, self._gains) for loop, count in pairs)
                self._powers = left, right
            elif any(loop.ticks for loop in self._loops):
                self._reset_loops()
        if self.seconds >= self._stops_at:
            self._powers, self._moving, self._stops_at = (0, 0), False, math.inf

    def _receive(self, character: str) -> None:
        words = self._words
        if character == "\r":
            self._words = [""]
            reply = (self._obey(*[*words, "", ""][:3]) + "\r\n").encode()
            begins = max(self.seconds, self._busy_until, self._outbox[-1][0] if self._outbox else 0.0)
            self._outbox.append((begins + len(reply) * _BYTE_SECONDS, reply))
        elif character == " ":
            # Every space starts an argument, and after the second they are skipped: "m  9 9" is 0 and 99.
            words += [""] * (len(words) < 3)
        elif len(words) == 1:
            words[0] = character
        else:
            words[-1] += character
            if len(words[-1]) > _LONGEST_ARGUMENT:
                self.hang()

    def _obey(self, letter: str, first: str, second: str) -> str:
        left, right = _atoi(first), _atoi(second)
        match letter:
            case "b":
                return " 57600" if self._fork == "hbrobotics" else "57600"
            case "e":
                return " ".join(str(_signed(self._maybe_torn(count), 32)) for count in self._counts())
            case "a" | "d":
                return "0"
            case "p":
                self._busy_until = self.seconds + _ECHOLESS_PING_SECONDS
                return "0"
            case "r":
                self._zero_counts(0)
            case "m":
                self._stops_at, self._moving = self.seconds + self._timeout, bool(left or right)
                if not self._moving:
                    self._powers = 0, 0
                    self._reset_loops()
                self._loops[0].target, self._loops[1].target = left, right
            case "o" if self._fork == "joshnewans":
                self._stops_at, self._moving = self.seconds + self._timeout, False
                left, right = (min(max(power, -_FULL_POWER), _FULL_POWER) for power in (left, right))
                self._powers = left, right
                self._reset_loops()
            case "u":
                self._gains = tuple(_atoi(gain) for gain in [*first.split(":"), "", "", ""][:4])
            case _:
                return "Invalid Command"
        return "OK"

    def _edges(self) -> list[int]:
        share = (self.seconds - self._step_began) / max(self._step_ends - self._step_began, 1e-9)
        pairs = zip(self._counts_before, self._counts_after, strict=True)
        return [math.floor(before + share * (after - before)) for before, after in pairs]

    def _counts(self) -> list[int]:
        return [edges - zero for edges, zero in zip(self._edges(), self._zeros, strict=True)]

    def _zero_counts(self, count: int) -> None:
        self._zeros = [edges - count for edges in self._edges()]
        self._reset_loops()

    def _reset_loops(self) -> None:
        self._loops = [_SpeedLoop(count) for count in self._counts()]

    def _maybe_torn(self, count: int) -> int:
        """A count is read a byte at a time, and an edge may carry into the second byte meanwhile."""
        torn = any(self._powers) and self._random.random() < _TORN_SHARE
        return count + self._random.choice((-256, 256)) if torn else count
