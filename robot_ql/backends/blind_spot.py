"""Driving while a sonar that looks ahead is silent, as a copy of the HC-SR04 is for a second after it hears no echo."""

import math

from firmware_bridge.drivers import Sample
from robot_ql.robot.spec import RobotSpec

_AHEAD_DEG = 30
_CREEP_SPEED = 0.1
# Any HC-SR04 is busy for 38 ms after hearing nothing, which may cost it a turn.
_BRIEF_SECONDS = 0.1


class BlindSpot:
    """The robot creeps along the way that the sonar last saw clear, and waits if it has turned out of that."""

    def __init__(self, robot: RobotSpec) -> None:
        self._robot = robot
        angles = () if robot.lidar else robot.sonars.angles_deg
        self._ahead = {sensor for sensor, angle in enumerate(angles) if abs(math.remainder(angle, 360)) <= _AHEAD_DEG}
        self._last_seen = dict.fromkeys(self._ahead, (0.0, 0.0))
        self._blind = self._turned_away = False

    def observe(self, sample: Sample) -> None:
        robot, (left, right) = self._robot, sample.counts
        heading_deg = 360 * (right - left) / robot.counts_per_turn * robot.wheel_radius / robot.track
        self._last_seen |= {ping.sensor: (ping.time, heading_deg) for ping in sample.pings}
        seen = (self._last_seen[sensor] for sensor in self._ahead & sample.silent_sensors)
        turns = [abs(heading_deg - heading) for time, heading in seen if sample.time - time > _BRIEF_SECONDS]
        self._blind, self._turned_away = bool(turns), max(turns, default=0.0) > robot.sonars.cone_deg

    def allowed(self, left: float, right: float) -> tuple[float, float]:
        """What may be obeyed of these wheel speeds, in rad/s."""
        forwards = (left + right) / 2
        if not self._blind or forwards <= 0:
            return left, right
        if self._turned_away:
            return left - forwards, right - forwards
        share = min(1.0, _CREEP_SPEED / self._robot.wheel_radius / forwards)
        return share * left, share * right
