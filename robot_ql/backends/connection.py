"""How to reach a serial robot, and what that leaves of the robot in its file."""

import math
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from firmware_bridge.drivers import DRIVERS, Driver, Firmware, firmware_named, open_driver
from firmware_bridge.drivers.with_lidar import WithLidar
from firmware_bridge.host import THIS_COMPUTER, Host
from firmware_bridge.lidars import open_lidar
from robot_ql.errors import InputError, suggest
from robot_ql.robot.sensors import Lidar, Sonars, lidar_named
from robot_ql.robot.spec import RobotSpec

OWN_DRIVER = "robot-ql"
LONGEST_ROLL = 0.3
"""Metres that a robot may go on after its host has died."""
_COASTING_SECONDS = 0.2
# A driver needs room above the cruising speed, to correct a slow wheel.
_HEADROOM, _AMPLE_HEADROOM = 1.1, 1.3


def lidar_model(name: str) -> str:
    try:
        return lidar_named(name)
    except ValueError as error:
        raise InputError(f"`lidar=`: {error}") from None


def with_lidar(robot: RobotSpec, model: str) -> RobotSpec:
    """Where the robot file mounts its lidar, or else at the centre."""
    mount = robot.lidar.model_dump() if robot.lidar else {}
    return robot.model_copy(update={"lidar": Lidar.model_validate(mount | {"model": model})})


class LidarPort(NamedTuple):
    """A lidar's model and its serial port."""

    model: str
    port: str

    @classmethod
    def parse(cls, text: str) -> Self:
        model, _, port = text.partition(":")
        if not port:
            raise InputError(f"`lidar=`: give MODEL:PORT, such as ld06:/dev/ttyUSB0 (found '{text}').")
        return cls(lidar_model(model), port)


@dataclass(frozen=True)
class Connection:
    """A board's port and driver, with any lidar's port."""

    port: str
    """A device's path or a pyserial URL."""
    driver: str = OWN_DRIVER
    lidar: LidarPort | None = None
    host: Host = THIS_COMPUTER

    def __post_init__(self) -> None:
        if self.driver not in DRIVERS:
            raise InputError(f"`driver=`: there is no driver '{self.driver}'. {suggest(self.driver, list(DRIVERS))}")
        if self.lidar and Path(self.lidar.port).resolve() == Path(self.port).resolve():
            raise InputError(f"`lidar=`: {self.lidar.port} is the board's port. Give the lidar's own.")

    @property
    def firmware(self) -> Firmware:
        return firmware_named(self.driver)

    def equipped(self, robot: RobotSpec) -> RobotSpec:
        """The robot with just the sensors that can be read over this connection."""
        senses = self.firmware.senses
        sonars = robot.sonars if "sonars" in senses else Sonars(angles_deg=())
        robot = robot.model_copy(update={"sonars": sonars, "bumper": robot.bumper and "bumper" in senses})
        return with_lidar(robot, self.lidar.model) if self.lidar else robot.model_copy(update={"lidar": None})

    def timeout(self, robot: RobotSpec) -> float | None:
        """See `Firmware.timeout`."""
        stock = self.firmware.timeout
        return stock and (robot.command_timeout or stock)

    def fitted(self, robot: RobotSpec) -> RobotSpec:
        """The robot as it will drive: `equipped`, and slow enough to stop within LONGEST_ROLL."""
        robot, speed = self.equipped(robot), self._safe_speed(robot) / _HEADROOM
        if robot.top_speed <= speed:
            return robot
        turn_rate = min(robot.top_turn_rate_deg, math.degrees(2 * speed / robot.track))
        return robot.model_copy(update={"top_speed": speed, "top_turn_rate_deg": turn_rate})

    def open(self, robot: RobotSpec) -> Driver:
        limit = min(self._safe_speed(robot), _AMPLE_HEADROOM * robot.top_speed) / robot.wheel_radius
        with ExitStack() as on_failure:
            lidar = open_lidar(*self.lidar, self.host) if self.lidar else None
            if lidar:
                on_failure.callback(lidar.close)
            board = open_driver(self.driver, self.port, round(robot.counts_per_turn), limit, self.host)
            on_failure.pop_all()
        return WithLidar(board, lidar) if lidar else board

    def _safe_speed(self, robot: RobotSpec) -> float:
        timeout = self.timeout(robot)
        return LONGEST_ROLL / (timeout + _COASTING_SECONDS) if timeout else math.inf
