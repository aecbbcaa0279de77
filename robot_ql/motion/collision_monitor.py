"""The speed from which the robot can still stop short of what its sensors see, or its plan forbids."""

import math
from collections import deque

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.compiled import inlined, kernel
from robot_ql.floorplan.grid import RESOLUTION
from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Pose
from robot_ql.localization.odometry import lidar_mount, sonar_mounts
from robot_ql.robot.interface import TICK_SECONDS
from robot_ql.robot.spec import RobotSpec

_STANDOFF_AHEAD, _STANDOFF_ASIDE = 0.07, 0.025
_REACTION_SECONDS = 0.25
_FURTHEST_BRAKING = 3.0


class CollisionMonitor:
    """The speed limit that the nearest echo and the plan allow."""

    def __init__(self, robot: RobotSpec, plan: Plan | None = None) -> None:
        self._plan = plan
        self.horizon = robot.top_speed * (_REACTION_SECONDS + robot.top_speed / (2 * robot.acceleration))
        """Metres that it takes to stop from top speed."""
        self._radius, self._braking = robot.radius, robot.acceleration
        self._mounts = sonar_mounts(robot, robot.radius)
        # The last two pings of each sensor count, so that one lost echo does not release the brake.
        self._rooms = np.full((len(self._mounts), 2), np.inf)
        lidar = robot.lidar
        self._lidar_mount = lidar_mount(lidar)[0] if lidar else None
        # A lidar is blind close up, so the robot stops before anything gets that close.
        self._blind = max(lidar.x + lidar.min_range - robot.radius - _STANDOFF_ASIDE, 0.0) if lidar else 0.0
        self._scanned: deque[float] = deque(
            maxlen=math.ceil(1 / lidar.turns_per_second / TICK_SECONDS) + 1 if lidar else 1
        )
        self.speed_limit = math.inf

    def observe(self, pings: Floats, scan: Floats, pose: Pose | None = None) -> None:
        room = _room_by_sonars(pings, self._mounts, self._radius, self._rooms)
        if pose and (plan := self._plan):
            room = min(room, _room_on_plan(plan.clearance, plan.grid.origin, pose[:], self._radius, self.horizon))
        if self._lidar_mount is not None:
            self._scanned.append(_room_by_lidar(scan, self._lidar_mount, self._radius) - self._blind)
            room = min(room, *self._scanned)
        self.speed_limit = self.speed_within(room)

    def allowed(self, speed: float, bumped: bool, docking: bool) -> float:
        """While `docking`, only the bumper stops the robot."""
        return speed if speed <= 0 else 0.0 if bumped else speed if docking else min(speed, self.speed_limit)

    def speed_within(self, room: float) -> float:
        lag = self._braking * _REACTION_SECONDS
        return math.sqrt(lag * lag + 2 * self._braking * max(room, 0.0)) - lag


@inlined
def _room(mount: Floats, angle: float, distance: float, radius: float) -> float:
    """How far the robot may go straight on before it is as near to an echo as it should get."""
    ahead, aside = mount[0] + distance * math.cos(angle), abs(mount[1] + distance * math.sin(angle))
    half_width = radius + _STANDOFF_ASIDE
    if not (ahead > 0.2 * radius and aside < half_width):
        return math.inf
    nose = math.sqrt(half_width**2 - aside**2) + (_STANDOFF_AHEAD - _STANDOFF_ASIDE) * (1 - aside / half_width)
    return float(ahead - nose)


@kernel
def _room_on_plan(
    clearance: Floats, origin: tuple[float, float], pose: tuple[float, float, float], radius: float, horizon: float
) -> float:
    """The same for the plan, which alone shows keep-out zones. A robot that is too close may still move away."""
    x, y = (pose[0] - origin[0]) / RESOLUTION, (pose[1] - origin[1]) / RESOLUTION
    cos, sin, least = math.cos(pose[2]) / 2, math.sin(pose[2]) / 2, radius - RESOLUTION / 2.5
    for step in range(int(2 * horizon / RESOLUTION) + 2):
        row, column = int(y + step * sin), int(x + step * cos)
        if not (0 <= row < clearance.shape[0] and 0 <= column < clearance.shape[1]):
            break
        if step == 0:
            least = min(least, clearance[row, column] - 1e-3)
        elif clearance[row, column] < least:
            return (step - 1) * RESOLUTION / 2
    return math.inf


@kernel
def _room_by_sonars(pings: Floats, mounts: Floats, radius: float, rooms: Floats) -> float:
    for ping in pings:
        sensor = int(ping[0])
        rooms[sensor, 1] = rooms[sensor, 0]
        rooms[sensor, 0] = _room(mounts[sensor], mounts[sensor, 2], ping[1], radius)
    return float(rooms.min()) if len(rooms) else math.inf


@kernel
def _room_by_lidar(scan: Floats, mount: Floats, radius: float) -> float:
    """By the second nearest point, since one alone may be a speck of dust."""
    nearest = second = math.inf
    for point in range(len(scan)):
        if scan[point, 1] < _FURTHEST_BRAKING:
            room = _room(mount, mount[2] + scan[point, 0], scan[point, 1], radius)
            nearest, second = min(nearest, room), min(second, max(nearest, room))
    return second
