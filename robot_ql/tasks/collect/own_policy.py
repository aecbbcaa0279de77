"""The `collect` task with a user's function choosing what is next, under the battery guard."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from robot_ql.geometry import Point
from robot_ql.navigation.actions import Action, ActionFeedback, ActionResult, Decision, Ending
from robot_ql.navigation.goal import Goal
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.tasks.agent import Policy
from robot_ql.tasks.collect.agent import CollectAgent
from robot_ql.tasks.collect.mdp import GO_HOME, PAUSE, SWEEP
from robot_ql.tasks.collect.mission_state import MissionState
from robot_ql.tasks.collect.room_model import Yields
from robot_ql.tasks.collect.task import CollectTask
from robot_ql.tasks.collect.terms import CollectTerms
from robot_ql.tasks.go.asker import GIVE_UP, STANDSTILL, WAIT, Asker, OwnPolicy
from robot_ql.tasks.go.own_policy import TABLE
from robot_ql.tasks.task import Task


class OwnCollectAgent(CollectAgent):
    """Is its own strategy. It gives up on a policy by going home, since to stop would be to strand the robot."""

    def __init__(self, mission: MissionState, terms: CollectTerms, own: OwnPolicy, guarded: bool) -> None:
        super().__init__(mission, self, guarded)
        self._terms, self._asker = terms, Asker(own)

    def choose(self, mission: MissionState) -> int:
        terms = self._terms
        action = self._asker.choose(terms.observation(mission), terms.info(mission))
        choices = {WAIT: PAUSE, GIVE_UP: GO_HOME, terms.sweep: SWEEP, terms.go_home: GO_HOME}
        return (terms.moves[mission.trip.place] | choices)[action]

    def breaks_off(self, mission: MissionState, feedback: ActionFeedback) -> bool:
        return False

    def decide(self) -> Decision | Ending:
        outward, decision = self.turned_home_at is None, super().decide()
        if isinstance(decision, Ending) or not outward:
            return decision
        if self._asker.complaint:
            return decision._replace(reason=f"{self._asker.complaint}, so it {decision.reason}")
        return self._asker.wait if decision.action == STANDSTILL else decision

    def observe(self, action: Action, result: ActionResult) -> None:
        super().observe(self._asker.observe(action, result), result)


@dataclass(frozen=True, eq=False)
class OwnCollectPolicy:
    """A user's function in the terms of `robot_ql/Collect-v0`. The routes and yields are for the guard."""

    terms: CollectTerms
    yields: Yields
    own: OwnPolicy
    guarded: bool = True

    def agent(self, goal: Goal, start: Point, charge: float, rng: np.random.Generator) -> OwnCollectAgent:
        mission = MissionState(self.terms.routes, self.yields, start, charge)
        return OwnCollectAgent(mission, self.terms, self.own, self.guarded)


class OwnCollectTask(CollectTask):
    """A table's task, whose experience still serves the guard and the way home."""

    def __init__(self, task: Task, own: OwnPolicy) -> None:
        super().__init__(task.recipe, task.experience, task.learned)
        self._task, self._own = task, own

    def policy(self, explain: bool = False, guarded: bool = True) -> OwnCollectPolicy:  # type: ignore[override]
        return OwnCollectPolicy(CollectTerms(self.routes, self._own.observation), self.yields, self._own, guarded)

    def baselines(self, oracle: Callable[[], RouteMDP]) -> Mapping[str, Callable[[], Policy]]:
        return {**self._task.baselines(oracle), TABLE: self._task.policy}
