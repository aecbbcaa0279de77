from pathlib import Path
from typing import Annotated

import typer

import robot_ql
from robot_ql.cli.app import Json, RobotName, Seed, TablePath, app, check_outputs, print_json
from robot_ql.cli.output.trips import print_outcome, print_remark, rollout_fields
from robot_ql.errors import InputError


@app.command()
def run(
    table_path: TablePath,
    start: Annotated[str | None, typer.Option(help="A room, `charger` or x,y,deg. Random if left out.")] = None,
    goal: Annotated[str | None, typer.Option(metavar="ROOM", help="A room or `charger`. Random if left out.")] = None,
    shut: Annotated[list[str] | None, typer.Option(metavar="DOOR", help="Shut this door. May be repeated.")] = None,
    missions: Annotated[int, typer.Option(min=1, help="Collect: missions in a row, recharging between them.")] = 1,
    guard: Annotated[bool, typer.Option(help="Collect: the return-home guard.")] = True,
    gui: Annotated[bool, typer.Option("--gui", help="Watch in PyBullet's window, at real-time pace.")] = False,
    gif: Annotated[Path | None, typer.Option(metavar="FILE", help="Save an animation.")] = None,
    png: Annotated[Path | None, typer.Option(metavar="FILE", help="Save a picture of the path.")] = None,
    trace: Annotated[Path | None, typer.Option(metavar="FILE", help="Save every control tick as JSON Lines.")] = None,
    robot: RobotName = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Drive one trip in PyBullet, on the robot's own sensors, with the table choosing the route."""
    table = robot_ql.load_table(table_path)
    if robot:
        table = table.with_robot(robot_ql.load_robot(robot))
    if gif and gif.suffix.lower() not in (".gif", ""):
        raise InputError(f"{gif}: --gif writes a GIF. End the name with .gif.")
    check_outputs(gif, png, trace)
    rollout = robot_ql.run(
        table,
        start,
        goal,
        shut=shut or (),
        missions=missions,
        guard=guard,
        seed=seed,
        gui=gui,
        trace=trace,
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
        print_outcome(rollout)
    raise typer.Exit(0 if rollout.success else 1)
