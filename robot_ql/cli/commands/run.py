"""`robot-ql run`: drive in the simulator."""

from pathlib import Path
from typing import Annotated

import typer

import robot_ql
from robot_ql.cli.app import Json, RobotName, Seed, TablePath, app, check_gif, check_outputs, print_json
from robot_ql.cli.output.trips import print_remark, print_rollout, rollout_fields
from robot_ql.cli.trip_options import Goals, Missions, TaskName, TrueWorld, true_world


@app.command()
def run(
    table_path: TablePath,
    start: Annotated[str | None, typer.Option(help="A room, a spot, `charger` or x,y,deg. Random if left out.")] = None,
    goals: Goals = None,
    task: TaskName = None,
    world: TrueWorld = None,
    shut: Annotated[list[str] | None, typer.Option(metavar="DOOR", help="Shut this door. May be repeated.")] = None,
    missions: Missions = 1,
    guard: Annotated[bool, typer.Option(help="Collect: the return-home guard.")] = True,
    gui: Annotated[bool, typer.Option("--gui", help="Watch in PyBullet's window, at real-time pace.")] = False,
    gif: Annotated[Path | None, typer.Option(metavar="FILE", help="Save an animation.")] = None,
    png: Annotated[Path | None, typer.Option(metavar="FILE", help="Save a picture of the path.")] = None,
    trace: Annotated[Path | None, typer.Option(metavar="FILE", help="Save every control tick as JSON Lines.")] = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the raw readings, as it goes.")] = None,
    robot: RobotName = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Drive in PyBullet, on the robot's own sensors, with the table choosing the route. With no goal, one is drawn."""
    table = robot_ql.load_table(table_path)
    loaded = true_world(table, world, robot)
    check_gif(gif)
    check_outputs(gif, png, trace, record)
    rollout = robot_ql.run(
        table,
        start,
        goals,
        task=task,
        world=loaded,
        shut=shut or (),
        missions=missions,
        guard=guard,
        seed=seed,
        gui=gui,
        trace=trace,
        recording=record,
        record=bool(gif or png),
        on_remark=None if as_json else print_remark,
    )
    if gif:
        robot_ql.save_gif(rollout, gif)
    if png:
        robot_ql.save_rollout_picture(rollout, png)
    if as_json:
        print_json(rollout_fields(rollout))
    else:
        print_rollout(rollout)
    raise typer.Exit(0 if rollout.success else 1)
