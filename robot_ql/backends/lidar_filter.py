"""What a real lidar shows of the room, and whether that is recent enough to drive by."""

import math

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.robot.spec import RobotSpec

STARTING_TICKS = 80
"""How long a lidar may take to spin up."""
_SECTORS = 8
_STALE_SECONDS = 0.4
_BODY_MARGIN = 0.015


def on_robot(scan: Floats, robot: RobotSpec) -> Floats:
    """A row for each point that had a return: metres forward and left of the axle's middle, and time."""
    assert robot.lidar is not None
    angles, metres, times = scan[np.isfinite(scan[:, 1])].T
    angles = angles + math.radians(robot.lidar.heading_deg)
    x, y = robot.lidar.x + metres * np.cos(angles), robot.lidar.y + metres * np.sin(angles)
    return np.column_stack([x, y, times])


def blind_advice(port: str) -> str:
    return (
        f"The lidar on {port} gives no scan. Check that it spins, that nothing covers it, that it has 5 V, "
        "and that `lidar=` names its model and its port."
    )


class LidarFilter:
    """Drops the points that fall on the robot itself, and tells whether the scan is fresh."""

    def __init__(self, robot: RobotSpec) -> None:
        assert robot.lidar is not None
        self._robot, self._max_range = robot, robot.lidar.max_range
        self._swept_at, self._return_at = np.full(_SECTORS, -np.inf), -math.inf

    def take(self, scan: Floats) -> Floats:
        """Without the points that struck the robot itself, such as the posts of a deck above the lidar."""
        self._swept_at[(scan[:, 0] / math.tau % 1 * _SECTORS).astype(int) % _SECTORS] = scan[:, 2]
        points, keep = on_robot(scan, self._robot), np.ones(len(scan), dtype=bool)
        outside = np.hypot(points[:, 0], points[:, 1]) > self._robot.radius + _BODY_MARGIN
        keep[np.isfinite(scan[:, 1])] = outside
        self._return_at = float(points[outside, 2].max(initial=self._return_at))
        scan = scan[keep]
        scan[scan[:, 1] > self._max_range, 1] = np.inf
        return scan

    def fresh(self, now: float) -> bool:
        """It has lately looked all round, and seen something."""
        return now - min(float(self._swept_at.min()), self._return_at) < _STALE_SECONDS
