"""Finding the square of rewards, and the states' names if it has any, among the rows of a file."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from robot_ql.errors import InputError, suggest
from robot_ql.textbook.cells import is_value, whole_number

NEXT_STATES = "The columns must be next states, not actions: give each state one row and one column."

_MOST_TITLE_ROWS = 30
_DIRECTIONS = {"up", "down", "left", "right"}


class Row(NamedTuple):
    """One line of a file, split into cells."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def indent(self) -> int:
        return next(index for index, cell in enumerate(self.cells) if cell)


class Square(NamedTuple):
    """The rewards of a matrix file. A row for each state, with its cells in the order of the states."""

    states: list[str]
    rows: list[Row]
    named: bool = True


def find_square(rows: Sequence[Row]) -> Square:
    rows = _with_words_put_right(rows)
    filled = [row for row in rows if row.filled]
    for index, header in enumerate(filled[:_MOST_TITLE_ROWS]):
        below = filled[index + 1 :]
        labels = [row.cells[row.indent] for row in below[: len(header.filled)]]
        names = _spelled_as(header.filled, labels)
        for columns in (names, names[1:]):
            if columns and sorted(columns) == sorted(labels[: len(columns)]) and _are_names(header, columns, below):
                return _named_both_ways(header, columns, below)
    return _named_at_most_one_way(rows, filled)


def _with_words_put_right(rows: Sequence[Row]) -> Sequence[Row]:
    """A last column of words is the states' names, which go first, or else remarks, which are dropped."""
    filled = [row for row in rows if row.filled]
    width = max((len(row.cells) for row in filled), default=0)
    table = [row for row in filled if len(row.cells) == width]
    if width < 3 or len(table) < 3:
        return rows
    header, *body = table
    words = {row.cells[-1] for row in body} - {""}
    if not words or any(map(is_value, words)) or any(map(is_value, filter(None, header.cells))):
        return rows
    if words == set(header.cells[:-1]):
        return [Row(row.line, row.cells[-1:] + row.cells[:-1]) if len(row.cells) == width else row for row in rows]
    labels = {row.filled[0] for row in body}
    if header.cells[-1] not in labels and labels <= set(header.cells):
        return [Row(row.line, row.cells[: width - 1]) for row in rows]
    return rows


def _spelled_as(columns: list[str], labels: list[str]) -> list[str]:
    """The columns' names as the rows spell them, if they differ only in case or in how accents are coded."""

    def folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    exact, alike = set(labels), {folded(label): label for label in labels}
    return [name if name in exact else alike.get(folded(name), name) for name in columns]


def _are_names(header: Row, columns: list[str], below: list[Row]) -> bool:
    """Whether a first row that matches the first column holds names, as it may in a symmetric matrix too."""
    if not all(map(is_value, columns)):
        return len(columns) > 1 or all(_is_remark(row) for row in below[1:])
    corner = header.filled[: -len(columns)]
    numbers = {whole_number(name) for name in columns}
    if None in numbers or len(numbers) < len(columns) or len(below[0].cells) <= len(columns):
        return False
    if any(map(is_value, corner)):
        return False
    diagonal = (row.cells[row.indent + 1 + index :][:1] for index, row in enumerate(below[: len(columns)]))
    if not corner and not _counts_up(columns) and all(cell == [""] for cell in diagonal):
        raise _rewards_or_names(header)
    return True


def _rewards_or_names(row: Row) -> InputError:
    return InputError(
        f"line {row.line}: these numbers could be rewards or the states' names. If they are rewards, put -1 "
        "in the first cell. If they are names, put a word such as 'from' there, and name rows and columns "
        "alike."
    )


def _named_both_ways(header: Row, columns: list[str], below: list[Row]) -> Square:
    _check_distinct(columns, header.line)
    body = below[: len(columns)]
    for row in below[len(columns) :]:
        if not _is_remark(row):
            raise InputError(
                f"line {row.line}: the row '{row.filled[0]}' has no column of its own in line {header.line}. "
                "Give each state one row and one column."
            )
    states = [row.filled[0] for row in body]
    place = {name: index for index, name in enumerate(columns)}
    values = [_cut(row, row.indent + 1, len(columns)) for row in body]
    return Square(states, [Row(row.line, [row.cells[place[state]] for state in states]) for row in values])


