"""Following one path until it ends or something happens."""

from collections.abc import Callable
from enum import Enum, auto

from robot_ql.arrays import Floats
from robot_ql.motion.planner import Destination
from robot_ql.motion.progress_checker import ProgressChecker
from robot_ql.motion.pure_pursuit_controller import PurePursuit
from robot_ql.navigation.control_loop import ControlLoop

_AT_END_METRES = 0.05
_BACK_OFF_METRES = 0.14
_REPLAN_SHARE_OF_GAP, _REPLAN_HORIZON_POINTS = 0.6, 30
_BERTH_HORIZON_POINTS, _TICKS_BETWEEN_BERTH_CHECKS = 16, 4
_MOST_TICKS_AT_BRINK = 12


class PathEvent(Enum):
    """Why following a path ended."""

    ARRIVED = auto()
    OBSTACLE = auto()
    SHUT = auto()
    BUMP = auto()
    STALL = auto()
    DOUBT = auto()
    BERTH = auto()
    """The path ahead passes a keep-out zone more closely than the pose is now certain."""
    BRINK = auto()
    """The robot has been stopped short of a keep-out zone."""


def follow_path(
    loop: ControlLoop,
    controller: PurePursuit,
    destination: Destination | None = None,
    arrived: Callable[[], bool] | None = None,
    exploring: bool = False,
) -> PathEvent:
    """With a `destination`, it also breaks off when it finds something in the way.

    A robot that is `exploring` expects its pose to turn out to be another.
    """
    plan = loop.plan
    progress, ticks, ticks_at_brink = ProgressChecker(plan.robot, loop.time, loop.pose), 0, 0
    while not (arrived and arrived()) and not controller.at_end(loop.pose, _AT_END_METRES):
        pose = loop.pose
        loop.tick(*controller.steer(pose, plan.clearance_at(pose.x, pose.y)))
        ticks, ticks_at_brink = ticks + 1, ticks_at_brink + 1 if loop.at_brink else 0
        if loop.reading.bumper:
            return PathEvent.BUMP
        if loop.localizer.lost or (loop.misled and not exploring):
            return PathEvent.DOUBT
        if ticks_at_brink > _MOST_TICKS_AT_BRINK:
            return PathEvent.BRINK
        if destination and loop.new_obstacle:
            if destination.door and loop.obstacles.shows_shut(destination.door):
                return PathEvent.SHUT
            gap = plan.robot.radius + _REPLAN_SHARE_OF_GAP * destination.gap
            if loop.obstacles.crowds(_ahead(controller, _REPLAN_HORIZON_POINTS), gap):
                return PathEvent.OBSTACLE
        checking = destination and ticks % _TICKS_BETWEEN_BERTH_CHECKS == 0
        if checking and (berth := loop.berth()) and berth.breached_by(_ahead(controller, _BERTH_HORIZON_POINTS)):
            return PathEvent.BERTH
        if progress.stalled(loop.time, loop.pose):
            return PathEvent.STALL
    return PathEvent.ARRIVED


def back_off(loop: ControlLoop) -> None:
    """After a bump or a stall. Wheels that spin on a sill have met nothing to steer round, so they try it again."""
    if loop.reading.bumper or not loop.localizer.slipping:
        loop.obstacles.bumped(loop.pose)
        loop.reverse(_BACK_OFF_METRES)


def _ahead(controller: PurePursuit, points: int) -> Floats:
    return controller.path[controller.passed : controller.passed + points]
