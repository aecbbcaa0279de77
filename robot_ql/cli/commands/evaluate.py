from pathlib import Path
from typing import Annotated, Any

import typer

import robot_ql
from robot_ql.cli.app import (
    Jobs,
    Json,
    RobotName,
    Scheduler,
    Seed,
    TablePath,
    app,
    check_outputs,
    out,
    print_json,
    progress_bar,
)


@app.command("eval")
def evaluate(
    table_path: TablePath,
    trips: Annotated[int | None, typer.Option(min=1, help="By default 100 trips, or 20 missions.")] = None,
    against: Annotated[
        str, typer.Option(metavar="NAME,NAME", help="planner,informed; or for collect, threshold,greedy.")
    ] = "",
    world: Annotated[str | None, typer.Option(help="The same plan with another `simulation` or `robot`.")] = None,
    robot: RobotName = None,
    png: Annotated[Path | None, typer.Option(metavar="FILE", help="Save a plot.")] = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Score a table on random trips in PyBullet, beside baselines that get the very same trips."""
    table = robot_ql.load_table(table_path)
    loaded = robot_ql.load_world(world) if world else table.world
    if robot or table.recipe.own_robot:
        loaded = loaded.with_robot(robot_ql.load_robot(robot) if robot else table.world.plan.robot)
    check_outputs(png)
    names = against.lower().replace(",", " ").split()
    with progress_bar("evaluating") as progress:
        result = robot_ql.evaluate(
            table,
            trips=trips,
            against=names,
            world=loaded,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    if png:
        robot_ql.save_evaluation_picture(result, png)
    if as_json:
        print_json({"trips": result.trips, "simulated_seconds": result.simulated_seconds, "policies": result.policies})
    else:
        _print_figures(result.policies, result.trips, result.task == "collect")


def _print_figures(policies: dict[str, dict[str, Any]], trips: int, collects: bool) -> None:
    from rich.table import Table

    mean, unit = ("mean_pieces", "pieces") if collects else ("mean_seconds", "seconds")
    counts = (
        {"docked": "docked", "stranded": "stranded", "guard_interventions": "by\nguard"}
        if collects
        else {"arrived": "arrived"}
    )
    counts |= {"collisions": "collisions", "false_claims": "false\nclaims", "keep_out_entries": "keep-out\nentries"}
    # Two-line headings and narrow gaps keep every column whole on a terminal 80 wide.
    headings = "policy", *counts.values(), f"mean\n{unit}", "position\nerror, p95"
    table = Table(*headings, box=None, padding=(0, 1 if collects else 2, 0, 0), pad_edge=False)
    for name, figures in policies.items():
        estimate = _with_interval(figures[mean], figures[f"{mean}_interval"])
        table.add_row(
            name, *(str(figures[key]) for key in counts), estimate, f"{100 * figures['position_error_p95']:.1f} cm"
        )
    out.print(f"{trips} {'missions' if collects else 'trips'} for each policy; ± is the 95 % confidence interval.")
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
