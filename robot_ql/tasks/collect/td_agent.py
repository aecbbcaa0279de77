"""The agent that learns when to turn home from its own missions, as the recycling robot of the books does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from robot_ql.geometry import Point
from robot_ql.navigation.actions import Action, ActionFeedback, ActionResult, ActionStatus, Decision, Ending
from robot_ql.navigation.goal import Goal
from robot_ql.routing.records import EpisodeRecord, Step
from robot_ql.routing.route_mdp import RouteMDP, bare_routes, best_move
from robot_ql.tasks.collect.agent import CollectAgent
from robot_ql.tasks.collect.mdp import GO_HOME, SWEEP
from robot_ql.tasks.collect.mission_state import MissionState
from robot_ql.tasks.collect.reward import Costs
from robot_ql.tasks.collect.room_model import Yields
from robot_ql.tasks.td_table import TDEpisode, TDTable

ACTIONS = SWEEP_NEXT, SKIP_NEXT, TURN_HOME = "sweep next", "skip next", "go home"
"""The next room is the nearest on the plan that the robot has neither swept nor skipped."""
AT_THE_START = "on the charger"


@dataclass(frozen=True, eq=False)
class TDCollectPolicy:
    """The routes and the yields are for the battery guard and the way home. The table never sees them."""

    routes: RouteMDP
    yields: Yields
    table: TDTable
    costs: Costs
    gamma: float
    guarded: bool = True
    explores: bool = False
    training: Sequence[EpisodeRecord] | None = None
    """The log that training is adding to, so that each mission sets off with the updates of the one before."""

    def agent(self, goal: Goal, start: Point, charge: float, rng: np.random.Generator) -> "TDCollectAgent":
        table = self.table if self.training is None else self.table.catch_up(self.training)
        mission = MissionState(self.routes, self.yields, start, charge)
        return TDCollectAgent(self, mission, TDEpisode(table, rng, self.explores))


class TDCollectAgent(CollectAgent):
    """Each action runs to its end, and makes one update. The guard stepping in, or a flat battery, is a rescue."""

    def __init__(self, policy: TDCollectPolicy, mission: MissionState, episode: TDEpisode) -> None:
        super().__init__(mission, self, policy.guarded)
        self._policy, self._space, self._episode = policy, policy.table.space, episode
        self._behind: set[int] = set()
        """The rooms that it has swept or skipped."""
        self._in_hand: tuple[int, int] | None = None
        """The state and the action."""
        self._earned, self._update = 0.0, ""

    @property
    def steps(self) -> Sequence[Step]:
        return self._episode.steps

    @property
    def details(self) -> dict[str, Any]:
        return super().details | {"updates": [update.as_json() for update in self._episode.updates]}

    def decide(self) -> Decision | Ending:
        decision = super().decide()
        if isinstance(decision, Decision):
            update, self._update = self._update, ""
            return decision._replace(reason="; ".join(filter(None, (update, decision.reason))))
        if self._in_hand and decision != Ending.LOST:
            self._earned -= self._policy.costs.rescue * (self.intervened or decision == Ending.STRANDED)
            self._learn(0.0, self._space.terminal)
        return decision

    def observe(self, action: Action, result: ActionResult) -> None:
        super().observe(action, result)
        self._earned += result.pieces - self._policy.costs.energy * result.energy
        if result.status == ActionStatus.MOVED:
            self._episode.start_again()
            self._in_hand, self._earned = None, 0.0
            self._behind = {result.room}

    def choose(self, mission: MissionState) -> int:
        room, choosing = self.trip.room, self._in_hand is None
        if not choosing and room not in self._behind:
            if self._doing == SWEEP_NEXT and room not in mission.swept:
                return SWEEP
            self._behind.add(room)
            choosing = True
        move = self._towards_the_next_room() if self._behind else None
        if self._behind and move is None:
            return GO_HOME  # there is nothing left to decide
        if choosing:
            levels, place = len(self._space.contexts), room if self._behind else self._space.places.index(AT_THE_START)
            level = min(max(int(mission.reserve.likely * levels), 0), levels - 1)
            state = int(self._space.state(levels - 1 - level, place))
            if self._in_hand:
                self._learn(self._policy.gamma, state)
            self._in_hand = state, self._episode.choose(state)
        if self._doing == TURN_HOME:
            return GO_HOME
        # At the start, the next room is the one that it is in.
        return self.choose(mission) if move is None else move

    def breaks_off(self, mission: MissionState, feedback: ActionFeedback) -> bool:
        return False

    @property
    def _doing(self) -> str | None:
        return self._space.action_names[self._in_hand[1]] if self._in_hand else None

    def _learn(self, discount: float, next_state: int) -> None:
        assert self._in_hand
        update = self._episode.learn(*self._in_hand, self._earned, discount, next_state, self.trip.seconds)
        self._update = "; ".join(filter(None, (self._update, update)))
        self._in_hand, self._earned = None, 0.0

    def _towards_the_next_room(self) -> int | None:
        routes, trip = bare_routes(self.mission.routes.plan), self.trip
        ahead = ~np.isin(routes.graph.places["room"], list(self._behind))
        return best_move(routes.graph, routes.values_for(ahead, seen=trip.seen), trip.place) if ahead.any() else None
