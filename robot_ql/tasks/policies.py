"""A policy makes the agent for each trip. Policies are what is sent to worker processes."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.geometry import Pose
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.routing.trip_state import TripState
from robot_ql.tasks.collect.agent import CollectAgent, MissionState, Strategy
from robot_ql.tasks.collect.baselines import Greedy, Learned, Threshold
from robot_ql.tasks.collect.mdp import CollectTable, learn_collect_table
from robot_ql.tasks.collect.room_model import Yields
from robot_ql.tasks.go.agent import Exploration, GoAgent


@dataclass(frozen=True)
class Errand:
    """What the robot is told."""

    start: Pose
    goal: int
    dock: bool = False
    first_move: int | None = None


@dataclass(frozen=True, eq=False)
class GoPolicy:
    routes: RouteMDP
    values: dict[int, Floats] = field(default_factory=dict)
    """By goal. Those of any other goal are replayed when it first comes up."""
    epsilon: float = 0.0
    bonus: Floats | None = None
    """Given only while learning: for each door, what a look at it is worth."""
    explain: bool = False

    def agent(self, errand: Errand, charge: float, rng: np.random.Generator) -> GoAgent:
        if errand.goal not in self.values:
            self.values[errand.goal] = self.routes.values(errand.goal)
        here = TripState(self.routes, errand.start.point)
        exploration = None if self.bonus is None else Exploration(self.epsilon, rng, self.bonus, errand.first_move)
        values = self.values[errand.goal]
        return GoAgent(
            self.routes, values, errand.goal, here, dock=errand.dock, exploration=exploration, explain=self.explain
        )


@dataclass(frozen=True, eq=False)
class CollectPolicy:
    routes: RouteMDP
    yields: Yields
    strategy: Literal["learned", "greedy", "threshold"] = "learned"
    table: CollectTable | None = None
    """Replayed from the routes and yields if it is not given."""
    epsilon: float = 0.0
    level: float = 0.0
    """The threshold baseline's."""
    guarded: bool = True

    def agent(self, errand: Errand, charge: float, rng: np.random.Generator) -> CollectAgent:
        mission = MissionState(self.routes, self.yields, errand.start.point, charge)
        strategy: Strategy
        if self.strategy == "learned":
            table = self.table or learn_collect_table(self.routes, self.yields)
            strategy = Learned(table, self.epsilon, rng if self.epsilon else None)
        else:
            strategy = Greedy() if self.strategy == "greedy" else Threshold(self.level)
        return CollectAgent(mission, strategy, self.guarded)


Policy = GoPolicy | CollectPolicy
