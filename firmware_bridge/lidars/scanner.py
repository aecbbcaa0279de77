"""What all lidars share: from a stream of bytes to points, each with the time at which it was taken."""

import math
import statistics
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.errors import LinkLostError, SensorError
from firmware_bridge.host import Wire

Points = NDArray[np.floating[Any]]
NO_POINTS: Points = np.empty((0, 3))

# A port's buffer holds 4 KiB at least. Once it has filled, what comes next may be lost.
_FULL_BUFFER_BYTES = 4000
_MOST_JITTER_DEG = 20
_RATES_KEPT = 15
# Under one turn of any lidar, since the angle cannot show whole turns that are missing.
_MOST_MISMATCH_SECONDS = 0.06
_SILENT_SECONDS = 0.5


class Dialect:
    """One model's wire format, and its nominal figures."""

    baud_rate: int
    points_per_second = 4500
    turns_per_second = 10.0
    min_range = 0.02

    def decode(self, data: bytes) -> list[tuple[float, float]]:
        """Degrees clockwise and millimetres (0: no return) of each point that these bytes complete.

        The stream may be cut anywhere, and may have lost bytes.
        """
        raise NotImplementedError

    def start(self, wire: Wire) -> Iterator[float]:
        """Get a silent lidar going, yielding the seconds to wait after each request."""
        return iter(())

    def stop(self, wire: Wire) -> None:
        """Leave it idle, if it can be."""


class Scanner:
    """An open lidar. It has no clock and never waits: `read` it every tick, and tell it the time.

    The head turns evenly, so its angle is a clock, and one that lost packets do not upset. Points are timed back
    from the read. If the host was away for so long that the port overflowed, those before the gap are timed on
    from the last read, and those that may lie on either side of it are dropped.
    """

    def __init__(self, dialect: Dialect, wire: Wire) -> None:
        self._dialect, self._wire = dialect, wire
        self.port = wire.port
        self.bytes_heard = 0
        self._starting: Iterator[float] | None = None
        self._start_at = -math.inf
        self._points: list[tuple[float, float]] = []
        self._gap: tuple[int, int] | None = None
        self._last: tuple[float, float] | None = None
        self._rates = deque([360 * dialect.turns_per_second], maxlen=_RATES_KEPT)

    def drain(self) -> None:
        """Empty the port's buffer, and keep the points for the next `read`."""
        with self._watching_for_unplugging():
            data = self._wire.read_waiting()
        self.bytes_heard += len(data)
        self._points += self._dialect.decode(data[:_FULL_BUFFER_BYTES])
        if len(data) >= _FULL_BUFFER_BYTES:
            begins = self._gap[0] if self._gap else len(self._points)
            self._points += self._dialect.decode(data[_FULL_BUFFER_BYTES:])
            self._gap = begins, len(self._points)

    def read(self, now: float) -> Points:
        """A row for each new point: radians to the left of the lidar's zero, metres or inf, and time."""
        self.drain()
        points, gap, self._points, self._gap = self._points, self._gap, [], None
        if not points:
            self._last = None
            if now >= self._start_at:
                self._go_on_starting(now)
            return NO_POINTS
        self._starting, self._start_at = None, now + _SILENT_SECONDS
        degrees, millimetres = np.array(points, dtype=float).T
        metres, times = np.where(millimetres > 0, millimetres / 1000, np.inf), self._times(degrees, now, gap)
        return np.column_stack([-np.radians(degrees), metres, times])[times <= now]

    def close(self) -> None:
        with suppress(LinkLostError):
            self._dialect.stop(self._wire)
        self._wire.close()

    def _go_on_starting(self, now: float) -> None:
        self._starting = self._starting or self._dialect.start(self._wire)
        with self._watching_for_unplugging():
            wait = next(self._starting, None)
        if wait is None:
            self._starting = None
        self._start_at = now + (wait or 0.0)

    def _times(self, degrees: Points, now: float, gap: tuple[int, int] | None) -> Points:
        """Infinite for a point that cannot be timed."""
        last, self._last = self._last, (now, degrees[-1])
        then, before = last or (math.inf, degrees[0])
        steps = (np.diff(degrees, prepend=before) + _MOST_JITTER_DEG) % 360 - _MOST_JITTER_DEG
        swept = np.maximum.accumulate(steps.cumsum())
        if now > then and swept[-1] > 0 and not gap:
            self._rates.append(swept[-1] / (now - then))
        seconds: Points = swept / statistics.median(self._rates)
        back: Points = now - (seconds[-1] - seconds)
        on = then + seconds
        surplus = on[-1] - now if last else -math.inf
        if not gap and surplus > _MOST_MISMATCH_SECONDS:  # the host paused between taking the time and reading
            self._last = None
            return on
        if not gap or abs(surplus) <= _MOST_MISMATCH_SECONDS:
            return back
        # An adapter's own buffer lets out a few more old points before the new ones.
        begins, ends = gap[0], int(np.flatnonzero(steps > _MOST_JITTER_DEG).max(initial=gap[1]))
        if ends == len(degrees):
            self._last = None
        return np.concatenate([on[:begins], np.full(ends - begins, np.inf), back[ends:]])

    @contextmanager
    def _watching_for_unplugging(self) -> Iterator[None]:
        try:
            yield
        except LinkLostError as error:
            raise SensorError(
                f"Lost the lidar on {self.port}: its cable was pulled, or it lost power. Check the cable "
                "and start again."
            ) from error
