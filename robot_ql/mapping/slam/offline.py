"""Mapping a whole log."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from robot_ql.arrays import Bools, Floats
from robot_ql.errors import InputError, RobotQLError
from robot_ql.files import atomic_write
from robot_ql.mapping.slam.map_file import save_ros_map
from robot_ql.mapping.slam.occupancy import Occupancy
from robot_ql.mapping.slam.slam import Slam
from robot_ql.robot.interface import Reading
from robot_ql.robot.spec import RobotSpec

_SCANS_BETWEEN_REPORTS = 200


class Recorded(Protocol):
    """What mapping needs of a `Log`."""

    @property
    def path(self) -> Path: ...
    @property
    def robot(self) -> RobotSpec: ...
    @property
    def readings(self) -> Sequence[Reading]: ...


@dataclass(frozen=True, eq=False)
class MappedLog:
    """A log's map, and the pose of the robot's centre at each scan, in the log's own order."""

    name: str
    occupancy: Occupancy
    times: Floats
    poses: Floats
    lost: Bools
    keyframes: int
    loop_closures: int
    cpu_seconds: float
    """Reading the file and compiling are left out."""

    def save(self, yaml_path: str | Path) -> Path:
        """As a ROS map. Returns the path of its image."""
        return save_ros_map(self.occupancy, yaml_path)

    def save_trace(self, path: str | Path) -> None:
        with atomic_write(Path(path)) as file:
            for moment, pose in zip(self.times.tolist(), self.poses.round(5).tolist(), strict=True):
                file.write(json.dumps({"t": round(moment, 6), "estimate": pose}).encode() + b"\n")


def map_log(log: Recorded, on_progress: Callable[[int, int], None] | None = None) -> MappedLog:
    """The map of a log from `read_log`, in the frame of the robot's first pose."""
    if not (log.robot.lidar and any(len(reading.scan) for reading in log.readings)):
        raise InputError(f"{log.path}: has no lidar scans. Give the log of a robot whose lidar was spinning.")
    Slam.warm_up()
    began, slam, lost = time.process_time(), Slam(log.robot, live=False), []
    try:
        for number, reading in enumerate(log.readings):
            slam.update(reading)
            lost.append(slam.lost)
            if on_progress and number % _SCANS_BETWEEN_REPORTS == 0:
                on_progress(number, len(log.readings))
        slam.finish()
        occupancy = slam.occupancy()
    except InputError as error:
        raise InputError(f"{log.path}: {error}") from None
    if not (occupancy.free.any() and occupancy.occupied.any()):
        raise RobotQLError(
            f"{log.path}: its scans show too little to make a map. Check that the lidar is uncovered and has walls "
            "within its range, and record for longer."
        )
    times, poses = np.array([reading.time for reading in log.readings]), slam.trajectory()
    seconds = time.process_time() - began
    return MappedLog(
        log.path.name, occupancy, times, poses, np.array(lost), slam.keyframes, slam.loop_closures, seconds
    )
