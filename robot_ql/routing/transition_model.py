"""The transition model: each door's odds of being open and each move's time, estimated from trips."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.floorplan.plan import Plan
from robot_ql.navigation.actions import NO_DOOR
from robot_ql.routing.graph import NO_MOVE, Graph

# Belief about a door is a weight on each of these chances of its being open. Most doors are always open.
_CHANCES = np.array([0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.999])
_PRIOR = np.array([0.03] * 10 + [0.7])
# The chance that some door of the building changes its habits between one trip and the next. It makes old
# sightings fade, and makes a door that has long gone untried worth another look.
_CHANGES_A_TRIP = 0.025
# What is left of a room's timings each time that it is crossed again.
_TIMING_MEMORY = 0.95
_PRIOR_SECONDS = 3.0
# A lidar sees from afar that a door is shut. Sonars must drive up and pan across it, which takes as long as crossing.
_LIDAR_SEES_SHUT_METRES = 1.6


class MoveSample(NamedTuple):
    """A logged traversal, by the numbers of one graph."""

    move: int
    door: int
    done: bool
    seconds: float
    stretch: float
    """Its length over the move's own, which differ if it began away from the move's place, or the plan has changed."""


@dataclass(frozen=True, eq=False)
class Estimates:
    """The transition model's figures at one moment."""

    open_chance: Floats
    """For each door."""
    seconds: Floats
    """For each move, if it succeeds."""
    shut_seconds: Floats
    """For each move, until its door is found shut."""
    pace: Floats
    """For each room, the time that moves take there over their time on the bare plan."""
    successes: Ints
    """For each move."""

    @classmethod
    def from_plan(cls, graph: Graph, plan: Plan, open_chance: Floats | None = None) -> "Estimates":
        """What the plan alone says: open doors, unless told otherwise, and full speed."""
        seconds = graph.plan_seconds(plan.robot)
        saved = _LIDAR_SEES_SHUT_METRES / plan.robot.top_speed if plan.robot.lidar else 0.0
        shut_seconds = np.maximum(seconds - saved, 0.5)
        chances = np.ones(len(plan.doors)) if open_chance is None else open_chance.clip(min=_CHANCES[0])
        return cls(chances, seconds, shut_seconds, np.ones(len(plan.rooms)), np.ones(len(seconds), dtype=int))


class _Statistics:
    """The looks at doors and the timings of one kind of trip: real or simulated. Only its own trips age it."""

    def __init__(self, graph: Graph, plan: Plan) -> None:
        self._graph = graph
        self._moves_in = [np.flatnonzero(graph.move_rooms == room) for room in range(len(plan.rooms))]
        self.weights, self.seconds = np.zeros((2, 2, len(graph.moves)))
        """A row for moves that succeeded, and one for those that found their door shut."""
        self.beliefs = np.tile(_PRIOR, (len(plan.doors), 1))
        self.sightings = np.zeros((len(plan.doors), 2), dtype=int)

    def add_trip(self, samples: Iterable[MoveSample], doors: int) -> None:
        change = _CHANGES_A_TRIP / max(doors, 16)
        self.beliefs += change * (_PRIOR - self.beliefs)
        # A door stays as it is for a whole trip, so it counts once, and the last look is the one to trust.
        seen: dict[int, bool] = {}
        for move, door, done, seconds, stretch in samples:
            if door != NO_DOOR:
                seen[door] = done
            if move != NO_MOVE:
                self._time(move, int(not done and door != NO_DOOR), seconds, stretch)
        for door, is_open in seen.items():
            self.sightings[door, int(is_open)] += 1
            self.beliefs[door] *= _CHANCES if is_open else 1 - _CHANCES
            self.beliefs[door] /= self.beliefs[door].sum()

    def pace(self, expected: Floats, usual: Floats | float = 1.0, prior_seconds: float = 0.0) -> Floats:
        """For each room, the time that its moves took over their `expected` time, leaning on the `usual` pace."""
        rooms, count = self._graph.move_rooms, len(self._moves_in)
        taken = np.bincount(rooms, self.seconds[0], count) + prior_seconds * usual
        allowed = np.bincount(rooms, self.weights[0] * expected, count) + prior_seconds
        return np.asarray(np.divide(taken, allowed, out=np.ones(count) * usual, where=allowed > 0))

    def times(self, expected: Floats) -> Floats:
        """What each move has taken, leaning on its `expected` time while it is little tried."""
        return np.asarray((self.seconds + expected) / (self.weights + 1))

    def _time(self, move: int, row: int, seconds: float, stretch: float) -> None:
        neighbours = self._moves_in[self._graph.move_rooms[move]]
        # Cells make many short moves of one crossing.
        memory = _TIMING_MEMORY ** (0.15 if self._graph.kind == "cells" else 1)
        self.weights[:, neighbours] *= memory
        self.seconds[:, neighbours] *= memory
        # A leg that was much shorter than its move says little about it.
        weight = min(stretch, 1.0) ** 2
        self.weights[row, move] += weight
        self.seconds[row, move] += weight * seconds / stretch


