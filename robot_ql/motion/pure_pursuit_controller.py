"""Pure pursuit: steer for a point a little way along the path, and brake in time for its bends and its end."""

import math

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.compiled import kernel
from robot_ql.geometry import Pose
from robot_ql.robot.spec import RobotSpec

_MOST_STEERING_GAIN = 2.6
_LOOKAHEAD_TIGHT, _LOOKAHEAD_OPEN = 0.13, 0.26
# The heading errors at which the robot turns on the spot.
_PIVOT_TIGHT, _PIVOT_OPEN = 0.6, 1.7
_TIGHT_GAP, _OPEN_GAP = 0.04, 0.125
_CREEP_SPEED, _SPEED_FOR_EACH_METRE_OF_GAP = 0.105, 2.3
# Metres by which a heading error may carry the robot sideways while it is being corrected.
_MOST_DRIFT = 0.135
_NEAR_END_POINTS, _BEND_POINTS = 8, 4


class PurePursuit:
    """The controller that follows one path."""

    def __init__(self, robot: RobotSpec, path: Floats, stop_at_end: bool) -> None:
        self.path = path
        self.passed = 0
        """The number of the path's point that the robot has come to."""
        self._target = 0
        self._radius, self._spin_up = robot.radius, robot.acceleration / robot.track
        # Wheels that are slow to change speed need gentler steering, towards a point that is further ahead.
        self._gain = min(_MOST_STEERING_GAIN, 1.45 * math.sqrt(self._spin_up))
        self._lookahead_seconds = 1.4 / self._gain
        self._braking = robot.acceleration if stop_at_end else math.inf
        self._speeds = _speed_profile(path, robot.top_speed, robot.acceleration, stop_at_end)

    def steer(self, pose: Pose, clearance: float) -> tuple[float, float]:
        """The speed and turn rate to aim for."""
        gap = clearance - self._radius
        self.passed, self._target, speed, error = _steer(
            self.path, self._speeds, self.passed, self._target, *pose, gap, self._braking, self._lookahead_seconds
        )
        # No faster a turn than the wheels can stop again in time.
        return speed, math.copysign(min(self._gain * abs(error), math.sqrt(2 * self._spin_up * abs(error))), error)

    def at_end(self, pose: Pose, within: float) -> bool:
        return self.passed >= len(self.path) - 1 - _NEAR_END_POINTS and math.dist(pose.point, self.path[-1]) < within


@kernel
def _speed_profile(path: Floats, top_speed: float, acceleration: float, stop_at_end: bool) -> Floats:
    """For each point, the speed that its bend allows and from which all that follows can be braked for."""
    speeds, last = np.empty(len(path)), len(path) - 1
    speed = 0.0 if stop_at_end else top_speed
    for point in range(last, -1, -1):
        if point < last:
            step = math.hypot(path[point + 1, 0] - path[point, 0], path[point + 1, 1] - path[point, 1])
            speed = min(math.sqrt(speed * speed + acceleration * step), top_speed)
        before, after = max(point - _BEND_POINTS, 0), min(point + _BEND_POINTS, last)
        in_x, in_y = path[point, 0] - path[before, 0], path[point, 1] - path[before, 1]
        out_x, out_y = path[after, 0] - path[point, 0], path[after, 1] - path[point, 1]
        bend = abs(math.atan2(in_x * out_y - in_y * out_x, in_x * out_x + in_y * out_y))
        if bend > 0.05:
            speed = min(speed, math.sqrt(acceleration * (math.hypot(in_x, in_y) + math.hypot(out_x, out_y)) / bend))
        speeds[point] = max(speed, min(_CREEP_SPEED, top_speed))
    return speeds


@kernel
def _steer(
    path: Floats,
    speeds: Floats,
    passed: int,
    target: int,
    x: float,
    y: float,
    heading: float,
    gap: float,
    end_braking: float,
    lookahead_seconds: float,
) -> tuple[int, int, float, float]:
    """The points passed and aimed at, the speed, and the heading's error."""
    openness = min(max((gap - _TIGHT_GAP) / (_OPEN_GAP - _TIGHT_GAP), 0.0), 1.0)
    allowed = speeds[passed]
    furthest = max(_LOOKAHEAD_OPEN, lookahead_seconds * allowed)
    lookahead = _LOOKAHEAD_TIGHT + openness * (furthest - _LOOKAHEAD_TIGHT)
    # The target never moves back, so a path that doubles back on itself is followed to its end.
    target = max(target, passed)
    while target < len(path) - 1 and math.hypot(path[target, 0] - x, path[target, 1] - y) < lookahead:
        target += 1
    passed, nearest = max(passed, target - int(_NEAR_END_POINTS * furthest / _LOOKAHEAD_OPEN)), math.inf
    for point in range(passed, target + 1):
        distance = math.hypot(path[point, 0] - x, path[point, 1] - y)
        if distance <= nearest:
            nearest, passed = distance, point
    dx, dy = path[target, 0] - x, path[target, 1] - y
    error = (math.atan2(dy, dx) - heading + math.pi) % math.tau - math.pi
    pivot = _PIVOT_TIGHT + openness * (_PIVOT_OPEN - _PIVOT_TIGHT)
    speed = min(allowed, _CREEP_SPEED + _SPEED_FOR_EACH_METRE_OF_GAP * max(gap - _TIGHT_GAP, 0.0))
    speed = min(speed * max(1 - (error / pivot) ** 2, 0.0), _MOST_DRIFT / lookahead_seconds / (abs(error) + 1e-9))
    if target == len(path) - 1:
        speed = min(speed, math.sqrt(end_braking * (math.hypot(dx, dy) + 1e-6)))
    return passed, target, speed, error
