"""A grid world's table: each cell's value as a colour, and its best moves as arrows."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.patheffects import withStroke

from robot_ql.arrays import Floats
from robot_ql.learning.exact import best_actions, state_values
from robot_ql.textbook.exercise import Exercise
from robot_ql.textbook.named import DIRECTIONS, cell_name
from robot_ql.textbook.policies import greedy_path, greedy_policy
from robot_ql.views.plan import GREEN, INK, ORANGE, RED
from robot_ql.views.q_heatmap import COLOUR_MAP, DARK_FROM

_GROUND = {"#": ("wall", "#6b717b"), "~": ("cliff", "#e9a9a0"), "G": ("G: goal", GREEN)}
_ARROW_LENGTH = 0.42


class QGrid:
    """`artists` are all that `show` changes, in drawing order, and `legend_handles` explain the marks."""

    label = "value of the cell's best move"

    def __init__(self, axes: Axes, exercise: Exercise, value_range: tuple[float, float]) -> None:
        self._exercise = exercise
        marks = {(row, column): mark for row, line in enumerate(exercise.grid) for column, mark in enumerate(line)}
        places = {cell_name(*cell): cell for cell in marks}
        self._cells = np.array([places[state] for state in exercise.states])
        self._values = np.full((len(exercise.grid), len(exercise.grid[0])), np.nan)
        low, high = value_range
        high = high if high > low else low + 1
        self._dark_from = low + DARK_FROM * (high - low)
        self.image = axes.imshow(self._values, COLOUR_MAP, vmin=low, vmax=high)
        for (row, column), mark in marks.items():
            if mark in _GROUND:
                axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, color=_GROUND[mark][1], linewidth=0))
        axes.set_xticks(range(self._values.shape[1]), [f"c{each}" for each in range(self._values.shape[1])])
        axes.set_yticks(range(self._values.shape[0]), [f"r{each}" for each in range(self._values.shape[0])])
        axes.tick_params(length=0, labelsize=7)
        axes.spines[:].set_visible(False)

        (self._path,) = axes.plot([], [], color=ORANGE, linewidth=6, alpha=0.7, label="greedy path", zorder=2)
        self._owners = exercise.problem.state_of_actions()
        self._steps = _ARROW_LENGTH * np.array([DIRECTIONS[move] for move in exercise.moves])
        rows, columns = self._cells[self._owners].T
        self._arrows = axes.quiver(
            columns,
            rows,
            *self._steps.T[::-1],
            angles="xy",
            scale_units="xy",
            scale=1,
            units="xy",
            width=0.05,
            zorder=3,
        )
        outline = [withStroke(linewidth=2, foreground="white")]
        letters = [
            axes.text(column - 0.45, row + 0.45, letter, color=RED, weight="bold", path_effects=outline, zorder=4)
            for letter, state in (("S", exercise.start), ("G", exercise.goal))
            for row, column in [self._cells[state]]
        ]
        self.artists: list[Artist] = [self.image, self._path, self._arrows, *letters]
        self.legend_handles: list[Artist] = [
            Line2D(
                [],
                [],
                color=INK,
                marker=r"$\rightarrow$",
                markersize=14,
                markeredgewidth=0,
                linestyle="",
                label="best moves",
            ),
            self._path,
            Patch(color="none", label="S: start"),
            *(Patch(color=colour, label=name) for mark, (name, colour) in _GROUND.items() if mark in marks.values()),
        ]

    def show(self, q: Floats) -> None:
        """A cell whose moves are all alike has no arrow, and a path is drawn only if it reaches the goal."""
        exercise, problem = self._exercise, self._exercise.problem
        values = state_values(problem, q)
        self._values[*self._cells[self._owners].T] = values[self._owners]
        self.image.set_data(self._values)
        best = best_actions(problem, q)
        drawn = best & (np.bincount(self._owners, best)[self._owners] < len(DIRECTIONS))
        self._arrows.set_UVC(*np.where(drawn, self._steps.T[::-1], np.nan))
        self._arrows.set_facecolor(["white" if value > self._dark_from else INK for value in values[self._owners]])
        path = greedy_path(exercise, greedy_policy(exercise, q, exact=False), exercise.start or 0)
        self._path.set_data(*self._cells[path if path[-1] == exercise.goal else []].T[::-1])
