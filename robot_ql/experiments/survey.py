"""What each crossing and each sweep of a room takes and covers, found by driving it once in the true world."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.experiments.expected_pieces import rubbish_map
from robot_ql.experiments.sim_trial import SimulatedRun, Trial
from robot_ql.floorplan.plan import CHARGER
from robot_ql.floorplan.world import World
from robot_ql.geometry import Point, Pose
from robot_ql.motion.planner import Destination, clear_of_door, find_path, segment_lengths, staging_pose, through
from robot_ql.navigation.actions import NO_DOOR, Action, ActionStatus, Cross, Dock, Sweep
from robot_ql.navigation.goal import Goal
from robot_ql.routing.graph import NO_MOVE
from robot_ql.routing.route_mdp import bare_routes
from robot_ql.simulation.conditions import floor_speeds
from robot_ql.tasks.go.agent import GoPolicy

START, DOCKED = 0, 1
"""The first two places. Each of the others is just inside a door."""
_TICKS_BETWEEN_STOPS = 25


class Place(NamedTuple):
    """Where a leg begins or ends, and the door that leads there."""

    room: int
    door: int
    pose: Pose

    @property
    def door_bit(self) -> int:
        return 0 if self.door == NO_DOOR else 1 << self.door


class Leg(NamedTuple):
    """A drive from one place to the next. Energy is a share of the true battery, and cells are a `RubbishMap`'s."""

    source: int
    target: int
    energy: float
    cells: Ints
    swept: float = 0.0
    """The share of a sweep that is done on the way."""


@dataclass(frozen=True, eq=False)
class Survey:
    """All the legs of which a mission can be made."""

    places: list[Place]
    crossings: list[Leg]
    sweeps: list[list[Leg]]
    """For each way into a room and out of it, the sweep broken off ever later. The last is the whole sweep."""
    cell_rooms: Ints
    cell_means: Floats

    @property
    def door_count(self) -> int:
        return max(place.door for place in self.places) + 1

    def doors_of(self, leg: Leg) -> int:
        """The doors by which a leg comes and goes, as bits."""
        return self.places[leg.source].door_bit | self.places[leg.target].door_bit


class _Drive(NamedTuple):
    done: bool
    trail: Floats
    energies: Floats


@lru_cache(maxsize=2)
def survey(world: World) -> Survey:
    plan, cells = world.plan, rubbish_map(world)
    places = [Place(plan.charger_room, NO_DOOR, plan.require_charger())] * 2
    for number, door in enumerate(plan.doors):
        places += [Place(room, number, door.facing(room).ahead(clear_of_door(plan, door))) for room in door.rooms]
    surveyor, crossings, sweeps = _Surveyor(world, places), [], []
    for source, place in enumerate(places):
        if source != DOCKED:
            crossings += surveyor.crossings(source)
            sweeps += surveyor.sweeps(source) if cells.means[cells.rooms == place.room].any() else []
    return Survey(places, crossings, sweeps, cells.rooms, cells.means)


class _Surveyor:
    """Drives the legs with every door open, on the true world's own plan."""

    def __init__(self, world: World, places: list[Place]) -> None:
        self._world, self._plan, self._places, self._cells = world, world.plan, places, rubbish_map(world)
        robot = world.robot
        self._full_metres = 60 * robot.battery_minutes * robot.imperfections.battery_capacity * robot.top_speed
        self._docking = self._drive(staging_pose(self._plan), Dock())

    def crossings(self, source: int) -> list[Leg]:
        legs, start = [], self._places[source].pose
        for target in self._exits(source):
            room, door, _ = self._places[target]
            drive = self._drive(start, Dock() if target == DOCKED else Cross(NO_MOVE, room, (door,)))
            # One failure does not show that a leg cannot be driven.
            way = (drive.energies[-1], drive.trail) if drive.done else self._planned(start.point, source, target)
            if way:
                legs.append(Leg(source, target, float(way[0]), np.flatnonzero(self._cells.reached_from(way[1]))))
        return legs

    def sweeps(self, source: int) -> list[list[Leg]]:
        _, trail, energies = self._drive(self._places[source].pose, Sweep())
        legs: dict[int, list[Leg]] = {target: [] for target in self._exits(source)}
        swept: Bools = np.zeros(len(self._cells.means), dtype=bool)
        last = len(trail) - 1
        for stop in [*range(0, last, _TICKS_BETWEEN_STOPS), last]:
            # A sweep may end between two stops, so each has the cells of the next.
            swept |= self._cells.reached_from(trail[stop : stop + _TICKS_BETWEEN_STOPS + 1])
            for target, each in legs.items():
                if way := self._planned(tuple(trail[stop].tolist()), source, target):
                    cells = np.flatnonzero(swept | self._cells.reached_from(way[1])).astype(np.int32)
                    each.append(Leg(source, target, float(energies[stop] + way[0]), cells, stop / max(last, 1)))
        return [each for each in legs.values() if each]

    def _exits(self, source: int) -> list[int]:
        room = self._places[source].room
        doors = self._plan.doors_of[room]
        beyond = [number for number, place in enumerate(self._places) if place.door in doors and place.room != room]
        return beyond + [DOCKED] * (room == self._plan.charger_room)

    def _drive(self, start: Pose, action: Action) -> _Drive:
        trial = Trial(start, Goal.of(self._plan, CHARGER)._replace(mission=True))
        with SimulatedRun(self._world, GoPolicy(bare_routes(self._plan)), trial) as run:
            robot = run.simulator
            rows = [(*robot.pose.point, 0.0)]
            run.watchers.append(lambda _: rows.append((*robot.pose.point, 1 - robot.battery.charge)))
            status = run.supervisor.execute(action).status
        return _Drive(status == ActionStatus.DONE, np.array(rows)[:, :2], np.array(rows)[:, 2])

    def _planned(self, start: Point, source: int, target: int) -> tuple[float, Floats] | None:
        """The energy and the path of a way out, as fast as the floor allows and with no turn or clutter to delay it."""
        plan, (room, door, pose) = self._plan, self._places[target]
        end = staging_pose(plan).point if target == DOCKED else pose.point
        destination = Destination(end, 0.25) if target == DOCKED else through(plan, plan.doors[door], room)
        path = find_path(plan, start, self._places[source].room, destination)
        if path is None:
            return None
        path = path[: 1 + int(np.hypot(*(path - end).T).argmin())]
        metres = (segment_lengths(path) / floor_speeds(self._world)[plan.grid.indices(path[1:])]).sum()
        docking = self._docking.energies[-1] if target == DOCKED and self._docking.done else 0.0
        return float(metres / self._full_metres + docking), path
