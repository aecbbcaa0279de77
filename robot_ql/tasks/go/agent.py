"""The agent that goes to a goal: the table chooses, and a working copy of it absorbs what the trip reveals."""

from dataclasses import dataclass, field

import numpy as np

from robot_ql.arrays import Bools, Floats
from robot_ql.geometry import Point
from robot_ql.learning.sweeps import epsilon_greedy
from robot_ql.motion.planner import staging_pose
from robot_ql.navigation.actions import NO_DOOR, Action, ActionResult, ActionStatus, Decision, Dock, Ending, Halt, Park
from robot_ql.navigation.goal import Goal
from robot_ql.routing.explanations import why_not_shortest
from robot_ql.routing.point_goal import values_to_point
from robot_ql.routing.route_mdp import RouteMDP, best_move
from robot_ql.routing.trip_state import TripState, news_of
from robot_ql.tasks.agent import Agent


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
        # The textbook's values know rooms alone.
        aim = None if routes.textbook else staging_pose(routes.plan).point if goal.dock else goal.point
        trip, values = TripState(routes, start), self.values[goal.room]
        return GoAgent(routes, values, goal, trip, aim=aim, exploration=self.exploration, rng=rng, explain=self.explain)


class GoAgent(Agent):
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
        super().__init__(trip)
        self._routes, self._graph, self._goal, self._aim = routes, routes.graph, goal, aim
        self._exploration, self._rng = exploration, rng
        self._shortest = routes.on_bare_plan() if explain and self._graph.kind == "doors" else None
        self._values, self._arrivals = self._solve(routes) if aim else (values, self._graph.arrivals(goal.room))
        self._first_move = exploration.first_move if exploration else None
        self._decisions_left = 20 + 4 * len(self._graph.places)
        self._visited: set[int] = set()
        self._looked_again = False
        self._verdict: Ending | None = None
        self._news = ""

    def decide(self) -> Decision | Ending:
        trip, goal = self.trip, self._goal
        if ending := trip.ending or self._verdict:
            return ending
        self._decisions_left -= 1
        if self._first_move is not None:
            first, self._first_move = self._first_move, None
            return self._make(first)
        # Values that lead in a circle have not converged, as can happen with a sampling algorithm.
        circling = trip.place in self._visited and not self._exploration
        self._visited.add(trip.place)
        move = None if circling else self._choose()
        if move is None and not self._arrivals[trip.place]:
            self._solve_again()
            move = self._choose()
        if self._arrivals[trip.place]:
            return Decision(Dock() if goal.dock else Park(goal.point, goal.heading) if goal.point else Halt())
        if move is None and not self._looked_again and (trip.seen.shut or trip.seen.blocked_places):
            # One look can be wrong, people open doors, and to a robot in the wrong room every wall is a shut door.
            self._looked_again = True
            trip.look_again()
            self._solve_again()
            news, self._news = self._news, ""
            return Decision(Halt(look="always"), f"{news}; no way is left, so it checks its pose and tries once more")
        if move is None or self._decisions_left < 0:
            return Decision(Halt(), self._news)
        return self._make(move)

    def observe(self, action: Action, result: ActionResult) -> None:
        trip, status, was_there = self.trip, result.status, self._arrivals[self.trip.place]
        if trip.observe(action, result):
            self._solve_again()
            self._news = news_of(self._routes, result)
            self._looked_again &= status != ActionStatus.MOVED
        elif status in (ActionStatus.INTERRUPTED, ActionStatus.DIVERTED):
            if self._aim:
                self._solve_again()
        elif isinstance(action, Dock):
            self._verdict = Ending.DOCKED if status == ActionStatus.DONE else Ending.STUCK
        elif isinstance(action, Park):
            endings = {ActionStatus.DONE: Ending.ARRIVED, ActionStatus.AMBIGUOUS: Ending.LOST}
            self._verdict = endings.get(status, trip.gave_up)
        elif action == Halt():
            gave_up = Ending.STUCK if self._decisions_left < 0 else trip.gave_up
            if status == ActionStatus.DONE:
                self._verdict = Ending.ARRIVED if was_there else gave_up
            else:
                self._verdict = Ending.LOST if was_there or self._arrivals[trip.place] else gave_up

    def _solve(self, routes: RouteMDP, start_from: Floats | None = None) -> tuple[Floats, Bools]:
        if self._aim:
            return values_to_point(routes, self._goal.room, self._aim, self.trip)
        return routes.values(self._goal.room, start_from, self.trip.seen), self._arrivals

    def _solve_again(self) -> None:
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
