"""The policies that a table is measured against."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

from robot_ql.experiments.sim_trial import Trial, TrialResult
from robot_ql.floorplan.world import World
from robot_ql.routing.graph_builders import door_graph
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.routing.transition_model import Estimates
from robot_ql.simulation.conditions import floor_speeds, open_chances
from robot_ql.tables.table import Table
from robot_ql.tasks.policies import CollectPolicy, GoPolicy, Policy

BASELINES = {"go": ("planner", "informed"), "collect": ("threshold", "greedy")}
_FIRST_LEVEL, _PILOT_MISSIONS = 0.3, 12


@lru_cache(maxsize=2)
def bare_routes(world: World) -> RouteMDP:
    """Every door open and every floor fast, so that the values are those of the shortest paths."""
    graph = door_graph(world.plan)
    return RouteMDP(world.plan, graph, Estimates.from_plan(graph, world.plan))


@lru_cache(maxsize=2)
def informed_routes(world: World) -> RouteMDP:
    """With the true door odds and floor speeds."""
    graph = door_graph(world.plan, floor_speeds(world))
    return RouteMDP(world.plan, graph, Estimates.from_plan(graph, world.plan, open_chances(world)))


def baseline(name: str, table: Table, world: World) -> Policy:
    if name == "planner":
        return GoPolicy(bare_routes(world))
    if name == "informed":
        return GoPolicy(informed_routes(world))
    routes, yields = table.experience.routes, table.experience.yields()
    if name == "greedy":
        return CollectPolicy(routes, yields, "greedy")
    return CollectPolicy(routes, yields, "threshold", guarded=False)


def tune_threshold(
    drive: Callable[[float, Sequence[Trial]], list[TrialResult]], trials: Sequence[Trial]
) -> tuple[float, list[TrialResult]]:
    """The lowest level, in whole per cent, at which none of these very missions is stranded, and their scores.

    The charge that missions come home with says how much lower the level can go, which saves a search.
    """
    pilots, percent = trials[:_PILOT_MISSIONS], round(100 * _FIRST_LEVEL)
    percent = max(percent - math.floor(100 * min(score.charge_left for score in drive(percent / 100, pilots))), 1)
    scores = drive(percent / 100, trials)
    if not any(score.stranded for score in scores):
        while percent > 1:
            tightest = sorted(range(len(trials)), key=lambda number: scores[number].charge_left)[:3]
            if any(score.stranded for score in drive((percent - 1) / 100, [trials[number] for number in tightest])):
                break
            lower = drive((percent - 1) / 100, trials)
            if any(score.stranded for score in lower):
                break
            percent, scores = percent - 1, lower
    while percent < 100 and (
        stranded := [trial for trial, score in zip(trials, scores, strict=True) if score.stranded]
    ):
        percent += 1
        while percent < 100 and any(score.stranded for score in drive(percent / 100, stranded[:3])):
            percent += 1
        scores = drive(percent / 100, trials)
    return percent / 100, scores
