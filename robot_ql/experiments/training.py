"""Training: rounds of trips in the simulator, with the values replayed after each round."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from robot_ql.errors import InputError
from robot_ql.experiments.sim_trial import Trial, simulate
from robot_ql.experiments.workers import Workers
from robot_ql.floorplan.world import World, as_world
from robot_ql.routing.experience import EpisodeRecord, Experience
from robot_ql.simulation.conditions import draw_shut_doors
from robot_ql.tables.preparation import prepare
from robot_ql.tables.solving import learn
from robot_ql.tables.table import Recipe, Table, check_same_plan
from robot_ql.tasks.go.exploration import choose_errands, exploring_policy
from robot_ql.tasks.policies import CollectPolicy, Policy
from robot_ql.validation import check_seed

MAX_TRIPS = 100_000
_TRIPS_FOR_EACH_DOOR, _FEWEST_TRIPS, _MISSIONS = 6, 24, 40
_MISSION_EPSILON = 0.03
_TRAINING = 0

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
) -> Table:
    """Learn a new table by driving in PyBullet."""
    world = as_world(world)
    recipe, graph = prepare(world, recipe or Recipe())
    blank = learn(world, recipe, Experience(graph, world.plan), None, seed)
    return resume(blank, trips=trips, seed=seed, jobs=jobs, scheduler=scheduler, progress=progress)


def resume(
    table: Table,
    world: World | str | Path | None = None,
    *,
    trips: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Table:
    """Add trips to a table, in its own world or in one with another `simulation` or `robot`."""
    if world is not None:
        world = as_world(world)
        check_same_plan(table, world)
        table = replace(table, world=world.with_sources(table.world.sources))
    first, seed = table.trips, check_seed(seed)
    total = default_trips(table) if trips is None else trips
    if not 0 <= total <= MAX_TRIPS - first:
        raise InputError(f"--trips: a table holds at most {MAX_TRIPS:,} trips, and this one has {first:,}.")
    experience = Experience(table.graph, table.world.plan, table.history)
    with Workers(jobs, scheduler) as workers, _noting_interrupts() as interrupted:
        while (left := first + total - table.trips) > 0 and not interrupted.is_set():
            # Rounds depend on the trips so far and never on `jobs`, which is what makes results repeatable.
            size = min(left, 2 * int(np.clip(max(table.trips // 16, len(table.world.plan.doors) // 8), 2, 32)))
            round_ = _plan_round(table, experience, size, seed)
            if not round_:
                break
            for record in workers.map(partial(_drive, table.world), round_, batch=4):
                experience.add(record)
                if progress:
                    progress(len(experience.history) - first, total)
                if interrupted.is_set():
                    break
            table = learn(table.world, table.recipe, experience, table, seed)
    if interrupted.is_set():
        raise TrainingInterrupted(table)
    return table


def default_trips(table: Table) -> int:
    if table.recipe.task == "collect":
        return _MISSIONS
    return max(_FEWEST_TRIPS, _TRIPS_FOR_EACH_DOOR * len(table.world.plan.doors))


def _plan_round(table: Table, experience: Experience, size: int, seed: int) -> list[tuple[Policy, Trial]]:
    rng = np.random.default_rng((seed, _TRAINING, table.trips))
    policies: list[Policy]
    if table.recipe.task == "collect":
        # Each mission acts on its own draw of the rooms' yields, so a doubtful room gets its turn.
        errands = [table.errand("charger", None)] * size
        policies = [CollectPolicy(experience.routes, experience.yields(rng), epsilon=_MISSION_EPSILON) for _ in errands]
    else:
        values = table.goal_values()
        errands = choose_errands(experience, values, size, rng)
        policies = [exploring_policy(experience, {errand.goal: values[errand.goal]}) for errand in errands]
    return [
        (policy, Trial(errand, draw_shut_doors(table.world, rng), (seed, _TRAINING, table.trips + number, 1)))
        for number, (policy, errand) in enumerate(zip(policies, errands, strict=True))
    ]


def _drive(world: World, job: tuple[Policy, Trial]) -> EpisodeRecord:
    draw = np.random.SeedSequence(job[1].seed).generate_state(1, np.uint64)
    return simulate(world, *job).report.record._replace(draw=int(draw[0]))


@contextmanager
def _noting_interrupts() -> Iterator[threading.Event]:
    """Turns Ctrl-C and SIGTERM into a flag, so that the trips in hand are kept. A second one does not wait."""
    interrupted = threading.Event()

    def note(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, note) for number in numbers}
    try:
        with suppress(KeyboardInterrupt):
            yield interrupted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
