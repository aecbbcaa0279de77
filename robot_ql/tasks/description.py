"""What a task has to show of its table. `views` and `cli` lay it out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from robot_ql.arrays import Floats

QByName = dict[str, dict[str, float]]
"""State to action to value."""


@dataclass(frozen=True, eq=False)
class Description:
    """A table's title, figures and values. Any part but the title may be left out."""

    title: str
    fields: dict[str, Any] = field(default_factory=dict)
    """For JSON."""
    q: QByName | None = None
    q_title: str = ""
    rows: Sequence[Sequence[str]] = ()
    """A table to print, with its headings first."""
    footnotes: Sequence[str] = ()
    room_notes: dict[int, str] = field(default_factory=dict)
    """To draw under the rooms' names."""
    arrows: tuple[int, Floats] | None = None
    """A goal room and its Q values, whose greedy moves are to be drawn."""
    value_label: str = "mean value of a start"
    value_sign: int = 1
    """The learning curve is drawn times this."""
