"""Compiling plain functions from several of this package's files into one kernel.

Numba's disk cache watches only a kernel's own file. A kernel made here is cached under a name that holds a
digest of the whole package, so it is compiled again whenever anything that it might call changes.
"""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np

from robot_ql.compiled import Function, kernel
from robot_ql.compiled import part as part


@part
def unsigned(index: int) -> int:
    """An index that is not negative. Saying so spares a hot loop the test for counting from the end."""
    return np.uint64(index)  # type: ignore[return-value]


def linked(function: Function, variant: str = "") -> Function:
    """A kernel that calls parts. Closures made from the same code each need a `variant` of their own."""
    function.__qualname__ = f"{function.__name__}_{variant}_{_package_digest()}"
    return kernel(function)


@cache
def _package_digest() -> str:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:12]
