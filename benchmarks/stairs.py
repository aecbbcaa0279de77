"""Trips and missions in worlds with stairs, from starts of which half are told wrongly, judged by the true pose."""

import argparse
import json
import math
import tempfile
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import shapely
from common import add_scale, say, scaled
from stair_worlds import KINDS, generate

import robot_ql
from robot_ql import Pose
from robot_ql.experiments.sim_trial import SimulatedRun, Trial
from robot_ql.experiments.workers import Workers
from robot_ql.localization.hint import Hint

SENSORS = {"sonars": "default", "lidar": "lidar"}
TRIPS_IN_A_WORLD = 12


def world_of(number, seed, robot):
    fields = generate(KINDS[number % len(KINDS)], np.random.default_rng((seed, number)))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "world.yaml")
        path.write_text(json.dumps(fields | {"robot": robot}))
        return robot_ql.load_world(path)


def somewhere(world, room, rng):
    """Anywhere in a room that is a hand's breadth clear of everything, facing any way."""
    plan = world.plan
    window, floor = plan.main_floor(room)
    points = plan.grid.points(window, floor & (plan.clearance[window] > plan.robot.radius + 0.15))
    clutter = shapely.union_all([shape.outline() for shape in world.simulation.clutter])
    points = points[~shapely.contains_xy(clutter.buffer(plan.robot.radius + 0.15), *points.T)]
    return Pose(*points[rng.integers(len(points))].tolist(), rng.uniform(-math.pi, math.pi))


def trips(world, number, seed):
    """Each trip's true start, goal, hint, and what is wrong with the hint."""
    plan, rng = world.plan, np.random.default_rng((seed, number, 1))
    for trip in range(TRIPS_IN_A_WORLD):
        room, goal, other = (*rng.choice(len(plan.rooms), 2, replace=False).tolist(), rng.integers(1, len(plan.rooms)))
        start = somewhere(world, room, rng)
        turned = start.ahead(0, turn=rng.uniform(0.8, math.tau - 0.8))
        wrong_room = Hint(int(room + other) % len(plan.rooms))
        hints = [("right", Hint(room)), ("heading", Hint(room, turned)), ("right", Hint(room)), ("room", wrong_room)]
        yield start, plan.rooms[goal], *hints[trip % 4]


def in_the_open(plan, start):
    """Whether every corner of the room is beyond the sensors' range, so that no reading can fix the position."""
    corners = shapely.MultiPoint(shapely.get_coordinates(plan.floors[plan.room_at(*start.point)].convex_hull))
    return corners.distance(shapely.Point(start.point)) > (plan.robot.lidar or plan.robot.sonars).max_range


def drive(table, start, goal, hint, seed):
    """The score; whether the robot set off; and for each tick with a pose, its error over its stated spread."""
    trial, ratios = Trial.of(table, start, goal)._replace(seed=seed), []
    with SimulatedRun(table.world, table.policy(), trial, hint=hint) as sim:
        simulator = sim.simulator
        sim.watchers.append(
            lambda tick: (
                tick.placed and ratios.append(math.dist(tick.estimate.point, simulator.pose.point) / tick.spread)
            )
        )
        return sim.go(), math.dist(simulator.pose.point, trial.start.point) > 0.1, np.array(ratios)


def run_world(seed, job):
    number, sensor = job
    world, rows = world_of(number, seed, SENSORS[sensor]), []
    table = robot_ql.train(world, trips=0)
    for trip, (start, goal, told, hint) in enumerate(trips(world, number, seed)):
        where = "in the open" if in_the_open(world.plan, start) else "a corner in range"
        groups = [told, *(["room right", f"room right, {where}"] if told != "room" else [])]
        rows.append((groups, trip, *drive(table, start, goal, hint, (seed, number, trip))))
    robot = world.plan.robot.model_copy(update={"battery_minutes": 12})
    table = robot_ql.train(world.with_robot(robot), robot_ql.Recipe(task="collect"), trips=0)
    rows.append((["mission"], 0, *drive(table, "charger", None, Hint.of(world.plan, "charger"), (seed, number))))
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=80, help="each has 12 trips and a mission for each sensor")
    parser.add_argument("--only", nargs="+", choices=SENSORS, default=list(SENSORS))
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    add_scale(parser)
    options = parser.parse_args()
    jobs = [(number, sensor) for number in range(scaled(options.worlds, options.scale)) for sensor in options.only]
    totals = defaultdict(Counter)
    with Workers(options.jobs, None) as workers:
        for (number, sensor), rows in zip(jobs, workers.map(partial(run_world, options.seed), jobs, 1), strict=True):
            kind = KINDS[number % len(KINDS)].__name__
            for groups, trip, score, set_off, ratios in rows:
                ending = "success" if score.success else score.outcome.value + " on the spot" * (not set_off)
                counts = {"runs": 1, ending: 1, "ticks": len(ratios), "ticks past 3 sigma": int((ratios > 3).sum())}
                counts |= {key: getattr(score, key) for key in ("keep_out_entries", "false_claims", "collisions")}
                for group in ("all", *groups, *([f"room right, {kind}"] if "room right" in groups else [])):
                    totals[sensor, group].update(counts)
                if not score.success or score.false_claims or score.collisions:
                    say(f"world {number} ({kind}), {sensor}, trip {trip}, {groups}: {dict(+Counter(counts))}")
    for (sensor, group), counts in sorted(totals.items()):
        say(f"{sensor}, {group}: {dict(counts)}")


if __name__ == "__main__":
    main()
