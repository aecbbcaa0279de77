"""Driving to a destination in this room: follow, replan round what turns up, and recover a few times."""

import math
from collections.abc import Callable

import numpy as np
import shapely

from robot_ql.arrays import Floats
from robot_ql.floorplan.doors import Door
from robot_ql.floorplan.plan import MAX_SIDE
from robot_ql.geometry import Point
from robot_ql.localization.belief import SIGMAS
from robot_ql.motion.keep_out_filter import KeepOutFilter
from robot_ql.motion.planner import Destination, Surroundings, find_path, segment_lengths
from robot_ql.motion.pure_pursuit_controller import PurePursuit
from robot_ql.motion.viewpoints import landmark_viewpoint, last_landmark
from robot_ql.navigation.actions import ActionStatus
from robot_ql.navigation.behaviors.follow_path import PathEvent, back_off, follow_path
from robot_ql.navigation.behaviors.inspect_door import STAND_OFF, find_gap
from robot_ql.navigation.behaviors.localize import make_sure, relocalize
from robot_ql.navigation.control_loop import ControlLoop, CutShortError

_MOST_RECOVERIES, _MOST_LOOKS, _MOST_LANDMARKS = 6, 4, 2
# The uncertainty grows on the way, so a path that allows for more of it is tried first.
_WIDER_BERTH, _NEAR_BERTH_METRES = 1.25, 1.5
_WELL_KNOWN_SPREAD, _DOOR_FOUND_SPREAD, _ALONG_WALL_METRES = 0.04, 0.1, 0.6
_AT_SPOT_METRES, _WIDEST_HINGED_DOOR = 0.15, 1.3
# The slowest floor that a world may have takes ten times as long.
_PATIENCE_SECONDS, _PATIENCE_FACTOR = 40, 12


def navigate(
    loop: ControlLoop,
    room: int,
    destination: Destination,
    arrived: Callable[[], bool] | None = None,
    insist: bool = True,
) -> ActionStatus:
    """Drive until `arrived`, without braking for it; or with no such test, to a stop at the destination.

    If it is to `insist`, it makes sure of its pose and of what it has marked before it says that there is no way.
    """
    plan, deadline = loop.plan, None
    recoveries = looks = 0
    doubts = _Doubts(loop, room, destination)
    while recoveries <= _MOST_RECOVERIES and (deadline is None or loop.time < deadline):
        path = _safe_path(loop, room, destination)
        if path is None:
            loop.halt()
            unsafe = (
                bool(plan.keep_out) and find_path(plan, loop.pose.point, room, destination, loop.obstacles) is not None
            )
            if not insist or not (doubts.sharpen_pose() if unsafe else doubts.look_afresh() or doubts.check_blockage()):
                return ActionStatus.UNSAFE if unsafe else ActionStatus.BLOCKED
            deadline = None
            continue
        if insist and doubts.look_back(path):
            continue
        if deadline is None:
            seconds = segment_lengths(path).sum() / plan.robot.top_speed
            deadline = loop.time + _PATIENCE_SECONDS + _PATIENCE_FACTOR * seconds
        event = follow_path(loop, PurePursuit(plan.robot, path, stop_at_end=arrived is None), destination, arrived)
        if event is PathEvent.ARRIVED:
            return ActionStatus.DONE
        if event is PathEvent.SHUT and not doubts.check_blockage():
            return ActionStatus.BLOCKED
        if event is PathEvent.BRINK and not (insist and doubts.sharpen_pose()):
            return ActionStatus.UNSAFE
        looks += event is PathEvent.DOUBT
        if looks > _MOST_LOOKS:
            raise CutShortError(ActionStatus.LOST)
        recoveries += event in (PathEvent.BUMP, PathEvent.STALL)
        recover(loop, event)
    if not loop.localizer.sure:
        relocalize(loop)
    return ActionStatus.STUCK


def recover(loop: ControlLoop, event: PathEvent) -> None:
    if event is PathEvent.DOUBT:
        relocalize(loop)
    elif event in (PathEvent.BUMP, PathEvent.STALL):
        if event is PathEvent.STALL and loop.gauge.charge < 0.02:
            raise CutShortError(ActionStatus.EMPTY)
        back_off(loop)
        if not (loop.localizer.sure or loop.localizer.slipping):
            relocalize(loop)


def _safe_path(loop: ControlLoop, room: int, destination: Destination) -> Floats | None:
    for each in (loop.berth(_WIDER_BERTH), loop.berth(), _near_berth(loop)) if loop.plan.keep_out else (None,):
        path = find_path(loop.plan, loop.pose.point, room, destination, loop.obstacles, each)
        if path is not None:
            return path
    return None