def _named_at_most_one_way(rows: Sequence[Row], filled: list[Row]) -> Square:
    data = [row for row in filled if not _is_remark(row)]
    if not data:
        raise InputError("holds no rewards. Write a row for each state, with a cell for each next state.")
    above = [row for row in filled if row.line < data[0].line]
    header = above[-1] if above and len(above[-1].filled) > 1 else None
    indent = min(row.indent for row in data)
    labels = [row.cells[indent] for row in data]
    used = max(len(row.cells) - row.cells[::-1].index(row.filled[-1]) for row in data) - indent
    if header:
        _check_not_actions(header, labels, used)
    if 2 * sum(map(is_value, labels)) < len(labels) or (_counts_up(labels) and used == len(data) + 1):
        if header and len(header.filled) >= len(data) - 1:
            _explain_mismatch(header, data)
        _check_distinct(labels, data[0].line)
        if used <= len(data) and len({len(row.cells) for row in data}) == 1 and len(data[0].cells) == indent + used:
            raise InputError(f"has {len(data)} states and {used - 1} columns of rewards. {NEXT_STATES}")
        return Square(labels, [_cut(row, indent + 1, len(data)) for row in data])
    corner, *top_row = data[0].cells
    first_column = [row.cells[0] for row in data[1:]]
    if (
        not any(map(str.isdigit, corner))
        and min(len(top_row), len(first_column)) > 2
        and any(map(_counts_up, (top_row, first_column)))
    ):
        raise _rewards_or_names(data[0])
    if _counts_up(data[0].filled) and len(data[0].filled) == len(data) - 1 > 1:
        header, data = data[0], data[1:]

    top = header.line if header else max((row.line for row in above), default=0)
    width = Counter(len(row.cells) for row in data).most_common(1)[0][0]
    # In a table without row names, a row of empty cells is a state with no way out, or else just a gap.
    spaced = [row for row in rows if row.line > top and not (row.filled and _is_remark(row))]
    if len(data) != width <= len(spaced) and data[-1].line <= spaced[width - 1].line:
        data, indent = spaced[:width], 0
    elif used != len(data):
        indent = 0
    if width < len(data) or all(any(row.cells[indent + len(data) :]) for row in data):
        raise InputError(
            f"lines {data[0].line} to {data[-1].line} are {len(data)} rows of {width} cells. "
            f"A reward matrix is square. {NEXT_STATES}"
        )
    body = [_cut(row, indent, len(data)) for row in data]
    if header and len(header.filled) == len(data):
        _check_distinct(header.filled, header.line)
        return Square(header.filled, body)
    return Square([str(number) for number in range(len(data))], body, named=False)


def _check_not_actions(header: Row, labels: list[str], used: int) -> None:
    """A table of states by actions can be square too, but its columns are not called as its rows are."""
    names = [name.casefold() for name in header.filled]
    columns = names[-(used - 1) :]
    if 2 * sum(map(is_value, labels)) < len(labels):
        are_actions = len(names) in (used - 1, used) and not {label.casefold() for label in labels} & set(names)
    else:
        numbered = len(names) == used > 2 and _counts_up(labels) and names[0] in ("s", "state", "states")
        are_actions = numbered or len(_DIRECTIONS.intersection(names)) > 2
    if are_actions:
        raise InputError(f"line {header.line}: no row is called '{header.filled[-len(columns)]}'. {NEXT_STATES}")


def _is_remark(row: Row) -> bool:
    """A title, a header or a note: it starts with words, and numbers are not most of it."""
    first, *rest = row.filled
    return first.startswith("# ") or (not is_value(first) and 2 * sum(map(is_value, rest)) <= len(rest))


def _counts_up(cells: list[str]) -> bool:
    numbers = [whole_number(cell) for cell in cells]
    return any(numbers == list(range(start, start + len(cells))) for start in (0, 1))


def _cut(row: Row, start: int, count: int) -> Row:
    cells = row.cells[start:]
    if len(cells) < count or any(cells[count:]):
        raise InputError(
            f"line {row.line} has {len(cells)} cells for {count} states. Give it one for each, "
            "with -1 where there is no door."
        )
    return Row(row.line, cells[:count])


def _check_distinct(names: list[str], line: int) -> None:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"line {line}: {count} states are called '{name}'. Give each a name of its own.")


def _explain_mismatch(header: Row, data: list[Row]) -> None:
    labels = [row.filled[0] for row in data]
    for row, label in zip(data, labels, strict=True):
        if label not in header.filled:
            raise InputError(
                f"line {row.line}: the row '{label}' has no column in line {header.line}. "
                + suggest(label, header.filled)
            )
        _check_distinct([earlier for earlier in labels if earlier == label], row.line)
    missing = [name for name in header.filled if name not in labels] or header.filled
    raise InputError(
        f"line {header.line}: the column '{missing[-1]}' has no row of its own. Give each state one row and one column."
    )
