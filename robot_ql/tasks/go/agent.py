"""The agent that goes to a goal: the table chooses, and a working copy of it absorbs what the trip reveals."""

from dataclasses import dataclass, field

import numpy as np

from robot_ql.arrays import Bools, Floats
from robot_ql.geometry import Point
from robot_ql.learning.sweeps import epsilon_greedy
from robot_ql.motion.planner import staging_pose
from robot_ql.navigation.actions import NO_DOOR, Action, ActionResult, ActionStatus, Decision
from robot_ql.navigation.goal import Goal
from robot_ql.routing.explanations import why_not_shortest
from robot_ql.routing.point_goal import values_to_point
from robot_ql.routing.route_mdp import RouteMDP, best_move
from robot_ql.routing.trip_state import TripState
from robot_ql.tasks.go.goal_agent import GoalAgent


@dataclass(frozen=True, eq=False)
class Exploration:
    """How a training trip departs from the greedy moves."""

    epsilon: float
    bonus: Floats
    """For each door, what a look at it is worth on top of its move's value."""
    first_move: int | None = None


@dataclass(frozen=True, eq=False)
class GoPolicy:
    """Greedy in the Q values of a route MDP, unless it is given an `exploration`."""

    routes: RouteMDP
    values: dict[int, Floats] = field(default_factory=dict)
    """By goal room. Those of any other are solved when it first comes up."""
    exploration: Exploration | None = None
    explain: bool = False

    def agent(self, goal: Goal, start: Point, charge: float, rng: np.random.Generator) -> "GoAgent":
        routes = self.routes
        if goal.room not in self.values:
            self.values[goal.room] = routes.values(goal.room)
        # Only seconds can be set against the drive across the last room.
        aim = None if not routes.reward.in_seconds else staging_pose(routes.plan).point if goal.dock else goal.point
        trip, values = TripState(routes, start), self.values[goal.room]
        return GoAgent(routes, values, goal, trip, aim=aim, exploration=self.exploration, rng=rng, explain=self.explain)


class GoAgent(GoalAgent):
    """Takes the best move from each state, and solves a working copy of the values again when a way proves shut."""

    def __init__(
        self,
        routes: RouteMDP,
        values: Floats,
        goal: Goal,
        trip: TripState,
        *,
        aim: Point | None = None,
        exploration: Exploration | None = None,
        rng: np.random.Generator | None = None,
        explain: bool = False,
    ) -> None:
        """`values` are those of the goal's room. With an `aim`, it allows for the way to that point in the room."""
        super().__init__(routes, goal, trip, 20 + 4 * len(routes.graph.places))
        self._aim, self._exploration, self._rng = aim, exploration, rng
        explain &= self._graph.kind == "doors" and routes.reward.in_seconds
        self._shortest = routes.on_bare_plan() if explain else None
        self._values, self._arrivals = self._solve(routes) if aim else (values, self._arrivals)
        self._first_move = exploration.first_move if exploration else None
        self._visited: set[int] = set()

    def observe(self, action: Action, result: ActionResult) -> None:
        super().observe(action, result)
        if self._aim and result.status in (ActionStatus.INTERRUPTED, ActionStatus.DIVERTED):
            self._rethink()

    def _next_move(self) -> int | None:
        if self._first_move is not None:
            first, self._first_move = self._first_move, None
            return first
        # Values that lead in a circle have not converged.
        place = self.trip.place
        circling = place in self._visited and not self._exploration
        self._visited.add(place)
        move = None if circling else self._choose()
        if move is None and not self._arrivals[place]:
            self._rethink()
            move = self._choose()
        return move

    def _solve(self, routes: RouteMDP, start_from: Floats | None = None) -> tuple[Floats, Bools]:
        if self._aim:
            return values_to_point(routes, self._goal.room, self._aim, self.trip)
        return routes.values(self._goal.room, start_from, self.trip.seen), self._arrivals

    def _rethink(self) -> None:
        """Masking a shut door is not enough, since the values next door would still lead back to it."""
        self._values, self._arrivals = self._solve(self._routes, self._values)
        self._visited.clear()

    def _choose(self) -> int | None:
        place, exploration = self.trip.place, self._exploration
        values = self.trip.from_here(self._routes, self._values)
        greedy = None if self._arrivals[place] else best_move(self._graph, values, place)
        if greedy is None or exploration is None or self._rng is None:
            return greedy
        moves = self._graph.moves_from(place)
        moves = moves[~np.isnan(values[moves])]
        seen = self.trip.seen.open | {NO_DOOR}
        bonus = [0.0 if door in seen else exploration.bonus[door] for door in self._graph.moves["door"][moves]]
        return int(moves[epsilon_greedy(values[moves] + np.array(bonus), exploration.epsilon, self._rng)])

    def _make(self, move: int) -> Decision:
        reasons, self._news = [self._news], ""
        if self._shortest:
            on_plan = self.trip.from_here(self._shortest, self._solve(self._shortest)[0])
            reasons.append(why_not_shortest(self._routes, on_plan, self.trip.seen, move))
        last_room = -1 if self._aim else self._goal.room
        action = self._graph.action(move, self._routes.plan, self.trip.seen.shut, last_room)
        return Decision(action, "; ".join(filter(None, reasons)))
