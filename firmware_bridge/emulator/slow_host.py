"""A host that is slower than this computer, or that pauses."""

import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass

from firmware_bridge.errors import BadInputError

_MOST_CALLS_BEFORE_A_PAUSE = 12


@dataclass(frozen=True)
class SlowHost:
    """How many times slower the emulated computer is, and how it pauses."""

    factor: float = 0.0
    """The robot's seconds that pass for each second of the host's CPU time."""
    pause: float = 0.0
    """Seconds for which the host stops dead, as when it waits for its SD card."""
    pause_every: float = 3.0
    """Seconds from the end of one pause to the next."""
    cpu_clock: Callable[[], float] = time.thread_time

    def __post_init__(self) -> None:
        if not (min(self.factor, self.pause) >= 0 < self.pause_every and math.isfinite(self.factor + self.pause)):
            raise BadInputError("A slow host's factor and pause must be 0 or more, and pause_every more than 0.")


class Delays:
    """What a slow host owes the robot's clock. The emulator's own work goes between `due` and `paid`."""

    def __init__(self, host: SlowHost, seed: int) -> None:
        self._host, self._random = host, random.Random(seed)
        self._paid_to, self._pause_at, self._calls_left = host.cpu_clock(), host.pause_every, 0

    def due(self, now: float) -> float:
        host = self._host
        seconds = host.factor * (host.cpu_clock() - self._paid_to)
        if host.pause and now >= self._pause_at:
            # Counting calls lets a pause fall between any two of them, and not only after a wait.
            self._calls_left -= 1
            if self._calls_left < 0:
                seconds += host.pause
                self._pause_at = now + seconds + host.pause_every
                self._calls_left = self._random.randrange(_MOST_CALLS_BEFORE_A_PAUSE)
        return seconds

    def paid(self) -> None:
        self._paid_to = self._host.cpu_clock()
