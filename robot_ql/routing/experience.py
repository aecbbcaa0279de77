"""Experience: the log of trips, and the transition model and route MDP that are derived from it."""

from collections.abc import Iterable
from functools import cached_property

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
        for record in history:
            self.add(record)

    def add(self, record: EpisodeRecord) -> None:
        self.history.append(record)
        self.transitions.add_trip([self._sample(each) for each in record.traversals], record.real, record.doors)
        self.__dict__.pop("routes", None)

    @cached_property
    def routes(self) -> RouteMDP:
        reward = TEXTBOOK_REWARD if self.graph.kind == "rooms" else TIME_REWARD
        return RouteMDP(self.plan, self.graph, self.transitions.estimates(), reward)

    def _sample(self, traversal: Traversal) -> MoveSample:
        move = self.graph.move_named(traversal.state, traversal.action)
        stretch = traversal.metres / self._metres[move] if move != NO_MOVE and self._metres[move] else 0.0
        done = traversal.status == ActionStatus.DONE
        return MoveSample(move, self._doors.get(traversal.door, NO_DOOR), done, traversal.seconds, stretch or 1.0)
