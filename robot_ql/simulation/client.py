"""A connection to PyBullet that keeps its chatter off standard output and survives a missing display."""

import ctypes
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from robot_ql.errors import InputError

_WINDOW = "--width=1100 --height=850 --background_color_red=1 --background_color_green=1 --background_color_blue=1"


@contextmanager
def _silenced() -> Iterator[None]:
    """PyBullet prints from C, straight to the file descriptors."""
    sys.stdout.flush()
    sys.stderr.flush()
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        for descriptor in saved:
            os.dup2(nowhere.fileno(), descriptor)
    try:
        yield
    finally:
        if os.name == "posix":
            ctypes.CDLL(None).fflush(None)
        for descriptor, original in saved.items():
            os.dup2(original, descriptor)
            os.close(original)


try:
    with _silenced():
        import pybullet
except ImportError:
    raise InputError(
        "PyBullet is not installed, so nothing can be simulated here. Train on another computer and copy "
        "the table, or run `pip install pybullet`."
    ) from None


# Emptied headless connections. Making one takes as long as a short trip.
_idle: list[int] = []


class Client:
    """PyBullet's functions and constants, bound to one connection."""

    def __init__(self, gui: bool = False) -> None:
        self.gui = gui
        if gui:
            _check_display()
            with _silenced():
                self._id = pybullet.connect(pybullet.GUI, options=_WINDOW)
                for panel in (pybullet.COV_ENABLE_GUI, pybullet.COV_ENABLE_SHADOWS, pybullet.COV_ENABLE_MOUSE_PICKING):
                    self.configureDebugVisualizer(panel, 0)
        else:
            try:
                self._id = _idle.pop()
            except IndexError:
                self._id = pybullet.connect(pybullet.DIRECT)

    def __getattr__(self, name: str) -> Any:
        member = getattr(pybullet, name)
        bound = partial(member, physicsClientId=self._id) if callable(member) else member
        setattr(self, name, bound)
        return bound

    def close(self) -> None:
        if self._id >= 0 and not self.gui:
            self.resetSimulation()
            _idle.append(self._id)
        elif self._id >= 0 and pybullet.isConnected(self._id):
            with _silenced():
                pybullet.disconnect(self._id)
        self._id = -1


BulletError: type[Exception] = pybullet.error


def _check_display() -> None:
    """With no usable display PyBullet ends the process, so let it try in another one first."""
    probe = "import os, pybullet; os._exit(0 if pybullet.connect(pybullet.GUI) < 0 else 42)"
    try:
        status = subprocess.run([sys.executable, "-c", probe], capture_output=True, timeout=60).returncode
    except subprocess.TimeoutExpired:
        status = 0
    if status != 42:
        raise InputError(
            "`gui=True`: there is no usable display with OpenGL here. Save a GIF instead (`gif=rollout.gif`)."
        )
