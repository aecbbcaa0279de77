"""The two baselines that a collect table is measured against."""

import math
from collections.abc import Callable, Sequence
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
from robot_ql.tasks.results import TrialResult
from robot_ql.tasks.task import AnyTrial

_FIRST_LEVEL, _PILOT_MISSIONS = 0.3, 12


@dataclass(frozen=True, eq=False)
class ThresholdPolicy:
    """The nearest unswept room, until the charge falls below a fixed level. It has no guard."""

    routes: RouteMDP
    yields: Yields
    level: float = _FIRST_LEVEL

    def agent(self, goal: Goal, start: Point, charge: float, rng: np.random.Generator) -> CollectAgent:
        return CollectAgent(MissionState(self.routes, self.yields, start, charge), self, guarded=False)

    def choose(self, mission: MissionState) -> int:
        ways = _ways_to_unswept_rooms(mission)
        return min(ways.values())[1] if ways and mission.charge >= self.level else GO_HOME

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


def tune_threshold(
    drive: Callable[[float, Sequence[AnyTrial]], list[TrialResult]], trials: Sequence[AnyTrial]
) -> tuple[float, list[TrialResult]]:
    """The lowest level, in whole per cent, at which none of these very missions is stranded, and their results.

    The charge that missions come home with says how much lower the level can go, which saves a search.
    """
    pilots, percent = trials[:_PILOT_MISSIONS], round(100 * _FIRST_LEVEL)
    percent = max(percent - math.floor(100 * min(result.charge_left for result in drive(percent / 100, pilots))), 1)
    results = drive(percent / 100, trials)
    if not any(result.stranded for result in results):
        while percent > 1:
            tightest = sorted(range(len(trials)), key=lambda number: results[number].charge_left)[:3]
            if any(result.stranded for result in drive((percent - 1) / 100, [trials[number] for number in tightest])):
                break
            lower = drive((percent - 1) / 100, trials)
            if any(result.stranded for result in lower):
                break
            percent, results = percent - 1, lower
    while percent < 100 and (
        stranded := [trial for trial, result in zip(trials, results, strict=True) if result.stranded]
    ):
        percent += 1
        while percent < 100 and any(result.stranded for result in drive(percent / 100, stranded[:3])):
            percent += 1
        results = drive(percent / 100, trials)
    return percent / 100, results
