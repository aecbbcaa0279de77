"""Onto the charger and off it."""

import math
from typing import Protocol

from robot_ql.geometry import Pose, wrap
from robot_ql.motion.planner import Destination, staging_pose
from robot_ql.navigation.actions import ActionStatus
from robot_ql.navigation.behaviors.localize import undock
from robot_ql.navigation.behaviors.navigate import navigate
from robot_ql.navigation.control_loop import ControlLoop, CutShortError
from robot_ql.robot.interface import Reading

# Each retry aims to one side, in case the pose is off in a direction that the sensors cannot see.
AIMS_ASIDE = (0.0, 0.05, -0.05, 0.1, -0.1)
_APPROACH_SPEED, _CREEP_SPEED, _CREEP_FROM = 0.14, 0.05, 0.1
_STEERING_GAIN, _STEERING_REACH = 2.5, 0.14
_OVERSHOOT, _APPROACH_SECONDS = 0.12, 20


class Drive(Protocol):
    """What the last approach needs of a control loop, with a plan or without."""

    time: float
    pose: Pose
    reading: Reading

    def tick(self, speed: float, turn_rate: float, *, docking: bool = False) -> None: ...

    def wait(self, seconds: float) -> None: ...


def dock(loop: ControlLoop, room: int) -> int:
    """The number of the approach on which charging was sensed, or 0 if it never was."""
    if loop.reading.charging:
        return 1
    charger, staging = loop.plan.require_charger(), staging_pose(loop.plan)
    for attempt, aside in enumerate(AIMS_ASIDE, start=1):
        undock(loop)
        status = navigate(loop, room, Destination(staging.ahead(0, aside).point, tolerance=0.25))
        if status == ActionStatus.UNSAFE:
            raise CutShortError(ActionStatus.LOST)
        if status != ActionStatus.DONE:
            break
        if approach(loop, charger.ahead(0, aside)):
            return attempt
        if loop.gauge.charge < 0.005:
            raise CutShortError(ActionStatus.EMPTY)
    loop.halt()
    return 0


def approach(loop: Drive, target: Pose) -> bool:
    """From the staging pose onto the dock. It tells whether charging was sensed."""
    deadline = loop.time + _APPROACH_SECONDS
    while not loop.reading.charging and not loop.reading.bumper and loop.time < deadline:
        ahead, aside = target.offset_of(*loop.pose.point)
        if ahead > _OVERSHOOT:
            break
        # Head for the dock's centre line, but arrive square to the dock whatever is left to correct.
        most = 0.15 if ahead > -_CREEP_FROM else 0.8
        slant = max(-most, min(math.atan2(-aside, _STEERING_REACH), most))
        error = wrap(target.heading + slant - loop.pose.heading)
        speed = (_CREEP_SPEED if ahead > -_CREEP_FROM else _APPROACH_SPEED) * max(1 - (error / 0.5) ** 2, 0.0)
        loop.tick(speed, _STEERING_GAIN * error, docking=ahead > -0.3)
    if loop.reading.charging:
        # First contact is at the very tip of the pins.
        loop.tick(_CREEP_SPEED, 0.0, docking=True)
    loop.wait(0.3)
    return loop.reading.charging
