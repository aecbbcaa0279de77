"""An evaluation as a picture."""

from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from robot_ql.experiments.bound import BOUND
from robot_ql.experiments.evaluation import Evaluation
from robot_ql.experiments.metrics import interval
from robot_ql.tasks import task_named
from robot_ql.views.plan import BLUE, GREEN, GREY, INK, ORANGE, RED, plain_text, save_png


@plain_text
def save_evaluation_picture(evaluation: Evaluation, path: str | Path) -> None:
    save_png(evaluation_figure(evaluation), path)


def evaluation_figure(evaluation: Evaluation) -> Figure:
    unit = task_named(evaluation.task).score_label
    figure = Figure((9, 3.7), layout="constrained")
    means, spread = figure.subplots(1, 2)
    colours, legend, marks = cycle((BLUE, ORANGE, GREEN, RED)), [], []
    for name, samples in evaluation.samples.items():
        colour, line, label = (GREY, "--", "upper bound") if name == BOUND else (next(colours), "-", name)
        if not len(samples):
            continue
        half = np.ptp(interval(samples) or [0]) / 2
        bars = means.barh(name, samples.mean(), xerr=half, color=colour, height=0.6, capsize=4)
        means.bar_label(bars, [f"{samples.mean():.1f}"], label_type="center", color="white", fontweight="bold")
        legend.append(spread.ecdf(samples, color=colour, linestyle=line, label=label))
        if (expected := evaluation.policies[name].get("mean_expected_pieces")) is not None:
            marks = means.plot(expected, name, "D", color=INK, mfc="white", label="expected, by the floor covered")
    if legend:
        figure.legend(handles=legend + marks, loc="outside lower center", ncols=len(legend + marks), frameon=False)
    means.invert_yaxis()
    means.set(title=f"Mean of {evaluation.trips}, with its 95 % interval", xlabel=unit)
    spread.set(title="Distribution", xlabel=unit, ylabel="share with no more than this")
    for axes in (means, spread):
        axes.spines[["top", "right"]].set_visible(False)
    return figure
