"""Refusing a task that needs a sensor which the robot lacks."""

import math

from robot_ql.backends.connection import Connection
from robot_ql.errors import InputError
from robot_ql.robot.interface import Reading
from robot_ql.robot.spec import RobotSpec
from robot_ql.tasks.task import Task


def check_sensors(connection: Connection, robot: RobotSpec, task: Task, *, docks: bool, placed: bool) -> None:
    """What can be told without opening a port. `robot` is as the connection leaves it."""
    senses, driver = connection.firmware.senses, f"the {connection.driver} driver"
    if missing := [words for sense, words in task.sensors.items() if sense not in senses]:
        raise InputError(
            f"The task {task.name} needs sensors that {driver} does not read: {', '.join(missing)}. Give `task=go`."
        )
    if docks and "dock" not in senses:
        raise InputError(
            f"`goal=`: docking needs the dock's contact, which {driver} does not read. Give the charger's room."
        )
    if not robot.lidar and not robot.sonars.angles_deg:
        why = "its file lists no sonars" if "sonars" in senses else f"{driver} reads motors and encoders only"
        raise InputError(
            f"robot '{robot.name}': has no range sensor, since {why}. It could neither keep its place nor stop "
            "for what is in its way. Give its lidar as `lidar=MODEL:PORT`."
        )
    if not placed and not robot.lidar:
        raise InputError("`start=`: only a robot with a `lidar=` can find itself. Give a room, `charger` or x,y,deg.")


def check_fit_for_mission(reading: Reading, port: str) -> None:
    if math.isnan(reading.volts):
        raise InputError(
            f"The robot on {port} does not measure its battery, so on a collect mission it could not tell "
            "when to turn home. Switch the battery on and wire its divider to BATTERY_PIN, or give `task=go`."
        )
    if not reading.charging:
        raise InputError(
            f"The robot on {port} does not sense the dock, where a collect mission starts and ends. Put it "
            "on the powered dock and wire the contact to DOCK_PIN, or give `task=go`."
        )
