"""Running build tools, and keeping what they make in the cache folder."""

import hashlib
import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from firmware_bridge.cache_folder import cache_folder
from firmware_bridge.errors import BadInputError, ToolError

_TOOL_SECONDS = 300
_LINES_QUOTED = 12
_CHOOSE_A_FOLDER = "Set XDG_CACHE_HOME to a folder that you can write in."


def cached_build(label: str, inputs: object, build: Callable[[Path, Path], None]) -> Path:
    """The folder that `build(scratch, products)` fills. It runs only for `inputs` (JSON) that are new.

    A finished folder appears in one rename, so builds may race, and an interrupted one leaves nothing.
    """
    digest = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()
    folder = cache_folder()
    if folder is None:
        raise ToolError(f"There is nowhere to build. {_CHOOSE_A_FOLDER}")
    finished = folder / f"{label}-{digest[:16]}"
    if finished.is_dir():
        return finished
    try:
        with tempfile.TemporaryDirectory(prefix="building-", dir=folder) as scratch:
            products = Path(scratch, "products")
            products.mkdir()
            build(Path(scratch), products)
            products.rename(finished)
    except OSError as error:
        if not finished.is_dir():
            raise ToolError(f"Cannot build in {folder}: {error.strerror}. {_CHOOSE_A_FOLDER}") from None
    return finished


def run_tool(command: Sequence[str | Path], folder: Path | None = None) -> tuple[bool, str]:
    """Whether it succeeded, and all that it printed."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=_TOOL_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, str(error)
    return done.returncode == 0, done.stdout


def last_lines(output: str) -> str:
    return "\n".join(output.strip().splitlines()[-_LINES_QUOTED:])


def compile_error(output: str, configured: bool) -> BadInputError | ToolError:
    """The packaged firmware is known to compile, so errors in a configured one are the configuration's."""
    errors = "\n".join(dict.fromkeys(re.findall(r"error: (?:static assertion failed: )?(.*)", output)))
    if configured and errors:
        return BadInputError(f"The firmware does not compile. Correct config.h:\n{last_lines(errors)}")
    return ToolError(f"The firmware does not compile with the installed tools:\n{last_lines(output)}")
