"""The energy that it takes to get back to the charger."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.sparse import csgraph, csr_array

from robot_ql.arrays import Floats
from robot_ql.geometry import Point
from robot_ql.motion.planner import driving_distance, staging_pose
from robot_ql.routing.route_mdp import DoorObservations, RouteMDP

_DOCKING_SECONDS = 7.0
_TURNING_SECONDS = 2.5
# Enough for a way that takes a tenth longer than it has, and for a docking that needs two more tries.
_MARGIN, _SPARE_SECONDS = 1.1, 22.0
# Solving stops at a tolerance that suits seconds, so energies are counted in thousandths of the battery.
_SCALE = 1000.0


class ReturnEnergy:
    """The values of the `go` task with the charger as its goal and energy as its cost."""

    def __init__(self, routes: RouteMDP, drain: Floats, seen: DoorObservations | None = None) -> None:
        self._plan, self._graph, self._drain = routes.plan, routes.graph, drain
        self._pace, self.room = routes.estimates.pace, routes.plan.charger_room
        self._staging = staging_pose(routes.plan).point
        graph, estimates = routes.graph, routes.estimates
        self._last_stretch = np.zeros(len(graph.places))
        for place in np.flatnonzero(graph.arrivals(self.room)).tolist():
            self._last_stretch[place] = self._across(self.room, graph.point(place), self._staging)
        rate = drain[graph.move_rooms]
        energy = replace(
            estimates,
            seconds=_SCALE * (estimates.seconds * rate + self._last_stretch[graph.moves["target"]]),
            shut_seconds=_SCALE * estimates.shut_seconds * rate,
        )
        self._values = replace(routes, estimates=energy).values(self.room, seen=seen)

    @classmethod
    def by_doors_seen_open(cls, routes: RouteMDP, drain: Floats, seen: DoorObservations) -> "ReturnEnergy":
        """Any other door may turn out to be shut, so the way that the robot came is the one to count on."""
        return cls(routes, drain, only_seen_open(routes, seen))

    @cached_property
    def energies(self) -> Floats:
        """For each place, the energy from there to the staging pose; inf if there is no way."""
        energies = np.where(self._graph.arrivals(self.room), self._last_stretch, np.inf)
        np.fmin.at(energies, self._graph.moves["source"], -self._values / _SCALE)
        return energies

    def charges_needed(self) -> Floats:
        """For each place, the charge at which to set off for home."""
        return self._with_margin(self.energies)

    def charge_needed(self, room: int, position: Point) -> float:
        """The same from anywhere in a room."""
        if room == self.room:
            return float(self._with_margin(self._across(room, position, self._staging)))
        graph, energy = self._graph, np.inf
        for move in graph.moves_from(room).tolist():
            if not np.isnan(self._values[move]):
                door, target = self._plan.doors[graph.moves["door"][move]], graph.moves["target"][move]
                energy = min(energy, self._across(room, position, door.centre.point) + self.energies[target])
        return float(self._with_margin(energy))

    def _across(self, room: int, position: Point, target: Point) -> float:
        seconds = driving_distance(self._plan, room, target, position) / self._plan.robot.top_speed
        return float((seconds + _TURNING_SECONDS) * self._pace[room] * self._drain[room])

    def _with_margin(self, energy: Floats | float) -> Floats:
        docking = (_DOCKING_SECONDS + _SPARE_SECONDS) * self._drain[self.room]
        # The gauge's reserve moves in steps, so half of one per cent is kept back for the next.
        return np.asarray(_MARGIN * energy + docking + 0.005)


def only_seen_open(routes: RouteMDP, seen: DoorObservations) -> DoorObservations:
    return DoorObservations(set(seen.open), set(range(len(routes.plan.doors))) - seen.open)


def doors_foreseen(routes: RouteMDP, seen: DoorObservations, place: int) -> list[set[int]]:
    """For each room, the doors that a robot will have seen open on coming there from `place` by the usual way."""
    graph, known = routes.graph, routes.estimates
    usable = ~np.isin(graph.moves["door"], list(seen.shut))
    moves = graph.moves[usable]
    chances = np.where(np.isin(moves["door"], list(seen.open)), 1, known.open_chance[moves["door"]])
    # A doubtful door counts as a long one.
    lengths = known.seconds[usable] / chances**2
    links = csr_array((lengths, (moves["source"], moves["target"])), (len(graph.places),) * 2)
    seconds, before = csgraph.dijkstra(links, indices=place, return_predecessors=True)
    ways = []
    for room in range(len(routes.plan.rooms)):
        inside, doors = graph.arrivals(room), set(seen.open)
        step = np.flatnonzero(inside)[seconds[inside].argmin()]
        while before[step] >= 0:
            doors.add(int(moves["door"][moves["target"] == step][0]))
            step = before[step]
        ways.append(doors)
    return ways


def charges_foreseen(routes: RouteMDP, drain: Floats, seen: DoorObservations, place: int) -> Floats:
    """For each place, the charge at which a robot that has come there from `place` will have to set off for home.

    By then it will have seen the doors on its way open, and no others.
    """
    needed = np.full(len(routes.graph.places), np.inf)
    for room, doors in enumerate(doors_foreseen(routes, seen, place)):
        inside = routes.graph.arrivals(room)
        charges = ReturnEnergy.by_doors_seen_open(routes, drain, DoorObservations(doors)).charges_needed()
        # The place of finding this room's one known door shut has no way home of its own.
        needed[inside] = np.where(np.isfinite(charges[inside]), charges[inside], charges[room])
    return needed
