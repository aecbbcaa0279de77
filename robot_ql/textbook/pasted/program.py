"""Finding the reward matrix among a program's statements."""

import ast
import re
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

from robot_ql.errors import InputError
from robot_ql.textbook.pasted.dialects import as_python
from robot_ql.textbook.pasted.literals import NotLiteralError, is_rows, value_of
from robot_ql.textbook.pasted.statements import Statement, statements

# A syntax tree takes several hundred times the memory of its source.
MAX_CHARACTERS = 500_000

_DEEPEST = 20
_MOST_STATEMENTS = 5_000
_SPELLS_A_MATRIX = re.compile(
    r"[\[(]\s*+\[\s*+[-+.\w]|\[\s*+\(\s*+[-\d]|\[\s*+\[\s*+\[|:\s*+\{[^{}]*:|\b(?:matrix|[rc]bind)\([\w= ]{0,9}c\("
)
_TARGET = re.compile(
    r"(?:self\.)?(?P<name>\w++)\s*+(?P<part>[\[(][^=]*+(?:[=!<>]=[^=]*+)*+|[-+*/])?(?::[^=]*+)?=(?!=)\s*+"
)
_IN_PLACE = re.compile(r"(?:\w+\.(?:fill_diagonal|put|place|putmask)|diag)\((?P<name>\w+)")
_REWARDS_NAME = re.compile(r"(?i)r|r_?mat(rix)?|\w*reward\w*")
_NEVER_RUN = "The code is never run, so write the matrix out in numbers, or paste what printing it shows."


class Found(NamedTuple):
    """A matrix in a program: rows, a dictionary of dictionaries, or the reason why it cannot be read."""

    line: int
    name: str
    value: Any


def find_matrix(text: str, constants: Mapping[str, Any]) -> Found | None:
    """The one matrix that the text spells out, or among several the one named for rewards. None if there is none."""
    names = dict(constants)
    found: dict[str, Found] = {}
    for count, statement in enumerate(statements(as_python(text))):
        if count == _MOST_STATEMENTS:
            raise InputError(f"has over {_MOST_STATEMENTS:,} statements. Paste only the matrix.")
        _take_in(statement, names, found)
    chosen = [each for each in found.values() if _REWARDS_NAME.fullmatch(each.name)]
    chosen = [each for each in chosen if each.name == "R"] or chosen
    chosen = chosen or [each for each in found.values() if not _is_oblong(each.value)] or list(found.values())
    for each in chosen:
        if isinstance(each.value, InputError):
            raise each.value
    for other in chosen[1:]:
        if not _alike(other.value, chosen[0].value):
            raise InputError(
                f"lines {chosen[0].line} and {other.line} each hold a matrix. Keep only the rewards, or call them R."
            )
    return chosen[0] if chosen else None


def _take_in(statement: Statement, names: dict[str, Any], found: dict[str, Found]) -> None:
    line, text = statement.line, statement.text
    target = _TARGET.match(text)
    name, source = (target["name"], text[target.end() :]) if target else ("", text)
    if changing := (target if target and target["part"] else _IN_PLACE.match(text)):
        name = changing["name"]
        names.pop(name, None)
        if name in found:
            found[name] = Found(line, name, InputError(f"line {line} changes {name}. {_NEVER_RUN}"))
        if name in found or not _SPELLS_A_MATRIX.search(text):
            return
        name, source = "", text  # a call with a keyword
    spells_one = bool(_SPELLS_A_MATRIX.search(source))
    if not name and not spells_one and not source.startswith(("((", "np.", "numpy.")):
        return
    try:
        start = line + text[: len(text) - len(source)].count("\n")
        value = _read(source.removeprefix("return ").lstrip("\\\n "), start, statement.depth, names)
    except InputError as error:
        names.pop(name, None)
        reworks_one = name in ("R", *found) and not found.keys().isdisjoint(re.findall(r"\w++(?![\[(])", source))
        failed_before = name in found and isinstance(found[name].value, InputError)
        if (spells_one or reworks_one) and not failed_before:
            found[name or f"line {line}"] = Found(line, name, error)
        return
    if name:
        names[name] = value
    if is_rows(value) or (isinstance(value, dict) and value and all(isinstance(row, dict) for row in value.values())):
        earlier = found.get(name)
        if earlier and name not in re.findall(r"\w+", source) and not _alike(earlier.value, value):
            found[f"line {earlier.line}"] = earlier
        elif earlier and isinstance(earlier.value, InputError):
            return
        found[name or f"line {line}"] = Found(line, name, value)


def _read(source: str, line: int, depth: int, names: Mapping[str, Any]) -> Any:
    too_deep = InputError(f"line {line} is nested too deeply. A matrix is a list of rows, each a list of numbers.")
    shortened = InputError(
        f"line {line}: '...' is for cells that printing left out. Save them all, with numpy.savetxt."
    )
    if depth > _DEEPEST:
        raise too_deep
    try:
        with warnings.catch_warnings(action="ignore"):
            return value_of(ast.parse(source, mode="eval").body, names)
    except (RecursionError, MemoryError):
        raise too_deep from None
    except (SyntaxError, ValueError) as error:
        if "..." in source:
            raise shortened from None
        place = line + (getattr(error, "lineno", None) or 1) - 1
        raise InputError(
            f"line {place} cannot be read as Python, MATLAB, R or Java. Check its brackets and commas."
        ) from None
    except NotLiteralError as error:
        node = error.node
        part = source.split("\n")[node.lineno - 1].encode()[node.col_offset :].decode()
        if node.end_lineno == node.lineno and node.end_col_offset:
            part = part[: node.end_col_offset - node.col_offset]
        if part == "...":
            raise shortened from None
        part = part if len(part) <= 60 else f"{part[:28]} … {part[-28:]}"
        raise InputError(f"line {line + node.lineno - 1}: '{part}' is not a plain value. {_NEVER_RUN}") from None


def _is_oblong(value: Any) -> bool:
    """As a list of edges is."""
    return is_rows(value) and len(set(map(len, value))) == 1 and len(value[0]) != len(value)


def _alike(first: Any, second: Any) -> bool:
    """Whether two matrices agree, as a statement does with the console's echo of it."""
    if not (is_rows(first) and is_rows(second)):
        return first is second
    return list(map(len, first)) == list(map(len, second)) and all(
        one is other or (not isinstance(one, list | dict) and one == other)
        for rows in zip(first, second, strict=True)
        for one, other in zip(*rows, strict=True)
    )
