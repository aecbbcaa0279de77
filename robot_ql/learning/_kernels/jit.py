"""Compiling plain functions from several of this package's files into one kernel."""

from pathlib import Path

import numpy as np

from robot_ql import compiled
from robot_ql.compiled import part as part


@part
def unsigned(index: int) -> int:
    """An index that is not negative. Saying so spares a hot loop the test for counting from the end."""
    return np.uint64(index)  # type: ignore[return-value]


def linked(function: compiled.Function, variant: str = "") -> compiled.Function:
    return compiled.linked(function, Path(__file__).parents[1], variant)
