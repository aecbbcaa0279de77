"""What the robot has learned about sweeping and about its battery."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.floorplan.plan import Plan
from robot_ql.motion.coverage_planner import sweep_metres
from robot_ql.routing.graph import Graph
from robot_ql.routing.transition_model import Traversal

_MEMORY = 0.97
_PRIOR_DRAIN_SECONDS, _PRIOR_SWEEPS = 30.0, 0.15
# A mission's mean drain, over the drain at top speed.
_LEAST_LOAD, _USUAL_LOAD, _MOST_LOAD = 0.6, 0.9, 1.05


class SweepRecord(NamedTuple):
    """One sweep, or the `share` of one that was done."""

    room: int
    share: float
    seconds: float
    energy: float
    pieces: int


@dataclass(frozen=True, eq=False)
class Yields:
    """Each array has an entry for each room."""

    pieces: Floats
    sweep_seconds: Floats
    drain: Floats
    """What a second of driving takes, in rated batteries: 1 is `battery_minutes` at top speed."""

    @property
    def sweep_energy(self) -> Floats:
        return self.sweep_seconds * self.drain


class RoomModel:
    def __init__(self, graph: Graph, plan: Plan) -> None:
        self._graph, self._plan = graph, plan
        self._nominal = 1 / (60 * plan.robot.battery_minutes)
        self._shares, self._pieces, self._sweep_seconds, self._seconds, self._energy = np.zeros((5, len(plan.rooms)))

    def add_mission(self, traversals: Iterable[Traversal], sweeps: Sequence[SweepRecord]) -> None:
        self._seconds *= _MEMORY
        self._energy *= _MEMORY
        spent = [
            (self._graph.move_rooms[traversal.move], traversal.seconds, traversal.energy) for traversal in traversals
        ]
        self._spend(spent + [(sweep.room, sweep.seconds, sweep.energy) for sweep in sweeps])
        for room, share, seconds, _, pieces in sweeps:
            for totals, amount in ((self._shares, share), (self._pieces, pieces), (self._sweep_seconds, seconds)):
                totals[room] = _MEMORY * totals[room] + amount

    def yields(self, pace: Floats, rng: np.random.Generator | None = None) -> Yields:
        """The best estimates; or with `rng`, a draw of each room's rubbish that is as wide as the doubt about it."""
        robot, nominal = self._plan.robot, self._nominal
        overall = (self._energy.sum() + _PRIOR_DRAIN_SECONDS * nominal) / (self._seconds.sum() + _PRIOR_DRAIN_SECONDS)
        drain = (self._energy + _PRIOR_DRAIN_SECONDS * overall) / (self._seconds + _PRIOR_DRAIN_SECONDS)
        metres = np.array([sweep_metres(self._plan, room) for room in range(len(pace))])
        planned = pace * metres / robot.top_speed + 1
        seconds = (self._sweep_seconds + _PRIOR_SWEEPS * planned) / (self._shares + _PRIOR_SWEEPS)
        # Counts are Poisson, so the belief about a room's mean is a gamma, which starts at the typical room's.
        typical = (self._pieces.sum() + 4) / (self._shares.sum() + 1)
        shape, rate = self._pieces + 1, self._shares + 1 / typical
        return Yields(rng.gamma(shape, 1 / rate) if rng else shape / rate, seconds, drain.clip(min=0.5 * overall))

    def _spend(self, spent: list[tuple[int, float, float]]) -> None:
        """One mission's rooms, seconds and energies."""
        at_top_speed = self._nominal * sum(seconds for _, seconds, _ in spent)
        # Energies that no driving could take were counted for another `battery_minutes`, or read off the voltage.
        sound = _LEAST_LOAD * at_top_speed <= sum(energy for *_, energy in spent) <= _MOST_LOAD * at_top_speed
        for room, seconds, energy in spent:
            self._seconds[room] += seconds
            self._energy[room] += energy if sound else _USUAL_LOAD * self._nominal * seconds
