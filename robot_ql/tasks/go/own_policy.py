"""The `go` task with a user's function choosing the doors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from robot_ql.errors import InputError
from robot_ql.geometry import Point, Pose
from robot_ql.navigation.actions import Action, ActionResult, Decision
from robot_ql.navigation.goal import Goal
from robot_ql.routing.graph import NO_MOVE
from robot_ql.routing.route_mdp import RouteMDP, bare_routes
from robot_ql.routing.trip_state import TripState
from robot_ql.tasks.agent import Policy
from robot_ql.tasks.go.asker import GIVE_UP, WAIT, Asker, OwnPolicy
from robot_ql.tasks.go.goal_agent import GoalAgent
from robot_ql.tasks.go.limits import MAX_STEPS
from robot_ql.tasks.go.task import GoTask
from robot_ql.tasks.go.terms import RoomsTerms
from robot_ql.tasks.task import Task

TABLE = "table"
"""The baseline that is the table itself."""


class OwnGoAgent(GoalAgent):
    """Asks for a door until it is in the goal's room, or no way is left."""

    def __init__(self, terms: RoomsTerms, own: OwnPolicy, goal: Goal, start: Point) -> None:
        # The asker bounds the policy's actions. This leaves room for a stop before each, and for the arrival.
        super().__init__(terms.routes, goal, TripState(terms.routes, start), 3 * MAX_STEPS)
        self._terms, self._asker = terms, Asker(own)

    def observe(self, action: Action, result: ActionResult) -> None:
        super().observe(self._asker.observe(action, result), result)

    def _next_move(self) -> int | None:
        terms, trip, goal = self._terms, self.trip, self._goal.room
        if self._arrivals[trip.place] or not terms.way_left(trip, goal):
            return None
        door = self._asker.choose(terms.observation(trip, goal), terms.info(trip, goal))
        if door == GIVE_UP:
            self._decisions_left, self._news = -1, self._asker.complaint
        return NO_MOVE if door in (WAIT, GIVE_UP) else terms.moves[trip.place][door]

    def _make(self, move: int) -> Decision:
        return self._asker.wait if move == NO_MOVE else super()._make(move)


@dataclass(frozen=True, eq=False)
class OwnGoPolicy:
    """A user's function in the terms of `robot_ql/Rooms-v0`."""

    terms: RoomsTerms
    own: OwnPolicy

    def agent(self, goal: Goal, start: Point, charge: float, rng: np.random.Generator) -> OwnGoAgent:
        return OwnGoAgent(self.terms, self.own, goal, start)


class OwnGoTask(GoTask):
    """A table's task with its goals and baselines, but driven by doors, whatever the table's own states are."""

    def __init__(self, task: Task, own: OwnPolicy) -> None:
        super().__init__(task.recipe, task.experience, task.learned)
        self._task, self._own = task, own

    @cached_property
    def _terms(self) -> RoomsTerms:
        return RoomsTerms(bare_routes(self.plan), self.recipe.goal, self._own.observation)

    def check_trip(self, start: Pose, goal: Goal) -> None:
        """By the plan alone, since what the table has yet to learn is no bar."""
        plan, trip = self.plan, TripState(self._terms.routes, start.point)
        if not self._terms.way_left(trip, goal.room):
            between = f"from {plan.rooms[trip.room]} to {plan.rooms[goal.room]}"
            raise InputError(f"{plan.source}: the goal cannot be reached: no doors lead {between}.")

    def policy(self, explain: bool = False, guarded: bool = True) -> OwnGoPolicy:  # type: ignore[override]
        return OwnGoPolicy(self._terms, self._own)

    def baselines(self, oracle: Callable[[], RouteMDP]) -> Mapping[str, Callable[[], Policy]]:
        return {**self._task.baselines(oracle), TABLE: self._task.policy}
