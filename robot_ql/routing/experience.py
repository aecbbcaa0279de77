"""The robot's history of trips, and everything that is estimated from it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from robot_ql.floorplan.plan import Plan
from robot_ql.routing.graph import Graph
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.routing.transition_model import TransitionModel, Traversal
from robot_ql.tasks.collect.room_model import RoomModel, SweepRecord, Yields

_TELLING_SHARE = 0.5
"""Real sweeps of a room replace simulated ones once they add up to this share of it, and in part until then."""


class EpisodeRecord(NamedTuple):
    """One trip or mission, as the robot knows it."""

    seconds: float
    success: bool
    pieces: int
    real: bool
    """It was driven by a robot on a serial port, and so cannot be made again by training."""
    traversals: tuple[Traversal, ...]
    sweeps: tuple[SweepRecord, ...]
    draw: int = 0
    """A hash of a training trip's random seed, which tells a repeat of it from a trip that only went alike."""


class Experience:
    def __init__(self, graph: Graph, plan: Plan, history: Iterable[EpisodeRecord] = ()) -> None:
        self.graph, self.plan = graph, plan
        self.history: list[EpisodeRecord] = []
        self.transitions = TransitionModel(graph, plan)
        self._simulated, self._real = RoomModel(graph, plan), RoomModel(graph, plan)
        self._really_swept, self._really_driven = np.zeros((2, len(plan.rooms)))
        """For each room, the shares of it that a real robot has swept, and the seconds that it has spent there."""
        for record in history:
            self.add(record)

    def add(self, record: EpisodeRecord) -> None:
        self.history.append(record)
        self.transitions.add_trip(record.traversals, record.real)
        (self._real if record.real else self._simulated).add_mission(record.traversals, record.sweeps)
        if record.real:
            for traversal in record.traversals:
                self._really_driven[self.graph.move_rooms[traversal.move]] += traversal.seconds
            for sweep in record.sweeps:
                self._really_swept[sweep.room] += sweep.share
                self._really_driven[sweep.room] += sweep.seconds
        self.__dict__.pop("routes", None)

    @cached_property
    def routes(self) -> RouteMDP:
        return RouteMDP(self.plan, self.graph, self.transitions.estimates())

    def yields(self, rng: np.random.Generator | None = None) -> Yields:
        """As with doors and times, simulated missions speak only for what no real one has met."""
        pace, assumed_pace = self.routes.estimates.pace, self.transitions.simulated_pace()
        assumed, driven = self._simulated.yields(assumed_pace, rng), self._really_driven
        if not driven.any():
            return assumed
        real, trust = self._real.yields(pace, rng), (self._really_swept / _TELLING_SHARE).clip(max=1)
        # The battery is the same in every room, so one that drains faster than assumed does so in the others too.
        elsewhere = np.maximum(real.drain, assumed.drain * (driven @ real.drain) / (driven @ assumed.drain))
        return replace(
            real,
            pieces=trust * real.pieces + (1 - trust) * assumed.pieces,
            sweep_seconds=trust * real.sweep_seconds + (1 - trust) * assumed.sweep_seconds * pace / assumed_pace,
            drain=np.where(driven > 0, real.drain, elsewhere),
        )
