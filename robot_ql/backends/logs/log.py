"""What every kind of log is read into."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.geometry import Pose
from robot_ql.robot.interface import TICK_SECONDS, Reading
from robot_ql.robot.sensors import Lidar
from robot_ql.robot.spec import RobotSpec

MAX_POINTS, MAX_SCANS = 50_000_000, 500_000
_NO_PINGS = np.empty((0, 3))


@dataclass(frozen=True, eq=False)
class Log:
    """A robot's description, and its readings in the order in which they were logged."""

    path: Path
    robot: RobotSpec
    readings: list[Reading]

    @property
    def lidar(self) -> Lidar:
        if not self.robot.lidar:
            raise InputError(f"{self.path}: was recorded by a robot with no lidar. Give a log that has lidar scans.")
        return self.robot.lidar


class LoggedLidar(Lidar):
    """Another robot's lidar, of any make, mounted anywhere and with any range."""

    model: str = "logged"
    x: float = 0
    y: float = 0
    max_range: float = 8

    @property
    def min_range(self) -> float:
        return 0.0

    @property
    def turns_per_second(self) -> float:
        """Each reading holds a whole scan."""
        return 1 / TICK_SECONDS


def logged_robot(path: Path, mount: Pose, max_range: float) -> RobotSpec:
    """The robot of a log that describes only its lidar. The rest is the default robot's, without sonars."""
    lidar = LoggedLidar(x=mount.x, y=mount.y, heading_deg=math.degrees(mount.heading), max_range=max_range)
    return RobotSpec.model_validate({"name": path.name, "sonars": "none"}).model_copy(update={"lidar": lidar})


def scan_reading(time: float, angles: Floats, ranges: Floats, odometry: Pose, times: Floats | None = None) -> Reading:
    """A reading that has only a scan and an odometry pose. Without `times`, every point is of the reading's moment."""
    scan = np.empty((len(ranges), 3))
    scan[:, 0], scan[:, 1], scan[:, 2] = angles, ranges, time if times is None else times
    return Reading(time, (0, 0), _NO_PINGS, False, math.nan, False, 0, scan, odometry)


def check_size(path: Path, scans: int, points: int) -> None:
    if scans > MAX_SCANS or points > MAX_POINTS:
        raise InputError(
            f"{path}: longer than the limit of {MAX_SCANS:,} scans or {MAX_POINTS // 10**6} million points. "
            "Cut it into shorter logs."
        )
