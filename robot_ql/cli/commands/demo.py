"""`robot-ql demo`: train, print, drive and draw in one go."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import robot_ql
from robot_ql.cli.app import Json, Seed, app, check_outputs, err, out, print_json, progress_bar
from robot_ql.cli.output.trips import print_remark, print_rollout, rollout_fields
from robot_ql.errors import InputError


class Scenario(StrEnum):
    """The demos."""

    go = "go"
    collect = "collect"


@app.command()
def demo(
    scenario: Annotated[Scenario, typer.Argument(help="The textbook house, or collecting rubbish.")] = Scenario.go,
    folder: Annotated[Path, typer.Option(help="Where to save the table and the pictures.")] = Path("out"),
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train in headless PyBullet, print the table, drive with it and save pictures."""
    from robot_ql.cli.output.tables import print_table
    from robot_ql.tables.file import check_replaceable
    from robot_ql.tables.store import history_in, save_or_spare, superseding

    if scenario == Scenario.go:
        # Each of the table's 13 moves begins four trips.
        recipe = robot_ql.Recipe(goal="F", reward="textbook", algorithm="q-learning")
        world, trips, start = "six_rooms", 52, "C"
    else:
        world, recipe, trips, start = "flat", robot_ql.Recipe(task="collect"), 16, "charger"
    table_path, picture, gif = (folder / f"{world}.{suffix}" for suffix in ("npz", "png", "gif"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made: {error.strerror}. Give another --folder.") from None
    earlier = history_in(table_path)
    check_replaceable(table_path)
    check_outputs(picture, gif)
    err.print(f"Training {world} by {recipe.algorithm} in headless PyBullet. The first run also compiles.")
    with progress_bar("training") as progress:
        table = robot_ql.train(world, recipe, trips=trips, seed=seed, progress=progress)
    table_path = save_or_spare(superseding(table, table_path, earlier), table_path)[1]
    if not as_json:
        print_table(table, recipe.goal)
        out.print(f"\nDriving from {start}, on the robot's own sensors:")
    rollout = robot_ql.run(table, start, seed=seed, record=True, on_remark=None if as_json else print_remark)
    robot_ql.save_table_picture(table, picture, trails=None if rollout.missions else {"true": rollout.trail})
    robot_ql.save_gif(rollout, gif)
    if as_json:
        print_json(rollout_fields(rollout) | {"table": str(table_path), "picture": str(picture), "gif": str(gif)})
    else:
        print_rollout(rollout)
        out.print(f"\nSaved {table_path}, {picture} and {gif}.")
        quoted = shlex.quote(str(table_path))
        out.print(f"Watch it with: robot-ql run {quoted} --start {start} --gui")
        if scenario == Scenario.go:
            options = "--goal F --reward textbook --algorithm q-learning --gif learning.gif"
            out.print(f"Watch it learn with: robot-ql train {world} -o {quoted} {options}")
    raise typer.Exit(0 if rollout.success else 1)
