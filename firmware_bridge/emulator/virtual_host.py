"""The host's clock and ports, emulated along with the robot, so that both run as fast as they can be computed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from firmware_bridge.emulator.robot import EmulatedRobot
from firmware_bridge.emulator.server import PtyServer
from firmware_bridge.emulator.slow_host import Delays, SlowHost
from firmware_bridge.errors import BadInputError, LinkLostError
from firmware_bridge.host import Wire
from firmware_bridge.link import POLL_SECONDS

_BUFFER_BYTES = 4096


class _Cable:
    """In place of a pseudo-terminal. This is the device's end."""

    def __init__(self, port: str) -> None:
        self.port = port
        self.to_host, self.to_device = b"", b""
        self.plugged_in, self.in_use = True, False
        self.garbled = False
        """The two ends are at different baud rates."""

    def read(self, seconds: float) -> bytes | None:
        data, self.to_device = self._carry(self.to_device), b""
        return data if data or (self.plugged_in and self.in_use) else None

    def write(self, data: bytes) -> None:
        self.to_host = (self.to_host + self._carry(data))[:_BUFFER_BYTES] if self.in_use else b""

    def close(self) -> None:
        self.plugged_in = False

    def _carry(self, data: bytes) -> bytes:
        return bytes(len(data)) if self.garbled else data


class _Plug:
    """The host's end of a cable."""

    def __init__(self, cable: _Cable, host: "VirtualHost") -> None:
        self._cable, self._host, self.port = cable, host, cable.port
        cable.in_use, cable.to_host = True, b""

    def read(self) -> bytes:
        self._host.wait(POLL_SECONDS, self._cable)
        return self.read_waiting()

    def read_waiting(self) -> bytes:
        self.write(b"")
        data, self._cable.to_host = self._cable.to_host, b""
        return data

    def write(self, data: bytes) -> None:
        self._host.wait(0.0)
        if not self._cable.plugged_in:
            raise LinkLostError(f"Lost the connection to {self.port}.")
        self._cable.to_device += data

    def set_dtr(self, asserted: bool) -> None:
        pass

    def close(self) -> None:
        self._cable.in_use = False


class VirtualHost(PtyServer):
    """A server that is also the driver's `Host`. It needs no thread: the robot runs while the driver waits.

    The host's own work takes no time, unless it is `slow`. Then the robot also runs on through that work and
    through the host's pauses, for as long as a port is open.
    """

    _cables: tuple[_Cable, ...] = ()

    def __init__(self, robot: EmulatedRobot, *, slow: SlowHost | None = None, seed: int = 0, **options: Any) -> None:
        super().__init__(robot, **options)
        self._delays = Delays(slow or SlowHost(), seed)
        self._owed = 0.0

    def now(self) -> float:
        self.wait(0.0)
        return self.robot.seconds

    def sleep(self, seconds: float) -> None:
        self.wait(max(seconds, 1e-9))

    def wait(self, seconds: float, or_for_bytes: _Cable | None = None) -> None:
        """Let the time pass that the host has taken since its last call, and then so much more."""
        if any(cable.in_use for cable in self._cables):
            self._owed += self._delays.due(self.robot.seconds)
        if self._owed > 0:
            # The robot runs in slices. What the last one overshoots by is credited.
            self._owed -= self._run_for(self._owed)
        if seconds:
            self._run_for(seconds, or_for_bytes)
        self._delays.paid()

    def open(self, port: str, baud_rate: int) -> Wire:
        self.wait(0.0)
        for cable in self._cables:
            if cable.port == port and cable.plugged_in:
                self._listen(0)  # so that the board notices that the last host has gone
                cable.garbled = bool(self.lidar and port == self.lidar_port and baud_rate != self.lidar.baud_rate)
                return _Plug(cable, self)
        raise BadInputError(f"There is no port {port}.")

    @contextmanager
    def in_background(self) -> Iterator[Self]:
        """On leaving, the robot comes to rest."""
        try:
            yield self
        finally:
            self._listen(0)
            self._run_on()
            self.close()

    def _run_for(self, seconds: float, or_for_bytes: _Cable | None = None) -> float:
        began = self.robot.seconds
        self._listen(0)
        while self.robot.seconds < began + seconds - 1e-9 and not (or_for_bytes and or_for_bytes.to_host):
            self._terminal.write(self._run())
        self._serve_lidar()
        return self.robot.seconds - began

    def _new_terminal(self, link: Path | None) -> _Cable:
        self._cables += (_Cable(f"virtual{len(self._cables)}"),)
        return self._cables[-1]
