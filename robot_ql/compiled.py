"""Numba compilation.

Numba's disk cache notices changes only in a kernel's own file, so kernels that call each other share a file,
or are `linked`.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from firmware_bridge.cache_folder import spare_cache_folder
from robot_ql.errors import RobotQLError

try:
    import numba
    from numba.extending import register_jitable
except ImportError as error:
    raise RobotQLError(
        f"Numba cannot be loaded ({error}). It needs a 64-bit system: on a Raspberry Pi, install the 64-bit "
        "Raspberry Pi OS in place of the 32-bit one. Then install robot-ql again."
    ) from error

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and keep the signature for the type checker."""
    return _compiled(function)


def inlined(function: Function) -> Function:
    """A small kernel that is pasted into its callers, which saves reference counting on its arrays."""
    return _compiled(function, inline="always")


def linked(function: Function, package: Path, variant: str = "") -> Function:
    """A kernel that calls those of other files in a `package`, and is compiled again when any file there changes.

    Closures made from the same code each need a `variant` of their own.
    """
    function.__qualname__ = f"{function.__name__}_{variant}_{_digest(package)}"
    return kernel(function)


@cache
def _digest(package: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(package.rglob("*.py")))).hexdigest()[:12]


def part(function: Function) -> Function:
    """A function that stays plain Python, and that kernels may call too. It must not allocate arrays."""
    # Without Numba's runtime no references are counted, which would take longer than the updates do.
    return register_jitable(_nrt=False, forceinline=True, error_model="numpy")(function)


def _compiled(function: Function, **options: Any) -> Function:
    def compile_(cached: bool) -> Function:
        return cast(Function, numba.njit(cache=cached, error_model="numpy", **options)(function))

    try:
        return compile_(cached=True)
    except RuntimeError:  # Numba can write neither beside the source nor in the user's home
        spare = spare_cache_folder()
        if spare:
            numba.config.CACHE_DIR = str(spare / "numba")  # type: ignore[attr-defined]
        return compile_(cached=bool(spare))
