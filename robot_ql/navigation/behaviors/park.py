"""Parking: stopping at a point in this room, and turning to a heading."""

import math

from robot_ql.geometry import Point, bearing, wrap
from robot_ql.localization.belief import SIGMAS
from robot_ql.motion.planner import Destination
from robot_ql.navigation.actions import ActionStatus
from robot_ql.navigation.behaviors.localize import make_sure, relocalize
from robot_ql.navigation.behaviors.navigate import navigate
from robot_ql.navigation.control_loop import ControlLoop
from robot_ql.navigation.goal import TOLERANCE_METRES

_AT_POINT_METRES, _CREEP_FROM_METRES, _NEAREST_FREE_METRES = 0.025, 0.1, 0.1
_AIMED_RADIANS, _TURN_GAIN, _SLOWEST_TURN_RATE = 0.02, 3.0, 0.25
_CREEP_SPEED, _LONGEST_SECONDS = 0.06, 40
_WELL_KNOWN_SPREAD, _MOST_TRIES = 0.035, 3


def park(loop: ControlLoop, room: int, point: Point, heading: float | None) -> ActionStatus:
    """DONE means that the robot is within the goal's tolerance, wherever its uncertainty allows it to be."""
    looked = False
    for _ in range(_MOST_TRIES):
        if math.dist(loop.pose.point, point) > _CREEP_FROM_METRES:
            status = navigate(loop, room, Destination(point, _NEAREST_FREE_METRES))
            if status != ActionStatus.DONE:
                loop.halt()
                return status
        loop.halt()
        if loop.hypotheses or loop.misled:
            return make_sure(loop)
        if not loop.localizer.sure:
            relocalize(loop)
        elif loop.localizer.spread > _WELL_KNOWN_SPREAD and not looked:
            looked = True
            loop.look_around()
        if math.dist(loop.pose.point, point) < 2 * _CREEP_FROM_METRES:
            _creep(loop, point)
            if heading is not None:
                _turn(loop, heading)
            if math.dist(loop.pose.point, point) < _CREEP_FROM_METRES:
                break
    miss = math.dist(loop.pose.point, point)
    if miss > 1.5 * _CREEP_FROM_METRES:
        return ActionStatus.BLOCKED
    if heading is not None and abs(wrap(heading - loop.pose.heading)) > 5 * _AIMED_RADIANS:
        return ActionStatus.STUCK
    return ActionStatus.DONE if miss + SIGMAS * loop.localizer.spread < TOLERANCE_METRES else ActionStatus.LOST


def _creep(loop: ControlLoop, point: Point) -> None:
    """The last few centimetres, which pure pursuit would circle round."""
    if math.dist(loop.pose.point, point) < _AT_POINT_METRES:
        return
    if loop.pose.offset_of(*point)[0] < 2 * abs(loop.pose.offset_of(*point)[1]):
        _turn(loop, bearing(loop.pose.point, point))
    deadline = loop.time + 3 * _CREEP_FROM_METRES / _CREEP_SPEED
    while loop.pose.offset_of(*point)[0] > _AT_POINT_METRES / 3 and loop.time < deadline and not loop.reading.bumper:
        loop.tick(_CREEP_SPEED, 0.0)
    loop.halt()


def _turn(loop: ControlLoop, heading: float) -> None:
    robot, deadline = loop.plan.robot, loop.time + _LONGEST_SECONDS
    braking = robot.acceleration / robot.track
    for _ in range(_MOST_TRIES):
        while abs(error := wrap(heading - loop.pose.heading)) > _AIMED_RADIANS and loop.time < deadline:
            rate = max(min(_TURN_GAIN * abs(error), math.sqrt(braking * abs(error))), _SLOWEST_TURN_RATE)
            loop.tick(0.0, math.copysign(rate, error))
        loop.halt()
