"""Recorded logs: one reader for each format, and the same readings from all."""

from pathlib import Path

from robot_ql.backends.logs.carmen import read_carmen
from robot_ql.backends.logs.log import Log
from robot_ql.inputs import note_input

__all__ = ["Log", "read_log"]


def read_log(path: str | Path) -> Log:
    """The readings of a CARMEN log, plain or compressed."""
    path = Path(path)
    note_input(path)
    return read_carmen(path)
