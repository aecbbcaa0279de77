"""An exercise's table by episode, as a picture or an animation."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from robot_ql.arrays import Floats
from robot_ql.learning.exact import state_values
from robot_ql.textbook.exercise import Exercise
from robot_ql.textbook.history import Snapshot
from robot_ql.views.animation import save_animation
from robot_ql.views.plan import plain_text, save_png
from robot_ql.views.q_grid import QGrid
from robot_ql.views.q_heatmap import QHeatmap

_MOST_PANELS, _MOST_IMAGES = 6, 80
_VISIBLE_SHARE = 0.002
_ANIMATION_MILLISECONDS, _IMAGE_MILLISECONDS = 12_000, (150, 900)
_MOST_ROWS_WITH_NUMBERS = 24
_TITLE_LETTERS_AN_INCH = 11


class _Layout:
    """Where each action goes in a heat map. Its columns are the next states, or else the moves' names."""

    def __init__(self, exercise: Exercise) -> None:
        self.by_next_state = set(exercise.moves) <= set(exercise.states)
        self.columns = exercise.states if self.by_next_state else tuple(dict.fromkeys(exercise.moves))
        places = {name: place for place, name in enumerate(self.columns)}
        self._cells = exercise.problem.state_of_actions(), np.array([places[move] for move in exercise.moves])
        self._values = np.full((len(exercise.states), len(self.columns)), np.nan)

    def spread(self, q: Floats) -> Floats:
        self._values[self._cells] = q
        return self._values


class _QMatrix:
    """A heat map that is shown a flat table, as `QGrid` is."""

    def __init__(self, axes: Axes, exercise: Exercise, value_range: tuple[float, float]) -> None:
        self._layout = _Layout(exercise)
        self._heatmap = QHeatmap(axes, exercise.states, self._layout.columns, value_range, colour_bar=False)
        axes.set(xlabel="next state" if self._layout.by_next_state else "move", ylabel="state")
        self.image, self.label, self.artists = self._heatmap.image, self._heatmap.label, self._heatmap.artists
        self.legend_handles: list[Artist] = [self._heatmap.legend_handles[0]]

    def show(self, q: Floats) -> None:
        self._heatmap.show(self._layout.spread(q).copy())


@plain_text
def save_history_picture(exercise: Exercise, history: Sequence[Snapshot], path: str | Path, title: str) -> None:
    """Up to six stages of the learning, side by side."""
    shown = _stages(history[1:] or history, _MOST_PANELS)
    figure, panels = _figure(exercise, history, len(shown), title)
    for (axes, panel), snapshot in zip(panels, shown, strict=True):
        panel.show(snapshot.q)
        axes.set_title(_caption(snapshot))
    save_png(figure, path)


@plain_text
def save_history_gif(exercise: Exercise, history: Sequence[Snapshot], path: str | Path, title: str) -> None:
    """Episode by episode at first, and faster later on."""
    shown = _stages(history, _MOST_IMAGES)
    figure, ((axes, panel),) = _figure(exercise, history, 1, title)
    caption = axes.set_title(_caption(shown[-1]))

    def set_to(snapshot: Snapshot) -> None:
        panel.show(snapshot.q)
        caption.set_text(_caption(snapshot))

    milliseconds = int(np.clip(_ANIMATION_MILLISECONDS / len(shown), *_IMAGE_MILLISECONDS))
    save_animation(path, figure, [*panel.artists, caption], set_to, shown, milliseconds)


def _figure(
    exercise: Exercise, history: Sequence[Snapshot], count: int, title: str
) -> tuple[Figure, list[tuple[Axes, QGrid | _QMatrix]]]:
    """So many panels, with one colour scale and one legend."""
    if exercise.grid:
        columns, width = min(count, 2), 6.0 if count == 1 else 4.8
        height = width * len(exercise.grid) / len(exercise.grid[0]) + 0.4
        tables = [state_values(exercise.problem, each.q) for each in history]
    else:
        side = len(exercise.states)
        columns = 2 if count == 4 else min(count, 3)
        width = height = max(4.6 if count == 1 else 3.2, 0.8 + 0.26 * side) if side <= _MOST_ROWS_WITH_NUMBERS else 5.0
        tables = [each.q for each in history]
    value_range = min(float(each.min()) for each in tables), max(float(each.max()) for each in tables)
    rows = -(-count // columns)
    figure = Figure((columns * width + 1.2, rows * height + 0.9), dpi=100, layout="constrained")
    every = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    panels: list[tuple[Axes, QGrid | _QMatrix]] = [
        (axes, (QGrid if exercise.grid else _QMatrix)(axes, exercise, value_range)) for axes in every
    ]
    first = panels[0][1]
    figure.colorbar(first.image, ax=every, label=first.label, aspect=20 * rows)
    figure.legend(handles=first.legend_handles, loc="outside lower center", ncols=5, frameon=False)
    figure.suptitle(textwrap.fill(title, int(_TITLE_LETTERS_AN_INCH * figure.get_figwidth())))
    return figure, panels


def _stages(history: Sequence[Snapshot], most: int) -> list[Snapshot]:
    """The last snapshot, and others from the time in which the table still visibly changes."""
    if len(history) <= most:
        return list(history)
    last = history[-1]
    visible = _VISIBLE_SHARE * np.abs(last.q).max()
    changing = [place for place, each in enumerate(history) if np.abs(each.q - last.q).max() > visible]
    count = int(np.clip(max(changing, default=0) + 2, most - 1, len(history) - 1))
    places = np.geomspace(1, count + 1, most - 1, endpoint=False) - 1
    # Rounding must not pick a snapshot twice.
    picked = np.maximum(places.astype(int), np.arange(most - 1))
    return [*(history[place] for place in picked), last]


def _caption(snapshot: Snapshot) -> str:
    episodes, updates = snapshot.episodes, snapshot.updates
    return f"after {episodes:,} episode{'s' * (episodes != 1)}, {updates:,} update{'s' * (updates != 1)}"
