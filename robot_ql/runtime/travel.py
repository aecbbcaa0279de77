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
from robot_ql.motion.berth import Berth
from robot_ql.motion.follower import Follower
from robot_ql.motion.path import Destination, Surroundings, find_path, segment_lengths
from robot_ql.motion.viewpoints import landmark_viewpoint, last_landmark
from robot_ql.runtime.doorway import STAND_OFF, find_gap
from robot_ql.runtime.finding import make_sure, relocalize
from robot_ql.runtime.following import Event, back_off, follow
from robot_ql.runtime.pilot import CutShortError, Pilot
from robot_ql.tasks.actions import Stop

_MOST_RECOVERIES, _MOST_LOOKS, _MOST_LANDMARKS = 6, 4, 2
# The uncertainty grows on the way, so a path that allows for more of it is tried first.
_WIDER_BERTH, _NEAR_BERTH_METRES = 1.25, 1.5
_WELL_KNOWN_SPREAD, _DOOR_FOUND_SPREAD, _ALONG_WALL_METRES = 0.04, 0.1, 0.6
_AT_SPOT_METRES, _WIDEST_HINGED_DOOR = 0.15, 1.3
# The slowest floor that a world may have takes ten times as long.
_PATIENCE_SECONDS, _PATIENCE_FACTOR = 40, 12


def travel(
    pilot: Pilot, room: int, destination: Destination, arrived: Callable[[], bool] | None = None, insist: bool = True
) -> Stop:
    """Drive until `arrived`, without braking for it; or with no such test, to a stop at the destination.

    If it is to `insist`, it makes sure of its pose and of what it has marked before it says that there is no way.
    """
    plan, deadline = pilot.plan, None
    recoveries = looks = 0
    doubts = _Doubts(pilot, room, destination)
    while recoveries <= _MOST_RECOVERIES and (deadline is None or pilot.time < deadline):
        path = _safe_path(pilot, room, destination)
        if path is None:
            pilot.halt()
            unsafe = (
                bool(plan.keep_out)
                and find_path(plan, pilot.pose.point, room, destination, pilot.obstacles) is not None
            )
            if not insist or not (doubts.sharpen_pose() if unsafe else doubts.look_afresh() or doubts.check_blockage()):
                return Stop.UNSAFE if unsafe else Stop.BLOCKED
            deadline = None
            continue
        if insist and doubts.look_back(path):
            continue
        if deadline is None:
            seconds = segment_lengths(path).sum() / plan.robot.top_speed
            deadline = pilot.time + _PATIENCE_SECONDS + _PATIENCE_FACTOR * seconds
        event = follow(pilot, Follower(plan.robot, path, stop_at_end=arrived is None), destination, arrived)
        if event is Event.ARRIVED:
            return Stop.DONE
        if event is Event.SHUT and not doubts.check_blockage():
            return Stop.BLOCKED
        if event is Event.BRINK and not (insist and doubts.sharpen_pose()):
            return Stop.UNSAFE
        looks += event is Event.DOUBT
        if looks > _MOST_LOOKS:
            raise CutShortError(Stop.LOST)
        recoveries += event in (Event.BUMP, Event.STALL)
        recover(pilot, event)
    if not pilot.localizer.sure:
        relocalize(pilot)
    return Stop.STUCK


def recover(pilot: Pilot, event: Event) -> None:
    if event is Event.DOUBT:
        relocalize(pilot)
    elif event in (Event.BUMP, Event.STALL):
        if event is Event.STALL and pilot.gauge.charge < 0.02:
            raise CutShortError(Stop.EMPTY)
        back_off(pilot)
        if not (pilot.localizer.sure or pilot.localizer.slipping):
            relocalize(pilot)


def _safe_path(pilot: Pilot, room: int, destination: Destination) -> Floats | None:
    for each in (pilot.berth(_WIDER_BERTH), pilot.berth(), _near_berth(pilot)) if pilot.plan.keep_out else (None,):
        path = find_path(pilot.plan, pilot.pose.point, room, destination, pilot.obstacles, each)
        if path is not None:
            return path
    return None


def _near_berth(pilot: Pilot) -> Berth | None:
    berth = pilot.berth()
    return berth and berth._replace(horizon=_NEAR_BERTH_METRES)


