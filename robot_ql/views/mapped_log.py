"""The picture of a mapped log: the map, and the path that made it."""

import math
from pathlib import Path

import numpy as np
from matplotlib import colors
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from robot_ql.arrays import Bools
from robot_ql.mapping.slam import MappedLog
from robot_ql.views.plan import BLUE, GREEN, INK, RED, plain_text, save_png

_UNKNOWN = "#d3d6db"
_LONG_SIDE_INCHES, _MOST_PIXELS = 11.0, 1200


@plain_text
def save_map_picture(mapped: MappedLog, path: str | Path) -> None:
    occupancy = mapped.occupancy
    step = math.ceil(max(occupancy.free.shape) / _MOST_PIXELS)
    free, occupied = _shrunk(occupancy.free, step), _shrunk(occupancy.occupied, step)
    palette = (colors.to_rgba_array([_UNKNOWN, "white", INK]) * 255).astype(np.uint8)
    metres = np.array(free.shape[::-1]) * step * occupancy.resolution
    (left, bottom), (right, top) = occupancy.origin, occupancy.origin + metres
    width, height = metres / metres.max() * _LONG_SIDE_INCHES
    figure = Figure((max(width, 7) + 0.6, max(height, 2) + 1.2), layout="constrained")
    axes = figure.add_subplot()
    axes.imshow(palette[np.where(occupied, 2, free)], origin="lower", extent=(left, right, bottom, top))
    axes.set(xlabel="x (m)", ylabel="y (m)", title=f"{mapped.name}: {len(mapped.poses):,} scans")
    points = mapped.poses[:, :2]
    key = [
        Patch(facecolor=INK, label="wall"),
        Patch(facecolor="white", edgecolor=_UNKNOWN, label="floor"),
        Patch(facecolor=_UNKNOWN, label="unknown"),
        *axes.plot(*points.T, color=BLUE, linewidth=0.7, label="path"),
        *axes.plot(*points[0], "o", color=GREEN, label="first pose"),
        *axes.plot(*points[-1], "s", color=BLUE, markersize=5, label="last pose"),
    ]
    if mapped.lost.any():
        key += axes.plot(*points[mapped.lost].T, "x", color=RED, markersize=4, label="by the wheels alone")
    figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False, columnspacing=1)
    save_png(figure, path)


def _shrunk(cells: Bools, step: int) -> Bools:
    """True where any cell of a block is, so that thin walls survive."""
    for axis in (0, 1):
        cells = np.logical_or.reduceat(cells, np.arange(0, cells.shape[axis], step), axis)
    return cells
