"""`robot-ql check`: test a robot's wiring."""

from typing import TYPE_CHECKING

import typer

from robot_ql.cli.app import Json, RobotName, app, err, out, print_json
from robot_ql.cli.flags import with_flags
from robot_ql.cli.serial_options import (
    DEFAULT_DRIVER,
    DriverName,
    LidarName,
    Port,
    Yes,
    ask,
    confirm,
    connection_to,
    optional_robot,
)

if TYPE_CHECKING:
    from robot_ql.hardware.checkup.sonar_pivot import Pivot

_MOVEMENT = "The robot will swing once round each wheel, and back. It needs 0.3 m of clear floor all round."


@app.command()
def check(
    port: Port,
    yes: Yes = False,
    robot: RobotName = None,
    driver: DriverName = DEFAULT_DRIVER,
    lidar: LidarName = None,
    as_json: Json = False,
) -> None:
    """Test the motors, encoders, sensors and battery, and say what to change."""
    from robot_ql.hardware.checkup import check_robot

    def may_move() -> bool:
        if yes and not as_json:
            err.print("Swinging once round each wheel, and back.")
        return yes or confirm(_MOVEMENT)

    checkup = check_robot(
        connection_to(port, driver, lidar), optional_robot(robot), may_move=may_move, witness=None if yes else _witness
    )
    problems, findings = (
        checkup.problems,
        [each._replace(message=with_flags(each.message)) for each in checkup.findings],
    )
    if as_json:
        fields = [finding._asdict() for finding in findings]
        print_json({"ok": not problems, "problems": [each.code for each in problems], "findings": fields})
    else:
        for finding in findings:
            out.print(f"{'ok  ' if finding.ok else 'FAIL'}  {finding.message}")
        given = {"port": port, "driver": driver != DEFAULT_DRIVER and driver, "lidar": lidar, "robot": robot}
        options = " ".join(f"--{name} {value}" for name, value in given.items() if value)
        out.print("Put that right, and check again." if problems else f"Next: robot-ql calibrate {options}")
    raise typer.Exit(1 if problems else 0)


def _witness() -> "Pivot | None":
    from robot_ql.hardware.checkup.sonar_pivot import Pivot
    from robot_ql.hardware.checkup.wiring import SIDES

    side = _choose("The sensors could not tell. Which of the robot's wheels just turned?", *SIDES, "neither")
    if side not in SIDES:
        return None
    return Pivot(SIDES.index(side), _choose("Which way?", "forwards", "backwards") == "forwards")


def _choose(question: str, *choices: str) -> str:
    while True:
        answer = ask(f"{question} [{'/'.join(choices)}]")
        for choice in choices:
            if answer and choice.startswith(answer):
                return choice
