"""Sweeping a room: follow its coverage path, and rejoin it beyond whatever lies in the way."""

import math

from robot_ql.motion.coverage_planner import sweep_path
from robot_ql.motion.planner import Destination
from robot_ql.motion.pure_pursuit_controller import PurePursuit
from robot_ql.navigation.actions import ActionStatus
from robot_ql.navigation.behaviors.follow_path import PathEvent, follow_path
from robot_ql.navigation.behaviors.navigate import navigate, recover
from robot_ql.navigation.control_loop import ControlLoop

_STRETCH_POINTS, _LOOK_AHEAD_POINTS = 4, 7
_GAP, _DETOUR_GAP, _REJOIN_GAP = 0.09, 0.17, 0.13
_DETOUR_METRES = 1.5
_REJOINED_METRES = 0.12
_MOST_SETBACKS = 10


class Sweeper:
    """One sweep of one room, which knows how much of it is done even if it is cut short."""

    def __init__(self, loop: ControlLoop, room: int) -> None:
        self._loop, self._room = loop, room
        self._controller: PurePursuit | None = None

    @property
    def share_done(self) -> float:
        return (self._controller.passed + 1) / len(self._controller.path) if self._controller else 0.0

    def sweep(self) -> ActionStatus:
        loop = self._loop
        loop.halt()  # planning a large room takes longer than a tick
        path = sweep_path(loop.plan, self._room, loop.pose.point)
        self._controller = controller = PurePursuit(loop.plan.robot, path, stop_at_end=False)
        setbacks, on_path = 0, True
        while controller.passed < len(path) - _STRETCH_POINTS:
            if not on_path or self._crowded(controller.passed + 2, _LOOK_AHEAD_POINTS, _GAP):
                status = self._go_round(controller)
                on_path, setbacks = status == ActionStatus.DONE, setbacks + (status == ActionStatus.STUCK)
            elif (event := self._follow_a_stretch(controller)) is not PathEvent.ARRIVED:
                recover(loop, event)
                on_path, setbacks = False, setbacks + 1
            if setbacks > _MOST_SETBACKS:
                return ActionStatus.STUCK
        controller.passed = len(path) - 1
        return ActionStatus.DONE

    def _follow_a_stretch(self, controller: PurePursuit) -> PathEvent:
        end = controller.passed + _STRETCH_POINTS
        event = follow_path(self._loop, controller, arrived=lambda: controller.passed >= end)
        if controller.at_end(self._loop.pose, _REJOINED_METRES):
            controller.passed = len(controller.path) - 1
        return event

    def _crowded(self, first: int, count: int, gap: float) -> bool:
        assert self._controller is not None
        stretch = self._controller.path[first : first + count]
        loop = self._loop
        if (berth := loop.berth()) and berth.breached_by(stretch):
            return True
        return loop.obstacles.crowds(stretch, loop.plan.robot.radius + gap)

    def _go_round(self, controller: PurePursuit) -> ActionStatus:
        """Only the near side of a thing has been seen, so the point aimed at may turn out to lie inside it."""
        last = len(controller.path) - 1
        rejoin = min(controller.passed + _LOOK_AHEAD_POINTS + 2, last)
        while rejoin < last and self._crowded(rejoin, 1, _REJOIN_GAP):
            rejoin += 1
        controller.passed = rejoin
        loop, point = self._loop, tuple(controller.path[rejoin].tolist())
        furthest = loop.metres + math.dist(loop.pose.point, point) + _DETOUR_METRES

        def over() -> bool:
            return near() or self._crowded(rejoin, 1, _REJOIN_GAP) or loop.metres > furthest

        def near() -> bool:
            return math.dist(loop.pose.point, point) < _REJOINED_METRES

        status = navigate(loop, self._room, Destination(point, _REJOINED_METRES, gap=_DETOUR_GAP), over, insist=False)
        return ActionStatus.BLOCKED if status == ActionStatus.DONE and not near() else status
