"""The agent that goes to a room: the table chooses, and a working copy of it absorbs what the trip reveals."""

from dataclasses import dataclass

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.learning.sweeps import epsilon_greedy
from robot_ql.navigation.actions import NO_DOOR, Action, ActionResult, ActionStatus, Decision, Dock, Ending, Halt
from robot_ql.routing.explanations import why_not_shortest
from robot_ql.routing.route_mdp import RouteMDP, best_move
from robot_ql.routing.trip_state import TripState, news_of


@dataclass(frozen=True, eq=False)
class Exploration:
    epsilon: float
    rng: np.random.Generator
    bonus: Floats
    """For each door, what a look at it is worth on top of its move's value."""
    first_move: int | None = None


class GoAgent:
    def __init__(
        self,
        routes: RouteMDP,
        values: Floats,
        goal: int,
        trip_state: TripState,
        *,
        dock: bool = False,
        exploration: Exploration | None = None,
        explain: bool = False,
    ) -> None:
        """With `dock`, the trip ends on the charger, which is in the goal room."""
        self._routes, self._graph, self._values, self._goal = routes, routes.graph, values, goal
        self._dock, self._exploration = dock, exploration
        self._shortest = routes.on_bare_plan() if explain and self._graph.kind == "doors" else None
        self._arrivals = self._graph.arrivals(goal)
        self._first_move = exploration.first_move if exploration else None
        self._decisions_left = 20 + 4 * len(self._graph.places)
        self._visited: set[int] = set()
        self._looked_again = False
        self._verdict: Ending | None = None
        self._news = ""
        self.here = trip_state

    def decide(self) -> Decision | Ending:
        here = self.here
        if ending := here.ending or self._verdict:
            return ending
        self._decisions_left -= 1
        if self._first_move is not None:
            first, self._first_move = self._first_move, None
            return self._make(first)
        if self._arrivals[here.place]:
            return Decision(Dock() if self._dock else Halt())
        # Values that lead in a circle have not converged, as can happen with a sampling algorithm.
        circling = here.place in self._visited and not self._exploration
        self._visited.add(here.place)
        move = None if circling else self._choose()
        if move is None:
            self._rerun()
            move = self._choose()
        if move is None and not self._looked_again and (here.seen.shut or here.seen.blocked_places):
            # One look can be wrong, people open doors, and to a robot in the wrong room every wall is a shut door.
            self._looked_again = True
            here.look_again()
            self._rerun()
            news, self._news = self._news, ""
            return Decision(Halt(look="always"), f"{news}; no way is left, so it checks its pose and tries once more")
        if move is None or self._decisions_left < 0:
            return Decision(Halt(), self._news)
        return self._make(move)

    def observe(self, action: Action, outcome: ActionResult) -> None:
        here, was_there = self.here, self._arrivals[self.here.place]
        if here.observe(action, outcome):
            self._rerun()
            self._news = news_of(self._routes, outcome)
            self._looked_again &= outcome.stop != ActionStatus.MOVED
        elif isinstance(action, Dock) and outcome.stop not in (ActionStatus.INTERRUPTED, ActionStatus.DIVERTED):
            self._verdict = Ending.DOCKED if outcome.stop == ActionStatus.DONE else Ending.STUCK
        elif action == Halt() and outcome.stop != ActionStatus.DIVERTED:
            gave_up = Ending.STUCK if self._decisions_left < 0 else here.gave_up
            if outcome.stop == ActionStatus.AMBIGUOUS:
                self._verdict = Ending.LOST if was_there or self._arrivals[here.place] else gave_up
            else:
                self._verdict = Ending.ARRIVED if self._arrivals[here.place] else gave_up

    def _rerun(self) -> None:
        """Masking a shut door is not enough, since the values next door would still lead back to it."""
        self._values = self._routes.values(self._goal, self._values, self.here.seen)
        self._visited.clear()

    def _choose(self) -> int | None:
        greedy, exploration = best_move(self._graph, self._values, self.here.place), self._exploration
        if greedy is None or exploration is None:
            return greedy
        moves = self._graph.moves_from(self.here.place)
        moves = moves[~np.isnan(self._values[moves])]
        seen = self.here.seen.open | {NO_DOOR}
        bonus = [0.0 if door in seen else exploration.bonus[door] for door in self._graph.moves["door"][moves]]
        return int(moves[epsilon_greedy(self._values[moves] + np.array(bonus), exploration.epsilon, exploration.rng)])

    def _make(self, move: int) -> Decision:
        reasons, self._news = [self._news], ""
        if self._shortest:
            reasons.append(why_not_shortest(self._routes, self._shortest, self._goal, self.here.seen, move))
        action = self._graph.action(move, self._routes.plan, self.here.seen.shut, self._goal)
        return Decision(action, "; ".join(filter(None, reasons)))
