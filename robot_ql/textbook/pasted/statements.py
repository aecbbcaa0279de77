"""Cutting code into statements, so that one which is not Python does not hide the others."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<skipped>#.*|(?s:\"{3}.*?(?:\"{3}|\Z))|(?s:'{3}.*?(?:'{3}|\Z)))"""
    r"""|"[^"\n]*"|(?<![\w\])])'[^'\n]*'|\\\n|(?P<opens>[\[({])|(?P<closes>[\])}])|(?P<ends>[\n;])|[^][(){}#"'\\\n;]+|."""
)


class Statement(NamedTuple):
    """One statement, without its comments."""

    line: int
    text: str
    depth: int
    """How deeply its brackets nest."""


def statements(code: str) -> Iterator[Statement]:
    line, depth, deepest = 1, 0, 0
    parts: list[str] = []
    for token in _TOKEN.finditer(code):
        depth = max(0, depth + (token.lastgroup == "opens") - (token.lastgroup == "closes"))
        deepest = max(deepest, depth)
        parts.append("\n" * token[0].count("\n") if token.lastgroup == "skipped" else token[0])
        if (token.lastgroup == "ends" and not depth) or token.end() == len(code):
            text = "".join(parts)
            if stripped := text.strip().rstrip(";"):
                yield Statement(line, stripped, deepest)
            line, deepest, parts = line + text.count("\n"), 0, []
