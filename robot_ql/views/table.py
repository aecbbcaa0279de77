"""Pictures of a world, and of a table: its policy on the plan, and its learning curve."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from robot_ql.arrays import Floats
from robot_ql.floorplan.world import World
from robot_ql.geometry import Pose
from robot_ql.tables.summary import findings
from robot_ql.tables.table import Table
from robot_ql.tasks.description import Description
from robot_ql.views.plan import BLUE, GREEN, INK, ORANGE, RED, add_legend, draw_plan, plain_text, plan_size, save_png
from robot_ql.views.values import draw_values


@plain_text
def save_world_picture(world: World, path: str | Path, trails: Mapping[str, Floats] | None = None) -> None:
    save_png(world_figure(world, trails), path)


def world_figure(world: World, trails: Mapping[str, Floats] | None = None) -> Figure:
    figure = Figure(plan_size(world), layout="constrained")
    axes = figure.add_subplot(title=world.name)
    draw_plan(axes, world)
    for door in world.plan.doors:
        if door.name in world.simulation.doors_open:
            _label_door(axes, door.centre, world.simulation.doors_open[door.name])
    _draw_trails(axes, trails)
    add_legend(axes)
    return figure


@plain_text
def save_table_picture(
    table: Table, path: str | Path, goal: str | None = None, trails: Mapping[str, Floats] | None = None
) -> None:
    """Shows what the robot has learned, and nothing that only the simulator knows."""
    save_png(table_figure(table, goal, trails), path)


def table_figure(table: Table, goal: str | None = None, trails: Mapping[str, Floats] | None = None) -> Figure:
    width, height = plan_size(table.world)
    figure = Figure((width + 4, max(height, 4.5)), layout="constrained")
    panels = figure.subplot_mosaic([["plan", "value"], ["plan", "trips"]], width_ratios=(width, 4))
    axes, plan, found = panels["plan"], table.world.plan, findings(table)
    notes = {plan.rooms.index(name): f"slow: {pace:.1f}× the time" for name, pace in found.slow_rooms.items()}
    described = table.task.describe(goal)
    for number, lines in described.room_notes.items():
        notes[number] = lines + ("\nslow" if number in notes else "")
    draw_plan(axes, table.world, hidden=False, notes=notes)
    for door in plan.doors:
        if door.name in found.unreliable_doors:
            _label_door(axes, door.centre, found.unreliable_doors[door.name].open_chance)
    if described.arrows:
        draw_values(axes, table, *described.arrows)
    axes.set_title(f"{table.world.name}: {described.title}")
    _draw_trails(axes, trails)
    _draw_learning(panels["value"], panels["trips"], table, described)
    add_legend(axes, [*panels["trips"].get_legend_handles_labels()[0]])
    return figure


def _label_door(axes: Axes, door: Pose, chance: float) -> None:
    box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": RED if chance < 0.5 else ORANGE}
    along_wall = 90 * (abs(np.cos(door.heading)) > 0.7)
    style: dict[str, Any] = {"size": 6.5, "ha": "center", "va": "center", "color": INK, "rotation": along_wall}
    axes.text(*door.point, f"{chance:.0%} open", bbox=box, zorder=7, **style)
    axes.plot([], [], "s", color=ORANGE, markerfacecolor="white", label="a door's odds")


def _draw_trails(axes: Axes, trails: Mapping[str, Floats] | None) -> None:
    for name, points in (trails or {}).items():
        colour, style = (GREEN, "-") if name == "true" else (RED, ":")
        axes.plot(*points.T, style, color=colour, linewidth=1.6, label=f"{name} path", zorder=6)


def _draw_learning(value: Axes, trips: Axes, table: Table, described: Description) -> None:
    task = table.task
    value.plot(table.curve[:, 0], described.value_sign * table.curve[:, 1], "o-", color=BLUE, markersize=3)
    value.set(title="Learning curve", ylabel=described.value_label)
    counts = [count for count, record in enumerate(table.history, start=1) if record.task == task.name]
    results = [task.score_of(table.history[count - 1]) for count in counts]
    trips.plot(counts, results, ".", color="#9aa0a8", markersize=4, label=f"one {task.unit[:-1]}")
    span = max(len(counts) // 6, 1)
    if counts:
        trips.plot(
            counts[span - 1 :], np.convolve(results, np.ones(span) / span, "valid"), color=INK, label="running mean"
        )
    trips.sharex(value)
    trips.locator_params(axis="x", integer=True)
    trips.set(xlabel=f"training {task.unit}, exploration included", ylabel=task.score, ylim=(0, None))
    for axes in (value, trips):
        axes.spines[["top", "right"]].set_visible(False)
