"""Reading a reward matrix as people save it."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.files import read_text
from robot_ql.textbook.cells import decimal_marks, reward_in
from robot_ql.textbook.layout import Row, Square, find_square

MAX_BYTES = 20_000_000
MAX_STATES = 2_000
MAX_MOVES = 100_000

_SPARE_LINES = 100
_SPREADSHEET_ROWS = 1_048_576
_SEPARATORS = "\t;|,"
_PYTHON_BRACKETS = re.compile(r"(?m)^(?:[\w. =(]*\[ ?\[| *\[)(?=[-+\d. ]|nan)|(?<=[\d.n ])\][\]), ]{0,9}$")
_MARKDOWN_RULE = re.compile(":?---+:?")


@dataclass(frozen=True, eq=False)
class RewardMatrix:
    """Named states, and the reward for going from each to each."""

    states: tuple[str, ...]
    rewards: Floats
    """Rows are states and columns are next states. NaN means no door."""


def read_matrix(path: Path | str) -> RewardMatrix:
    text = read_text(Path(path), MAX_BYTES)
    try:
        return parse_matrix(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_matrix(text: str) -> RewardMatrix:
    if text.count("\n") > _SPREADSHEET_ROWS:
        raise InputError(f"has over {_SPREADSHEET_ROWS:,} lines. The limit is {MAX_STATES:,} states.")
    lines = [line for line in text.splitlines() if line.strip(_SEPARATORS + " ")]
    if len(lines) > MAX_STATES + _SPARE_LINES:
        raise InputError(f"has {len(lines):,} rows. The limit is {MAX_STATES:,} states.")
    if "[" in text:
        text = _PYTHON_BRACKETS.sub("", text)
    separator = next((each for each in _SEPARATORS if 2 * sum(each in line for line in lines) > len(lines)), " ")
    try:
        return _matrix_of(text, separator)
    except InputError as error:
        if separator != ",":
            raise
        # The commas may be decimal ones, between spaces.
        try:
            return _matrix_of(text, " ")
        except InputError:
            raise error from None


def _matrix_of(text: str, separator: str) -> RewardMatrix:
    square = find_square(_rows_of(text, separator))
    if len(square.states) > MAX_STATES:
        raise InputError(f"has {len(square.states):,} states. The limit is {MAX_STATES:,}.")
    rewards = _rewards_of(square, usual_mark="," if separator == ";" else ".")
    moves = np.count_nonzero(~np.isnan(rewards))
    if not 0 < moves <= MAX_MOVES:
        raise InputError(
            f"has {moves:,} legal moves, and must have from 1 to {MAX_MOVES:,}. "
            "A cell of -1 means no door, and 0 means a door that pays nothing."
        )
    return RewardMatrix(tuple(square.states), rewards)


def _rows_of(text: str, separator: str) -> list[Row]:
    if separator == " ":
        text = text.replace("\t", " ")
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    try:
        for cells in reader:
            row = Row(reader.line_num, [cell.strip() for cell in cells])
            if len(row.cells) > MAX_STATES + _SPARE_LINES and len(row.filled) > MAX_STATES + 1:
                raise InputError(f"line {row.line} has {len(cells):,} cells. The limit is {MAX_STATES:,} states.")
            if row.filled and all(map(_MARKDOWN_RULE.fullmatch, row.filled)):
                continue
            # Spreadsheets can save a million empty rows, of which a matrix could use only so many.
            if row.filled or (separator != " " and len(cells) > 1 and len(rows) <= MAX_STATES):
                rows.append(Row(row.line, row.filled) if separator == " " else row)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}. Look for a quote that is not closed.") from None
    return rows


def _rewards_of(square: Square, usual_mark: str) -> Floats:
    distinct = {cell for row in square.rows for cell in row.cells}
    if len(distinct) > MAX_MOVES + _SPARE_LINES:
        raise InputError(f"has more than the limit of {MAX_MOVES:,} legal moves. Write -1 where there is no door.")
    shown_marks = decimal_marks(distinct)
    known: dict[str, float] = {}
    for row in square.rows:
        for state, cell in zip(square.states, row.cells, strict=True):
            if cell not in known:
                try:
                    known[cell] = reward_in(cell, shown_marks, usual_mark)
                except ValueError as error:
                    raise InputError(f"line {row.line}, column '{state}': '{cell[:40]}' {error}") from None
    return np.array([[known[cell] for cell in row.cells] for row in square.rows])
