"""A goal's Q values and greedy moves, drawn on the plan."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path as Outline

from robot_ql.arrays import Floats
from robot_ql.geometry import Pose
from robot_ql.routing.route_mdp import best_move
from robot_ql.tables.table import Table
from robot_ql.views.plan import BLUE, GREEN, INK

_MOST_ROOMS_IN_FULL = 30


def draw_values(axes: Axes, table: Table, goal: int, values: Floats) -> None:
    """A state whose values are all still zero has no best move."""
    graph, plan = table.graph, table.world.plan
    axes.plot(*plan.start_spot(goal).point, "*", markersize=13, color=GREEN, zorder=5, label="goal")
    places = range(len(graph.places) if graph.kind == "cells" else len(plan.rooms))
    chosen = [
        best_move(graph, values, place) for place in places if np.nan_to_num(values[graph.moves_from(place)]).any()
    ]
    best = [move for move in chosen if move is not None]
    axes.plot([], [], color=BLUE, marker=">", markersize=4, label="best move")
    if graph.kind == "cells":
        _draw_cells(axes, table, best, values)
        return
    for move in best:
        if graph.move_rooms[move] != goal and (doorway := _doorway(table, move)):
            points = [graph.point(graph.moves["source"][move]), doorway.ahead(-0.9).point, doorway.ahead(0.3).point]
            curve = Outline(points, [Outline.MOVETO, Outline.CURVE3, Outline.CURVE3])
            axes.add_patch(
                FancyArrowPatch(path=curve, arrowstyle="-|>", mutation_scale=14, color=BLUE, linewidth=1.5, zorder=5)
            )
    few = len(plan.rooms) <= _MOST_ROOMS_IN_FULL
    for move in np.flatnonzero(~np.isnan(values) & (graph.moves["source"] < len(plan.rooms))).tolist() if few else best:
        _label_move(axes, table, move, values[move], move in best, 7 if few else 5)
    axes.plot([], [], "s", color=INK, markerfacecolor="white", label="numbers: Q of leaving by that door")


def _doorway(table: Table, move: int) -> Pose | None:
    """Facing the way of the move. Staying has none."""
    source, target, door = table.graph.moves[move].tolist()[:3]
    return None if source == target else table.world.plan.doors[door].facing(int(table.graph.places["room"][target]))


def _label_move(axes: Axes, table: Table, move: int, value: float, best: bool, size: float) -> None:
    text = f"{value:.0f}" if abs(value) >= 10 else f"{value + 0.0:.2g}"
    if doorway := _doorway(table, move):
        point, offset = doorway.point, -np.array([3.6 * np.cos(doorway.heading), 2 * np.sin(doorway.heading)]) * size
    else:
        point, offset, text = table.graph.point(table.graph.moves["source"][move]), (0, -14), f"stay {text}"
    style: dict[str, Any] = {"color": BLUE, "weight": "bold"} if best else {"color": INK}
    style["bbox"] = {"boxstyle": "round,pad=0.12", "facecolor": "white", "edgecolor": "none", "alpha": 0.85}
    axes.annotate(
        text, point, offset, textcoords="offset points", ha="center", va="center", size=size, zorder=7, **style
    )


def _draw_cells(axes: Axes, table: Table, best: list[int], values: Floats) -> None:
    graph, moves = table.graph, table.graph.moves[best]
    if not best:
        return
    sources, targets = graph.places[moves["source"]], graph.places[moves["target"]]
    angles = np.arctan2(targets["y"] - sources["y"], targets["x"] - sources["x"])
    style: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1.3 / graph.cell_size, "pivot": "mid"}
    arrows = axes.quiver(
        sources["x"], sources["y"], np.cos(angles), np.sin(angles), values[best], width=0.004, zorder=5, **style
    )
    axes.figure.colorbar(arrows, ax=axes, shrink=0.6, label="Q of the cell's best move")
