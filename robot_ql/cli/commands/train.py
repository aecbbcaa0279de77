"""`robot-ql train`: learn a world by driving it."""

import shlex
from contextlib import ExitStack
from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import robot_ql
from robot_ql.cli import learning_options as learning
from robot_ql.cli.app import (
    INTERRUPTED_STATUS,
    Force,
    Jobs,
    Json,
    RobotName,
    Scheduler,
    Seed,
    WorldName,
    app,
    check_gif,
    check_outputs,
    err,
    out,
    print_json,
    progress_bar,
)
from robot_ql.cli.textbook_options import NoDoor
from robot_ql.errors import InputError
from robot_ql.learning.algorithms import robot_algorithm_named

if TYPE_CHECKING:
    from robot_ql.tables.plan_edits import CarriedOver


class RewardName(StrEnum):
    """The choices of --reward."""

    time = "time"
    textbook = "textbook"


@app.command()
def train(
    world: WorldName,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="TABLE", help="The table file to write.")],
    goal: Annotated[str | None, typer.Option(metavar="ROOM", help="Learn this goal only, not every room.")] = None,
    reward: Annotated[
        RewardName | None, typer.Option(help="Seconds as the cost (the default), or 100 at the goal.")
    ] = None,
    no_stay: Annotated[bool, typer.Option("--no-stay", help="Textbook: staying in the goal is no action.")] = False,
    cells: Annotated[float | None, typer.Option(metavar="METRES", help="States are cells of this size.")] = None,
    task: Annotated[
        str | None, typer.Option(metavar="go|collect", help="Go to a room (the default), or collect rubbish.")
    ] = None,
    trips: Annotated[int | None, typer.Option(min=0, help="By default, as many as the world usually needs.")] = None,
    algorithm: learning.Algorithm = None,
    alpha: learning.Alpha = None,
    gamma: learning.Gamma = None,
    epsilon: learning.Epsilon = None,
    alpha_half_life: learning.AlphaHalfLife = None,
    epsilon_half_life: learning.EpsilonHalfLife = None,
    exploring_starts: learning.ExploringStarts = None,
    trace_decay: learning.TraceDecay = None,
    planning_steps: learning.PlanningSteps = None,
    levels: learning.Levels = None,
    rewards: learning.Rewards = None,
    no_door: NoDoor = None,
    log: Annotated[Path | None, typer.Option(metavar="FILE", help="Save each update as JSON Lines.")] = None,
    gui: Annotated[bool, typer.Option("--gui", help="Watch the trips and the table in PyBullet's window.")] = False,
    gif: Annotated[Path | None, typer.Option(metavar="FILE", help="Save an animation of the learning.")] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Add trips to the table that is there, whose plan may be edited.")
    ] = False,
    robot: RobotName = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Learn a world by driving it in headless PyBullet. Ctrl-C keeps what was learned."""
    from robot_ql.cli.output.tables import trips_of
    from robot_ql.tables.file import check_replaceable, is_table
    from robot_ql.tables.reward_matrix import room_rewards
    from robot_ql.tables.store import history_in, save_beside, save_or_spare, superseding

    if cells is not None and not 0 < cells < 1e3:
        raise InputError("--cells: give the side of a cell in metres, such as 0.5.")
    if no_door is not None and not rewards:
        raise InputError("--no-door says how to read the matrix of --rewards. Give that too, or leave it out.")
    loaded = robot_ql.load_world(world)
    if robot:
        loaded = loaded.with_robot_file(robot)
    options = {
        "task": task,
        "goal": goal,
        "reward": reward,
        "rewards": rewards and room_rewards(rewards, loaded.plan, no_door),
        "stay": False if no_stay else None,
        "cells": cells,
        "levels": levels,
        "algorithm": algorithm,
        "alpha": alpha,
        "gamma": gamma,
        "epsilon": epsilon,
        "alpha_half_life": alpha_half_life,
        "epsilon_half_life": epsilon_half_life,
        "exploring_starts": exploring_starts,
        "trace_decay": trace_decay,
        "planning_steps": planning_steps,
    }
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    earlier = () if resume else history_in(output)
    check_replaceable(output, force=force or resume)
    check_gif(gif)
    check_outputs(log, gif)
    dropped: list[str] = []
    if resume:
        table, changes, dropped = _table_to_resume(output, loaded, given, bool(robot))
        for sentence in changes + (dropped or ["All of the table's experience still applies."] * bool(changes)):
            (err if as_json else out).print(sentence)
    else:
        table = robot_ql.Table.prepare(loaded, robot_ql.Recipe(**given, own_robot=bool(robot)), seed=seed)
    first = table.trips
    if log:
        table.updates(first)  # refuses now what has no updates to log
    if trips == 0 and (gif or gui):
        raise InputError("With --trips 0 there is nothing to watch. Leave out --gif and --gui.")

    animation = robot_ql.TrainingAnimation() if gif else None
    with ExitStack() as stack:
        window = stack.enter_context(robot_ql.TrainingWindow(table.world)) if gui else None
        watch = [each for each in (window, animation) if each]
        drive = partial(_until_interrupted, seed=seed, jobs=jobs, scheduler=scheduler, watch=watch)
        table, interrupted = drive(table, trips=trips)
        if resume:
            (table, repeats), output = save_or_spare(table, output)
            while repeats and not interrupted:
                err.print(f"Another run with this seed has added {repeats} of the same trips. Driving others instead.")
                table, interrupted = drive(table, trips=repeats)
                (table, repeats), output = save_or_spare(table, output)
        elif interrupted and not force and is_table(output):
            taken, output = output, save_beside(table, output)
            err.print(f"{taken} holds an earlier table, so it is left alone and this table goes to {output}.")
        else:
            (table, _), output = save_or_spare(superseding(table, output, earlier), output)
    if log:
        robot_ql.save_log(table, log, first)
    if gif and animation and table.trips > first:
        animation.save(gif)
    failed = sum(not record.success for record in table.history)
    if as_json:
        counts = {"trips": table.trips, "simulated_seconds": table.simulated_seconds, "failed_trips": failed}
        print_json(counts | {"table": str(output), "interrupted": interrupted, "dropped": dropped})
    else:
        out.print(
            f"Learned {loaded.name} by {table.recipe.algorithm} from {trips_of(table)}"
            + (f", of which {failed} failed" if failed else "")
            + f" ({table.simulated_seconds / 60:.0f} simulated minutes). Saved {output}."
        )
    if interrupted:
        err.print(f"Interrupted. Go on with: robot-ql train {shlex.join([world, '-o', str(output)])} --resume")
        raise typer.Exit(INTERRUPTED_STATUS)


def _until_interrupted(table: "robot_ql.Table", **options: Any) -> tuple["robot_ql.Table", bool]:
    """What was learned, and whether Ctrl-C cut it short."""
    try:
        with progress_bar("training") as progress:
            return robot_ql.resume(table, **options, progress=progress), False
    except robot_ql.TrainingInterrupted as interruption:
        return interruption.table, True


def _table_to_resume(path: Path, world: "robot_ql.World", given: dict[str, Any], own_robot: bool) -> "CarriedOver":
    from robot_ql.tables.plan_edits import carry_over
    from robot_ql.tables.table import standard_recipe

    table = robot_ql.load_table(path)
    if own_robot:
        table = replace(table, recipe=table.recipe.model_copy(update={"own_robot": True}))
    elif table.recipe.own_robot:
        world = world.with_robot(table.world.robot)
    # Another task has the usual states, so taking it up would lose a table's own.
    carried = carry_over(table, world, given.get("task") if table.graph.kind == "doors" else None)
    if table.recipe.goal and not carried.table.recipe.goal:
        err.print(f"With another task, the table no longer has {table.recipe.goal} as its only goal.")
    table = carried.table
    stored = table.recipe
    if "algorithm" in given:
        given = given | {"algorithm": robot_algorithm_named(given["algorithm"])}
    if "goal" in given:  # a spot stands for its room
        given = given | {"goal": standard_recipe(robot_ql.Recipe(goal=given["goal"]), table.world).goal}
    for name, wanted in given.items():
        if wanted != getattr(stored, name):
            setting = "other rewards" if name == "rewards" else f"{name} = {getattr(stored, name)}"
            raise InputError(
                f"{path}: was trained with {setting}, which --resume cannot change. "
                "Leave that option out, or train a new table."
            )
    return carried
