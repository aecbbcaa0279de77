"""A table of action values, for the terminal."""

from collections.abc import Iterable, Mapping, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

_GAP = "  "
_NO_MOVE = "-"
_DECIMALS = 4


def number(value: float) -> str:
    """Up to four decimals, with no trailing zeros. A tiny value keeps its digits rather than reading as 0."""
    if value and not 10**-_DECIMALS <= abs(value) < 1e12:
        return f"{value:.3g}"
    return f"{value + 0.0:.{_DECIMALS}f}".rstrip("0").rstrip(".")


def print_q(console: Console, q: Mapping[str, Mapping[str, float]], title: str) -> None:
    """A row for each state and a column for each move, or a list if that is too wide. The best are bold."""
    console.print(Text(title, style="bold"))
    moves = dict.fromkeys(move for row in q.values() for move in row)
    # Next states follow the rows' order, with any that has no row of its own last.
    columns = list(dict.fromkeys([*q, *moves])) if moves.keys() & q.keys() else list(moves)
    label_width = max(map(cell_len, q), default=0)
    widths = {column: cell_len(column) for column in columns}
    for row in q.values():
        for move, value in row.items():
            widths[move] = max(widths[move], len(number(value)))
    fits = label_width + sum(len(_GAP) + width for width in widths.values()) <= console.width
    if fits:
        console.print(_line("", label_width, _aligned([Text(column) for column in columns], widths.values())))
    for state, row in q.items():
        cells = _cells(row)
        if fits:
            shown = _aligned([cells.get(column, Text(_NO_MOVE, "dim")) for column in columns], widths.values())
        else:
            shown = [Text.assemble(f"→ {move} ", cell) for move, cell in cells.items()] or [Text(_NO_MOVE)]
        console.print(_line(state, label_width, shown))


def _cells(row: Mapping[str, float]) -> dict[str, Text]:
    best = number(max(row.values(), default=0.0))
    texts = {move: number(value) for move, value in row.items()}
    return {move: Text(text, "bold" if text == best else "") for move, text in texts.items()}


def _aligned(cells: Sequence[Text], widths: Iterable[int]) -> list[Text]:
    return [Text.assemble(" " * (width - cell.cell_len), cell) for cell, width in zip(cells, widths, strict=True)]


def _line(label: str, label_width: int, cells: Sequence[Text]) -> Text:
    return Text(_GAP).join([Text(label + " " * (label_width - cell_len(label))), *cells])
