"""The agent that goes to a goal by the book: it chooses from the table, drives, and updates that one value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from robot_ql.geometry import Point
from robot_ql.navigation.actions import Action, ActionResult, ActionStatus, Cross, Decision, Ending, Reach, Stay
from robot_ql.navigation.goal import Goal
from robot_ql.routing.graph import NO_MOVE
from robot_ql.routing.records import EpisodeRecord, Step
from robot_ql.routing.rewards import RewardFunction
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.routing.trip_state import TripState
from robot_ql.tasks.go.goal_agent import GoalAgent
from robot_ql.tasks.go.limits import MAX_STEPS
from robot_ql.tasks.go.own_reward import ask
from robot_ql.tasks.td_table import TDEpisode, TDTable

_MOVES_A_STATE = 4
_MOST_STAYS = 30
# A second look straight away shows nothing new. With a lidar it would also cost no time, and so teach nothing.
_WAIT_TO_RETRY = Stay(NO_MOVE, 3.0)


@dataclass(frozen=True, eq=False)
class TDGoPolicy:
    """The routes give the legal moves and the reward. Their door odds and times are not used."""

    routes: RouteMDP
    table: TDTable
    function: RewardFunction | None = None
    explores: bool = False
    training: Sequence[EpisodeRecord] | None = None
    """The log that training is adding to, so that each trip sets off with the updates of the one before."""
    first_move: int | None = None

    def agent(self, goal: Goal, start: Point, charge: float, rng: np.random.Generator) -> "TDGoAgent":
        table = self.table if self.training is None else self.table.catch_up(self.training)
        return TDGoAgent(self, goal, TripState(self.routes, start), TDEpisode(table, rng, self.explores))


class TDGoAgent(GoalAgent):
    """A shut door is one more outcome to learn from: nothing is masked, and nothing is solved again."""

    def __init__(self, policy: TDGoPolicy, goal: Goal, trip: TripState, episode: TDEpisode) -> None:
        routes = policy.routes
        super().__init__(routes, goal, trip, max(MAX_STEPS, _MOVES_A_STATE * len(routes.graph.places)))
        self._episode, self._space, self._function = episode, policy.table.space, policy.function
        self._context = self._space.contexts.index(routes.plan.rooms[goal.room])
        self._first_move, self._training = policy.first_move, policy.training is not None
        self._stays_left = _MOST_STAYS
        self._retry: Decision | None = None
        self._waited = 0.0

    @property
    def steps(self) -> Sequence[Step]:
        return self._episode.steps

    @property
    def details(self) -> dict[str, Any]:
        return {"updates": [update.as_json() for update in self._episode.updates]}

    @property
    def _state(self) -> int:
        return int(self._space.state(self._context, self.trip.place))

    def decide(self) -> Decision | Ending:
        retry, self._retry = self._retry, None
        return retry or super().decide()

    def _make(self, move: int) -> Decision:
        decision, seen, (_, target, door, *_) = super()._make(move), self.trip.seen, self._graph.moves[move].tolist()
        if door not in seen.shut and target not in seen.blocked_places:
            return decision
        self._retry = Decision(decision.action, "tries it again")
        return decision._replace(action=_WAIT_TO_RETRY)

    def _next_move(self) -> int | None:
        if self._first_move is not None:
            first, self._first_move = self._first_move, None
            return first
        if not self._space.actions(self._state):
            return None
        if not self._arrivals[self.trip.place]:
            return None if self._no_way_left() else self._episode.choose(self._state)
        # The textbook's values bootstrap through the goal, so its moves must be learned too. A training trip may
        # begin there, and goes on there for as long as it chooses to stay.
        if not self._training or not self._stays_left or self._decisions_left < 1:
            return None
        self._stays_left -= 1
        move = self._episode.choose(self._state)
        return move if not self.steps or self._graph.moves["target"][move] == self.trip.place else None

    def observe(self, action: Action, result: ActionResult) -> None:
        state, trip, reward = self._state, self.trip, self._routes.reward
        if action == _WAIT_TO_RETRY and result.status == ActionStatus.DONE:
            self._waited, trip.seconds = result.seconds, trip.seconds + result.seconds
            return
        super().observe(action, result)
        seconds, self._waited, self._retry = self._waited + result.seconds, 0.0, None
        if result.status == ActionStatus.MOVED:
            self._episode.start_again()
        elif isinstance(action, Cross | Reach | Stay) and action != _WAIT_TO_RETRY and not trip.ending:
            goal, blocked = self._goal.room, result.status != ActionStatus.DONE
            arrives = bool(self._arrivals[trip.place])
            if self._function:
                pay = ask(self._function, self._routes, goal, action.move, trip.place, seconds, blocked)
            else:
                pay = float(reward.of_moves(goal, action.move, seconds, arrives and not blocked, blocked))
            discount = float(reward.discounts(arrives))
            update = self._episode.learn(state, action.move, pay, discount, self._state, trip.seconds)
            self._news = "; ".join(filter(None, (self._news, update)))
