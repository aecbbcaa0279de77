"""Telling a matrix's doors from its walls."""

import logging
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.textbook.cells import is_value, reward_in

_USUAL = -1.0

_log = logging.getLogger(__name__)


class NoDoor(NamedTuple):
    """What the user says marks a wall: a number, a word such as X, or neither if they have not said."""

    number: float | None = None
    word: str | None = None


def no_door_mark(given: float | str | None) -> NoDoor:
    if not isinstance(given, str):
        return NoDoor(given)
    if not is_value(given.strip()):
        return NoDoor(np.nan, given.strip())
    try:
        return NoDoor(reward_in(given.strip(), set(), "."))
    except ValueError as error:
        raise InputError(f"`no_door={given}` {error}") from None


def without_walls(values: Floats, mark: NoDoor) -> Floats:
    """NaN where there is no door. A mark takes the place of -1, which is then a penalty like any other."""
    blank = np.isnan(values) | np.isneginf(values)
    marked = values == (_USUAL if mark.number is None else mark.number)
    if mark.number is None:
        if not blank.any() and not marked.any() and _zeros_look_like_walls(values):
            raise InputError(
                "no cell is marked as a wall, so its zeros are ambiguous. Give `no_door=0` if 0 is a wall, "
                "or `no_door=-1` if 0 is a door that pays nothing."
            )
        if blank.any() and marked.any():
            _log.warning("The matrix marks walls in two ways. If its -1 is the cost of a move, give `no_door=none`.")
    elif np.isfinite(mark.number) and mark.number != _USUAL and not marked.any():
        _log.warning(f"No cell of the matrix is {mark.number:g}, so `no_door=` shuts no door.")
    return np.where(blank | marked, np.nan, values)


def _zeros_look_like_walls(values: Floats) -> bool:
    """Whether the other cells join most states up, and are not just the pay for entering one state or another."""
    from scipy.sparse.csgraph import connected_components

    count = len(values)
    doors = (values != 0) & ~np.eye(count, dtype=bool)
    ways_in = doors.sum(axis=0)
    if np.count_nonzero((ways_in > 0) & (ways_in < count - 1)) < 2:
        return False
    return bool(2 * np.bincount(connected_components(doors, directed=False)[1]).max() > count)
