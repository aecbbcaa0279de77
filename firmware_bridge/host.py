"""The computer's clock and serial ports, as a driver sees them.

The emulator has a `Host` of its own, whose time passes as fast as it can be computed.
"""

import time
from typing import Protocol

from firmware_bridge.link import Link


class Wire(Protocol):
    """An open port. See `Link`."""

    port: str

    def read(self) -> bytes: ...

    def read_waiting(self) -> bytes: ...

    def write(self, data: bytes) -> None: ...

    def set_dtr(self, asserted: bool) -> None: ...

    def close(self) -> None: ...


class Host(Protocol):
    """A computer's clock and serial ports."""

    def now(self) -> float: ...

    def sleep(self, seconds: float) -> None: ...

    def open(self, port: str, baud_rate: int) -> Wire: ...


class _ThisComputer:
    """The real clock and ports."""

    def now(self) -> float:
        return time.perf_counter()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def open(self, port: str, baud_rate: int) -> Wire:
        return Link(port, baud_rate)


THIS_COMPUTER: Host = _ThisComputer()
