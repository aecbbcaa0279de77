"""Experience: the log of trips, and the transition model and route MDP that are derived from it."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from robot_ql.floorplan.plan import Plan
from robot_ql.navigation.actions import NO_DOOR, ActionStatus
from robot_ql.routing.graph import NO_MOVE, Graph
from robot_ql.routing.records import EpisodeRecord, Traversal
from robot_ql.routing.rewards import TEXTBOOK_REWARD, TIME_REWARD
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.routing.transition_model import MoveSample, TransitionModel


class Experience:
    """A log of trips, read in the terms of one plan and graph. A move that the graph lacks still tells of its door."""

    def __init__(self, graph: Graph, plan: Plan, history: Iterable[EpisodeRecord] = ()) -> None:
        self.graph, self.plan = graph, plan
        self.history: list[EpisodeRecord] = []
        self.transitions = TransitionModel(graph, plan)
        self._doors = {door.name: number for number, door in enumerate(plan.doors)}
        self._metres: list[float] = graph.moves["metres"].tolist()
        self._scales: dict[tuple[float, float], list[float]] = {}
        for record in history:
            self.add(record)

    def add(self, record: EpisodeRecord) -> None:
        self.history.append(record)
        scales = self._time_scales(record.top_speed, record.top_turn_rate_deg)
        self.transitions.add_trip([self._sample(each, scales) for each in record.traversals], record.real, record.doors)
        self.__dict__.pop("routes", None)

    @cached_property
    def routes(self) -> RouteMDP:
        reward = TEXTBOOK_REWARD if self.graph.kind == "rooms" else TIME_REWARD
        return RouteMDP(self.plan, self.graph, self.transitions.estimates(), reward)

    def _time_scales(self, top_speed: float, top_turn_rate_deg: float) -> list[float]:
        """For each move, this plan's robot's time over that of one with these limits."""
        key, robot = (top_speed, top_turn_rate_deg), self.plan.robot
        if key not in self._scales:
            driver = robot.model_copy(update={"top_speed": top_speed, "top_turn_rate_deg": top_turn_rate_deg})
            own, theirs = (self.graph.plan_seconds(each) for each in (robot, driver if all(key) else robot))
            self._scales[key] = np.divide(own, theirs, out=np.ones_like(own), where=theirs > 0).tolist()
        return self._scales[key]

    def _sample(self, traversal: Traversal, scales: list[float]) -> MoveSample:
        move = self.graph.move_named(traversal.state, traversal.action)
        stretch = traversal.metres / self._metres[move] if move != NO_MOVE and self._metres[move] else 0.0
        done, seconds = (
            traversal.status == ActionStatus.DONE,
            traversal.seconds * (1 if move == NO_MOVE else scales[move]),
        )
        return MoveSample(move, self._doors.get(traversal.door, NO_DOOR), done, seconds, stretch or 1.0)
