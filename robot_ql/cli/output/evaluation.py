"""An evaluation, as a printed table."""

from rich.table import Table

from robot_ql.cli.app import out
from robot_ql.experiments.evaluation import Evaluation
from robot_ql.tasks import task_named


def print_evaluation(result: Evaluation) -> None:
    task, policies = task_named(result.task), result.policies
    mean, unit = f"mean_{task.score}", task.score
    counts = {
        **task.counts,
        "collisions": "collisions",
        "false_claims": "false\nclaims",
        "keep_out_entries": "keep-out\nentries",
    }
    # Two-line headings and narrow gaps keep every column whole on a terminal 80 wide.
    headings = "policy", *counts.values(), f"mean\n{unit}", "position\nerror, p95"
    table = Table(*headings, box=None, padding=(0, 1 if len(task.counts) > 1 else 2, 0, 0), pad_edge=False)
    for name, figures in policies.items():
        estimate = _with_interval(figures[mean], figures[f"{mean}_interval"])
        table.add_row(
            name, *(str(figures[key]) for key in counts), estimate, f"{100 * figures['position_error_p95']:.1f} cm"
        )
    out.print(f"{result.trips} {task.unit} for each policy; ± is the 95 % confidence interval.")
    out.print(table)
    for name, figures in policies.items():
        if (difference := figures.get("learned_minus_this")) and figures[mean]:
            change = _with_interval(difference["mean"], difference["interval"], "+")
            level = f" at its best level, {100 * figures['level']:.0f} %" if "level" in figures else ""
            out.print(
                f"learned against {name}{level}: {change} {unit} ({100 * difference['mean'] / figures[mean]:+.1f} %)"
            )
    learned = policies["learned"]
    if learned.get("impossible"):
        out.print(f"On {learned['impossible']} trips every way was shut. They are left out of the means.")
    if set(learned["outcomes"]) - {"arrived", "docked"}:
        out.print("learned ended: " + ", ".join(f"{count} {name}" for name, count in learned["outcomes"].items()))


def _with_interval(mean: float | None, interval: list[float] | None, sign: str = "") -> str:
    if mean is None:
        return "-"
    return f"{mean:{sign}.1f}" + (f" ± {interval[1] - mean:.1f}" if interval else "")
