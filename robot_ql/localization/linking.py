"""Compiling kernels that call those of this package's other files."""

import hashlib
from pathlib import Path

from robot_ql.compiled import Function, kernel

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:12]


def linked(function: Function) -> Function:
    """Numba's disk cache watches only a kernel's own file, so a digest of the others goes into its name."""
    function.__qualname__ += f"_{_DIGEST}"
    return kernel(function)
