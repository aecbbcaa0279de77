"""What a task has to show of its table. `views` and `cli` lay it out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from robot_ql.arrays import Floats

QByName = dict[str, dict[str, float]]
"""State to action to value."""


class Update(NamedTuple):
    """One update of a table that learns from each move."""

    trip: int
    """Counted from 1."""
    goal: str | None
    state: str
    action: str
    reward: float
    next_state: str | None
    """None at the end of a mission."""
    before: float
    after: float
    discount: float
    """γ, or 0 into a terminal state."""
    next_action: str | None
    """SARSA's alone."""
    at: float
    """Seconds into the trip."""
    also: tuple[tuple[str | None, str, str, float], ...]
    """The goal, state, action and new value of all else that traces or a model changed in this step."""

    def __str__(self) -> str:
        return f"Q({self.state}, {self.action}) {self.before:.4g} → {self.after:.4g}"

    def as_json(self) -> dict[str, Any]:
        also = [dict(zip(("goal", "state", "action", "after"), each, strict=True)) for each in self.also]
        fields = self._asdict() | {"at": round(self.at, 3), "also": also}
        return {key: value for key, value in fields.items() if value or key not in ("goal", "next_action", "also")}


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
