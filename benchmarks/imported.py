"""Driving in imported maps: arrivals after default training, and a lidar robot finding itself."""

import math
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
from common import arguments, say
from maps import owners_maps

import robot_ql
from robot_ql.geometry import wrap
from robot_ql.localization.hint import Hint
from robot_ql.mapping.importer import import_map
from robot_ql.mapping.source import MapSource
from robot_ql.navigation.behaviors.localize import find_itself
from robot_ql.navigation.control_loop import ControlLoop, CutShortError
from robot_ql.simulation.robot import SimulatedRobot
from robot_ql.simulation.simulator import Simulator

OPTIONS = arguments(__doc__, ["trips", "starts"], folder="maps")
HOMES = ("aws_small_house", "linorobot", "neato", "seismic_bot")


def imported_worlds(scratch):
    for path, settings in owners_maps(OPTIONS.maps).items():
        world = scratch / f"{path.parent.name}_{path.stem}_world.yaml"
        masks = [settings.pop("keep_out")] if "keep_out" in settings else []
        import_map(MapSource.open(path, **settings), world, force=True, keep_out=masks).save()
        yield path, robot_ql.load_world(world)


def trips(worlds):
    for path, world in worlds:
        if len(world.plan.rooms) > 1:
            table = robot_ql.train(world, seed=OPTIONS.seed, jobs=OPTIONS.jobs)
            result = robot_ql.evaluate(table, trips=round(100 * OPTIONS.scale), seed=OPTIONS.seed, jobs=OPTIONS.jobs)
            figures = result.policies["learned"]
            say(
                f"{path.parent.name}/{path.stem}, {len(world.plan.rooms)} rooms: {figures['arrived']} "
                f"of {result.trips} arrived, {figures['collisions']} collisions, {figures['outcomes']}"
            )


def starts(worlds):
    """From anywhere on the floor, facing any way."""
    homes = [world.with_robot(robot_ql.load_robot("lidar")) for path, world in worlds if path.parent.name in HOMES]
    rng, outcomes, count = np.random.default_rng(OPTIONS.seed), Counter(), round(100 * OPTIONS.scale)
    for number in range(count):
        world = homes[number * len(homes) // count]
        plan = world.plan
        window, floor = plan.main_floor(rng.integers(len(plan.rooms)))
        points = plan.grid.points(window, floor)
        start = robot_ql.Pose(*points[rng.integers(len(points))].tolist(), rng.uniform(-math.pi, math.pi))
        with Simulator(world, start, rng) as simulator:
            loop, found = ControlLoop(plan, SimulatedRobot(simulator), Hint().first_guess(plan)), None
            with suppress(CutShortError):
                find_itself(loop, Hint())
                found = loop.pose
            true = simulator.pose
        right = found and math.dist(found.point, true.point) < 0.2 and abs(wrap(found.heading - true.heading)) < 0.2
        outcomes["right" if right else "wrong" if found else "refused"] += 1
    say(f"unknown starts in {len(homes)} homes: {dict(outcomes)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        loaded = list(imported_worlds(Path(folder)))
        for part in OPTIONS.only:
            globals()[part](loaded)
