"""The control loop of a robot that has no plan: its pose and its map both come from SLAM."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.floorplan.plan import NO_ROOM
from robot_ql.localization.odometry import Odometer, lidar_mount, place_beams
from robot_ql.localization.scan_points import end_points
from robot_ql.mapping.slam import Slam
from robot_ql.motion.collision_monitor import CollisionMonitor
from robot_ql.motion.velocity_limiter import VelocityLimiter
from robot_ql.navigation.base_loop import BaseLoop
from robot_ql.navigation.control_loop import Tick
from robot_ql.robot.battery.estimator import BatteryEstimator
from robot_ql.robot.interface import TICK_SECONDS, Reading, Robot
from robot_ql.robot.spec import RobotSpec

_REVERSING_SPEED, _CLEAR_BEHIND = 0.1, 0.08
_STRAY_ECHOES = 100


class MappingLoop(BaseLoop):
    """Each tick limits a command, steps the robot, and updates the map and the battery's estimate."""

    def __init__(self, robot: Robot, spec: RobotSpec, slam: Slam, reading: Reading) -> None:
        """`reading` is the robot's latest, which `slam` has had."""
        assert spec.lidar
        self._robot, self.spec, self.slam, self.reading = robot, spec, slam, reading
        self.watchers: list[Callable[[Tick], object]] = []
        self.pose, self.time, self.gauge = slam.pose, reading.time, BatteryEstimator(spec, reading)
        self._wheels, self.safety = VelocityLimiter(spec), CollisionMonitor(spec)
        self._odometer, self._mount = Odometer(spec, reading), lidar_mount(spec.lidar)
        self._scans: deque[Floats] = deque(maxlen=math.ceil(1 / spec.lidar.turns_per_second / TICK_SECONDS) + 1)

    def tick(self, speed: float, turn_rate: float, *, docking: bool = False) -> None:
        """Aim for a speed and turn rate, within the limits. While `docking`, the dock ahead is no reason to stop."""
        spec, last = self.spec, self.reading
        if last.bumper and sum(self._wheels.speeds) > 0:
            self._wheels.speeds = 0.0, 0.0
        speed = self.safety.allowed(speed, last.bumper, docking)
        left, right = self._wheels.command(speed, turn_rate, self._odometer.wheel_speeds)
        command = left / spec.wheel_radius, right / spec.wheel_radius
        self.reading = reading = self._robot.step(*command)
        self.slam.update(reading)
        self.pose, self.time = self.slam.pose, reading.time
        self.safety.observe(reading.pings, reading.scan)
        self.gauge.update(reading, command)
        self._scans.append(reading.scan)
        self._odometer.step(reading)
        for watcher in self.watchers:
            watcher(Tick(self.time, self.pose, NO_ROOM, command, self.gauge.charge, 0.0, not self.slam.lost))

    @property
    def lost(self) -> bool:
        """Its scans fit nothing. In the middle of a hall, where nothing is in range, it goes on by its wheels."""
        return self.slam.lost and len(self.echoes()) > _STRAY_ECHOES

    def reverse(self, metres: float, allowed: Callable[[float, float], bool]) -> None:
        """As far as the lidar shows nothing behind, and the robot's centre is `allowed` to go."""
        start, deadline, radius = self.pose, self.time + 2 + 3 * metres / _REVERSING_SPEED, self.spec.radius
        while math.dist(start.point, self.pose.point) < metres and self.time < deadline:
            ahead, aside = self.echoes().T
            in_the_way = (ahead < 0) & (np.hypot(ahead + _CLEAR_BEHIND, aside) < radius + 0.01)
            if in_the_way.sum() > 1 or not allowed(*self.pose.ahead(-_CLEAR_BEHIND).point):
                break
            self.tick(-_REVERSING_SPEED, 0.0)
        self.halt()

    def echoes(self) -> Floats:
        """The lidar's last whole turn, in metres ahead of the robot and to its left. It holds at low speed."""
        scan = np.concatenate(self._scans)
        beams = place_beams(scan[np.isfinite(scan[:, 1])], self._mount, (0.0, 0.0, 0.0), self.time, 0.0, 0.0, True)
        return end_points(beams)
