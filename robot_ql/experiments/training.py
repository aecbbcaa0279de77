"""Training: rounds of trips in the simulator, with the values brought up to date after each round."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.experiments.sim_trial import SimulatedRun, Trial
from robot_ql.experiments.watching import WatchedTrip, Watcher
from robot_ql.experiments.workers import Workers
from robot_ql.floorplan.world import World, as_world
from robot_ql.routing.experience import Experience
from robot_ql.routing.records import EpisodeRecord
from robot_ql.signals import noting_interrupts
from robot_ql.simulation.conditions import draw_shut_doors
from robot_ql.tables.plan_edits import carry_over
from robot_ql.tables.table import Table
from robot_ql.tasks.agent import Policy
from robot_ql.tasks.recipe import Recipe
from robot_ql.validation import check_seed

MAX_TRIPS = 100_000
_TRAINING = 0

logger = logging.getLogger(__name__)

Progress = Callable[[int, int], None]


class TrainingInterrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped the training. `table` has all that was learned until then."""

    def __init__(self, table: Table) -> None:
        self.table = table


def train(
    world: World | str | Path,
    recipe: Recipe | None = None,
    *,
    trips: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    watch: Watcher | Sequence[Watcher] = (),
) -> Table:
    """Learn a new table by driving in PyBullet. `watch` is handed each trip once it is driven."""
    blank = Table.prepare(as_world(world), recipe or Recipe(), seed=check_seed(seed))
    return resume(blank, trips=trips, seed=seed, jobs=jobs, scheduler=scheduler, progress=progress, watch=watch)


def resume(
    table: Table,
    world: World | str | Path | None = None,
    *,
    trips: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    watch: Watcher | Sequence[Watcher] = (),
) -> Table:
    """Add trips to a table, in its own world or in an edited one. What an edit drops is logged as a warning."""
    if world is not None:
        table, changes, dropped = carry_over(table, as_world(world))
        for sentence in changes + dropped:
            logger.log(logging.WARNING if sentence in dropped else logging.INFO, sentence)
    first, seed, watchers = table.trips, check_seed(seed), [watch] if callable(watch) else watch
    table.task.check_can_learn()
    if not table.recipe.plans and (jobs != 1 or scheduler):
        raise InputError(
            f"{table.recipe.algorithm} chooses each move from the update before it, so its trips cannot be spread. "
            "Leave out `jobs=` and `scheduler=`."
        )
    experience = Experience(table.graph, table.world.plan, table.history)
    total = table.task_with(experience).training_trips if trips is None else trips
    if not 0 <= total <= MAX_TRIPS - first:
        raise InputError(f"`trips=`: a table holds at most {MAX_TRIPS:,} trips, and this one has {first:,}.")
    with Workers(jobs, scheduler) as workers, noting_interrupts() as interrupted:
        while (left := first + total - table.trips) > 0 and not interrupted.is_set():
            # Rounds depend on the trips so far and never on `jobs`, which is what makes results repeatable.
            size = min(left, 2 * int(np.clip(max(table.trips // 16, len(table.world.plan.doors) // 8), 2, 32)))
            round_ = _plan_round(table, experience, size, seed)
            if not round_:
                break
            # In one process the map is lazy, so each trip sets off with the one before it already in the experience.
            driven = workers.map(partial(_drive, table.world, table.recipe.task, bool(watchers)), round_, batch=4)
            for (_, trial), (record, poses) in zip(round_, driven, strict=True):
                if watchers:
                    learning = table.task_with(experience).learning_from(record, trial.goal.name)
                    numbers = len(experience.history) + 1, first + total
                    watched = WatchedTrip(table.world, *numbers, trial.goal, trial.shut_doors, poses, record, *learning)
                    for watcher in watchers:
                        watcher(watched)
                experience.add(record)
                if progress:
                    progress(len(experience.history) - first, total)
                if interrupted.is_set():
                    break
            table = table.solved(experience, seed)
    if interrupted.is_set():
        raise TrainingInterrupted(table)
    for warning in table.task_with(experience).warnings() if table.trips else ():
        logger.warning(warning)
    return table


def _plan_round(table: Table, experience: Experience, size: int, seed: int) -> list[tuple[Policy, Trial]]:
    rng = np.random.default_rng((seed, _TRAINING, table.trips))
    return [
        (policy, Trial(start, goal, draw_shut_doors(table.world, rng), (seed, _TRAINING, table.trips + number, 1)))
        for number, (policy, start, goal) in enumerate(table.task_with(experience).training_round(size, rng))
    ]


def _drive(world: World, task: str, watched: bool, job: tuple[Policy, Trial]) -> tuple[EpisodeRecord, Floats]:
    """The record, and if it is `watched` the true poses."""
    draw = np.random.SeedSequence(job[1].seed).generate_state(1, np.uint64)
    with SimulatedRun(world, *job) as run:
        poses = [run.simulator.pose]
        if watched:
            run.watchers.append(lambda _: poses.append(run.simulator.pose))
        return run.go().report.record._replace(task=task, draw=int(draw[0])), np.array(poses)
