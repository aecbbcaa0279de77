"""The one control loop. It never sleeps, never reads the wall clock and never asks what kind of robot it drives."""

import math
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.floorplan.discretizer import room_discretizer
from robot_ql.floorplan.plan import NO_ROOM, Plan
from robot_ql.geometry import Pose
from robot_ql.localization.hint import same_pose
from robot_ql.localization.hypotheses import Hypotheses
from robot_ql.localization.localizer import Localizer
from robot_ql.motion.collision_monitor import CollisionMonitor
from robot_ql.motion.keep_out_filter import KeepOutFilter
from robot_ql.motion.obstacle_layer import ObstacleLayer
from robot_ql.motion.velocity_limiter import VelocityLimiter
from robot_ql.navigation.actions import ActionFeedback, ActionStatus, Interrupt
from robot_ql.navigation.base_loop import BaseLoop
from robot_ql.robot.battery.estimator import BatteryEstimator
from robot_ql.robot.interface import TICK_SECONDS, Reading, Robot
from robot_ql.robot.spec import RobotSpec

_LOOK_OVERLAP, _LOOK_TURN_RATE, _LONGEST_LOOK_SECONDS = math.radians(30), 1.2, 150
_SCAN_TICKS = 8
_AT_BRINK_SPEED = 0.03
_REVERSING_SPEED = 0.12
_TICKS_BETWEEN_CHECKS, _PACE_PRIOR_TICKS = 5, 30


class Tick(NamedTuple):
    """What the robot believes, and has told its wheels, at the end of one control tick."""

    time: float
    estimate: Pose
    room: int
    wheels: tuple[float, float]
    """Commanded rad/s."""
    charge: float
    spread: float
    """The standard deviation of the estimate's position, along its longer axis."""
    placed: bool
    """False while the robot is finding itself, when the estimate is only its best guess."""


class CutShortError(Exception):
    """Ends the action in hand, from however deep in it."""

    def __init__(self, status: ActionStatus) -> None:
        self.status = status


class CancelledError(Exception):
    """Ends the whole trip, since `ControlLoop.cancelled` was set."""


LocalizerFactory = Callable[[Plan, Pose, Reading], Localizer]


def check_can_see(robot: RobotSpec) -> None:
    if not robot.sonars.angles_deg and not robot.lidar:
        raise InputError(
            f"robot '{robot.name}': has no range sensor, and encoders alone lose their way within a few rooms. "
            "Give it `sonars` or a `lidar`."
        )


