"""What `compare` plots."""

import textwrap
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from robot_ql.arrays import Floats
from robot_ql.textbook.comparison import Curves, interval
from robot_ql.views.plan import plain_text, save_png

_MOST_POINTS = 100
_LINE_STYLES = ("-", "--", ":", "-.")
_COLOURS = 10
_TITLE_WIDTH = 75
_MOST_LABELS_INSIDE, _LABEL_INCHES = 6, 0.18


@plain_text
def plot_curves(path: Path, results: Mapping[str, Curves], measure: str, title: str) -> None:
    """Each method's mean over seeds, in its 95 % interval. Long runs are averaged in blocks of episodes."""
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    episodes = next(iter(results.values())).returns.shape[1]
    block = -(-episodes // _MOST_POINTS)
    middles = _in_blocks(np.arange(1.0, episodes + 1)[None], block)[0]
    lows, highs = [], []
    for index, (label, curves) in enumerate(results.items()):
        mean, margin = interval(_in_blocks(curves.measured(measure), block))
        colour, style = f"C{index % _COLOURS}", _LINE_STYLES[index // _COLOURS % len(_LINE_STYLES)]
        low = np.maximum(mean - margin, 1) if measure == "steps" else mean - margin
        axes.plot(middles, mean, style, color=colour, label=label, marker="o" if episodes == 1 else None)
        axes.fill_between(middles, low, mean + margin, color=colour, alpha=0.2, linewidth=0)
        lows.append(low[len(low) // 10 :].min())
        highs.append((mean + margin).max())

    if measure == "steps" and max(highs) > 10 * min(lows):
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
    elif measure == "return" and (span := max(highs) - min(lows)):
        # The first episodes can be so bad that they would flatten everything after them.
        axes.set_ylim(max(axes.get_ylim()[0], min(lows) - span), max(highs) + span / 10)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.set_xlabel("episode" if block == 1 else f"episode (in blocks of {block})")
    axes.set_ylabel(f"{measure} per episode")
    axes.set_title(textwrap.fill(title, _TITLE_WIDTH))
    axes.grid(alpha=0.3)
    band = Patch(color="grey", alpha=0.3, linewidth=0, label="95 % interval of the mean")
    handles = [*axes.get_lines(), band]
    if len(results) <= _MOST_LABELS_INSIDE:
        axes.legend(handles=handles)
    else:
        figure.set_figheight(5 + _LABEL_INCHES * len(handles) / 2)
        figure.legend(handles=handles, loc="outside lower center", ncols=2, fontsize=8)
    save_png(figure, path)


def _in_blocks(rows: Floats, block: int) -> Floats:
    starts = np.arange(0, rows.shape[1], block)
    means: Floats = np.add.reduceat(rows, starts, axis=1) / np.diff(starts, append=rows.shape[1])
    return means
