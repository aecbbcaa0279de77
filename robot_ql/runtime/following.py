"""Following one path until it ends or something happens."""

from collections.abc import Callable
from enum import Enum, auto

from robot_ql.arrays import Floats
from robot_ql.motion.follower import Follower
from robot_ql.motion.path import Destination
from robot_ql.motion.progress import ProgressCheck
from robot_ql.runtime.pilot import Pilot

_AT_END_METRES = 0.05
_BACK_OFF_METRES = 0.14
_REPLAN_SHARE_OF_GAP, _REPLAN_HORIZON_POINTS = 0.6, 30
_BERTH_HORIZON_POINTS, _TICKS_BETWEEN_BERTH_CHECKS = 16, 4
_MOST_TICKS_AT_BRINK = 12


class Event(Enum):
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


def follow(
    pilot: Pilot,
    follower: Follower,
    destination: Destination | None = None,
    arrived: Callable[[], bool] | None = None,
    exploring: bool = False,
) -> Event:
    """With a `destination`, it also breaks off when it finds something in the way.

    A robot that is `exploring` expects its pose to turn out to be another.
    """
    plan = pilot.plan
    progress, ticks, ticks_at_brink = ProgressCheck(plan.robot, pilot.time, pilot.pose), 0, 0
    while not (arrived and arrived()) and not follower.at_end(pilot.pose, _AT_END_METRES):
        pose = pilot.pose
        pilot.tick(*follower.steer(pose, plan.clearance_at(pose.x, pose.y)))
        ticks, ticks_at_brink = ticks + 1, ticks_at_brink + 1 if pilot.at_brink else 0
        if pilot.reading.bumper:
            return Event.BUMP
        if pilot.localizer.lost or (pilot.misled and not exploring):
            return Event.DOUBT
        if ticks_at_brink > _MOST_TICKS_AT_BRINK:
            return Event.BRINK
        if destination and pilot.new_obstacle:
            if destination.door and pilot.obstacles.shows_shut(destination.door):
                return Event.SHUT
            gap = plan.robot.radius + _REPLAN_SHARE_OF_GAP * destination.gap
            if pilot.obstacles.crowds(_ahead(follower, _REPLAN_HORIZON_POINTS), gap):
                return Event.OBSTACLE
        checking = destination and ticks % _TICKS_BETWEEN_BERTH_CHECKS == 0
        if checking and (berth := pilot.berth()) and berth.breached_by(_ahead(follower, _BERTH_HORIZON_POINTS)):
            return Event.BERTH
        if progress.stalled(pilot.time, pilot.pose):
            return Event.STALL
    return Event.ARRIVED


def back_off(pilot: Pilot) -> None:
    """After a bump or a stall. Wheels that spin on a sill have met nothing to steer round, so they try it again."""
    if pilot.reading.bumper or not pilot.localizer.slipping:
        pilot.obstacles.bumped(pilot.pose)
        pilot.reverse(_BACK_OFF_METRES)


def _ahead(follower: Follower, points: int) -> Floats:
    return follower.path[follower.passed : follower.passed + points]
