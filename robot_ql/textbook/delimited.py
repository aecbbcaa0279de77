"""Reading a table of numbers as spreadsheets save it and people type it."""

import csv
import io
import re
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.textbook.cells import MAX_MOVES, MAX_STATES, decimal_marks, reward_in
from robot_ql.textbook.layout import Row, Square, find_square

_SPARE_LINES = 100
_SPREADSHEET_ROWS = 1_048_576
_SEPARATORS = "\t;|,"
_ROW_BRACKETS = re.compile(r"(?m)^(?:[\w. =(]*\[ ?\[| *\[)(?=[-+\d. ]|nan)|(?<=[\d.nf ])\][\]), ]{0,9}$")
_R_INDICES = re.compile(r"\[,\d+\]|\[\d+,\]")
_MARKDOWN_RULE = re.compile(":?---+:?")


class Numbers(NamedTuple):
    """A square of numbers, with NaN for a cell that holds none, and the states' names if there are any."""

    names: list[str] | None
    values: Floats


def read_numbers(text: str, no_door_word: str | None = None) -> Numbers:
    if text.count("\n") > _SPREADSHEET_ROWS:
        raise InputError(f"has over {_SPREADSHEET_ROWS:,} lines. The limit is {MAX_STATES:,} states.")
    if "[" in text:
        text = _ROW_BRACKETS.sub("", _R_INDICES.sub("", text))
    lines = [line for line in text.splitlines() if line.strip(_SEPARATORS + " ")]
    if len(lines) > MAX_STATES + _SPARE_LINES:
        raise InputError(f"has {len(lines):,} rows. The limit is {MAX_STATES:,} states.")
    separator = next((each for each in _SEPARATORS if 2 * sum(each in line for line in lines) > len(lines)), " ")
    try:
        return _numbers_of(text, separator, no_door_word)
    except InputError as error:
        if separator != ",":
            raise
        # The commas may be decimal ones, between spaces.
        try:
            return _numbers_of(text, " ", no_door_word)
        except InputError:
            raise error from None


def _numbers_of(text: str, separator: str, no_door_word: str | None) -> Numbers:
    square = find_square(_rows_of(text, separator, no_door_word))
    values = _rewards_of(square, usual_mark="," if separator == ";" else ".")
    return Numbers(square.states if square.named else None, values)


def _rows_of(text: str, separator: str, no_door_word: str | None) -> list[Row]:
    if separator == " ":
        text = text.replace("\t", " ")
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    try:
        for cells in reader:
            row = Row(reader.line_num, [_cell(cell, no_door_word) for cell in cells])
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


def _cell(text: str, no_door_word: str | None) -> str:
    text = text.strip()
    return "-" if text == no_door_word else text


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
