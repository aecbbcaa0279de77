"""Dead reckoning, and where each sensor stood when it fired."""

import math

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.compiled import kernel
from robot_ql.geometry import Pose, wrap
from robot_ql.robot.interface import Reading
from robot_ql.robot.sensors import Lidar
from robot_ql.robot.spec import RobotSpec


class Odometer:
    """The motion from each reading to the next, by the encoder counts or by the odometry pose that a log has."""

    def __init__(self, robot: RobotSpec, first: Reading) -> None:
        self._metres_per_count = math.tau * robot.wheel_radius / robot.counts_per_turn
        self._track, self._last = robot.track, first
        self.rolled = (0.0, 0.0)
        """Metres that the left and right rims rolled in the last step."""
        self.sideways = 0.0
        """Metres to the left that an odometry pose moved besides, which no rolling accounts for."""
        self.seconds = 1e-3
        """How long the last step took: a millisecond at least, since a log's clock may run backwards."""

    @property
    def wheel_speeds(self) -> tuple[float, float]:
        """Metres a second at the left and right rims, in the last step."""
        return self.rolled[0] / self.seconds, self.rolled[1] / self.seconds

    def step(self, reading: Reading) -> Pose:
        """The robot's new pose as seen from its last one: metres forward, metres to the left, and the turn."""
        last, self._last = self._last, reading
        self.seconds = max(reading.time - last.time, 1e-3)
        if reading.odometry and last.odometry:
            forward, aside = last.odometry.offset_of(reading.odometry.x, reading.odometry.y)
            turn = wrap(reading.odometry.heading - last.odometry.heading)
            rolled, self.sideways = Pose(0.0, 0.0, turn / 2).offset_of(forward, aside)
            self.rolled = rolled - turn * self._track / 2, rolled + turn * self._track / 2
            return Pose(forward, aside, turn)
        left = (reading.counts[0] - last.counts[0]) * self._metres_per_count
        right = (reading.counts[1] - last.counts[1]) * self._metres_per_count
        self.rolled = left, right
        forward, turn = (left + right) / 2, (right - left) / self._track
        return Pose(forward * math.cos(turn / 2), forward * math.sin(turn / 2), turn)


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
