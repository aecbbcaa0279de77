"""The two baselines that a collect table is measured against."""

from dataclasses import dataclass

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.geometry import Point
from robot_ql.navigation.actions import ActionFeedback
from robot_ql.navigation.goal import Goal
from robot_ql.routing.route_mdp import RouteMDP, best_move
from robot_ql.tasks.collect.agent import CollectAgent
from robot_ql.tasks.collect.mdp import GO_HOME, SWEEP
from robot_ql.tasks.collect.mission_state import MissionState
from robot_ql.tasks.collect.return_energy import charges_foreseen
from robot_ql.tasks.collect.room_model import Yields


@dataclass(frozen=True, eq=False)
class ThresholdPolicy:
    """The richest unswept room, until the charge falls below a fixed level. It has no guard.

    Richest is by pieces a second of sweeping, which brings home more than going by pieces alone.
    """

    routes: RouteMDP
    yields: Yields
    level: float = 0.15

    def agent(self, goal: Goal, start: Point, charge: float, rng: np.random.Generator) -> CollectAgent:
        return CollectAgent(MissionState(self.routes, self.yields, start, charge), self, guarded=False)

    def choose(self, mission: MissionState) -> int:
        ways, richness = _ways_to_unswept_rooms(mission), mission.yields.pieces / mission.yields.sweep_seconds
        if not ways or mission.charge < self.level:
            return GO_HOME
        return ways[max(ways, key=lambda room: richness[room])][1]

    def breaks_off(self, mission: MissionState, feedback: ActionFeedback) -> bool:
        return feedback.charge < self.level


@dataclass(frozen=True, eq=False)
class GreedyPolicy:
    """The room with the most pieces a second, counting the way there and what the battery lets it sweep."""

    routes: RouteMDP
    yields: Yields

    def agent(self, goal: Goal, start: Point, charge: float, rng: np.random.Generator) -> CollectAgent:
        return CollectAgent(MissionState(self.routes, self.yields, start, charge), self)

    def choose(self, mission: MissionState) -> int:
        yields, best = mission.yields, (0.0, GO_HOME)
        needed = charges_foreseen(mission.routes, yields.drain, mission.trip.seen, mission.trip.place)
        for room, (seconds, choice) in _ways_to_unswept_rooms(mission).items():
            spare = mission.reserve.likely - seconds * yields.drain[room] - needed[room]
            share = min(spare / yields.sweep_energy[room], 1.0)
            if share > 0:
                best = max(best, (share * yields.pieces[room] / (seconds + share * yields.sweep_seconds[room]), choice))
        return best[1]

    def breaks_off(self, mission: MissionState, feedback: ActionFeedback) -> bool:
        return False


def _ways_to_unswept_rooms(mission: MissionState) -> dict[int, tuple[float, int]]:
    """For each, the seconds to get there by the learned routes, and the first choice to make."""
    routes, trip, ways = mission.routes, mission.trip, {}
    for room in range(len(routes.plan.rooms)):
        if room == trip.room and room not in mission.swept:
            ways[room] = 0.0, SWEEP
        elif room not in mission.swept:
            values: Floats = routes.values(room, seen=trip.seen)
            if (move := best_move(routes.graph, values, trip.place)) is not None:
                ways[room] = -float(values[move]), move
    return ways
