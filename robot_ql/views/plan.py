"""Drawing a world from above."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, PathPatch
from shapely.plotting import patch_from_polygon

from robot_ql.files import atomic_write
from robot_ql.floorplan.plan import Plan
from robot_ql.floorplan.world import World
from robot_ql.geometry import Point, Pose

INK, BLUE, GREEN, RED, ORANGE = "#2b2f36", "#1f6fd6", "#1c9c55", "#d03030", "#f0962d"
GREY, _VIOLET = "#8a909a", "#7a3fb5"
_TINTS = ("#fdf6e7", "#eaf3fb", "#edf7ec", "#fbeeee", "#f4f1e8", "#e9f6f5")
_WIDTH_INCHES, _TALLEST_INCHES = 7.0, 7.5


@contextmanager
def _plain_text() -> Iterator[None]:
    """Names such as "$1 room" are text, not formulas, and letters that the font lacks are no cause for alarm."""
    with mpl.rc_context({"text.parse_math": False, "font.size": 9}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


plain_text = _plain_text()


def plan_size(world: World) -> tuple[float, float]:
    """Inches for a drawing of the plan."""
    left, bottom, right, top = world.plan.bounds
    larger = 1 + len(world.plan.rooms) / 150
    height = float(np.clip(_WIDTH_INCHES * (top - bottom) / (right - left), 2.5, _TALLEST_INCHES))
    return _WIDTH_INCHES * larger, height * larger + 0.9


def fill(
    axes: Axes, outline: shapely.Geometry, colour: str, layer: float, hatch: str = "", label: str = ""
) -> PathPatch | None:
    polygons = [part for part in shapely.get_parts(shapely.orient_polygons(outline)) if part.area]
    if not polygons:
        return None
    style = {"facecolor": "none", "edgecolor": colour, "hatch": hatch} if hatch else {"facecolor": colour}
    patch: PathPatch = patch_from_polygon(
        shapely.MultiPolygon(polygons), linewidth=0, zorder=layer, label=label, **style
    )
    axes.add_artist(patch)
    return patch


def draw_plan(axes: Axes, world: World, hidden: bool = True, notes: dict[int, str] | None = None) -> None:
    """With `hidden`, also what the robot is not told: slow floors and clutter. `notes` go under rooms' names."""
    plan = world.plan
    size = 11 if len(plan.rooms) <= 20 else 6
    for room, floor in enumerate(plan.floors):
        fill(axes, floor, _TINTS[room % len(_TINTS)], 0)
        spot = plan.start_spot(room).point
        axes.plot(*spot, marker=">", markersize=4, color=GREY, linestyle="", label="start spot", zorder=3)
        label: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "color": INK, "zorder": 8}
        axes.annotate(plan.rooms[room], spot, (0, 5), fontsize=size, fontweight="bold", va="bottom", **label)
        if notes and room in notes:
            axes.annotate(notes[room], spot, (0, -6), fontsize=0.72 * size, va="top", **label)
    if hidden:
        fill(
            axes,
            shapely.union_all([each.outline() for each in world.simulation.slow_floors]),
            "#b9a5d8",
            1,
            "..",
            "slow floor",
        )
        fill(axes, shapely.union_all([each.outline() for each in world.simulation.clutter]), ORANGE, 2, label="clutter")
    fill(axes, shapely.union_all(plan.keep_out), RED, 1, "///", "keep-out zone")
    fill(axes, shapely.union_all(plan.obstacles), "#a89a88", 2, label="furniture")
    fill(axes, plan.walls, "#4a505a" if plan.map_walls is None else "#9aa0a8", 3, label="wall")
    if plan.charger:
        fill(axes, plan.dock, GREEN, 4, label="charger")
        axes.plot(*plan.charger.point, marker="o", markersize=7, markerfacecolor="none", color=GREEN, zorder=4)
    for name in plan.layout.spots:
        draw_spot(axes, *plan.locate(name, ""), name)
    left, bottom, right, top = plan.bounds
    axes.set(xlim=(left - 0.2, right + 0.2), ylim=(bottom - 0.2, top + 0.2), aspect="equal")
    axes.tick_params(labelsize=7, colors=GREY, length=2)
    axes.spines[:].set_visible(False)


def draw_spot(axes: Axes, point: Point, heading: float | None, name: str = "") -> None:
    axes.plot(*point, "o", markersize=5, markerfacecolor="white", color=_VIOLET, label="spot", zorder=11)
    if heading is not None:
        axes.plot(*zip(point, Pose(*point, heading).ahead(0.25).point, strict=True), color=_VIOLET, zorder=10)
    axes.annotate(
        name, point, (0, -5), textcoords="offset points", ha="center", va="top", color=_VIOLET, size=7, zorder=11
    )


def draw_believed(axes: Axes, plan: Plan, shift: Point) -> None:
    """The walls, furniture and dock of the robot's own plan, over those of the true world."""
    label = "the robot's plan"
    for line in shapely.get_parts(shapely.boundary(shapely.get_parts([plan.walls, plan.dock, *plan.obstacles]))):
        axes.plot(*(shapely.get_coordinates(line) + shift).T, ":", color=_VIOLET, linewidth=0.9, zorder=4, label=label)


class RobotMarker:
    """The robot from above."""

    def __init__(self, axes: Axes, world: World) -> None:
        radius = max(world.plan.robot.radius, 0.012 * np.ptp(axes.get_xlim()))
        self._body = Circle((0, 0), radius, color=BLUE, zorder=9)
        axes.add_patch(self._body)
        axes.plot([], [], "o", color=BLUE, markersize=8, label="robot")
        (self._nose,) = axes.plot([], [], color="white", linewidth=1.5, zorder=10)
        self.artists: list[Artist] = [self._body, self._nose]

    def move_to(self, pose: Pose) -> None:
        self._body.set_center(pose.point)
        self._nose.set_data(*zip(pose.point, pose.ahead(self._body.radius).point, strict=True))


class ShutDoors:
    """A red leaf in each door that is shut."""

    def __init__(self, axes: Axes, plan: Plan, in_legend: bool) -> None:
        self._plan, label = plan, "shut door" * in_legend
        (self.line,) = axes.plot([], [], color=RED, linewidth=3, solid_capstyle="butt", zorder=4, label=label)

    def set_to(self, shut: Iterable[int]) -> None:
        doors = [self._plan.doors[door] for door in shut]
        leaves = [door.centre.ahead(0, side * door.width).point for door in doors for side in (-0.5, 0.5, np.nan)]
        self.line.set_data(*np.reshape(leaves, (-1, 2)).T)


def add_legend(axes: Axes, more: Sequence[Artist] = ()) -> None:
    """Under the figure, where it hides nothing: one entry for each label in the axes."""
    figure, handles = axes.figure, [*axes.get_legend_handles_labels()[0], *more]
    entries = {str(handle.get_label()): handle for handle in handles}
    longest = max(map(len, entries), default=0)
    columns = max(1, int(figure.bbox.width / figure.dpi / (0.6 + 0.055 * longest)))
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False, fontsize=7.5)


def save_png(figure: Figure, path: str | Path) -> None:
    """PNG, unless the name asks for JPEG, PDF or SVG."""
    kind = Path(path).suffix.lower().removeprefix(".")
    with atomic_write(Path(path)) as file:
        figure.savefig(file, format=kind if kind in ("jpg", "jpeg", "pdf", "svg") else "png", dpi=120)
