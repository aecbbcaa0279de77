"""The executor that carries out actions by driving a robot."""

import math

import numpy as np

from robot_ql.floorplan.discretizer import cell_at, cell_discretizer
from robot_ql.floorplan.plan import NO_ROOM
from robot_ql.geometry import Point
from robot_ql.motion.planner import COMFORT_MARGIN, Destination, clear_of_door, through
from robot_ql.navigation.actions import (
    NO_DOOR,
    Action,
    ActionResult,
    ActionStatus,
    Cross,
    Dock,
    Halt,
    Interrupt,
    Park,
    Reach,
    Stay,
    Sweep,
)
from robot_ql.navigation.behaviors.dock import dock
from robot_ql.navigation.behaviors.localize import make_sure, relocalize, undock
from robot_ql.navigation.behaviors.navigate import navigate
from robot_ql.navigation.behaviors.park import park
from robot_ql.navigation.behaviors.sweep import Sweeper
from robot_ql.navigation.control_loop import ControlLoop, CutShortError

_DETOUR_METRES = 0.2
_MOST_STEPS_IN, _FAR_INSIDE_METRES = 3, 1.5
_RIM = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])


class Navigator:
    """Picks the behaviour for each action, and reports how it went."""

    def __init__(self, loop: ControlLoop) -> None:
        self._loop, self._plan = loop, loop.plan
        self.room = loop.plan.room_at(*loop.pose.point)
        """As the agent has it. On a threshold, the control loop's own room lags behind."""
        self.docking_tries: list[int] = []
        """For each docking, the approaches that it took; 0 if none of them worked."""

    def execute(self, action: Action, interrupt: Interrupt | None = None) -> ActionResult:
        loop = self._loop
        time, used, pickups = loop.time, loop.gauge.used, loop.reading.pickups
        door = self._door_for(action)
        sweeper = Sweeper(loop, self.room) if isinstance(action, Sweep) else None
        try:
            if not isinstance(action, Halt | Stay | Dock):
                loop.begin(None)
                undock(loop)
            loop.begin(interrupt)
            status = sweeper.sweep() if sweeper else self._carry_out(action, door)
        except CutShortError as cut:
            status = cut.status
        loop.begin(None)
        if status in (ActionStatus.LOST, ActionStatus.EMPTY):
            loop.halt()
        if (
            status not in (ActionStatus.DONE, ActionStatus.UNSAFE)
            and isinstance(action, Reach)
            and door != NO_DOOR
            and not self._doorway_is_marked(door)
        ):
            door = NO_DOOR  # only this cell is out of reach
        if status == ActionStatus.DONE and isinstance(action, Cross | Reach):
            self.room = action.into
        elif status in (ActionStatus.MOVED, ActionStatus.DIVERTED, ActionStatus.AMBIGUOUS) or isinstance(
            action, Cross | Reach
        ):
            self.room = loop.room
        return ActionResult(
            status,
            self.room,
            loop.pose.point,
            loop.time - time,
            door,
            loop.gauge.used - used,
            loop.gauge.charge,
            loop.reading.pickups - pickups,
            sweeper.share_done if sweeper else 0.0,
            loop.gauge.reserve,
        )

    def _door_for(self, action: Action) -> int:
        if isinstance(action, Cross):
            here = self._loop.pose.point
            return min(action.doors, key=lambda door: math.dist(self._plan.doors[door].centre.point, here))
        return action.door if isinstance(action, Reach) else NO_DOOR

    def _doorway_is_marked(self, number: int) -> bool:
        door = self._plan.doors[number]
        return self._loop.obstacles.crowds(np.array([door.centre.point]), door.width / 2)

    def _carry_out(self, action: Action, door: int) -> ActionStatus:
        loop = self._loop
        match action:
            case Cross():
                return self._cross(door, action.into)
            case Reach():
                return self._reach(action)
            case Dock():
                self.docking_tries.append(0)
                self.docking_tries[-1] = dock(loop, self.room)
                return ActionStatus.DONE if self.docking_tries[-1] else ActionStatus.STUCK
            case Park():
                return park(loop, self.room, action.point, action.heading)
            case Stay():
                loop.wait(action.seconds)
            case Halt():
                return self._halt(action)
        return ActionStatus.DONE

    def _halt(self, action: Halt) -> ActionStatus:
        loop = self._loop
        loop.halt()
        if action.look == "never":
            return ActionStatus.DONE
        # A look round is no use while the wheels spin on the sill.
        self._go_further_in()
        if action.look == "if unsure" and (loop.hypotheses or loop.misled):
            return make_sure(loop)
        if action.look == "always" or not loop.localizer.sure:
            relocalize(loop)
            self._go_further_in()
        return ActionStatus.DONE if self._surely_in_room() or loop.hypotheses else ActionStatus.LOST

    def _go_further_in(self) -> None:
        def well_inside() -> bool:
            return self._surely_in_room() and not self._loop.localizer.slipping

        # Braking takes a few more readings, which may widen the uncertainty again.
        for _ in range(_MOST_STEPS_IN):
            if well_inside():
                break
            navigate(self._loop, self.room, Destination(self._far_inside(), 1.0), well_inside)
            self._loop.halt()

    def _far_inside(self) -> Point:
        """The nearest open point that is well away from the room's doors, or as far from them as the room allows."""
        plan, (window, floor) = self._plan, self._plan.main_floor(self.room)
        points = plan.grid.points(window, floor)
        depth = np.full(len(points), _FAR_INSIDE_METRES)
        for door in (plan.doors[number] for number in plan.doors_of[self.room]):
            ahead, aside = door.centre.offset_of(*points.T)
            depth = np.minimum(depth, np.hypot(ahead, np.maximum(np.abs(aside) - door.width / 2, 0)))
        openness = plan.clearance[window][floor].clip(max=plan.robot.radius + COMFORT_MARGIN)
        x, y = points[(depth + 2 * openness - 0.2 * np.hypot(*(points - self._loop.pose.point).T)).argmax()].tolist()
        return x, y

    def _surely_in_room(self) -> bool:
        """The whole robot by its estimate, and its centre wherever else it may be."""
        plan, loop = self._plan, self._loop
        points = np.vstack([loop.localizer.possible_points(), loop.pose.point + _RIM * plan.robot.radius])
        return set(plan.room_grid[plan.grid.indices(points)].tolist()) <= {self.room, NO_ROOM}

    def _cross(self, number: int, into: int) -> ActionStatus:
        loop, door = self._loop, self._plan.doors[number]
        threshold, clear = door.facing(into), clear_of_door(self._plan, door)

        def arrived() -> bool:
            return loop.room == into and threshold.offset_of(loop.pose.x, loop.pose.y)[0] >= clear

        return navigate(loop, self.room, through(self._plan, door, into), arrived)

    def _reach(self, action: Reach) -> ActionStatus:
        loop, (x, y) = self._loop, action.point
        cells, target = cell_discretizer(action.cell_size, loop.pose.point), cell_at(x, y, action.cell_size)
        door = None if action.door == NO_DOOR else self._plan.doors[action.door]
        reach = 2 * action.cell_size + _DETOUR_METRES
        bounds = x - reach, y - reach, x + reach, y + reach
        destination = Destination(action.point, 0.05 if action.last else action.cell_size / 2, door, bounds)

        def arrived() -> bool:
            near = math.dist(loop.pose.point, action.point) < action.cell_size / 2
            return cells.update(*loop.pose.point) == target and near and loop.room == action.into

        return navigate(loop, self.room, destination, None if action.last else arrived)
