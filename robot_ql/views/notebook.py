"""Worlds, tables, rollouts and evaluations in a notebook: a line of text, a short table and a picture."""

import base64
import io
from collections.abc import Sequence
from html import escape

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from robot_ql.experiments.evaluation import Evaluation
from robot_ql.experiments.rollout import Rollout
from robot_ql.floorplan.world import World
from robot_ql.tables.table import Table
from robot_ql.tasks import task_named
from robot_ql.views.evaluation import evaluation_figure
from robot_ql.views.plan import plain_text
from robot_ql.views.q_table import number
from robot_ql.views.rollout import rollout_figure
from robot_ql.views.table import table_figure, world_figure

Shown = World | Table | Rollout | Evaluation
_MOST_ROWS, _MOST_COLUMNS, _WIDEST_PIXELS = 14, 12, 900


def html(shown: Shown) -> str:
    heading, *rows = _rows(shown)
    lines = [_row("th", heading), *(_row("td", row) for row in rows[:_MOST_ROWS])]
    more = f"<p>and {len(rows) - _MOST_ROWS:,} more rows</p>" * (len(rows) > _MOST_ROWS)
    picture = f'<img alt="a picture of it" src="data:image/png;base64,{base64.b64encode(png(shown)).decode()}">'
    # The class keeps a notebook from reading a room called "$1" as a formula.
    return (
        f'<div class="tex2jax_ignore"><p>{escape(repr(shown))}</p><table>{"".join(lines)}</table>{more}{picture}</div>'
    )


@plain_text
def png(shown: Shown) -> bytes:
    """Small, since a notebook's file holds it."""
    figure, content = _figure(shown), io.BytesIO()
    figure.set_dpi(min(90, _WIDEST_PIXELS / figure.get_figwidth()))
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    Image.frombytes("RGBA", size, pixels).convert("RGB").quantize(64, Image.Quantize.MAXCOVERAGE).save(content, "PNG")
    return content.getvalue()


def _figure(shown: Shown) -> Figure:
    if isinstance(shown, World):
        return world_figure(shown)
    if isinstance(shown, Table):
        return table_figure(shown)
    return rollout_figure(shown) if isinstance(shown, Rollout) else evaluation_figure(shown)


def _rows(shown: Shown) -> Sequence[Sequence[str]]:
    """The headings first."""
    if isinstance(shown, World):
        plan = shown.plan
        doors = [", ".join(plan.doors[door].name for door in each) for each in plan.doors_of]
        return [("room", "doors"), *zip(plan.rooms, doors, strict=True)]
    if isinstance(shown, Rollout):
        return [("seconds", "room", "action", "reason"), *((f"{time:.1f}", *words) for time, *words in shown.remarks)]
    if isinstance(shown, Evaluation):
        task = task_named(shown.task)
        keys = [f"mean_{task.score}", *task.counts, "collisions"]
        figures = [(name, *(_figure_text(each.get(key)) for key in keys)) for name, each in shown.policies.items()]
        return [("policy", *(key.replace("_", " ") for key in keys)), *figures]
    described = shown.task.describe(None)
    if described.rows or not described.q:
        return described.rows or [()]
    q = described.q
    if len(q) <= _MOST_COLUMNS and all(row.keys() <= q.keys() for row in q.values()):
        return [("Q", *q), *((state, *(_figure_text(row.get(each)) for each in q)) for state, row in q.items())]
    listed = {
        state: ", ".join(f"{action}: {number(value)}" for action, value in row.items()) for state, row in q.items()
    }
    return [("state", described.q_title), *listed.items()]


def _figure_text(value: float | None) -> str:
    return "-" if value is None else number(round(value, 2))


def _row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
