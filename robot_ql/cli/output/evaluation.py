"""An evaluation, as a printed table."""

from typing import Any

from rich.table import Table

from robot_ql.cli.app import out
from robot_ql.experiments.bound import BOUND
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
        error = "-" if name == BOUND else f"{100 * figures['position_error_p95']:.1f} cm"
        table.add_row(name, *(str(figures.get(key, "-")) for key in counts), estimate, error)
    out.print(f"{result.trips} {task.unit} for each policy; ± is the 95 % confidence interval.")
    out.print(table)
    for name, figures in policies.items():
        if (difference := figures.get("learned_minus_this")) and figures[mean]:
            change = _with_interval(difference["mean"], difference["interval"], "+")
            level = f" at its tuned level, {100 * figures['level']:.0f} %" if "level" in figures else ""
            out.print(
                f"learned against {name}{level}: {change} {unit} ({100 * difference['mean'] / figures[mean]:+.1f} %)"
            )
    learned = policies["learned"]
    if len(policies) > 1 and "mean_expected_pieces" in learned:
        _print_expected(policies)
    if learned.get("impossible"):
        out.print(f"On {learned['impossible']} trips every way was shut. They are left out of the means.")
    if set(learned["outcomes"]) - {"arrived", "docked"}:
        out.print("learned ended: " + ", ".join(f"{count} {name}" for name, count in learned["outcomes"].items()))


def _print_expected(policies: dict[str, dict[str, Any]]) -> None:
    table = Table("policy", "expected pieces", "learned minus this", box=None, padding=(0, 2, 0, 0), pad_edge=False)
    for name, figures in policies.items():
        difference = figures.get("learned_minus_this_expected", {"mean": None, "interval": None})
        table.add_row(
            name,
            _with_interval(figures["mean_expected_pieces"], figures["mean_expected_pieces_interval"], places=2),
            _with_interval(difference["mean"], difference["interval"], "+", places=2),
        )
    out.print("\nBy the floor that was covered, without the luck of where the rubbish fell:")
    out.print(table)
    if (bound := policies.get(BOUND)) and bound["learned_share"] is not None:
        out.print(
            f"learned reaches {100 * bound['learned_share']:.1f} % of the bound, which docks with no charge left."
        )
        out.print(
            f"Keeping back {100 * bound['learned_reserve']:.0f} %, as learned does, "
            f"the bound would be {bound['mean_expected_pieces_with_reserve']:.2f}."
        )


def _with_interval(mean: float | None, interval: list[float] | None, sign: str = "", places: int = 1) -> str:
    if mean is None:
        return "-"
    return f"{mean:{sign}.{places}f}" + (f" ± {interval[1] - mean:.{places}f}" if interval else "")
