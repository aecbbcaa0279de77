"""A close look at a door that seems shut. From further off, a sonar's cone is too wide to find a gap in it."""

import math

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.floorplan.doors import Door
from robot_ql.geometry import Pose, bearing, wrap
from robot_ql.navigation.control_loop import ControlLoop

STAND_OFF = 0.4
"""Metres between the door and the robot's rim, for the look."""
_PAN_RATE, _TURN_GAIN, _AIMED_WITHIN, _LONGEST_PAN_SECONDS = 0.7, 4.0, 0.08, 30
_THROUGH_BY, _MOST_SLANT = 0.2, math.radians(40)
_STRIP = 0.02
# One ping alone may be an outlier, and insisting on two loses a little at each side of a gap.
_PINGS_FOR_A_GAP, _GAP_TOLERANCE = 2, 0.13


def find_gap(loop: ControlLoop, door: Door, into: int) -> tuple[float, float] | None:
    """Pan across a doorway. Returns the widest gap that would do as a door, in metres to the left of its middle."""
    robot, threshold = loop.plan.robot, door.facing(into)
    foremost = min((wrap(math.radians(angle)) for angle in robot.sonars.angles_deg), key=abs)
    reach = max(door.width / 2 - robot.radius, 0.0)
    aims = [bearing(loop.pose.point, threshold.ahead(0, side).point) - foremost for side in (-reach, reach)]
    aims.sort(key=lambda aim: abs(wrap(aim - loop.pose.heading)))
    beams, deadline = [loop.localizer.beams], loop.time + _LONGEST_PAN_SECONDS
    for aim, rate in zip(aims, (math.inf, _PAN_RATE), strict=True):
        while abs(error := wrap(aim - loop.pose.heading)) > _AIMED_WITHIN and loop.time < deadline:
            loop.tick(0.0, math.copysign(min(_TURN_GAIN * abs(error), rate), error))
            beams.append(loop.localizer.beams)
    gap = _widest_gap(np.concatenate(beams), threshold, door.width, math.radians(robot.sonars.cone_deg) / 2)
    if gap is None or gap[1] - gap[0] < robot.narrowest_door - _GAP_TOLERANCE:
        return None
    return gap if into == door.rooms[1] else (-gap[1], -gap[0])


def _widest_gap(beams: Floats, threshold: Pose, width: float, half_cone: float) -> tuple[float, float] | None:
    strips = np.arange(-width / 2, width / 2, _STRIP) + _STRIP / 2
    passes = np.zeros(len(strips), dtype=int)
    # A thin beam leaves strips between its pings that nothing has looked at.
    half_cone = max(half_cone, math.radians(10))
    for x, y, heading, metres in beams.tolist():
        (ahead, aside), slant = threshold.offset_of(x, y), wrap(heading - threshold.heading)
        if abs(slant) < _MOST_SLANT and metres * math.cos(slant) > _THROUGH_BY - ahead:
            right, left = (aside - ahead * math.tan(slant + edge) for edge in (-half_cone, half_cone))
            passes += (right < strips) & (strips < left)
    edges = np.flatnonzero(np.diff(passes >= _PINGS_FOR_A_GAP, prepend=False, append=False)).reshape(-1, 2)
    if not len(edges):
        return None
    first, last = edges[np.diff(edges).argmax()].tolist()
    return first * _STRIP - width / 2, last * _STRIP - width / 2
