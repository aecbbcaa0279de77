from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from robot_ql.cli.app import INTERRUPTED_STATUS, Json, RobotName, Seed, TablePath, app, err, out, print_json
from robot_ql.cli.output.trips import MEANINGS
from robot_ql.cli.serial_options import DEFAULT_DRIVER, DriverName, LidarName, Port, connection_to, optional_robot

if TYPE_CHECKING:
    from robot_ql.hardware.deployment import Deployment


@app.command()
def deploy(
    table_path: TablePath,
    port: Port,
    start: Annotated[
        str | None, typer.Option(help="A hint: a room (anywhere in it), `charger` or x,y,deg. A lidar needs none.")
    ] = None,
    goal: Annotated[str | None, typer.Option(metavar="ROOM", help="A room or `charger`.")] = None,
    missions: Annotated[int, typer.Option(min=1, help="Collect: missions in a row, recharging between them.")] = 1,
    learn: Annotated[bool, typer.Option("--learn", help="Add each finished trip to the table.")] = False,
    trace: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save every control tick as JSON Lines, as it goes.")
    ] = None,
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
            goal,
            robot=optional_robot(robot),
            missions=missions,
            learn=learn,
            seed=seed,
            trace=trace,
            observer=status,
        )
    if as_json:
        print_json(_fields(result))
    else:
        _print(result)
    if result.fault:
        err.print(f"error: {result.fault}")
    if result.outcome == "lost" and not result.rooms:
        err.print("The robot did not find itself. If several places look alike, give --start.")
    if result.outcome == deployment.INTERRUPTED:
        err.print("Interrupted. The wheels are stopped.")
        raise typer.Exit(INTERRUPTED_STATUS)
    raise typer.Exit(0 if result.success else 1)


def _print(result: "Deployment") -> None:
    if result.collects:
        for number, report in enumerate(result.reports, start=1):
            out.print(f"Mission {number}: {report.record.pieces} pieces, {100 * report.charge:.0f} % left.")
    if result.seconds or not result.fault:
        out.print(f"{result.outcome}: {' → '.join(result.rooms) or 'stopped'} in {result.seconds:.1f} s.")
    if result.outcome in MEANINGS:
        out.print(MEANINGS[result.outcome])
    if result.learned:
        out.print(f"Added {result.learned} real trip{'s' * (result.learned > 1)} to {result.saved_to}.")


def _fields(result: "Deployment") -> dict[str, Any]:
    fields: dict[str, Any] = {
        "outcome": result.outcome,
        "goal": result.goal,
        "rooms": result.rooms,
        "seconds": result.seconds,
        "fault": result.fault,
        "learned": result.learned,
        "saved_to": str(result.saved_to) if result.saved_to else None,
        "decisions": [remark._asdict() for remark in result.remarks],
    }
    if result.collects:
        fields["pieces"] = sum(report.record.pieces for report in result.reports)
        fields["missions"] = [
            {
                "outcome": report.ending.value,
                "pieces": report.record.pieces,
                "seconds": report.record.seconds,
                "turned_home_at": report.turned_home_at,
                "guard_intervened": report.intervened,
                "charge_left": report.charge,
            }
            for report in result.reports
        ]
    return fields
