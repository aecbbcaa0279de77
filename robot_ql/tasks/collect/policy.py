"""The learned policy of a collect mission."""

from dataclasses import dataclass

import numpy as np

from robot_ql.geometry import Point
from robot_ql.learning.sweeps import epsilon_greedy
from robot_ql.navigation.actions import ActionFeedback
from robot_ql.navigation.goal import Goal
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.tasks.collect.agent import CollectAgent
from robot_ql.tasks.collect.mdp import GO_HOME, PAUSE, USUAL_DOUBT, CollectTable, learn_collect_table
from robot_ql.tasks.collect.mission_state import MissionState
from robot_ql.tasks.collect.return_energy import ReturnEnergy, doors_foreseen
from robot_ql.tasks.collect.reward import Costs
from robot_ql.tasks.collect.room_model import Yields

# The table's robot turns just before the guard would make it.
_AHEAD_OF_THE_GUARD = 0.003


@dataclass(frozen=True, eq=False)
class CollectPolicy:
    """Collects by a table of Q values, which is solved from the routes and yields if it is not given."""

    routes: RouteMDP
    yields: Yields
    table: CollectTable | None
    costs: Costs
    epsilon: float = 0.0
    guarded: bool = True

    def agent(self, goal: Goal, start: Point, charge: float, rng: np.random.Generator) -> CollectAgent:
        table = self.table or learn_collect_table(self.routes, self.yields, costs=self.costs)
        mission = MissionState(self.routes, self.yields, start, charge)
        return CollectAgent(mission, TableStrategy(table, self.costs, self.epsilon, rng), self.guarded)


class TableStrategy:
    """Takes the best choice in the table, or with chance ε another."""

    def __init__(self, table: CollectTable, costs: Costs, epsilon: float, rng: np.random.Generator) -> None:
        self._table, self._costs, self._epsilon, self._rng = table, costs, epsilon, rng
        self._known: tuple[set[int], set[int], set[int]] = (set(), set(), set())
        self._way: ReturnEnergy | None = None
        self._foreseen: set[int] = set()
        self._first_charge: float | None = None
        self._paused = False

    def choose(self, mission: MissionState) -> int:
        routes, trip = mission.routes, mission.trip
        if self._first_charge is None:
            self._first_charge, self._foreseen = mission.charge, _all_doors_foreseen(mission)
        budget = _budget(mission, self._first_charge)
        self._way = ReturnEnergy.by_doors_seen_open(routes, mission.yields.drain, trip.seen)
        if self.breaks_off(mission, ActionFeedback(trip.position, mission.charge, 1.0, mission.reserve)):
            return GO_HOME
        gambles = {door for door in trip.seen.open if routes.estimates.open_chance[door] < 0.7}
        # The table follows only the most promising rooms, so after each sweep another takes its place.
        if self._known != (trip.seen.shut, gambles, mission.swept) or trip.seen.open - self._foreseen:
            # Solving takes longer than a tick, which is too long to drive blind.
            self._paused = not self._paused
            if self._paused:
                return PAUSE
            self._known = set(trip.seen.shut), gambles, set(mission.swept)
            self._foreseen = _all_doors_foreseen(mission)
            doubt = min(mission.reserve.likely - mission.reserve.sure, USUAL_DOUBT)
            self._table = learn_collect_table(
                routes, mission.yields, trip.seen, mission.swept, budget, trip.place, self._costs, doubt
            )
        choices, values = self._table.options(routes, trip.place, budget, mission.swept)
        if not self._epsilon or choices[values.argmax()] == GO_HOME:
            return int(choices[values.argmax()])
        # Going home at random would only cut a mission's experience short.
        return int(choices[epsilon_greedy(values[:-1], self._epsilon, self._rng)])

    def breaks_off(self, mission: MissionState, feedback: ActionFeedback) -> bool:
        assert self._way is not None
        return (
            feedback.reserve.sure < self._way.charge_needed(mission.trip.room, feedback.position) + _AHEAD_OF_THE_GUARD
        )


def _budget(mission: MissionState, first_charge: float) -> float:
    """The reserve to plan on: what a pack as rated would have left, as far as the gauge allows.

    The likely reserve swings widely early in a mission. The sure one lies two standard deviations below it.
    """
    (sure, likely), trip = mission.reserve, mission.trip
    used = sum(each.energy for each in trip.traversals) + sum(each.energy for each in trip.sweeps)
    deviation = (likely - sure) / 2
    return min(max(first_charge - used, likely - deviation), likely + deviation)


def _all_doors_foreseen(mission: MissionState) -> set[int]:
    return set().union(*doors_foreseen(mission.routes, mission.trip.seen, mission.trip.place))
