"""A serial port as bytes in and out, with its failures put into words. The only home of pyserial."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import serial
from serial.tools import list_ports

from firmware_bridge.errors import BadInputError, BridgeError, LinkLostError, PortError, PortInUseError

if sys.platform == "win32":
    _PORT_FAILURES: tuple[type[Exception], ...] = (OSError,)
else:
    import termios

    _PORT_FAILURES = (OSError, termios.error)

POLL_SECONDS = 0.05
_WRITE_TIMEOUT_SECONDS = 1.0
_MOST_BYTES_AT_ONCE = 1 << 16
_NO_PORTS = "No USB serial port was found: plug the board in, with a cable that carries data."
_BRLTTY = (
    "On Ubuntu 22.04, the braille service brltty takes the ports of boards with a CH340 chip: unless you use a "
    "braille display, run `sudo apt remove brltty`, and plug the board in again."
)


def likely_ports() -> list[str]:
    """The USB serial ports that are plugged in, each with its description."""
    return [f"{port.device} ({port.description})" for port in sorted(list_ports.comports()) if port.vid]


def port_advice(missing: str = "") -> str:
    """`missing` is a port that was asked for and does not exist."""
    ports = likely_ports()
    found = f"Likely ports: {', '.join(ports)}." if ports else _NO_PORTS
    maybe_taken = sys.platform == "linux" and (not ports or "ttyUSB" in missing or "1a86" in missing)
    return f"{found} {_BRLTTY}" if maybe_taken else found


def _explain_failure_to_open(port: str, error: Exception) -> BridgeError:
    number = getattr(error, "errno", None)
    # On Windows, pyserial gives only the text of the cause, and a port in use is "access denied".
    if number in (errno.EAGAIN, errno.EBUSY) or "PermissionError" in str(error):
        return PortInUseError(
            f"{port} is in use by another program. Stop the other robot-ql, or close the serial monitor."
        )
    if number == errno.EACCES:
        return PortError(
            f"No permission to open {port}. On Linux, run `sudo usermod -aG dialout $USER` and log in again."
        )
    if number == errno.ENOENT or "FileNotFoundError" in str(error):
        return BadInputError(f"There is no port {port}. {port_advice(port)}")
    if "://" in port and isinstance(error, OSError):
        return PortError(f"Cannot reach {port}: {error}. Check the address, and that its server is running.")
    return BadInputError(f"{port} is not a serial port or a pyserial URL ({error}). {port_advice()}")


class Link:
    """An open port, given as a device path or a pyserial URL, and held against other robot-ql processes."""

    def __init__(self, port: str, baud_rate: int) -> None:
        self.port = port
        # pyserial's RFC 2217 client refuses a write timeout; its socket has its own.
        write_timeout = None if port.lower().startswith("rfc2217://") else _WRITE_TIMEOUT_SECONDS
        try:
            self._serial = serial.serial_for_url(
                port, baud_rate, timeout=POLL_SECONDS, write_timeout=write_timeout, exclusive=True
            )
        except (*_PORT_FAILURES, ValueError, TypeError) as error:
            raise _explain_failure_to_open(port, error) from None

    def read(self) -> bytes:
        """Wait briefly for a byte, and return it with all that has come. Empty if nothing came."""
        with self._watching_for_unplugging():
            first = self._serial.read(1)
        return first and first + self.read_waiting()

    def read_waiting(self) -> bytes:
        """All that has already come."""
        data = bytearray()
        with self._watching_for_unplugging():
            # A socket only tells whether anything waits, not how much.
            while len(data) < _MOST_BYTES_AT_ONCE and (waiting := self._serial.in_waiting):
                data += self._serial.read(waiting)
        return bytes(data)

    def write(self, data: bytes) -> None:
        with self._watching_for_unplugging():
            self._serial.write(data)

    def set_dtr(self, asserted: bool) -> None:
        with suppress(*_PORT_FAILURES):  # a pseudo-terminal has no such line
            self._serial.dtr = asserted

    def close(self) -> None:
        with suppress(*_PORT_FAILURES):
            self._serial.close()

    @contextmanager
    def _watching_for_unplugging(self) -> Iterator[None]:
        try:
            yield
        except _PORT_FAILURES as error:
            raise LinkLostError(
                f"Lost the connection to {self.port}: the USB cable was pulled, or the board lost power. "
                "The board stops the wheels by itself. Check the cable and start again."
            ) from error
