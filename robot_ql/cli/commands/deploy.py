"""`robot-ql deploy`: drive a robot on a serial port."""

from pathlib import Path
from typing import Annotated

import typer

from robot_ql.cli.app import INTERRUPTED_STATUS, Json, RobotName, Seed, TablePath, app, err, print_json
from robot_ql.cli.flags import with_flags
from robot_ql.cli.output.trips import deployment_fields, print_deployment
from robot_ql.cli.serial_options import DEFAULT_DRIVER, DriverName, LidarName, Port, connection_to, optional_robot
from robot_ql.cli.trip_options import Goals, Missions, TaskName


@app.command()
def deploy(
    table_path: TablePath,
    port: Port,
    start: Annotated[
        str | None,
        typer.Option(help="A hint: a room (anywhere in it), a spot, `charger` or x,y,deg. A lidar needs none."),
    ] = None,
    goals: Goals = None,
    task: TaskName = None,
    missions: Missions = 1,
    learn: Annotated[bool, typer.Option("--learn", help="Add each finished trip to the table.")] = False,
    trace: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save every control tick as JSON Lines, as it goes.")
    ] = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the raw readings, as it goes.")] = None,
    robot: RobotName = None,
    driver: DriverName = DEFAULT_DRIVER,
    lidar: LidarName = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Drive a robot on a serial port, with the table choosing the route. Ctrl-C stops the wheels."""
    from robot_ql.cli.output.status_line import StatusLine
    from robot_ql.hardware import deployment

    with StatusLine(print_remarks=not as_json) as status:
        result = deployment.deploy(
            table_path,
            connection_to(port, driver, lidar),
            start,
            goals,
            task=task,
            robot=optional_robot(robot),
            missions=missions,
            learn=learn,
            seed=seed,
            trace=trace,
            recording=record,
            observer=status,
        )
    result.fault = result.fault and with_flags(result.fault)
    if as_json:
        print_json(deployment_fields(result))
    else:
        print_deployment(result)
    if result.fault:
        err.print(f"error: {result.fault}")
    if result.outcome == "lost" and not result.rooms:
        err.print("The robot did not find itself. If several places look alike, give --start.")
    if result.outcome == deployment.INTERRUPTED:
        err.print("Interrupted. The wheels are stopped.")
        raise typer.Exit(INTERRUPTED_STATUS)
    raise typer.Exit(0 if result.success else 1)
