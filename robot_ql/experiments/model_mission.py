"""A collect mission on the fast model: the plan's ways at the true floor speeds, with no clutter and no noise."""

from dataclasses import replace

import numpy as np

from robot_ql.experiments.oracle import informed_routes
from robot_ql.floorplan.world import World
from robot_ql.motion.coverage_planner import sweep_path
from robot_ql.motion.planner import segment_lengths
from robot_ql.navigation.actions import NO_DOOR, ActionResult, ActionStatus, Ending
from robot_ql.routing.model_trip import ModelTrip, MoveTable
from robot_ql.routing.route_mdp import DoorObservations
from robot_ql.simulation.conditions import floor_speeds
from robot_ql.tasks.collect.return_energy import ReturnEnergy

# Measured in PyBullet: the drain while driving and standing over that at top speed, what a sweep's turns and the
# way back from its far end add to its time, and the time from the staging pose to the dock.
_DRIVING_LOAD, _STANDING_LOAD, _SWEEP_STRETCH, _DOCKING_SECONDS = 0.92, 0.3, 1.15, 7.0
_MOST_REMEMBERED = 4096


class MissionTable:
    """What each action of a mission takes in one world."""

    def __init__(self, world: World) -> None:
        plan, routes, speeds = world.plan, informed_routes(world), floor_speeds(world)
        paths = [sweep_path(plan, room, plan.start_spot(room).point) for room in range(len(plan.rooms))]
        metres = np.array([segment_lengths(path).sum() for path in paths])
        pace = np.array([np.mean(1 / speeds[plan.grid.indices(path)], dtype=float) for path in paths])
        self.plan, self.moves = plan, MoveTable(routes)
        self.sweep_seconds: list[float] = (_SWEEP_STRETCH * pace * metres / plan.robot.top_speed + 1).tolist()
        self.rubbish = [world.simulation.rubbish.get(name, 0.0) for name in plan.rooms]
        self.rated_seconds, self.capacity = 60 * plan.robot.battery_minutes, world.imperfections.battery_capacity
        self._routes = replace(routes, estimates=replace(routes.estimates, pace=pace))
        self._ways_home: dict[frozenset[int], list[float]] = {}

    def seconds_home(self, place: int, seen: DoorObservations) -> float:
        """By the doors that have been seen open, and onto the dock."""
        doors = frozenset(seen.open)
        if doors not in self._ways_home:
            if len(self._ways_home) >= _MOST_REMEMBERED:
                self._ways_home.clear()
            drain = np.full(len(self.plan.rooms), 1 / self.rated_seconds)
            energies = ReturnEnergy.by_doors_seen_open(self._routes, drain, seen).energies
            self._ways_home[doors] = (energies * self.rated_seconds + _DOCKING_SECONDS).tolist()
        return self._ways_home[doors][place]


class ModelMission:
    """A sweep finds all of a room's rubbish, and nothing else finds any. The charge is the true one."""

    def __init__(self, table: MissionTable, shut_doors: frozenset[int], rng: np.random.Generator) -> None:
        self._table, self._rng = table, rng
        self.trip = ModelTrip(table.moves, table.plan.charger_room, shut_doors)
        self.trip.position = table.plan.require_charger().point
        self.charge = 1.0
        self.swept: set[int] = set()
        self.ending: Ending | None = None
        self._docked = True

    def move(self, move: int) -> ActionResult:
        result, self._docked = self.trip.move(move), False
        return self._spend(result.seconds, _DRIVING_LOAD, result.status, result.door)

    def stand(self, seconds: float) -> ActionResult:
        return self._spend(seconds, 0.0 if self._docked else _STANDING_LOAD)

    def sweep(self) -> ActionResult:
        table, room, self._docked = self._table, self.trip.room, False
        self.swept.add(room)
        self.trip.set_down(room)
        return self._spend(table.sweep_seconds[room], _DRIVING_LOAD, pieces=self._rng.poisson(table.rubbish[room]))

    def go_home(self) -> ActionResult:
        table, trip = self._table, self.trip
        result = self._spend(0.0 if self._docked else table.seconds_home(trip.place, trip.seen), _DRIVING_LOAD)
        if not self.ending:
            trip.set_down(table.plan.charger_room)
            trip.position, self.ending = table.plan.require_charger().point, Ending.DOCKED
        return result._replace(room=trip.room, position=trip.position)

    def _spend(
        self,
        seconds: float,
        load: float,
        status: ActionStatus = ActionStatus.DONE,
        door: int = NO_DOOR,
        pieces: int = 0,
    ) -> ActionResult:
        table, trip = self._table, self.trip
        energy, left = seconds * load / table.rated_seconds, self.charge * table.capacity
        if energy >= left:
            seconds, energy, pieces = left * table.rated_seconds / load, left, 0
            status, self.ending = ActionStatus.EMPTY, Ending.STRANDED
        self.charge = (left - energy) / table.capacity
        return ActionResult(status, trip.room, trip.position, seconds, door, energy, self.charge, pieces)
