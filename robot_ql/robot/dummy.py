"""A robot with nothing behind it, on which to compile the control loop."""

import math

import numpy as np

from robot_ql.robot.interface import TICK_SECONDS, Reading
from robot_ql.robot.spec import RobotSpec


class DummyRobot:
    """Creeps round one wheel, and hears an echo from a metre away on every sensor, the lidar included."""

    def __init__(self, robot: RobotSpec) -> None:
        self._sensors, self._time = range(len(robot.sonars.angles_deg)), 0.0
        self._volts = robot.full_volts
        self._angles = np.linspace(0, math.tau, 360 if robot.lidar else 0)

    def step(self, left: float, right: float) -> Reading:
        self._time += TICK_SECONDS
        pings = np.array([(sensor, 1.0, self._time) for sensor in self._sensors]).reshape(-1, 3)
        scan = np.array([(angle, 1.0, self._time) for angle in self._angles]).reshape(-1, 3)
        return Reading(self._time, (round(100 * self._time), 0), pings, False, self._volts, False, 0, scan)

    def close(self) -> None:
        pass
