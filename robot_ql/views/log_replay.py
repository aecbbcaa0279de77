"""The picture of a replayed log: the path on the map, and where the localiser was lost."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from robot_ql.experiments.log_replay import Replay
from robot_ql.views.plan import BLUE, GREEN, INK, RED, add_legend, fill, plain_text, save_png

_LONG_SIDE_INCHES = 9.0


@plain_text
def save_replay_picture(replay: Replay, path: str | Path) -> None:
    left, bottom, right, top = replay.plan.bounds
    metres = np.array([right - left, top - bottom])
    width, height = (metres / metres.max() * _LONG_SIDE_INCHES).clip(min=4)
    figure = Figure((width + 0.6, height + 1.0), layout="constrained")
    axes = figure.add_subplot(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    title = f"{replay.plan.robot.name}: {len(replay.lost):,} scans, lost on {replay.lost.sum():,}"
    axes.set(xlabel="x (m)", ylabel="y (m)", title=title)
    fill(axes, replay.plan.walls, "#b4b9c0", 1, label="wall or unknown")
    points, lost = replay.poses[:, :2], replay.lost
    axes.plot(*np.where(lost[:, None], np.nan, points).T, color=BLUE, linewidth=0.9, label="path")
    if lost.any():
        axes.plot(*points[lost].T, "x", color=RED, markersize=4, label="best guess while lost")
    if not lost.all():
        axes.plot(*points[~lost][0], "o", color=GREEN, label="first pose")
        axes.plot(*points[~lost][-1], "s", color=INK, markersize=4, label="last pose")
    add_legend(axes)
    save_png(figure, path)
