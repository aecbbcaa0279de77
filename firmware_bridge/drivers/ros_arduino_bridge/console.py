"""Requests and replies: lines of text with no checksum, no number and no time."""

import re
from collections.abc import Iterator
from contextlib import suppress

from firmware_bridge.errors import HandshakeError, LinkLostError
from firmware_bridge.host import Host
from firmware_bridge.link import port_advice

BAUD_RATE = 57600
STOP = "m 0 0"
REFUSAL = b"Invalid Command"
# Opening the port resets the board. A Mega's bootloader then starts the sketch only after a second's silence, or
# after a much longer one once it has heard a byte.
_SILENCES = (1.4, 7.0)
_GREETINGS, _GREETING_SECONDS = 8, 0.25
_POLL_SECONDS = 0.001
_COUNTS = re.compile(rb"(-?\d{1,10}) (-?\d{1,10})")
_LONGEST_LINE, _BYTES_QUOTED, _STOP_REPEATS = 64, 24, 3


class Console:
    """A board's text commands, with their retries and timeouts."""

    def __init__(self, host: Host, port: str) -> None:
        self._host, self._wire = host, host.open(port, BAUD_RATE)
        self.port = port
        self._rest = self._first_bytes = b""

    def greet(self) -> None:
        for silence in _SILENCES:
            self._host.sleep(silence)
            if any(b"%d" % BAUD_RATE in self.ask("b", _GREETING_SECONDS) for _ in range(_GREETINGS)):
                return
        heard = f"it sent {self._first_bytes!r}" if self._first_bytes else "it stayed silent"
        raise HandshakeError(
            f"{self.port} does not answer as ros_arduino_bridge does at {BAUD_RATE} baud: {heard}. Check "
            f"that it is the board's port and not the lidar's, and BAUDRATE in the sketch. {port_advice()}"
        )

    def tell(self, request: str) -> None:
        self._wire.write(request.encode() + b"\r")

    def ask(self, request: str, seconds: float) -> Iterator[bytes]:
        """The lines that come within so long of the request. Earlier ones are thrown away."""
        self._lines()
        self.tell(request)
        deadline, overdue = self._host.now() + seconds, False
        while not overdue:
            self._host.sleep(_POLL_SECONDS)
            overdue = self._host.now() >= deadline  # judged before reading, in case this process was paused
            yield from self._lines()

    def counts(self, seconds: float) -> tuple[int, int] | None:
        """The encoders, if a reply of the right shape comes in time. Its digits may still be wrong."""
        for line in self.ask("e", seconds):
            if match := _COUNTS.fullmatch(line):
                return int(match[1]), int(match[2])
        return None

    def close(self) -> None:
        try:
            with suppress(LinkLostError):
                for _ in range(_STOP_REPEATS):
                    self.tell(STOP)
        finally:
            self._wire.close()

    def _lines(self) -> list[bytes]:
        data = self._wire.read_waiting()
        self._first_bytes += data[: _BYTES_QUOTED - len(self._first_bytes)]
        *lines, rest = re.split(rb"[\r\n]", self._rest + data)
        self._rest = rest[-_LONGEST_LINE:]
        return [line.strip() for line in lines if line]
