"""What the commands that take --port share."""

import sys
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from robot_ql.cli.app import err
from robot_ql.errors import InputError

if TYPE_CHECKING:
    from firmware_bridge.host import Host
    from robot_ql.backends.connection import Connection
    from robot_ql.robot.spec import RobotSpec

LIDAR_MODELS = "ld06, ld19, or rplidar-a1, -a2m7, -a2m8, -a2m12 or -c1"
Port = Annotated[str, typer.Option("--port", metavar="PORT", help="Such as /dev/ttyACM0 or COM3, or a pyserial URL.")]
DriverName = Annotated[
    str, typer.Option("--driver", metavar="NAME", help="The board's firmware: robot-ql or ros-arduino-bridge.")
]
LidarName = Annotated[
    str | None, typer.Option("--lidar", metavar="MODEL:PORT", help=f"{LIDAR_MODELS}, and its own port.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Move the wheels without asking.")]
DEFAULT_DRIVER = "robot-ql"
emulated_host: ContextVar["Host | None"] = ContextVar("emulated_host", default=None)
"""Set while `emulate` runs one of these commands."""


def connection_to(port: str, driver: str, lidar: str | None) -> "Connection":
    from robot_ql.backends.connection import Connection, LidarPort

    connection = Connection(port, driver.lower().replace("_", "-"), LidarPort.parse(lidar) if lidar else None)
    host = emulated_host.get()
    return replace(connection, host=host) if host else connection


def optional_robot(name: str | None) -> "RobotSpec | None":
    from robot_ql.robot.spec import load_robot

    return load_robot(name) if name else None


def ask(question: str) -> str:
    """On standard error, which leaves standard output to the result."""
    err.print(f"{question} ", end="")
    answer = sys.stdin.readline()
    if not answer:
        err.print()
        raise InputError("Nobody answered. Give --yes to go ahead without questions.")
    return answer.strip().lower()


def confirm(warning: str) -> bool:
    return ask(f"{warning} Go ahead? [y/N]") in ("y", "yes")


def warn(message: str) -> None:
    err.print(f"warning: {message}")
