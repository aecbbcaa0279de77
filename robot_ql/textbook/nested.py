"""The numbers in a nested list, an array or a dictionary of dictionaries."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from robot_ql.errors import InputError
from robot_ql.textbook.cells import MAX_STATES, reward_in
from robot_ql.textbook.delimited import Numbers
from robot_ql.textbook.layout import NEXT_STATES


def numbers_in(rows: Any, no_door_word: str | None = None) -> Numbers:
    if isinstance(rows, Mapping):
        return _by_name(rows, no_door_word)
    if hasattr(rows, "__array__"):
        rows = np.asarray(rows)
    if not _is_sequence(rows) or not len(rows) or not all(map(_is_sequence, rows)):
        raise InputError("is not a list of rows. Give a row for each state, with a cell for each next state.")
    check_state_count(len(rows))
    widths = [len(row) for row in rows]
    if len(set(widths)) == 1 and widths[0] != len(rows):
        raise InputError(f"has {len(rows)} rows of {widths[0]} cells. A reward matrix is square. {NEXT_STATES}")
    for state, width in enumerate(widths):
        if width != len(rows):
            raise InputError(
                f"row {state} has {width} cells for {len(rows)} states. "
                "Give it one for each, with -1 where there is no door."
            )
    if isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.dtype.kind in "biuf":
        return Numbers(None, rows.astype(float))
    cells = [[_number(cell, at, to, no_door_word) for to, cell in enumerate(row)] for at, row in enumerate(rows)]
    return Numbers(None, np.array(cells))


def check_state_count(count: int) -> None:
    if count > MAX_STATES:
        raise InputError(f"has {count:,} states. The limit is {MAX_STATES:,}.")


def _by_name(rows: Mapping[Any, Any], no_door_word: str | None) -> Numbers:
    """A move that is left out has no door, and a state that is only ever entered has no way out."""
    if not rows or not all(isinstance(row, Mapping) for row in rows.values()):
        raise InputError("is not a dictionary of dictionaries. Give each state its next states and their rewards.")
    check_state_count(len(rows))
    left, entered = dict.fromkeys(map(str, rows)), dict.fromkeys(str(name) for row in rows.values() for name in row)
    if len(entered) > 1 and len(left) > 1 and left.keys().isdisjoint(entered):
        raise InputError(f"no row is called '{next(iter(entered))}'. {NEXT_STATES}")
    places = {name: place for place, name in enumerate(left | entered)}
    check_state_count(len(places))
    values = np.full((len(places), len(places)), np.nan)
    for state, row in rows.items():
        for next_state, cell in row.items():
            values[places[str(state)], places[str(next_state)]] = _number(cell, state, next_state, no_door_word)
    return Numbers(list(places), values)


def _is_sequence(value: Any) -> bool:
    return value.ndim > 0 if isinstance(value, np.ndarray) else isinstance(value, Sequence) and type(value) is not str


def _number(cell: Any, row: object, column: object, no_door_word: str | None) -> float:
    try:
        if isinstance(cell, str):
            return math.nan if cell == no_door_word else reward_in(cell.strip(), set(), ".")
        if cell is None or isinstance(cell, Real):
            return math.nan if cell is None else float(cell)
        trouble = f"a {type(cell).__name__} is not a number. Write a reward, or -1 or None where there is no door."
    except OverflowError:
        trouble = "the number is too large. Scale the rewards down."
    except ValueError as error:
        trouble = f"'{cell[:40]}' {error}"
    raise InputError(f"row {row}, column {column}: {trouble}")
