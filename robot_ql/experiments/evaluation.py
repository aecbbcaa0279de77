"""Scoring a table against baselines, on the same trips, door draws and motion layer."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from robot_ql.arrays import Bools, Floats
from robot_ql.errors import InputError, suggest
from robot_ql.experiments.metrics import collect_figures, go_figures, paired_difference
from robot_ql.experiments.oracle import BASELINES, baseline, tune_threshold
from robot_ql.experiments.sim_trial import Trial, TrialResult, simulate
from robot_ql.experiments.training import MAX_TRIPS, Progress
from robot_ql.experiments.workers import Workers
from robot_ql.floorplan.world import World, as_world
from robot_ql.routing.route_mdp import DoorObservations, RouteMDP
from robot_ql.simulation.conditions import draw_shut_doors
from robot_ql.tables.table import Table, check_same_plan
from robot_ql.tasks.policies import CollectPolicy, Policy
from robot_ql.validation import check_seed, listed

LEARNED = "learned"
_EVALUATION = 1


@dataclass(frozen=True)
class Evaluation:
    task: str
    trips: int
    simulated_seconds: float
    policies: dict[str, dict[str, Any]]
    """Each policy's figures, with the table's own under `learned`."""
    samples: dict[str, Floats]
    """Each policy's seconds for every possible trip, or pieces for every mission."""


def evaluate(
    table: Table,
    *,
    trips: int | None = None,
    against: Sequence[str] = (),
    world: World | str | Path | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """`world` may differ from the table's own in its `simulation` and `robot`."""
    world, task = table.world if world is None else as_world(world), table.recipe.task
    check_same_plan(table, world)
    names = list(dict.fromkeys([LEARNED, *listed(against)]))
    for name in names[1:]:
        if name not in BASELINES[task]:
            raise InputError(f"--against: '{name}' is no baseline for a {task} table. {suggest(name, BASELINES[task])}")
    count = trips if trips is not None else 20 if task == "collect" else 100
    if not 1 <= count <= MAX_TRIPS:
        raise InputError(f"--trips: give a number from 1 to {MAX_TRIPS:,}.")
    trials = draw_trials(table, world, count, check_seed(seed))
    done, total, simulated = 0, count * len(names), 0.0

    def drive_all(policy: Policy, these: Sequence[Trial]) -> list[TrialResult]:
        nonlocal done, simulated
        scores = []
        for score in workers.map(partial(simulate, world, policy), these, batch=1 if task == "collect" else 16):
            scores.append(score)
            done, simulated = done + 1, simulated + score.report.record.seconds
            if progress:
                progress(done, max(total, done + len(these) - len(scores)))
        return scores

    scores, levels = {}, {}
    with Workers(jobs, scheduler) as workers:
        for name in names:
            policy = table.policy() if name == LEARNED else baseline(name, table, world)
            if isinstance(policy, CollectPolicy) and name == "threshold":
                levels[name], scores[name] = tune_threshold(partial(_at_level, drive_all, policy), trials)
            else:
                scores[name] = drive_all(policy, trials)

    if task == "collect":
        samples = {
            name: np.array([score.pieces_brought_home for score in each], float) for name, each in scores.items()
        }
        figures = {name: collect_figures(scores[name], samples[name], levels.get(name)) for name in names}
    else:
        possible = _possible(table.experience.routes, trials)
        samples = _charged_seconds(world, scores, possible)
        figures = {name: go_figures(scores[name], samples[name], possible) for name in names}
    for name in names[1:]:
        figures[name]["learned_minus_this"] = paired_difference(samples[LEARNED], samples[name])
    return Evaluation(task, count, simulated, figures, samples)


def draw_trials(table: Table, world: World, count: int, seed: int) -> list[Trial]:
    """From a random room's start spot to another room, or missions from the charger."""
    rng, rooms = np.random.default_rng((seed, _EVALUATION)), table.world.plan.rooms
    routes, trials = table.experience.routes, []
    origins: dict[str, list[str]] = {}
    for number in range(count):
        if table.recipe.task == "collect":
            errand = table.errand("charger", None)
        else:
            goal = table.goals[rng.integers(len(table.goals))]
            if goal not in origins:
                origins[goal] = [rooms[room] for room in routes.origins(rooms.index(goal))] or [goal]
            start = origins[goal][rng.integers(len(origins[goal]))]
            errand = replace(table.errand(start, goal), dock=False)
        doors = draw_shut_doors(world, np.random.default_rng((seed, _EVALUATION, number, 2)))
        trials.append(Trial(errand, doors, (seed, _EVALUATION, number, 1)))
    return trials


def _at_level(
    drive_all: Callable[[Policy, Sequence[Trial]], list[TrialResult]],
    policy: CollectPolicy,
    level: float,
    trials: Sequence[Trial],
) -> list[TrialResult]:
    return drive_all(replace(policy, level=level), trials)


def _possible(routes: RouteMDP, trials: Sequence[Trial]) -> Bools:
    """Whether the doors, as they were drawn, leave any way to the goal."""
    possible = []
    for errand, shut, _ in trials:
        start = routes.plan.room_at(*errand.start.point)
        possible.append(start == errand.goal or start in routes.origins(errand.goal, DoorObservations(shut=set(shut))))
    return np.array(possible)


def _charged_seconds(world: World, scores: dict[str, list[TrialResult]], possible: Bools) -> dict[str, Floats]:
    """A failed trip counts as twice the longest that any policy took, so that failing never improves a mean."""
    seconds = {name: np.array([score.report.record.seconds for score in each]) for name, each in scores.items()}
    bounds = world.plan.bounds
    across = math.dist(bounds[:2], bounds[2:]) / world.plan.robot.top_speed
    penalty = 2 * max(across, *(each[possible].max(initial=0) for each in seconds.values()))
    return {
        name: np.where([score.success for score in scores[name]], each, penalty)[possible]
        for name, each in seconds.items()
    }
