"""Onto the charger and off it."""

import math

from robot_ql.geometry import Pose, wrap
from robot_ql.motion.path import Destination, staging_pose
from robot_ql.runtime.finding import undock
from robot_ql.runtime.pilot import CutShortError, Pilot
from robot_ql.runtime.travel import travel
from robot_ql.tasks.actions import Stop

# Each retry aims to one side, in case the pose is off in a direction that the sensors cannot see.
_AIMS_ASIDE = (0.0, 0.05, -0.05, 0.1, -0.1)
_APPROACH_SPEED, _CREEP_SPEED, _CREEP_FROM = 0.14, 0.05, 0.1
_STEERING_GAIN, _STEERING_REACH = 2.5, 0.14
_OVERSHOOT, _APPROACH_SECONDS = 0.12, 20


def dock(pilot: Pilot, room: int) -> int:
    """The number of the approach on which charging was sensed, or 0 if it never was."""
    if pilot.reading.charging:
        return 1
    charger, staging = pilot.plan.require_charger(), staging_pose(pilot.plan)
    for attempt, aside in enumerate(_AIMS_ASIDE, start=1):
        undock(pilot)
        stop = travel(pilot, room, Destination(staging.ahead(0, aside).point, tolerance=0.25))
        if stop == Stop.UNSAFE:
            raise CutShortError(Stop.LOST)
        if stop != Stop.DONE:
            break
        if _approach(pilot, charger.ahead(0, aside)):
            return attempt
        if pilot.gauge.charge < 0.005:
            raise CutShortError(Stop.EMPTY)
    pilot.halt()
    return 0


def _approach(pilot: Pilot, target: Pose) -> bool:
    deadline = pilot.time + _APPROACH_SECONDS
    while not pilot.reading.charging and not pilot.reading.bumper and pilot.time < deadline:
        ahead, aside = target.offset_of(*pilot.pose.point)
        if ahead > _OVERSHOOT:
            break
        # Head for the dock's centre line, but arrive square to the dock whatever is left to correct.
        most = 0.15 if ahead > -_CREEP_FROM else 0.8
        slant = max(-most, min(math.atan2(-aside, _STEERING_REACH), most))
        error = wrap(target.heading + slant - pilot.pose.heading)
        speed = (_CREEP_SPEED if ahead > -_CREEP_FROM else _APPROACH_SPEED) * max(1 - (error / 0.5) ** 2, 0.0)
        pilot.tick(speed, _STEERING_GAIN * error, docking=ahead > -0.3)
    if pilot.reading.charging:
        # First contact is at the very tip of the pins.
        pilot.tick(_CREEP_SPEED, 0.0, docking=True)
    pilot.wait(0.3)
    return pilot.reading.charging
