"""`robot-ql show`: describe a world or a table."""

from pathlib import Path
from typing import Annotated, Any

import typer

import robot_ql
from robot_ql.cli.app import Json, app, check_outputs, print_json
from robot_ql.cli.trip_options import TaskName
from robot_ql.errors import InputError


@app.command()
def show(
    name: Annotated[str, typer.Argument(metavar="WORLD|TABLE", help="A world's file or name, or a table file.")],
    goal: Annotated[str | None, typer.Option(metavar="ROOM", help="The goal whose values to show.")] = None,
    task: TaskName = None,
    png: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the plan, the policy and the learning.")
    ] = None,
    trace: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw this trace on the picture.")] = None,
    as_json: Json = False,
) -> None:
    """Describe a world, or what a table has learned."""
    from robot_ql.cli.output.tables import print_table, print_world, table_fields, world_fields
    from robot_ql.supervisor.trace import read_trails
    from robot_ql.tables.file import is_table

    if trace and not png:
        raise InputError("--trace is drawn on the picture, so give --png FILE too.")
    check_outputs(png)
    trails = read_trails(trace) if trace else None
    fields: dict[str, Any]
    if is_table(Path(name)) or name.endswith(".npz"):
        table = robot_ql.load_table(name).for_task(task)
        fields = table_fields(table, goal)
        if png:
            robot_ql.save_table_picture(table, png, goal, trails)
        if not as_json:
            print_table(table, goal)
    else:
        world = robot_ql.load_world(name)
        if goal is not None or task is not None:
            raise InputError(f"{name}: is a world, and --goal and --task are for a table. Leave them out.")
        fields = world_fields(world)
        if png:
            robot_ql.save_world_picture(world, png, trails)
        if not as_json:
            print_world(world)
    if as_json:
        print_json(fields)