class _Doubts:
    """What is left to try before the robot gives a way up. Each method tells whether it has tried something new."""

    def __init__(self, pilot: Pilot, room: int, destination: Destination) -> None:
        self._pilot, self._room, self._door = pilot, room, destination.door
        self._looked_closely = False
        self._landmarks: list[Point] = []
        self._looked_back = self._looked_here = self._looked_afresh = self._checked_pose = self._searched_wall = False

    def look_back(self, path: Floats) -> bool:
        """Sonars face forwards, so they lose a landmark long before it is out of range. Where keep-out zones may lie
        on a bare stretch ahead, turning to it at the last moment fixes the position and the wheels' size."""
        pilot, plan = self._pilot, self._pilot.plan
        if self._looked_back or plan.robot.lidar or not plan.keep_out:
            return False
        self._looked_back = True
        if not shapely.intersects(plan.floors[self._room], plan.keep_out).any():
            return False
        if (point := last_landmark(plan, path)) is None:
            return False
        travel(pilot, self._room, Destination(point, _ALONG_WALL_METRES), insist=False)
        pilot.look_around()
        return True

    def look_afresh(self) -> bool:
        """The marks may be stale, or wider than what made them."""
        if self._looked_afresh:
            return False
        self._looked_afresh = True
        self._pilot.obstacles.forget()
        return True

    def sharpen_pose(self) -> bool:
        """Look round, and if that is not enough, drive to where there is more to see."""
        pilot = self._pilot
        if pilot.candidates:
            stop = make_sure(pilot)
            raise CutShortError(Stop.LOST if stop == Stop.AMBIGUOUS else stop)
        self._looked_here = not self._looked_here
        if not self._looked_here:
            if pilot.localizer.spread < _WELL_KNOWN_SPREAD or len(self._landmarks) == _MOST_LANDMARKS:
                return False
            around = Surroundings(
                pilot.plan, pilot.pose.point, MAX_SIDE, pilot.obstacles, _near_berth(pilot), self._room
            )
            point = landmark_viewpoint(pilot.plan, around, self._landmarks)
            if point is None:
                return False
            self._landmarks.append(point)
            travel(pilot, self._room, Destination(point, _ALONG_WALL_METRES), insist=False)
        pilot.look_around()
        return True

    def check_blockage(self) -> bool:
        """To a robot that is not where it thinks, a wall is a shut door."""
        pilot = self._pilot
        if not pilot.localizer.sure and not self._checked_pose:
            self._checked_pose = True
            relocalize(pilot)
            if not (self._door and pilot.obstacles.shows_shut(self._door)):
                return True
        if self._door is None:
            return False
        if not self._searched_wall and pilot.localizer.spread > _DOOR_FOUND_SPREAD:
            self._searched_wall = True
            self._search_wall(self._door)
            pilot.obstacles.forget()
            return True
        return not pilot.plan.robot.lidar and not self._looked_closely and self._look_closely(self._door)

    def _look_closely(self, door: Door) -> bool:
        pilot, self._looked_closely = self._pilot, True
        spot = door.facing(self._room).ahead(STAND_OFF + pilot.plan.robot.radius).point

        def there() -> bool:
            return math.dist(pilot.pose.point, spot) < _AT_SPOT_METRES

        if door.width > _WIDEST_HINGED_DOOR or not pilot.obstacles.crowds(
            np.array([door.centre.point]), door.width / 2
        ):
            return False
        if (
            not there()
            and travel(pilot, self._room, Destination(spot, _AT_SPOT_METRES), there, insist=False) != Stop.DONE
        ):
            return False
        if gap := find_gap(pilot, door, door.beyond(self._room)):
            pilot.obstacles.forget()
            pilot.obstacles.leave_gap(door, *gap)
        return gap is not None

    def _search_wall(self, door: Door) -> None:
        """Drive past all of the wall in which the door may be."""
        pilot = self._pilot
        reach = SIGMAS * pilot.localizer.spread + door.width / 2
        for side in (-reach, reach):
            end = Destination(door.facing(self._room).ahead(_ALONG_WALL_METRES, side).point, reach)
            travel(pilot, self._room, end, lambda: pilot.localizer.spread < _DOOR_FOUND_SPREAD, insist=False)
