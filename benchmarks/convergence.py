"""Trips to converge, with planning and without, all by driving in PyBullet; and learning when to turn home."""

from functools import partial

import numpy as np
from common import WORLDS, arguments, say, scaled, world_path

import robot_ql
from robot_ql import Recipe
from robot_ql.experiments.evaluation import draw_trials
from robot_ql.experiments.sim_trial import simulate
from robot_ql.experiments.workers import Workers
from robot_ql.textbook.named import load_exercise
from robot_ql.textbook.solving import solve

OPTIONS = arguments(__doc__, ["textbook", "seconds", "home"])
# The decaying α is the best of five that were tried on houses 4 to 6.
LEARNERS = [{}, {"algorithm": "q-learning"}, {"algorithm": "q-learning", "alpha": 0.7, "alpha_half_life": 20}]
CHECKPOINTS = [0, 12, 25, 50, 100, 200, 400, 800]
ROWS = [WORLDS / f"{name}.yaml" for name in ("row", "row_slow")]


def seeds(count):
    return range(OPTIONS.seed, OPTIONS.seed + scaled(count, OPTIONS.scale))


def trips_to_the_book(algorithm, seed):
    """Trips after which every best move is the book's, and after which every value is within 0.5 of it."""
    exercise = load_exercise("six_rooms")
    book, tables = exercise.table(solve(exercise).q), []
    recipe = Recipe(goal="F", reward="textbook", algorithm=algorithm)
    robot_ql.train("six_rooms", recipe, trips=50, seed=seed, watch=lambda trip: tables.append(trip.q))

    def best(row):
        return {move for move, value in row.items() if value > max(row.values()) - 1e-6}

    routes = [all(best(q[room]) <= best(row) for room, row in book.items()) for q in tables]
    values = [all(abs(q[room][move] - row[move]) < 0.5 for room, row in book.items() for move in row) for q in tables]
    return [np.flatnonzero(~np.array(right))[-1] + 1 if right[-1] else np.inf for right in (routes, values)]


def textbook():
    with Workers(OPTIONS.jobs) as workers:
        for algorithm in ("q-planning", "q-learning", "dyna-q", "prioritized-sweeping"):
            trips = np.array(list(workers.map(partial(trips_to_the_book, algorithm), seeds(10))))
            medians, most = np.median(trips, axis=0), trips.max(axis=0)
            say(f"six_rooms, {algorithm}: best moves and values after a median of {medians} trips, at most {most}")


def mean_seconds(world, learner):
    """Of the same trips to the last room, at each checkpoint. Those of the baselines come with q-planning's."""
    recipe = Recipe(goal=world.plan.rooms[-1], **learner)
    table, means = robot_ql.train(world, recipe, trips=0), {}
    for trips in CHECKPOINTS[:5] if recipe.plans else CHECKPOINTS[1:]:
        table = robot_ql.resume(table, trips=round(trips * min(OPTIONS.scale, 1)) - table.trips, seed=OPTIONS.seed)
        result = robot_ql.evaluate(
            table, trips=scaled(80, OPTIONS.scale), against=["planner", "informed"] * (not trips), seed=OPTIONS.seed
        )
        means |= {trips if name == "learned" else name: each["mean_seconds"] for name, each in result.policies.items()}
    return means


def seconds():
    worlds = [robot_ql.load_world(world_path(OPTIONS.houses, f"house_{number}")) for number in (1, 2, 3)]
    with Workers(OPTIONS.jobs) as workers:
        for learner in LEARNERS:
            each = list(workers.map(partial(mean_seconds, learner=learner), worlds))
            say(
                learner or "q-planning",
                {key: round(float(np.mean([means[key] for means in each])), 1) for key in each[0]},
            )


def unguarded(path, seed):
    """For each room, the lowest charge level at which the table sweeps another; and missions with no guard."""
    recipe = Recipe(task="collect", algorithm="q-learning", levels=10)
    table = robot_ql.train(path, recipe, trips=scaled(300, OPTIONS.scale), seed=seed)
    best = table.task.room_figures()
    lowest = {
        room: min((int(level.split("-")[0]) for level, action in row.items() if action == "sweep next"), default=np.nan)
        for room, row in best.items()
    }
    policy = table.policy(guarded=False)
    return lowest, [
        simulate(table.world, policy, each) for each in draw_trials(table, table.world, scaled(20, OPTIONS.scale), seed)
    ]


def home():
    with Workers(OPTIONS.jobs) as workers:
        for path in ROWS:
            levels, missions = zip(*workers.map(partial(unguarded, path), seeds(5)), strict=True)
            missions = [mission for each in missions for mission in each]
            say(path.stem, "sweeps another room down to", {room: [each[room] for each in levels] for room in levels[0]})
            say(
                f"  no guard: {sum(each.success for each in missions)} of {len(missions)} docked,",
                f"{np.mean([each.pieces_brought_home for each in missions]):.1f} pieces,",
                f"{np.mean([len(each.report.record.sweeps) for each in missions]):.1f} rooms swept,",
                f"turned home at {np.mean([each.report.details['turned_home_at'] for each in missions]):.0%},",
                f"at least {min(each.charge_left for each in missions):.0%} left",
            )


if __name__ == "__main__":
    for part in OPTIONS.only:
        globals()[part]()