class ControlLoop(BaseLoop):
    """Each tick limits a command, steps the robot, and updates the pose, the obstacles and the battery's estimate."""

    def __init__(
        self,
        plan: Plan,
        robot: Robot,
        start: Pose,
        localizer: LocalizerFactory = Localizer,
    ) -> None:
        check_can_see(plan.robot)
        self.plan, self._robot = plan, robot
        self.watchers: list[Callable[[Tick], object]] = []
        self.cancelled = False
        """Any thread may set this. The next tick clears it and raises CancelledError."""
        self._wheels, self._safety = VelocityLimiter(plan.robot), CollisionMonitor(plan.robot, plan)
        self.obstacles = ObstacleLayer(plan)
        self.reading = robot.step(0.0, 0.0)
        self._started = self.reading.time
        self.localizer = localizer(plan, start, self.reading)
        self.gauge = BatteryEstimator(plan.robot, self.reading)
        self._rooms = room_discretizer(plan, start.point)
        self.pose, self.room, self.time = self.localizer.pose, self._rooms.region, 0.0
        self.placed = True
        """One pose is left."""
        self.hypotheses: Hypotheses | None = None
        self.misled = False
        """The pose has turned out to be another than the one that the action in hand was chosen for."""
        self.visited = [self.room]
        """The rooms so far, in order. Those of a search are added when it is settled."""
        self.at_brink = False
        """The last tick held the robot back from a keep-out zone."""
        self._look_turn = _turn_to_see_all_round(plan.robot)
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
        the plan, corrected by it or braked for on it.
        """
        wheels, localizer = self._wheels, self.localizer
        if self.reading.bumper and sum(wheels.speeds) > 0:
            wheels.speeds = 0.0, 0.0
        speed = self._safety.allowed(speed, self.reading.bumper, docking)
        self.at_brink = False
        if speed and trusting and (berth := self.berth()):
            limit = self._safety.speed_within(berth.room(math.copysign(self._safety.horizon, speed)))
            speed, self.at_brink = max(-limit, min(speed, limit)), limit < min(abs(speed), _AT_BRINK_SPEED)
        left, right = wheels.command(speed, turn_rate, localizer.wheel_speeds)
        radius = self.plan.robot.wheel_radius
        command = left / radius, right / radius
        self.reading = reading = self._robot.step(*command)
        localizer.update(reading, trusting)
        if localizer.jumped:
            self.moved()
        if self.hypotheses and trusting:
            self._follow_candidates(self.hypotheses)
        self._safety.observe(reading.pings, reading.scan, localizer.pose if trusting else None)
        self.gauge.update(reading, command)
        self.metres += max(map(abs, localizer.wheel_speeds)) * TICK_SECONDS
        self.new_obstacle = trusting and self.obstacles.observe(localizer.beams)
        if trusting and len(localizer.scan):
            self.new_obstacle |= self.obstacles.observe_scan(localizer.scan)
        self.pose = pose = localizer.pose
        self.room, self.time = self._rooms.update(pose.x, pose.y), reading.time - self._started
        if self.placed and self.room != self.visited[-1]:
            self.visited.append(self.room)
        if self.watchers:
            tick = Tick(self.time, pose, self.room, command, self.gauge.charge, localizer.spread, self.placed)
            for watcher in self.watchers:
                watcher(tick)
        if self.cancelled:
            self.cancelled = False
            raise CancelledError
        if self._interrupt:
            self._ask(self._interrupt)

    def _ask(self, interrupt: Interrupt) -> None:
        self._ticks += 1
        if self._ticks % _TICKS_BETWEEN_CHECKS == 0:
            needed = (self.metres - self._metres_before) / (self.plan.robot.top_speed * TICK_SECONDS)
            pace = (self._ticks + _PACE_PRIOR_TICKS) / (needed + _PACE_PRIOR_TICKS)
            if interrupt(ActionFeedback(self.pose.point, self.gauge.charge, pace, self.gauge.reserve)):
                raise CutShortError(ActionStatus.INTERRUPTED)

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
            if self.at_brink:
                break
        self.halt()

    def look_around(self, trusting: bool = True, until: Callable[[], bool] | None = None) -> Floats:
        """The beams of a look all round. A lidar sees all round by itself, and sonars need the robot to turn."""
        self.halt()
        beams: list[Floats] = []
        to_turn, deadline = self._look_turn, self.time + _LONGEST_LOOK_SECONDS
        while (turning := to_turn > 0 and self.time < deadline) or any(self._wheels.speeds) or len(beams) < _SCAN_TICKS:
            self.tick(0.0, _LOOK_TURN_RATE if turning else 0.0, trusting=trusting)
            left, right = self.localizer.wheel_speeds
            to_turn = 0.0 if until and until() else to_turn - (right - left) / self.plan.robot.track * TICK_SECONDS
            beams.append(self.localizer.sightings)
        return np.concatenate(beams)

    def berth(self, widen: float = 1.0) -> KeepOutFilter | None:
        """What keep-out zones are to be given as the pose now stands, if the plan has any."""
        return KeepOutFilter(self.plan, self.localizer.outline(widen)) if self.plan.keep_out else None

    def rooms_so_far(self) -> list[int]:
        """By the leading pose, while there are several."""
        return [room for room, _ in groupby([*self.visited, *(self.hypotheses.rooms() if self.hypotheses else ())])]

    def consider(self, hypotheses: Hypotheses) -> None:
        """Drive by the leading one of several poses, until the others are ruled out."""
        self.hypotheses, self.placed = hypotheses, False
        self.moved()
        self._follow_candidates(hypotheses)

    def _follow_candidates(self, hypotheses: Hypotheses) -> None:
        hypotheses.note()
        if len(hypotheses.rivals()):
            return
        self.hypotheses, rooms = None, hypotheses.settle()
        if rooms is None:
            raise CutShortError(ActionStatus.LOST)
        if not same_pose(self.pose, self.localizer.pose):
            self.moved()
        self.visited, self.placed = [room for room, _ in groupby([*self.visited, *rooms] or [self.room])], True

    def moved(self) -> None:
        """Catch up with a pose that has jumped."""
        self.misled |= not same_pose(self.pose, self.localizer.pose) and not (self.placed and self.localizer.jumped)
        self.pose = self.localizer.pose
        self.obstacles.forget()
        if self.plan.room_at(*self.pose.point) != NO_ROOM:
            self._rooms = room_discretizer(self.plan, self.pose.point)
        self.room = self._rooms.region

    @property
    def stopping_distance(self) -> float:
        return self._safety.horizon


def _turn_to_see_all_round(robot: RobotSpec) -> float:
    """Radians that close the widest gap between the sonars."""
    if robot.lidar:
        return 0.0
    angles = np.sort(np.radians(robot.sonars.angles_deg) % math.tau)
    return max(float(np.diff(angles, append=angles[0] + math.tau).max()) + _LOOK_OVERLAP, math.pi)
