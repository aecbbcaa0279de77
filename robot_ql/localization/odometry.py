"""Dead reckoning, and where each sensor stood when it fired."""

import math

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.compiled import kernel
from robot_ql.robot.sensors import Lidar
from robot_ql.robot.spec import RobotSpec


def sonar_mounts(robot: RobotSpec, radius: float) -> Floats:
    """A row for each sensor: forward, left and heading on the robot."""
    angles = np.radians(np.array(robot.sonars.angles_deg, dtype=float))
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), angles])


def lidar_mount(lidar: Lidar) -> Floats:
    return np.array([(lidar.x, lidar.y, math.radians(lidar.heading_deg))], dtype=float)


@kernel
def place_beams(
    pings: Floats,
    mounts: Floats,
    pose: tuple[float, float, float],
    now: float,
    speed: float,
    turn_rate: float,
    spinning: bool,
) -> Floats:
    """A row for each ping: the sensor's x, y and heading at the moment that it fired, and the range.

    A `spinning` sensor has one mount, and its pings begin with an angle where others have a sensor's number.
    """
    beams = np.empty((len(pings), 4))
    for row in range(len(pings)):
        sensor, age = 0 if spinning else int(pings[row, 0]), now - pings[row, 2]
        heading = pose[2] - turn_rate * age
        cos, sin = math.cos(heading), math.sin(heading)
        forward, left = mounts[sensor, 0] - speed * age, mounts[sensor, 1]
        beams[row, 0] = pose[0] + forward * cos - left * sin
        beams[row, 1] = pose[1] + forward * sin + left * cos
        beams[row, 2] = heading + mounts[sensor, 2] + (pings[row, 0] if spinning else 0.0)
        beams[row, 3] = pings[row, 1]
    return beams
