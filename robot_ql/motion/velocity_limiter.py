"""From a wanted speed and turn rate to wheel speeds that keep within the robot's limits."""

import math

from robot_ql.robot.interface import TICK_SECONDS
from robot_ql.robot.spec import RobotSpec

# A wheel that stays this far below its command for so many ticks has reached what the floor allows.
_LAG, _LAGGING_TICKS = 0.015, 4
_HEADROOM = 0.03


class VelocityLimiter:
    """Limits the wheels' speeds and accelerations."""

    def __init__(self, robot: RobotSpec) -> None:
        self._top_speed, self._half_track = robot.top_speed, robot.track / 2
        self._top_turn_rate = math.radians(robot.top_turn_rate_deg)
        self._step = robot.acceleration * TICK_SECONDS
        self._lagging = 0
        self._last_fastest = 0.0
        self.speeds = (0.0, 0.0)
        """The last command, in metres a second at the left and right rims."""

    def command(self, speed: float, turn_rate: float, measured: tuple[float, float]) -> tuple[float, float]:
        swing = max(-self._top_turn_rate, min(turn_rate, self._top_turn_rate)) * self._half_track
        left, right = speed - swing, speed + swing
        fastest = max(abs(left), abs(right), 1e-9)
        reachable = self._reachable(max(abs(measured[0]), abs(measured[1])))
        if fastest > reachable:
            # Both wheels give way together, which keeps the curve. The outer one goes on asking for a
            # little more, which is how the end of a slow floor is noticed.
            share = reachable / fastest
            probing = min(reachable + _HEADROOM, fastest, self._top_speed) / fastest
            left *= probing if abs(left) > 0.97 * fastest else share
            right *= probing if abs(right) > 0.97 * fastest else share
        last_left, last_right = self.speeds
        faster, tighter = ((left + right - last_left - last_right) / 2, (right - left - last_right + last_left) / 2)
        share = min(1.0, self._step / max(abs(faster) + abs(tighter), 1e-9))
        if share < 1:
            if faster * (last_left + last_right) > 0:
                # Steering comes before speeding up, but shares with braking.
                tighter = math.copysign(min(abs(tighter), self._step), tighter)
                faster, share = math.copysign(self._step - abs(tighter), faster), 1.0
            left, right = last_left + share * (faster - tighter), last_right + share * (faster + tighter)
        self.speeds = left, right
        return self.speeds

    def _reachable(self, fastest: float) -> float:
        commanded = max(abs(self.speeds[0]), abs(self.speeds[1]))
        held_back = commanded - fastest > _LAG and abs(fastest - self._last_fastest) < _LAG
        self._lagging = self._lagging + 1 if held_back else 0
        self._last_fastest = fastest
        # A wheel that barely turns is stalled or in its dead band, and asking less of it would not help.
        slow_floor = self._lagging >= _LAGGING_TICKS and fastest > 0.08 * self._top_speed
        return fastest if slow_floor else self._top_speed
