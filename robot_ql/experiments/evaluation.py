"""Scoring a table against baselines, on the same trips, door draws and motion layer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from robot_ql.arrays import Bools, Floats
from robot_ql.errors import InputError, suggest
from robot_ql.experiments.bound import BOUND, check_searchable, score_bound
from robot_ql.experiments.expected_pieces import MissionResult, expected_pieces, simulate_mission
from robot_ql.experiments.metrics import common_figures, mean_figures, paired_difference
from robot_ql.experiments.oracle import informed_routes
from robot_ql.experiments.own_policy import ObservationForm, PolicyFunction, with_policy
from robot_ql.experiments.sim_trial import Trial, simulate
from robot_ql.experiments.training import MAX_TRIPS, Progress
from robot_ql.experiments.workers import Workers
from robot_ql.floorplan.world import World, as_world
from robot_ql.notebook import Displayed
from robot_ql.routing.route_mdp import DoorObservations, bare_routes
from robot_ql.simulation.conditions import draw_shut_doors
from robot_ql.tables.table import Table
from robot_ql.tasks import task_named
from robot_ql.tasks.agent import Policy
from robot_ql.tasks.collect.task import CollectTask
from robot_ql.tasks.results import TrialResult
from robot_ql.validation import check_seed, listed

LEARNED = "learned"
_EVALUATION, _TUNING = 1, 3


@dataclass(frozen=True)
class Evaluation(Displayed):
    """The figures of a table and its baselines."""

    task: str
    trips: int
    simulated_seconds: float
    policies: dict[str, dict[str, Any]]
    """Each policy's figures, with the table's own under `learned`. The `bound` is not driven, and has only means."""
    samples: dict[str, Floats]
    """Each policy's seconds for every possible trip, or pieces for every mission."""

    def __repr__(self) -> str:
        task = task_named(self.task)
        means = ", ".join(f"{name} {each.mean():.1f}" for name, each in self.samples.items() if len(each))
        return f"<Evaluation of {self.trips} {task.unit}; mean {task.score}: {means or 'none'}>"


def evaluate(
    table: Table,
    *,
    task: str | None = None,
    trips: int | None = None,
    against: Sequence[str] = (),
    world: World | str | Path | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    policy: PolicyFunction | None = None,
    observation: ObservationForm | None = None,
) -> Evaluation:
    """`world` is the true world, with the robot to drive in it. The robot knows only the table's plan."""
    table, world = table.for_task(task), table.world if world is None else as_world(world)
    table = with_policy(table, policy, observation, shared=jobs > 1 or bool(scheduler))
    job, plan = table.task, table.world.plan
    plan = world.plan if plan.same_building(world.plan) else plan.with_robot(world.robot)
    baselines, names = job.baselines(partial(informed_routes, world, plan)), dict.fromkeys([LEARNED, *listed(against)])
    collecting = isinstance(job, CollectTask)
    known = [*baselines, BOUND] if collecting else list(baselines)
    for name in list(names)[1:]:
        if name not in known:
            raise InputError(f"`against=`: '{name}' is no baseline for the task {job.name}. {suggest(name, known)}")
    if bounded := collecting and BOUND in names:
        check_searchable(world)
        del names[BOUND]
    count = job.evaluation_trips if trips is None else trips
    if not 1 <= count <= MAX_TRIPS:
        raise InputError(f"`trips=`: give a number from 1 to {MAX_TRIPS:,}.")
    trials = draw_trials(table, world, count, check_seed(seed))
    done, total, simulated = 0, count * len(names), 0.0

    def drive(policy: Policy, these: Sequence[Trial]) -> list[TrialResult]:
        nonlocal done, simulated
        results = []
        trip: Callable[[Trial], TrialResult] = partial(
            simulate_mission if collecting else simulate, world, policy, plan=plan
        )
        for result in workers.map(trip, these, 1 if these[0].goal.mission else 16):
            results.append(result)
            done, simulated = done + 1, simulated + result.report.record.seconds
            if progress:
                progress(done, max(total, done + len(these) - len(results)))
        return results

    results, figures, others = {}, {}, partial(draw_trials, table, world, seed=seed, stream=_TUNING)
    with Workers(jobs, scheduler) as workers:
        for name in names:
            driver = job.policy() if name == LEARNED else baselines[name]()
            results[name], figures[name] = job.drive_trials(driver, trials, drive, others)
    possible = _possible(table, world, trials)
    samples = job.samples(results, possible)
    for name in names:
        figures[name] |= job.figures(results[name], possible) | common_figures(results[name], job.score, samples[name])
    if collecting:
        missions = cast(dict[str, list[MissionResult]], results)
        for name in names:
            figures[name] |= _expected_figures(missions, name)
        if bounded:
            figures[BOUND], samples[BOUND] = score_bound(world, trials, missions[LEARNED])
    for name in list(figures)[1:]:
        figures[name]["learned_minus_this"] = paired_difference(samples[LEARNED], samples[name])
    return Evaluation(job.name, count, simulated, figures, samples)


def _expected_figures(missions: dict[str, list[MissionResult]], name: str) -> dict[str, Any]:
    figures = mean_figures("expected_pieces", expected := expected_pieces(missions[name]))
    if name != LEARNED:
        figures["learned_minus_this_expected"] = paired_difference(expected_pieces(missions[LEARNED]), expected)
    return figures


def draw_trials(table: Table, world: World, count: int, seed: int, stream: int = _EVALUATION) -> list[Trial]:
    """Between rooms that the table's plan and the true world both have. No two streams share a trial's seed."""
    rng, draw, trials = np.random.default_rng((seed, stream)), table.task.trip_sampler(world.plan.rooms), []
    same_building = world.plan.same_building(table.world.plan)
    for number in range(count):
        start, goal = draw(rng)
        doors = draw_shut_doors(world, np.random.default_rng((seed, stream, number, 2)))
        pose = world.plan.start_pose(start)
        if same_building:
            table.task.check_trip(pose, goal)
        trials.append(Trial(pose, goal, doors, (seed, stream, number, 1)))
    return trials


def _possible(table: Table, world: World, trials: Sequence[Trial]) -> Bools:
    """Whether the true world's doors, as they were drawn, leave any way to the goal."""
    plan, true = table.world.plan, world.plan
    routes, possible = table.experience.routes if plan.same_building(true) else bare_routes(true), []
    for start, goal, shut, _ in trials:
        first, last = (
            true.room_at(*start.point),
            true.charger_room if goal.dock else true.rooms.index(plan.rooms[goal.room]),
        )
        possible.append(first == last or first in routes.origins(last, DoorObservations(shut=set(shut))))
    return np.array(possible)
