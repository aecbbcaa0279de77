"""Noticing that the robot is getting nowhere."""

import math

from robot_ql.geometry import Pose, wrap
from robot_ql.robot.spec import RobotSpec

_ENOUGH_METRES, _ENOUGH_RADIANS = 0.1, 0.7
# Turning on the spot is progress only until the robot has had time to face any way.
_MOST_TURNS = 5
_SLOWEST_FLOOR = 0.1


class ProgressChecker:
    """Tells when the pose has hardly changed for too long."""

    def __init__(self, robot: RobotSpec, time: float, pose: Pose) -> None:
        turning = _ENOUGH_RADIANS / math.radians(robot.top_turn_rate_deg)
        self._patience = 2 + turning + _ENOUGH_METRES / (_SLOWEST_FLOOR * robot.top_speed)
        self._since, self._anchor, self._turns = time, pose, 0

    def stalled(self, time: float, pose: Pose) -> bool:
        anchor = self._anchor
        if math.hypot(pose.x - anchor.x, pose.y - anchor.y) > _ENOUGH_METRES:
            self._since, self._anchor, self._turns = time, pose, 0
        elif abs(wrap(pose.heading - anchor.heading)) > _ENOUGH_RADIANS and self._turns < _MOST_TURNS:
            self._since, self._anchor, self._turns = (time, anchor._replace(heading=pose.heading), self._turns + 1)
        return time - self._since > self._patience
