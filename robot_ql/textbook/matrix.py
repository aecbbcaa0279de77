"""A checked reward matrix, from a file, from text or from Python's values."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.files import read_text
from robot_ql.textbook.cells import MAX_MOVES, MOST_REWARD
from robot_ql.textbook.delimited import Numbers, read_numbers
from robot_ql.textbook.doors import NoDoor, no_door_mark, without_walls
from robot_ql.textbook.nested import check_state_count, numbers_in
from robot_ql.textbook.other_files import check_not_a_world, check_not_binary
from robot_ql.textbook.pasted.program import MAX_CHARACTERS, find_matrix

MAX_BYTES = 20_000_000

_MAY_BE_CODE = re.compile(r"[\[{]|\(\s*+[(c'\"]|=\s*+c\(")
_BETWEEN_ROWS = re.compile(r"\][ ,]*+\[")


@dataclass(frozen=True, eq=False, repr=False)
class RewardMatrix:
    """Named states, and the reward for going from each to each."""

    states: tuple[str, ...]
    rewards: Floats
    """Rows are states and columns are next states. NaN means no door."""
    named: bool = True
    """False if no names were given, so that the states are just numbered from 0."""

    def __repr__(self) -> str:
        return f"<RewardMatrix: {len(self.states):,} states, {np.count_nonzero(~np.isnan(self.rewards)):,} moves>"


def read_matrix(path: Path | str, no_door: float | str | None = None) -> RewardMatrix:
    """A table or pasted code. `no_door` marks a wall in place of -1; blanks, NaN and -inf always do."""
    check_not_binary(Path(path))
    text = read_text(Path(path), MAX_BYTES)
    with _within(str(path)):
        return parse_matrix(text, no_door)


def parse_matrix(text: str, no_door: float | str | None = None) -> RewardMatrix:
    mark = no_door_mark(no_door)
    check_not_a_world(text)
    return _checked(_numbers_in_text(text, mark.word), mark)


def matrix_of(rows: Any, no_door: float | str | None = None) -> RewardMatrix:
    """From a nested list, an array or a dictionary of dictionaries. None, NaN, -inf and -1 or `no_door` are walls."""
    mark = no_door_mark(no_door)
    with _within("The reward matrix"):
        return _checked(numbers_in(rows, mark.word), mark)


def _numbers_in_text(text: str, no_door_word: str | None) -> Numbers:
    if _MAY_BE_CODE.search(text):
        if len(text) > MAX_CHARACTERS:
            with _within(f"is too long to be read as code ({MAX_CHARACTERS:,} characters), and as plain rows"):
                return read_numbers(_BETWEEN_ROWS.sub("]\n[", text), no_door_word)
        if found := find_matrix(text, {no_door_word: None} if no_door_word else {}):
            with _within(f"line {found.line}"):
                return numbers_in(found.value, no_door_word)
    return read_numbers(text, no_door_word)


def _checked(numbers: Numbers, mark: NoDoor) -> RewardMatrix:
    check_state_count(len(numbers.values))
    states = tuple(numbers.names or map(str, range(len(numbers.values))))
    rewards = without_walls(numbers.values, mark)
    for row, column in np.argwhere(np.abs(rewards) > MOST_REWARD)[:1]:
        reward = rewards[row, column]
        raise InputError(
            f"row '{states[row]}', column '{states[column]}': {reward:g} is beyond the limit of ±{MOST_REWARD:g}. "
            f"Scale the rewards down, or give `no_door={reward}` if it marks a wall."
        )
    moves = np.count_nonzero(~np.isnan(rewards))
    if not 0 < moves <= MAX_MOVES:
        raise InputError(
            f"has {moves:,} legal moves, and must have from 1 to {MAX_MOVES:,}. "
            "A cell of -1, or of the value given as `no_door=`, means no door. Any other number is a door."
        )
    return RewardMatrix(states, rewards, named=numbers.names is not None)


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
