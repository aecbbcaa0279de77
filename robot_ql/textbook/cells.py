"""The cells of a reward matrix: numbers as people write them, and the ways to say "no door"."""

import math
import re
from collections.abc import Iterable

MAX_STATES = 2_000
MAX_MOVES = 100_000
MOST_REWARD = 1e15

_NO_DOOR = {"", "-", "--", "nan", "na", "n/a", "#n/a", "none", "null", "-inf", "-infinity", "-∞"}
_INFINITY = {"inf", "+inf", "infinity", "∞"}
_PLAIN = str.maketrans("−–—－．０１２３４５６７８９", "----.0123456789", "'’")  # noqa: RUF001
_SPACE_IN_THOUSANDS = re.compile(r"(?<=\d)\s(?=\d{3}(?!\d))")
_NUMBER = re.compile(r"[+-]?(\d+|\d{1,3}([.,]\d{3})+)?([.,]\d*)?(?<=[\d.])(e[+-]?\d+)?")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")


def is_value(cell: str) -> bool:
    """Whether this can be a reward or "no door", rather than only a name."""
    text = _plain(cell)
    return text in _NO_DOOR or text in _INFINITY or (bool(_NUMBER.fullmatch(text)) and any(map(str.isdigit, text)))


def whole_number(cell: str) -> int | None:
    """The value of a cell that could be a state's number, such as 3 or 3.0."""
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return None
    return int(value) if value.is_integer() and value >= 0 else None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that these cells show to be decimal ones. 0,5 and 2.25 do; 1,000 does not."""
    marks = set()
    for text in map(_plain, filter(is_value, cells)):
        used = re.findall("[.,]", text)
        if used and used.count(used[-1]) == 1 and not _EITHER_WAY.fullmatch(text):
            marks.add(used[-1])
    return marks


def reward_in(cell: str, shown_marks: set[str], usual_mark: str) -> float:
    """The number, or NaN for a blank or a word for no door. Raises ValueError with the remedy."""
    text = _plain(cell)
    if text in _NO_DOOR:
        return math.nan
    if text in _INFINITY:
        return math.inf
    if not is_value(cell):
        raise ValueError("is not a number. Write a reward, or -1, - or nothing where there is no door.")
    decimal = next(iter(decimal_marks([cell])), "")
    if either_way := _EITHER_WAY.fullmatch(text):
        mark = either_way[1]
        if len(shown_marks) == 1:
            (decimal,) = shown_marks
        elif mark == usual_mark:
            decimal = mark
        else:
            whole = text.replace(mark, "")
            raise ValueError(f"is ambiguous. Write {whole} for thousands, or {text}0 for a decimal fraction.")
    return float(re.sub("[.,]", lambda mark: "." if mark[0] == decimal else "", text))


def _plain(cell: str) -> str:
    return _SPACE_IN_THOUSANDS.sub("", cell.translate(_PLAIN).casefold())