def _near_berth(loop: ControlLoop) -> KeepOutFilter | None:
    berth = loop.berth()
    return berth and berth._replace(horizon=_NEAR_BERTH_METRES)


class _Doubts:
    """What is left to try before the robot gives a way up. Each method tells whether it has tried something new."""

    def __init__(self, loop: ControlLoop, room: int, destination: Destination) -> None:
        self._loop, self._room, self._door = loop, room, destination.door
        self._looked_closely = False
        self._landmarks: list[Point] = []
        self._looked_back = self._looked_here = self._looked_afresh = self._checked_pose = self._searched_wall = False

    def look_back(self, path: Floats) -> bool:
        """Sonars face forwards, so they lose a landmark long before it is out of range. Where keep-out zones may lie
        on a bare stretch ahead, turning to it at the last moment fixes the position and the wheels' size."""
        loop, plan = self._loop, self._loop.plan
        if self._looked_back or plan.robot.lidar or not plan.keep_out:
            return False
        self._looked_back = True
        if not shapely.intersects(plan.floors[self._room], plan.keep_out).any():
            return False
        if (point := last_landmark(plan, path)) is None:
            return False
        navigate(loop, self._room, Destination(point, _ALONG_WALL_METRES), insist=False)
        loop.look_around()
        return True

    def look_afresh(self) -> bool:
        """The marks may be stale, or wider than what made them."""
        if self._looked_afresh:
            return False
        self._looked_afresh = True
        self._loop.obstacles.forget()
        return True

    def sharpen_pose(self) -> bool:
        """Look round, and if that is not enough, drive to where there is more to see."""
        loop = self._loop
        if loop.hypotheses:
            status = make_sure(loop)
            raise CutShortError(ActionStatus.LOST if status == ActionStatus.AMBIGUOUS else status)
        self._looked_here = not self._looked_here
        if not self._looked_here:
            if loop.localizer.spread < _WELL_KNOWN_SPREAD or len(self._landmarks) == _MOST_LANDMARKS:
                return False
            around = Surroundings(loop.plan, loop.pose.point, MAX_SIDE, loop.obstacles, _near_berth(loop), self._room)
            point = landmark_viewpoint(loop.plan, around, self._landmarks)
            if point is None:
                return False
            self._landmarks.append(point)
            navigate(loop, self._room, Destination(point, _ALONG_WALL_METRES), insist=False)
        loop.look_around()
        return True

    def check_blockage(self) -> bool:
        """To a robot that is not where it thinks, a wall is a shut door."""
        loop = self._loop
        if not loop.localizer.sure and not self._checked_pose:
            self._checked_pose = True
            relocalize(loop)
            if not (self._door and loop.obstacles.shows_shut(self._door)):
                return True
        if self._door is None:
            return False
        if not self._searched_wall and loop.localizer.spread > _DOOR_FOUND_SPREAD:
            self._searched_wall = True
            self._search_wall(self._door)
            loop.obstacles.forget()
            return True
        return not loop.plan.robot.lidar and not self._looked_closely and self._look_closely(self._door)

    def _look_closely(self, door: Door) -> bool:
        loop, self._looked_closely = self._loop, True
        spot = door.facing(self._room).ahead(STAND_OFF + loop.plan.robot.radius).point

        def there() -> bool:
            return math.dist(loop.pose.point, spot) < _AT_SPOT_METRES

        if door.width > _WIDEST_HINGED_DOOR or not loop.obstacles.crowds(np.array([door.centre.point]), door.width / 2):
            return False
        if (
            not there()
            and navigate(loop, self._room, Destination(spot, _AT_SPOT_METRES), there, insist=False) != ActionStatus.DONE
        ):
            return False
        if gap := find_gap(loop, door, door.beyond(self._room)):
            loop.obstacles.forget()
            loop.obstacles.leave_gap(door, *gap)
        return gap is not None

    def _search_wall(self, door: Door) -> None:
        """Drive past all of the wall in which the door may be."""
        loop = self._loop
        reach = SIGMAS * loop.localizer.spread + door.width / 2
        for side in (-reach, reach):
            end = Destination(door.facing(self._room).ahead(_ALONG_WALL_METRES, side).point, reach)
            navigate(loop, self._room, end, lambda: loop.localizer.spread < _DOOR_FOUND_SPREAD, insist=False)
