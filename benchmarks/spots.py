"""Trips to random spots on sonars, from a start that is only a hint, judged by the true pose."""

import math
from collections import Counter
from functools import partial

import numpy as np
from common import arguments, say, scaled, world_path
from stairs import somewhere

import robot_ql
from robot_ql.experiments.sim_trial import SimulatedRun, Trial
from robot_ql.experiments.workers import Workers
from robot_ql.geometry import wrap
from robot_ql.localization.hint import Hint

NAMES = ["house_1", "house_2", "house_3", "flat_11", "plain_7"]
OPTIONS = arguments(__doc__, NAMES)


def trip(table, seed):
    """The outcome, the collisions, and how many metres and degrees off it ended."""
    rng, world = np.random.default_rng(seed), table.world
    first, last = rng.integers(len(world.plan.rooms), size=2).tolist()
    start, spot = somewhere(world, first, rng), somewhere(world, last, rng)
    with SimulatedRun(world, table.policy(), Trial.of(table, start, spot)._replace(seed=seed), hint=Hint(first)) as sim:
        result, true = sim.go(), sim.simulator.pose
    off = math.dist(true.point, spot.point), abs(math.degrees(wrap(true.heading - spot.heading)))
    if not result.success or off[0] > 0.1 or off[1] > 10:
        say(f"{world.name}, seed {seed}: {result.outcome}, {off[0]:.2f} m and {off[1]:.0f} degrees off")
    return result.outcome.value, result.collisions, *off


if __name__ == "__main__":
    rows = []
    with Workers(OPTIONS.jobs) as workers:
        for number, name in enumerate(OPTIONS.only):
            table = robot_ql.train(world_path(OPTIONS.houses, name), trips=0)
            seeds = [(OPTIONS.seed, number, each) for each in range(scaled(60, OPTIONS.scale))]
            rows += workers.map(partial(trip, table), seeds, 8)
    outcomes, collisions, metres, degrees = map(np.array, zip(*rows, strict=True))
    reached = (outcomes == "arrived") & (metres <= 0.1) & (degrees <= 10)
    say(
        f"{reached.sum()} of {len(rows)} within 10 cm and 10 degrees; {dict(Counter(outcomes.tolist()))},",
        f"{collisions.sum()} collisions; at the 95th percentile {100 * np.quantile(metres, 0.95):.1f} cm",
        f"and {np.quantile(degrees, 0.95):.1f} degrees",
    )
