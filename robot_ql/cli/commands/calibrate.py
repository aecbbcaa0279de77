"""`robot-ql calibrate`: measure the wheels."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from robot_ql.cli.app import Force, Json, RobotName, app, err, out, print_json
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
    warn,
)
from robot_ql.errors import InputError
from robot_ql.files import check_writable, free_name
from robot_ql.inputs import Role, announce_output

_MOVEMENT = "The robot will spin, drive up to the wall ahead and back away again, for a minute or two."
_LIDAR_MOVEMENT = "The robot will turn round and back, drive up to 1.2 m ahead and return, for a minute or two."
_TAPE_MOVEMENT = "The robot will drive 1 m ahead, seeing nothing, and then spin. Mark where its wheels stand."
_DEFAULT_OUTPUT = Path("robot.yaml")
_MOST_MISMATCH = 0.05


@app.command()
def calibrate(
    port: Port,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="robot.yaml if left out, or a free name like it."),
    ] = None,
    yes: Yes = False,
    robot: RobotName = None,
    driver: DriverName = DEFAULT_DRIVER,
    lidar: LidarName = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Measure the wheel radius and the track by lidar or against a wall about 2 m ahead, and write a robot file."""
    from robot_ql.hardware import calibration
    from robot_ql.robot.spec import RobotSpec

    output = output or free_name(_DEFAULT_OUTPUT)
    before = optional_robot(robot) or RobotSpec()
    check_writable(output)
    announce_output(output, updates=Role.ROBOT)
    if output.exists() and not force:
        raise InputError(f"{output}: exists. Choose another name, or give --force.")
    connection = connection_to(port, driver, lidar)
    sonars = not lidar and connection.equipped(before).sonars.angles_deg
    movement = _MOVEMENT if sonars else _LIDAR_MOVEMENT if lidar else _TAPE_MOVEMENT
    result = calibration.calibrate(
        connection, before, may_move=lambda: yes or confirm(movement), tell=err.print, measure=None if yes else _measure
    )
    result.save(output)
    left, right, after = result.left_radius, result.right_radius, result.robot
    if abs(left - right) > _MOST_MISMATCH * after.wheel_radius:
        warn(
            f"The wheels differ: {1000 * left:.1f} mm on the left and {1000 * right:.1f} mm on the right. The "
            "robot file holds their mean. Check the tyres, and that both motors have the same gears."
        )
    mount = after.lidar.model_dump(include={"x", "y", "heading_deg"}) if lidar and after.lidar else None
    if as_json:
        sizes = {"wheel_radius": after.wheel_radius, "track": after.track}
        wheels = {"left_radius": left, "right_radius": right}
        print_json(sizes | wheels | {"standard_error": result.error, "lidar": mount, "file": str(output)})
        return
    for name in ("wheel_radius", "track"):
        was, now = getattr(before, name), getattr(after, name)
        out.print(f"{name}: {now:g} m ± {100 * result.error:.1f} % (was {was:g}, {100 * (now / was - 1):+.1f} %)")
    if mount:
        out.print(f"lidar: {', '.join(f'{name} {value:g}' for name, value in mount.items())}")
    out.print(f"Saved {output}. Give it to `train` and `deploy` as --robot {output}.")


def _measure(question: str, least: float, most: float) -> float:
    while True:
        with suppress(ValueError):
            if least <= (answer := float(ask(question).replace(",", "."))) <= most:
                return answer
        err.print(f"Give a number from {least:g} to {most:g}. Further out, correct the robot file first.")
