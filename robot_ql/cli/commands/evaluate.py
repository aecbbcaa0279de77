"""`robot-ql eval`: score a table beside baselines."""

from pathlib import Path
from typing import Annotated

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
    print_json,
    progress_bar,
)
from robot_ql.cli.trip_options import TaskName, TrueWorld, true_world


@app.command("eval")
def evaluate(
    table_path: TablePath,
    trips: Annotated[int | None, typer.Option(min=1, help="By default 100 trips, or 20 missions.")] = None,
    against: Annotated[
        str, typer.Option(metavar="NAME,NAME", help="planner,informed; or for collect, threshold,greedy,bound.")
    ] = "",
    task: TaskName = None,
    world: TrueWorld = None,
    robot: RobotName = None,
    png: Annotated[Path | None, typer.Option(metavar="FILE", help="Save a plot.")] = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Score a table on random trips in PyBullet, beside baselines that get the very same trips."""
    from robot_ql.cli.output.evaluation import print_evaluation

    table = robot_ql.load_table(table_path)
    loaded = true_world(table, world, robot)
    check_outputs(png)
    names = against.lower().replace(",", " ").split()
    with progress_bar("evaluating") as progress:
        result = robot_ql.evaluate(
            table,
            task=task,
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
        print_evaluation(result)
