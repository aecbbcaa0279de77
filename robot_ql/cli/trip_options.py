"""The options that `run`, `eval` and `deploy` share."""

from typing import Annotated

import typer

import robot_ql

Goals = Annotated[
    list[str] | None,
    typer.Option("--goal", metavar="GOAL", help="A room, a spot, `charger` or x,y[,deg]. Repeat it to visit several."),
]
Missions = Annotated[int, typer.Option(min=1, help="Collect: missions in a row, recharging between them.")]
TaskName = Annotated[
    str | None, typer.Option("--task", metavar="go|collect", help="By default, the one that the table was trained for.")
]
TrueWorld = Annotated[
    str | None,
    typer.Option("--world", metavar="WORLD", help="The true world. The robot still knows only the table's plan."),
]


def true_world(table: "robot_ql.Table", world: str | None, robot: str | None) -> "robot_ql.World":
    """A robot that the table was given apart from its world file stays until another is given."""
    loaded = robot_ql.load_world(world) if world is not None else table.world
    if robot or (world and table.recipe.own_robot):
        return loaded.with_robot(robot_ql.load_robot(robot) if robot else table.world.robot)
    return loaded
