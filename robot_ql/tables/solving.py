"""From experience to values, by replay or by another of the tabular algorithms."""

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.floorplan.world import World
from robot_ql.learning.problem import Problem
from robot_ql.learning.settings import Decay, Settings
from robot_ql.routing.experience import Experience
from robot_ql.routing.route_mdp import RouteMDP, spread
from robot_ql.tables.table import Recipe, Table
from robot_ql.tasks.collect.mdp import by_sweeps, learn_collect_table

_SAMPLES_FOR_EACH_ACTION, _MOST_SAMPLES = 600, 20_000_000


def learn(world: World, recipe: Recipe, experience: Experience, before: Table | None, seed: int = 0) -> Table:
    """The table that `knowledge` leads to, carrying on from the one `before`."""
    routes, plan = experience.routes, world.plan
    replays = recipe.algorithm == "q-learning"
    if recipe.task == "collect":
        solve = (
            by_sweeps if replays else lambda problem: _sample(problem, recipe.algorithm, by_sweeps(problem), seed, 1)
        )
        table = learn_collect_table(routes, experience.yields(), solve=solve)
        rooms, values = table.rooms, table.values
        start_value = table.options(routes, routes.plan.charger_room, 1.0, ())[1].max()
    else:
        rooms = np.arange(len(plan.rooms)) if recipe.goal is None else np.array([plan.rooms.index(recipe.goal)])
        earlier = before.values if before else np.zeros((len(rooms), len(routes.graph.moves)))
        values = np.array(
            [
                routes.values(goal, q)
                if replays
                else _sampled_values(routes, goal, q, recipe.algorithm, seed, len(rooms))
                for goal, q in zip(rooms.tolist(), earlier, strict=True)
            ]
        )
        start_value = _mean_start_value(routes, values)
    trips = len(experience.history)
    curve = np.array([*(row for row in (before.curve if before else ()) if row[0] < trips), (trips, start_value)])
    bases = dict(before.bases) if before else {}
    return Table(world, recipe, experience.graph, tuple(experience.history), rooms, values, curve, bases=bases)


def _mean_start_value(routes: RouteMDP, values: Floats) -> float:
    graph, plan = routes.graph, routes.plan
    starts = [graph.moves_from(graph.place_at(room, plan.start_spot(room).point)) for room in range(len(plan.rooms))]
    best = np.array([np.fmax.reduce(values[:, moves], axis=1, initial=-np.inf) for moves in starts])
    return float(best[np.isfinite(best)].mean()) if np.isfinite(best).any() else 0.0


def _sampled_values(routes: RouteMDP, goal: int, q: Floats, algorithm: str, seed: int, goals: int) -> Floats:
    arrivals = routes.graph.arrivals(goal)
    useful = routes.useful_moves(arrivals)
    problem, replayed = routes.problem(arrivals, useful)
    return spread(_sample(problem, algorithm, np.nan_to_num(q[replayed]), seed, goals), replayed, useful)


def _sample(problem: Problem, algorithm: str, q: Floats, seed: int, sharers: int) -> Floats:
    """Run an algorithm on episodes that are drawn from the experience."""
    from robot_ql.learning.algorithms import PLANNERS
    from robot_ql.learning.trainer import train

    settings = Settings(algorithm, alpha=Decay(0.5, 50), exploring_starts=True, max_steps=200)
    updates = min(_SAMPLES_FOR_EACH_ACTION * problem.action_count, _MOST_SAMPLES // sharers)
    updates //= 1 + settings.planning_steps * (algorithm in PLANNERS)
    return train(problem, settings, updates=updates, seed=seed, q=q).q if problem.action_count else q
