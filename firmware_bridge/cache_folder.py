"""Where to keep what is slow to make, also for a service whose install and home are read-only."""

import os
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path


def cache_folder() -> Path | None:
    """The user's cache, or else the spare folder. None if nothing can be written."""
    return users_cache_folder() or spare_cache_folder()


def users_cache_folder() -> Path | None:
    with suppress(OSError, RuntimeError):  # Path.home() raises the latter for a user who has none
        if chosen := os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA"):
            return _made(Path(chosen).absolute() / "robot-ql")
        return _made(Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache") / "robot-ql")
    return None


def spare_cache_folder() -> Path | None:
    """The CacheDirectory of a systemd service, or else a folder of this user's among the temporary files."""
    with suppress(OSError):
        if granted := os.environ.get("CACHE_DIRECTORY"):
            return _made(Path(granted.split(":")[0]))
        if sys.platform == "win32":
            return _made(Path(tempfile.gettempdir(), "robot-ql"))
        folder = _made(Path(tempfile.gettempdir(), f"robot-ql-{os.getuid()}"))
        # What is kept there gets run, so nobody else may have made the folder or be able to write in it.
        status = folder.lstat()
        if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o022:
            return folder
    return None


def _made(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder
