"""The picture of an imported map: its rooms, its doors and what was left out."""

import math
from pathlib import Path

import numpy as np
import shapely
from matplotlib import colormaps, colors
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from robot_ql.floorplan.plan import Plan
from robot_ql.mapping.room_extraction import LeftOut
from robot_ql.views.plan import GREEN, INK, RED, fill, plain_text, save_png

_WALL = "#8a909a"
# Without the palette's grey, which would pass for a wall.
_COLOURS = [colors.to_hex(colormaps["Set3"](number)) for number in range(12) if number != 8]
_LONG_SIDE_INCHES = 11.0
_MARGIN, _NEARBY = 0.4, 1.0
_NAME_BOX = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none", "alpha": 0.75}


@plain_text
def save_picture(plan: Plan, left_out: list[LeftOut], title: str, path: Path) -> None:
    left, bottom, right, top = _bounds(plan, left_out)
    metres = np.array([right - left, top - bottom])
    width, height = (metres / metres.max() * _LONG_SIDE_INCHES).clip(min=4)
    figure = Figure((width + 0.6, height + 1.2), layout="constrained")
    axes = figure.add_subplot(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set(xlabel="x (m)", ylabel="y (m)", title=title)
    _draw_plan(axes, plan)
    unbarred = shapely.difference(plan.floors, shapely.union_all(plan.keep_out))
    middles = shapely.get_point(shapely.maximum_inscribed_circle(unbarred, 0.1), 0)
    names = list(zip(plan.rooms, shapely.get_coordinates(middles), strict=True))
    size = float(np.clip(300 / metres.max(), 6, 11))
    for name, (x, y) in names + [(f"({each.number})", each.at) for each in left_out]:
        axes.text(x, y, name, size=size, color=INK, ha="center", va="center", bbox=_NAME_BOX, zorder=5, clip_on=True)
    key = [
        Line2D([], [], color=RED, linewidth=3, label="door"),
        Line2D([], [], color=INK, linewidth=0.7, label="room outline"),
        Patch(facecolor=_WALL, label="wall or unknown"),
        Patch(facecolor="white", edgecolor=_WALL, label="left out"),
    ]
    if plan.keep_out:
        key.append(Patch(facecolor="white", edgecolor=RED, hatch="///", label="keep-out zone"))
    if plan.charger:
        key.append(Patch(facecolor=GREEN, label="charger"))
    figure.legend(handles=key, loc="outside lower center", ncols=len(key) if width > 8 else 3, frameon=False)
    save_png(figure, path)


def _bounds(plan: Plan, left_out: list[LeftOut]) -> list[float]:
    """The rooms, and what was left out beside them. Floor that lies far off would shrink them to a corner."""
    shown = shapely.union_all(plan.floors)
    parts = [shapely.Point(each.at).buffer(math.sqrt(each.area) + _MARGIN) for each in left_out]
    for part in sorted(parts, key=shown.distance):
        if part.distance(shown) < _NEARBY:
            shown = shown.union(part)
    return list(shown.envelope.buffer(_MARGIN).intersection(shapely.box(*plan.bounds)).bounds)


def _draw_plan(axes: Axes, plan: Plan) -> None:
    for floor, colour in zip(plan.floors, _colours_of(plan), strict=True):
        fill(axes, floor, colour, 0)
    fill(axes, shapely.union_all(plan.keep_out), "white", 1)
    fill(axes, shapely.union_all(plan.keep_out), RED, 1.5, "///")
    fill(axes, plan.walls, _WALL, 2)
    if plan.charger:
        fill(axes, plan.dock.union(shapely.Point(plan.charger.point).buffer(plan.robot.radius)), GREEN, 4)
    borders = [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(plan.floors))]
    axes.add_collection(LineCollection(borders, colors=INK, linewidths=0.7, zorder=3))
    gaps = [[door.centre.ahead(0, side * door.width / 2).point for side in (-1, 1)] for door in plan.doors]
    axes.add_collection(LineCollection(gaps, colors=RED, linewidths=3, zorder=4))


def _colours_of(plan: Plan) -> list[str]:
    """A colour for each room, unlike those of the rooms that it touches."""
    tree = shapely.STRtree(plan.floors)
    chosen: list[int] = []
    for number, floor in enumerate(plan.floors):
        taken = [chosen[other] for other in tree.query(floor, "intersects") if other < number]
        in_turn = [(number + step) % len(_COLOURS) for step in range(len(_COLOURS))]
        chosen.append(min(in_turn, key=taken.count))
    return [_COLOURS[each] for each in chosen]
