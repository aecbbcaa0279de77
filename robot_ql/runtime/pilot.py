"""The one control loop. It never sleeps, never reads the wall clock and never asks what kind of robot it drives."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.floorplan.discretizer import room_discretizer
from robot_ql.floorplan.plan import NO_ROOM, Plan
from robot_ql.floorplan.robot_file import RobotSpec
from robot_ql.geometry import Pose, wrap
from robot_ql.localization.gauge import Gauge
from robot_ql.localization.localizer import Localizer
from robot_ql.localization.odometry import lidar_mount, place_beams
from robot_ql.localization.search import find_pose, without_doorways
from robot_ql.motion.obstacles import SensedObstacles
from robot_ql.motion.safety import SafetyStop
from robot_ql.motion.wheels import Wheels
from robot_ql.robot import TICK_SECONDS, Robot
from robot_ql.tasks.actions import Interrupt, Status, Stop

_LOOK_TURN, _LOOK_TURN_RATE = math.radians(210), 1.2
_ELSEWHERE_METRES, _ELSEWHERE_RADIANS = 0.5, 0.6
_SCAN_TICKS = 4
_MOST_UNCERTAINTY_FOR_MARKS = 0.15
_FOUND_METRES, _FOUND_RADIANS = 0.04, 0.05
_REVERSING_SPEED = 0.12
_TICKS_BETWEEN_CHECKS, _PACE_PRIOR_TICKS = 5, 30


class Tick(NamedTuple):
    time: float
    estimate: Pose
    room: int
    wheels: tuple[float, float]
    """Commanded rad/s."""
    charge: float


class CutShortError(Exception):
    """Ends the action in hand, from however deep in it."""

    def __init__(self, stop: Stop) -> None:
        self.stop = stop


def check_can_see(robot: RobotSpec) -> None:
    if not robot.sonars.angles_deg and not robot.lidar:
        raise InputError(
            f"robot '{robot.name}': has no range sensor, and encoders alone lose their way within a few rooms. "
            "Give it `sonars` or a `lidar`."
        )


def find_start(plan: Plan, robot: Robot) -> Pose | None:
    """Where a robot with a lidar stands, found without moving. None unless one pose alone fits what it sees."""
    if not plan.robot.lidar:
        raise InputError("--start: only a robot with a lidar can find itself. Give a room, `charger` or x,y,deg.")
    scan = np.concatenate([robot.step(0.0, 0.0).scan for _ in range(_SCAN_TICKS)])
    origin = Pose(0.0, 0.0, 0.0)
    beams = place_beams(scan, lidar_mount(plan.robot.lidar), origin[:], 0.0, 0.0, 0.0, True)
    found = find_pose(plan, beams, origin, believed=False)
    return found if found and plan.room_at(*found.point) != NO_ROOM else None


class Pilot:
    def __init__(
        self,
        plan: Plan,
        robot: Robot,
        start: Pose,
        rng: np.random.Generator,
        watchers: Sequence[Callable[[Tick], object]] = (),
    ) -> None:
        check_can_see(plan.robot)
        self.plan, self._robot, self._watchers = plan, robot, watchers
        self._wheels, self._safety = Wheels(plan.robot), SafetyStop(plan)
        self.obstacles = SensedObstacles(plan)
        self.reading = robot.step(0.0, 0.0)
        self._started = self.reading.time
        self.localizer = Localizer(plan, start, self.reading, rng)
        self.gauge = Gauge(plan.robot, self.reading)
        self._rooms = room_discretizer(plan, start.point)
        self.pose, self.room, self.time = self.localizer.pose, self._rooms.region, 0.0
        self.metres = 0.0
        """How far the faster wheel has rolled."""
        self.new_obstacle = False
        """The last tick marked something that the plan does not show."""
        self._interrupt: Interrupt | None = None
        self._ticks, self._metres_before = 0, 0.0

    def begin(self, interrupt: Interrupt | None) -> None:
        """Start an action, which `interrupt` may cut short."""
        self._interrupt, self._ticks, self._metres_before = interrupt, 0, self.metres

    def tick(self, speed: float, turn_rate: float, *, docking: bool = False, trusting: bool = True) -> None:
        """Aim for a speed and turn rate, within the limits, for one tick.

        While `docking`, the dock ahead is no reason to stop. While not `trusting` the pose, nothing is marked on
        the plan or corrected by it.
        """
        wheels, localizer = self._wheels, self.localizer
        if self.reading.bumper and sum(wheels.speeds) > 0:
            wheels.speeds = 0.0, 0.0
        if speed > 0:
            speed = 0.0 if self.reading.bumper else speed if docking else min(speed, self._safety.speed_limit)
        left, right = wheels.command(speed, turn_rate, localizer.wheel_speeds)
        radius = self.plan.robot.wheel_radius
        command = left / radius, right / radius
        self.reading = reading = self._robot.step(*command)
        localizer.update(reading, trusting)
        self._safety.observe(reading.pings, reading.scan, localizer.pose)
        self.gauge.update(reading, command)
        self.metres += max(map(abs, localizer.wheel_speeds)) * TICK_SECONDS
        marking = trusting and localizer.uncertainty < _MOST_UNCERTAINTY_FOR_MARKS
        self.new_obstacle = marking and self.obstacles.observe(localizer.beams)
        if marking and len(localizer.scan):
            self.new_obstacle |= self.obstacles.observe_scan(localizer.scan)
        self.pose = pose = localizer.pose
        self.room, self.time = self._rooms.update(pose.x, pose.y), reading.time - self._started
        if self._watchers:
            tick = Tick(self.time, pose, self.room, command, self.gauge.charge)
            for watcher in self._watchers:
                watcher(tick)
        if self._interrupt:
            self._ask(self._interrupt)

    def _ask(self, interrupt: Interrupt) -> None:
        self._ticks += 1
        if self._ticks % _TICKS_BETWEEN_CHECKS == 0:
            needed = (self.metres - self._metres_before) / (self.plan.robot.top_speed * TICK_SECONDS)
            pace = (self._ticks + _PACE_PRIOR_TICKS) / (needed + _PACE_PRIOR_TICKS)
            if interrupt(Status(self.pose.point, self.gauge.charge, pace, self.gauge.reserve)):
                raise CutShortError(Stop.INTERRUPTED)

    def halt(self) -> None:
        while self._wheels.speeds != (0.0, 0.0):
            self.tick(0.0, 0.0)

    def wait(self, seconds: float) -> None:
        self.halt()
        for _ in range(round(seconds / TICK_SECONDS)):
            self.tick(0.0, 0.0)

    def reverse(self, metres: float) -> None:
        """No sensor looks backwards, so this goes only as far as the plan and the marked obstacles allow."""
        start, deadline = self.pose, self.time + 2 + 3 * metres / _REVERSING_SPEED
        while math.dist(start.point, self.pose.point) < metres and self.time < deadline:
            behind = self.pose.ahead(-0.06)
            here, there = self.plan.clearance_at(*self.pose.point), self.plan.clearance_at(*behind.point)
            rear = np.array([self.pose.ahead(-self.plan.robot.radius - 0.05).point])
            if there < min(here, self.plan.least_clearance) or self.obstacles.crowds(rear, 0.06):
                break
            self.tick(-_REVERSING_SPEED, 0.0)
        self.halt()

    def relocalize(self) -> None:
        """Look all round and match that to the plan. Returns only if the robot is about where it thought."""
        self.halt()
        beams = self._look_around()
        believed = self.pose
        found = find_pose(self.plan, without_doorways(self.plan, self.room, beams), believed)
        if found is None or self.plan.room_at(*found.point) == NO_ROOM:
            raise CutShortError(Stop.LOST)
        # A look round that shows only one wall of a large hall has not narrowed anything down.
        enclosed = np.isfinite(beams[:, 3]).mean() > 0.7
        spread = _FOUND_METRES if enclosed else max(self.localizer.spread, _FOUND_METRES)
        self.localizer.reset(found, spread, _FOUND_RADIANS)
        self.obstacles.forget()
        self._rooms = room_discretizer(self.plan, found.point)
        moved = (
            math.dist(found.point, believed.point) > _ELSEWHERE_METRES
            or abs(wrap(found.heading - believed.heading)) > _ELSEWHERE_RADIANS
            or self._rooms.region != self.room
        )
        self.pose, self.room = self.localizer.pose, self._rooms.region
        if moved:
            raise CutShortError(Stop.MOVED)

    def _look_around(self) -> Floats:
        """A lidar sees all round by itself. Sonars need the robot to turn."""
        beams: list[Floats] = []
        to_turn, deadline = 0.0 if self.plan.robot.lidar else _LOOK_TURN, self.time + 20
        while (turning := to_turn > 0 and self.time < deadline) or any(self._wheels.speeds) or len(beams) < _SCAN_TICKS:
            heading = self.pose.heading
            self.tick(0.0, _LOOK_TURN_RATE if turning else 0.0, trusting=False)
            to_turn -= wrap(self.pose.heading - heading) if turning else 0.0
            beams.append(self.localizer.sightings)
        return np.concatenate(beams)
