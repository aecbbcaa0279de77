"""The value that an expression spells out, for the few kinds in which matrices are written."""

import ast
import math
from collections.abc import Mapping
from typing import Any

from robot_ql.textbook.pasted.dialects import matlab_rows

_CONSTANTS = {
    **dict.fromkeys(("inf", "infinity", "infty", "positive_infinity", "positiveinfinity"), math.inf),
    **dict.fromkeys(("ninf", "negative_infinity", "negativeinfinity"), -math.inf),
    **dict.fromkeys(("nan", "na", "null"), math.nan),
}
_NUMBER_TYPES = {"float", "int", "float32", "float64", "int32", "int64"}
_WRAPPERS = {"array", "asarray", "matrix", "mat", "asmatrix", "tensor", "Tensor", "constant", "list", "print"}
_HARMLESS_KEYWORDS = {"dtype", "copy", "ndmin", "order", "shape", "device"}
_HARMLESS_METHODS = {"astype", "copy", "tolist", "float"}
_MOST_CELLS = 250_000


class NotLiteralError(Exception):
    """Only running the code would give this part's value."""

    def __init__(self, node: ast.expr) -> None:
        self.node = node


def value_of(node: ast.expr, names: Mapping[str, Any]) -> Any:
    """A number, None, a string, or a list or dictionary of values. `names` holds those of earlier statements."""
    match node:
        case ast.Constant(value=None | int() | float() | str() as value):
            return value
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            if isinstance(number := value_of(operand, names), int | float):
                return -number if isinstance(sign, ast.USub) else number
        case ast.Name(id=name) if name in names:
            return names[name]
        case ast.Name(id=name) | ast.Attribute(value=ast.Name(), attr=name) if name.casefold() in _CONSTANTS:
            return _CONSTANTS[name.casefold()]
        case ast.Attribute(value=matrix, attr="T"):
            return _transposed(value_of(matrix, names), node)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [value_of(item, names) for item in items]
        case ast.Dict(keys=keys, values=values):
            labels = [key and value_of(key, names) for key in keys]
            if all(isinstance(label, str | int) for label in labels):
                return {label: value_of(each, names) for label, each in zip(labels, values, strict=True)}
        case ast.Call():
            return _result_of(node, names)
    raise NotLiteralError(node)


def is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, list) for row in value)


def _result_of(call: ast.Call, names: Mapping[str, Any]) -> Any:
    keywords = {each.arg: each.value for each in call.keywords}
    arguments = [keywords.pop("data"), *call.args] if "data" in keywords else call.args
    match call.func, arguments:
        case ast.Attribute(value=matrix, attr=method), _ if method in _HARMLESS_METHODS:
            return value_of(arguments[0] if method == "copy" and arguments else matrix, names)
        case (ast.Attribute(value=matrix, attr="transpose"), []) | (
            ast.Attribute(attr="transpose") | ast.Name(id="t"),
            [matrix],
        ):
            return _transposed(value_of(matrix, names), call)
        case ast.Attribute(value=flat, attr="reshape"), [_, *_] if not keywords:
            shape = [value_of(each, names) for each in arguments]
            return _folded(value_of(flat, names), shape[0] if isinstance(shape[0], list) else shape, call)
        case ast.Name(id="c" | "rbind" | "cbind" as function), _ if not keywords:
            items = [value_of(each, names) for each in arguments]
            return _transposed(items, call) if function == "cbind" else items
        case ast.Name(id="matrix"), [ast.Call(func=ast.Name(id="c")), *_]:
            order = ("data", "nrow", "ncol", "byrow", "dimnames")
            return _r_matrix(keywords | dict(zip(order, arguments, strict=False)), names, call)
        case ast.Name(id=function) | ast.Attribute(attr=function), [first, *others]:
            if function in _NUMBER_TYPES and not others:
                return _number(value_of(first, names), call)
            if function in _WRAPPERS and keywords.keys() <= _HARMLESS_KEYWORDS:
                value = value_of(first, names)
                return matlab_rows(value) if isinstance(value, str) and "mat" in function else value
            if function == "DataFrame" and not others:
                labels = [value_of(keywords[key], names) for key in ("index", "columns") if key in keywords]
                return _labelled(value_of(first, names), labels, call)
    raise NotLiteralError(call)


def _number(value: Any, node: ast.expr) -> Any:
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        raise NotLiteralError(node) from None


def _transposed(rows: Any, node: ast.expr) -> list[list[Any]]:
    if not is_rows(rows) or len(set(map(len, rows))) > 1 or len(rows) * len(rows[0]) > _MOST_CELLS:
        raise NotLiteralError(node)
    return [list(column) for column in zip(*rows, strict=True)]


def _folded(cells: Any, shape: list[Any], node: ast.expr) -> list[list[Any]]:
    """A flat list as rows. One side of the shape may be -1, for whatever fits."""
    if is_rows(cells) and shape == [len(cells), len(cells[0])]:
        return list(cells)
    if isinstance(cells, list) and cells and len(shape) == 2 and all(isinstance(side, int) and side for side in shape):
        height, width = shape
        width = len(cells) // height if width == -1 else width
        if width > 0 and len(cells) % width == 0 and height in (-1, len(cells) // width):
            return [cells[start : start + width] for start in range(0, len(cells), width)]
    raise NotLiteralError(node)


def _r_matrix(arguments: Mapping[str | None, ast.expr], names: Mapping[str, Any], node: ast.expr) -> Any:
    """R fills a matrix column by column, unless it is told `byrow`."""
    names = {"TRUE": True, "T": True, "FALSE": False, "F": False, **names}
    given = {key: value_of(each, names) for key, each in arguments.items() if key != "dimnames"}
    if not given.keys() <= {"data", "nrow", "ncol", "byrow"}:
        raise NotLiteralError(node)
    shape = [given.get("nrow", -1), given.get("ncol", -1)]
    if given.get("byrow"):
        rows = _folded(given["data"], shape, node)
    else:
        rows = _transposed(_folded(given["data"], shape[::-1], node), node)
    dimnames = arguments.get("dimnames")
    labels = [value_of(each, names) for each in dimnames.args] if isinstance(dimnames, ast.Call) else []
    return _labelled(rows, [each for each in labels if isinstance(each, list)], node)


def _labelled(rows: Any, labels: list[Any], node: ast.expr) -> Any:
    """Rows as a dictionary of dictionaries, given the names of the rows, of the columns or of both."""
    columns = _transposed(rows, node)
    if not labels:
        return rows
    for each, count in ((labels[0], len(rows)), (labels[-1], len(columns))):
        usable = isinstance(each, list) and all(isinstance(name, str | int) for name in each)
        if not usable or not len(each) == len(set(each)) == count:
            raise NotLiteralError(node)
    return {name: dict(zip(labels[-1], row, strict=True)) for name, row in zip(labels[0], rows, strict=True)}