class TransitionModel:
    """Door odds and move times. Real trips decide what a real robot has met, and simulated ones the rest."""

    def __init__(self, graph: Graph, plan: Plan) -> None:
        self._rooms = graph.move_rooms
        bare = Estimates.from_plan(graph, plan)
        self._planned = np.stack([bare.seconds, bare.shut_seconds])
        # A cell's state has no heading, so a few moves that began with a turn must not pass for a slow floor.
        self._prior_seconds = _PRIOR_SECONDS * (8 if graph.kind == "cells" else 1)
        self._real, self._simulated = _Statistics(graph, plan), _Statistics(graph, plan)
        self.successes = np.zeros(len(graph.moves), dtype=int)
        self.failures = np.zeros(len(graph.moves), dtype=int)

    def add_trip(self, samples: Sequence[MoveSample], real: bool, doors: int) -> None:
        """`doors` is how many the building was known to have at the time."""
        (self._real if real else self._simulated).add_trip(samples, doors)
        for sample in samples:
            if sample.move != NO_MOVE:
                (self.successes if sample.done else self.failures)[sample.move] += 1

    @property
    def sightings(self) -> Ints:
        """For each door, the trips behind its odds on which it was found shut, and open."""
        return np.where(self._met_doors, self._real.sightings, self._simulated.sightings)

    def simulated_pace(self) -> Floats:
        return self._simulated.pace(self._planned[0], prior_seconds=self._prior_seconds)

    def estimates(self) -> Estimates:
        real, rooms, planned = self._real, self._rooms, self._planned
        assumed_pace = self.simulated_pace()
        assumed = self._simulated.times(planned * assumed_pace[rooms])
        # A few real timings lean on the simulation only as far as it errs to their side of the plan.
        usual = _between(assumed_pace, 1.0, real.pace(planned[0], assumed_pace))
        pace = real.pace(planned[0], usual, self._prior_seconds)
        at_pace = planned * pace[rooms]
        # The other moves of a room shift towards its real pace, by as much as the simulation was out there.
        untried = _between(assumed * real.pace(assumed[0])[rooms], assumed, at_pace)
        seconds, shut_seconds = np.where(real.weights > 0, real.times(at_pace), untried)
        beliefs = np.where(self._met_doors, real.beliefs, self._simulated.beliefs)
        return Estimates(beliefs @ _CHANCES, seconds, shut_seconds, pace, self.successes.copy())

    def doubt(self) -> Floats:
        """For each door, the standard deviation of its chance of being open in the simulator, where training looks."""
        beliefs = self._simulated.beliefs
        return np.asarray(np.sqrt(beliefs @ _CHANCES**2 - (beliefs @ _CHANCES) ** 2))

    @property
    def _met_doors(self) -> Bools:
        return np.asarray(self._real.sightings.any(axis=1, keepdims=True))


def _between(values: Floats, one_end: Floats | float, other_end: Floats) -> Floats:
    return np.asarray(values.clip(np.minimum(one_end, other_end), np.maximum(one_end, other_end)))
