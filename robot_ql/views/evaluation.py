"""An evaluation as a picture."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from robot_ql.experiments.evaluation import Evaluation
from robot_ql.experiments.metrics import interval
from robot_ql.tasks import task_named
from robot_ql.views.plan import BLUE, GREEN, ORANGE, plain_text, save_png


@plain_text
def save_evaluation_picture(evaluation: Evaluation, path: str | Path) -> None:
    unit = task_named(evaluation.task).score_label
    figure = Figure((9, 3.4), layout="constrained")
    means, spread = figure.subplots(1, 2)
    for (name, samples), colour in zip(evaluation.samples.items(), (BLUE, ORANGE, GREEN), strict=False):
        if len(samples):
            half = np.ptp(interval(samples) or [0]) / 2
            bars = means.barh(name, samples.mean(), xerr=half, color=colour, height=0.6, capsize=4)
            means.bar_label(bars, [f"{samples.mean():.1f}"], label_type="center", color="white", fontweight="bold")
            spread.ecdf(samples, color=colour, label=name)
            spread.legend(frameon=False, loc="lower right")
    means.invert_yaxis()
    means.set(title=f"Mean of {evaluation.trips}, with its 95 % interval", xlabel=unit)
    spread.set(title="Distribution", xlabel=unit, ylabel="share with no more than this")
    for axes in (means, spread):
        axes.spines[["top", "right"]].set_visible(False)
    save_png(figure, path)
