"""A Q table as a heat map, with its numbers where they fit."""

from collections.abc import Sequence
from functools import lru_cache

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PathCollection
from matplotlib.colors import Normalize
from matplotlib.patches import Patch, Rectangle
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, IdentityTransform

from robot_ql.arrays import Floats
from robot_ql.views.plan import INK, RED

COLOUR_MAP, DARK_FROM = "YlGnBu", 0.55

_NO_MOVE = "#d9dbdf"
_MOST_TICKS, _LONGEST_NAME = 30, 16
_MOST_CELLS_A_SIDE = 150
_SMALLEST_POINTS, _LARGEST_POINTS = 4.5, 10.0
_NUMBER_EMS = 3.2


class QHeatmap:
    """A row for each state and a column for each move. NaN is a move that does not exist.

    It adds a labelled colour bar, unless told not to. `artists` are all that `show` changes, in drawing order,
    and `legend_handles` explain the grey cells and the highlight.
    """

    def __init__(
        self,
        axes: Axes,
        rows: Sequence[str],
        columns: Sequence[str],
        value_range: tuple[float, float],
        *,
        colour_bar: bool = True,
    ) -> None:
        low, high = value_range
        high = high if high > low else low + 1
        self._block = -(-max(len(rows), len(columns)) // _MOST_CELLS_A_SIDE)
        blank = self._pooled(np.full((len(rows), len(columns)), np.nan))
        height, width = self._block * np.array(blank.shape)
        self.image = axes.imshow(
            blank,
            mpl.colormaps[COLOUR_MAP].with_extremes(bad=_NO_MOVE),
            Normalize(low, high),
            aspect="auto",
            interpolation="nearest",
            extent=(-0.5, width - 0.5, height - 0.5, -0.5),
        )
        axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
        _name_ticks(axes.xaxis, columns)
        _name_ticks(axes.yaxis, rows)
        if min(len(columns), _MOST_TICKS) * max(len(name) + 1 for name in columns) > _MOST_TICKS:
            axes.tick_params("x", labelrotation=90)
        axes.tick_params(length=0, labelsize=8 if max(len(rows), len(columns)) <= _MOST_TICKS // 2 else 6)
        axes.spines[:].set_visible(False)
        self._numbers = _Numbers(axes, dark_from=low + DARK_FROM * (high - low))
        self._highlight = Rectangle((0, 0), 1, 1, fill=False, edgecolor=RED, linewidth=2, visible=False, zorder=3)
        axes.add_artist(self._highlight)
        self.label = "Q value" if self._block == 1 else f"Q value, the highest of {self._block} × {self._block} cells"
        if colour_bar:
            axes.figure.colorbar(self.image, ax=axes, label=self.label)
        self.artists: list[Artist] = [self.image, self._numbers, self._highlight]
        self.legend_handles = [
            Patch(facecolor=_NO_MOVE, label="no such move"),
            Patch(fill=False, edgecolor=RED, linewidth=2, label="latest update"),
        ]

    def show(self, values: Floats, highlight: tuple[int, int] | None = None) -> None:
        """Draw these values, and a frame round the cell at `highlight`: a row and a column."""
        values = np.asarray(values, float)
        self.image.set_data(self._pooled(values))
        self._numbers.values = values
        self._highlight.set_visible(highlight is not None)
        if highlight is not None:
            self._highlight.set_xy((highlight[1] - 0.5, highlight[0] - 0.5))

    def _pooled(self, values: Floats) -> Floats:
        """Cells smaller than a pixel would vanish, and a large table is mostly empty."""
        if self._block > 1:
            for axis in (1, 0):
                values = np.fmax.reduceat(values, np.arange(0, values.shape[axis], self._block), axis)
        return values


class _Numbers(PathCollection):
    """Every cell's number as one artist, sized when it is drawn. A `Text` for each would be 20 times slower."""

    def __init__(self, axes: Axes, dark_from: float) -> None:
        super().__init__([], offsets=np.empty((0, 2)), offset_transform=axes.transData, linewidths=0, zorder=2)
        self.set_transform(IdentityTransform())
        self.set_snap(False)
        self.set_in_layout(False)
        axes.add_collection(self, autolim=False)
        self._panel = axes
        self.values: Floats = np.full((1, 1), np.nan)
        self._dark_from = dark_from

    def draw(self, renderer: RendererBase) -> None:
        width, height = np.array(self._panel.bbox.size) / self.values.shape[::-1] * 72 / self._panel.figure.dpi
        points = min(_LARGEST_POINTS, width / _NUMBER_EMS, 0.85 * height)
        if points < _SMALLEST_POINTS:
            return
        rows, columns = np.nonzero(~np.isnan(self.values))
        shown = self.values[rows, columns].tolist()
        self.set_paths([_outline(_short_number(value)) for value in shown])
        self.set_offsets(np.column_stack([columns, rows]))
        self.set_sizes([points**2])
        self.set_facecolor(["white" if value > self._dark_from else INK for value in shown])
        super().draw(renderer)


def _short_number(value: float) -> str:
    """About three digits."""
    if 100 <= abs(value) < 1e5:
        return f"{value:.0f}"
    digits = 3 if 1 <= abs(value) < 100 else 2 if 0.01 <= abs(value) < 1 else 1
    return f"{value + 0.0:.{digits}g}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")


@lru_cache(maxsize=4096)
def _outline(text: str) -> Path:
    """The text, one unit high and centred on the origin."""
    path = TextPath((0, 0), text.replace("-", "−"), size=1)
    return path.transformed(Affine2D().translate(-np.asarray(path.vertices)[:, 0].max() / 2, -0.36))


def _name_ticks(axis: Axis, names: Sequence[str]) -> None:
    places = range(0, len(names), -(-len(names) // _MOST_TICKS))
    labels = [name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…" for name in names[:: places.step]]
    axis.set_ticks(places, labels, parse_math=False)
