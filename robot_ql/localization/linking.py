"""Compiling kernels that call those of this package's other files."""

from pathlib import Path

from robot_ql import compiled


def linked(function: compiled.Function) -> compiled.Function:
    return compiled.linked(function, Path(__file__).parent)
