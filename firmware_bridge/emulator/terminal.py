"""The board's end of a pseudo-terminal, which a host opens as if it were a USB serial port."""

import os
import select
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from firmware_bridge.errors import BadInputError, ToolMissingError

_IDLE_SECONDS = 0.005


class DeviceEnd(Protocol):
    """See `Terminal`."""

    port: str

    def read(self, seconds: float) -> bytes | None: ...

    def write(self, data: bytes) -> None: ...

    def close(self) -> None: ...


class Terminal:
    """A pseudo-terminal that stands for a board's serial port."""

    def __init__(self, link: Path | None = None) -> None:
        if sys.platform == "win32":
            raise ToolMissingError("The emulator needs a pseudo-terminal, which Windows lacks. Run it in WSL.")
        import tty

        self._descriptor, host_end = os.openpty()
        tty.setraw(host_end)
        self.port = os.ttyname(host_end)
        os.close(host_end)  # so that reading fails for as long as no host has the port open
        os.set_blocking(self._descriptor, False)
        self._open, self._link = True, link
        if link is not None:
            self._make_link(link)

    def read(self, seconds: float) -> bytes | None:
        """What the host has sent, waiting so long for it. None if there is no host."""
        if self._open:
            with suppress(OSError):
                if not select.select([self._descriptor], [], [], seconds)[0]:
                    return b""
                if data := os.read(self._descriptor, 4096):
                    return data
        time.sleep(min(seconds, _IDLE_SECONDS))
        return None

    def write(self, data: bytes) -> None:
        """Like a UART, this does not wait for a host that is not reading."""
        if self._open and data:
            with suppress(OSError):
                os.write(self._descriptor, data)

    def close(self) -> None:
        if not self._open:
            return
        self._open = False
        with suppress(OSError):
            if self._link is not None and self._link.readlink() == Path(self.port):
                self._link.unlink()
        os.close(self._descriptor)

    def _make_link(self, link: Path) -> None:
        try:
            # Only a link to a terminal, which an earlier emulator may have left, is replaced.
            if link.is_symlink() and link.readlink().parent == Path(self.port).parent:
                link.unlink()
            link.symlink_to(self.port)
        except OSError as error:
            self._link = None
            self.close()
            raise BadInputError(f"{link}: cannot be made a link: {error.strerror}. Choose another path.") from None
