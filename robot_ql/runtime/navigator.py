"""The executor that carries out actions by driving a robot."""

import math

import numpy as np

from robot_ql.floorplan.discretizer import cell_at, cell_discretizer
from robot_ql.floorplan.plan import NO_ROOM
from robot_ql.motion.path import Destination, clear_of_door, through
from robot_ql.runtime.docking import dock
from robot_ql.runtime.finding import make_sure, relocalize, undock
from robot_ql.runtime.pilot import CutShortError, Pilot
from robot_ql.runtime.sweeping import Sweeper
from robot_ql.runtime.travel import travel
from robot_ql.tasks.actions import NO_DOOR, Action, Cross, Dock, Halt, Interrupt, Outcome, Reach, Stay, Stop, Sweep

_DETOUR_METRES = 0.2
_RIM = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])


class Navigator:
    def __init__(self, pilot: Pilot) -> None:
        self._pilot, self._plan = pilot, pilot.plan
        self.room = pilot.plan.room_at(*pilot.pose.point)
        """As the agent has it. On a threshold, the pilot's own room lags behind."""
        self.docking_tries: list[int] = []
        """For each docking, the approaches that it took; 0 if none of them worked."""

    def execute(self, action: Action, interrupt: Interrupt | None = None) -> Outcome:
        pilot = self._pilot
        time, used, pickups = pilot.time, pilot.gauge.used, pilot.reading.pickups
        door = self._door_for(action)
        sweeper = Sweeper(pilot, self.room) if isinstance(action, Sweep) else None
        try:
            if not isinstance(action, Halt | Stay | Dock):
                pilot.begin(None)
                undock(pilot)
            pilot.begin(interrupt)
            stop = sweeper.sweep() if sweeper else self._carry_out(action, door)
        except CutShortError as cut:
            stop = cut.stop
        pilot.begin(None)
        if stop in (Stop.LOST, Stop.EMPTY):
            pilot.halt()
        if (
            stop not in (Stop.DONE, Stop.UNSAFE)
            and isinstance(action, Reach)
            and door != NO_DOOR
            and not self._doorway_is_marked(door)
        ):
            door = NO_DOOR  # only this cell is out of reach
        if stop == Stop.DONE and isinstance(action, Cross | Reach):
            self.room = action.into
        elif stop in (Stop.MOVED, Stop.DIVERTED, Stop.AMBIGUOUS) or isinstance(action, Cross | Reach):
            self.room = pilot.room
        return Outcome(
            stop,
            self.room,
            pilot.pose.point,
            pilot.time - time,
            door,
            pilot.gauge.used - used,
            pilot.gauge.charge,
            pilot.reading.pickups - pickups,
            sweeper.share_done if sweeper else 0.0,
            pilot.gauge.reserve,
        )

    def _door_for(self, action: Action) -> int:
        if isinstance(action, Cross):
            here = self._pilot.pose.point
            return min(action.doors, key=lambda door: math.dist(self._plan.doors[door].centre.point, here))
        return action.door if isinstance(action, Reach) else NO_DOOR

    def _doorway_is_marked(self, number: int) -> bool:
        door = self._plan.doors[number]
        return self._pilot.obstacles.crowds(np.array([door.centre.point]), door.width / 2)

    def _carry_out(self, action: Action, door: int) -> Stop:
        pilot = self._pilot
        match action:
            case Cross():
                return self._cross(door, action.into)
            case Reach():
                return self._reach(action)
            case Dock():
                self.docking_tries.append(0)
                self.docking_tries[-1] = dock(pilot, self.room)
                return Stop.DONE if self.docking_tries[-1] else Stop.STUCK
            case Stay():
                pilot.wait(action.seconds)
            case Halt():
                return self._halt(action)
        return Stop.DONE

    def _halt(self, action: Halt) -> Stop:
        pilot = self._pilot
        pilot.halt()
        if action.look == "never":
            return Stop.DONE
        # A look round is no use while the wheels spin on the sill.
        self._go_further_in()
        if action.look == "if unsure" and (pilot.candidates or pilot.misled):
            return make_sure(pilot)
        if action.look == "always" or not pilot.localizer.sure:
            relocalize(pilot)
            self._go_further_in()
        return Stop.DONE if self._surely_in_room() or pilot.candidates else Stop.LOST

    def _go_further_in(self) -> None:
        def well_inside() -> bool:
            return self._surely_in_room() and not self._pilot.localizer.slipping

        if not well_inside():
            travel(self._pilot, self.room, Destination(self._plan.start_spot(self.room).point, 1.0), well_inside)
            self._pilot.halt()

    def _surely_in_room(self) -> bool:
        """The whole robot by its estimate, and its centre wherever else it may be."""
        plan, pilot = self._plan, self._pilot
        points = np.vstack([pilot.localizer.possible_points(), pilot.pose.point + _RIM * plan.robot.radius])
        return set(plan.room_grid[plan.grid.indices(points)].tolist()) <= {self.room, NO_ROOM}

    def _cross(self, number: int, into: int) -> Stop:
        pilot, door = self._pilot, self._plan.doors[number]
        threshold, clear = door.facing(into), clear_of_door(self._plan, door)

        def arrived() -> bool:
            return pilot.room == into and threshold.offset_of(pilot.pose.x, pilot.pose.y)[0] >= clear

        return travel(pilot, self.room, through(self._plan, door, into), arrived)

    def _reach(self, action: Reach) -> Stop:
        pilot, (x, y) = self._pilot, action.point
        cells, target = cell_discretizer(action.cell_size, pilot.pose.point), cell_at(x, y, action.cell_size)
        door = None if action.door == NO_DOOR else self._plan.doors[action.door]
        reach = 2 * action.cell_size + _DETOUR_METRES
        bounds = x - reach, y - reach, x + reach, y + reach
        destination = Destination(action.point, 0.05 if action.last else action.cell_size / 2, door, bounds)

        def arrived() -> bool:
            near = math.dist(pilot.pose.point, action.point) < action.cell_size / 2
            return cells.update(*pilot.pose.point) == target and near and pilot.room == action.into

        return travel(pilot, self.room, destination, None if action.last else arrived)
