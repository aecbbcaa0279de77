"""Sweeping a room: follow its coverage path, and rejoin it beyond whatever lies in the way."""

import math

from robot_ql.motion.coverage import sweep_path
from robot_ql.motion.follower import Follower
from robot_ql.motion.path import Destination
from robot_ql.runtime.following import Event, follow
from robot_ql.runtime.pilot import Pilot
from robot_ql.runtime.travel import recover, travel
from robot_ql.tasks.actions import Stop

_STRETCH_POINTS, _LOOK_AHEAD_POINTS = 4, 7
_GAP, _DETOUR_GAP, _REJOIN_GAP = 0.09, 0.17, 0.13
_DETOUR_METRES = 1.5
_REJOINED_METRES = 0.12
_MOST_SETBACKS = 10


class Sweeper:
    def __init__(self, pilot: Pilot, room: int) -> None:
        self._pilot, self._room = pilot, room
        self._follower: Follower | None = None

    @property
    def share_done(self) -> float:
        return (self._follower.passed + 1) / len(self._follower.path) if self._follower else 0.0

    def sweep(self) -> Stop:
        pilot = self._pilot
        pilot.halt()  # planning a large room takes longer than a tick
        path = sweep_path(pilot.plan, self._room, pilot.pose.point)
        self._follower = follower = Follower(pilot.plan.robot, path, stop_at_end=False)
        setbacks, on_path = 0, True
        while follower.passed < len(path) - _STRETCH_POINTS:
            if not on_path or self._crowded(follower.passed + 2, _LOOK_AHEAD_POINTS, _GAP):
                stop = self._go_round(follower)
                on_path, setbacks = stop == Stop.DONE, setbacks + (stop == Stop.STUCK)
            elif (event := self._follow_a_stretch(follower)) is not Event.ARRIVED:
                recover(pilot, event)
                on_path, setbacks = False, setbacks + 1
            if setbacks > _MOST_SETBACKS:
                return Stop.STUCK
        follower.passed = len(path) - 1
        return Stop.DONE

    def _follow_a_stretch(self, follower: Follower) -> Event:
        end = follower.passed + _STRETCH_POINTS
        event = follow(self._pilot, follower, arrived=lambda: follower.passed >= end)
        if follower.at_end(self._pilot.pose, _REJOINED_METRES):
            follower.passed = len(follower.path) - 1
        return event

    def _crowded(self, first: int, count: int, gap: float) -> bool:
        assert self._follower is not None
        stretch = self._follower.path[first : first + count]
        pilot = self._pilot
        if (berth := pilot.berth()) and berth.breached_by(stretch):
            return True
        return pilot.obstacles.crowds(stretch, pilot.plan.robot.radius + gap)

    def _go_round(self, follower: Follower) -> Stop:
        """Only the near side of a thing has been seen, so the point aimed at may turn out to lie inside it."""
        last = len(follower.path) - 1
        rejoin = min(follower.passed + _LOOK_AHEAD_POINTS + 2, last)
        while rejoin < last and self._crowded(rejoin, 1, _REJOIN_GAP):
            rejoin += 1
        follower.passed = rejoin
        pilot, point = self._pilot, tuple(follower.path[rejoin].tolist())
        furthest = pilot.metres + math.dist(pilot.pose.point, point) + _DETOUR_METRES

        def over() -> bool:
            return near() or self._crowded(rejoin, 1, _REJOIN_GAP) or pilot.metres > furthest

        def near() -> bool:
            return math.dist(pilot.pose.point, point) < _REJOINED_METRES

        stop = travel(pilot, self._room, Destination(point, _REJOINED_METRES, gap=_DETOUR_GAP), over, insist=False)
        return Stop.BLOCKED if stop == Stop.DONE and not near() else stop
