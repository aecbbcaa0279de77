"""Exploring with a lidar: the floor and walls that it maps, and trips in the true world by a table of that map."""

import argparse
import math
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from common import add_houses, add_scale, say, scaled, some, world_path
from scipy import ndimage
from scipy.spatial import KDTree

import robot_ql
from robot_ql.floorplan.grid import RESOLUTION
from robot_ql.floorplan.ros_map import read_whole_map
from robot_ql.geometry import Pose, wrap
from robot_ql.mapping.importer import import_map
from robot_ql.navigation.goal import Goal
from robot_ql.simulation.robot import SimulatedRobot
from robot_ql.simulation.scene import clutter_of
from robot_ql.simulation.simulator import Simulator
from robot_ql.supervisor.supervisor import Supervisor

HOMES = ["aws_small_house/map.yaml", "seismic_bot/home.yaml", "perceptor/home.yaml"]


def in_frame(frame, pose):
    return Pose(*frame.offset_of(*pose.point), wrap(pose.heading - frame.heading))


def out_of_frame(frame, points):
    turned = (points[:, 0] + 1j * points[:, 1]) * np.exp(1j * frame.heading)
    return np.column_stack([turned.real, turned.imag]) + frame.point


def map_errors(true, start, map):
    """The share of the reachable floor that is mapped as free, and each wall cell's distance from a true surface."""
    plan, everywhere = true.plan, np.s_[0:None, 0:None]
    solids = shapely.union_all([plan.walls, plan.dock, *plan.obstacles, clutter_of(true)])
    clearance = (ndimage.distance_transform_edt(~plan.grid.rasterize([solids])) - 0.5) * RESOLUTION
    parts, _ = ndimage.label(clearance >= plan.least_clearance)
    reachable = plan.grid.points(everywhere, parts == parts[plan.grid.index(*start.ahead(-0.1).point)])
    free, walls = (
        out_of_frame(start, map.to_frame((np.argwhere(cells)[:, ::-1] + 0.5) * map.resolution))
        for cells in (map.free, map.occupancy > 65)
    )
    mapped = KDTree(free).query(reachable, p=np.inf)[0] <= 0.75 * RESOLUTION
    surface = shapely.get_coordinates(shapely.segmentize(solids.boundary, 0.005))
    return mapped.mean(), KDTree(surface).query(walls)[0]


def trip(true, frame, table, rng):
    """From one true room's start spot to another's, as a point on the robot's own map. All doors are open."""
    plan = table.world.plan
    while True:
        start, end = (true.plan.start_spot(room) for room in rng.choice(len(true.plan.rooms), 2, replace=False))
        if not shapely.dwithin(shapely.points([start.point, end.point]), clutter_of(true), 0.3).any():
            break
    try:
        goal = Goal.of(plan, in_frame(frame, end).point)
    except robot_ql.InputError:
        return False, 0
    with Simulator(true, start._replace(heading=rng.uniform(-math.pi, math.pi)), rng.spawn(1)[0]) as simulator:
        (report,) = Supervisor(SimulatedRobot(simulator), plan, table.policy(), in_frame(frame, simulator.pose)).run(
            goal
        )
        return report.ending.success and math.dist(simulator.pose.point, end.point) < 0.25, simulator.collisions


def explore(name, true, number, folder, options):
    """Every other one starts on its charger, and the rest in a random room, facing any way."""
    rng, plan = np.random.default_rng((options.seed, number)), true.plan
    true = replace(true, simulation=true.simulation.model_copy(update={"doors_open": {}}))
    start = plan.charger
    while start is None or number % 2:
        start = plan.start_spot(rng.integers(len(plan.rooms)))._replace(heading=rng.uniform(-math.pi, math.pi))
        if not shapely.dwithin(shapely.Point(start.point), clutter_of(true), 0.3):
            break
    result = robot_ql.explore(true, folder / f"{name}.yaml", start, seed=options.seed, force=True)
    floor, errors = map_errors(true, start, read_whole_map(folder / f"{name}.map.yaml"))
    say(
        f"{name}: {result.outcome} in {result.seconds / 60:.1f} minutes, {result.collisions} collisions;",
        f"{floor:.2%} of the floor; {np.mean(errors <= 0.05):.1%} of wall cells within 5 cm,",
        f"99 % within {100 * np.quantile(errors, 0.99):.1f} cm;",
        f"{len(result.world.plan.rooms)} of {len(plan.rooms)} rooms",
    )
    table = robot_ql.train(folder / f"{name}.yaml", trips=scaled(24, min(options.scale, 1)), seed=options.seed)
    arrived, collisions = zip(*(trip(true, start, table, rng) for _ in range(scaled(50, options.scale))), strict=True)
    say(f"  {sum(arrived)} of {len(arrived)} trips arrive, with {sum(collisions)} collisions")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_houses(parser)
    add_scale(parser)
    parser.add_argument("--maps", type=Path, help="the folder of other people's maps, to add three real homes")
    parser.add_argument("--only", nargs="+", help="the names of the worlds to explore")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the maps")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        names = some((f"house_{number}" for number in range(1, 7)), 10 * options.scale)
        worlds = {name: world_path(options.houses, name) for name in names}
        for home in HOMES if options.maps else ():
            name = Path(home).parent.name
            worlds[name] = Path(scratch) / f"true_{name}.yaml"
            import_map(options.maps / home, worlds[name]).save()
        for number, (name, path) in enumerate(worlds.items()):
            if name in (options.only or worlds):
                explore(name, robot_ql.load_world(path).with_robot_file("lidar"), number, folder, options)


if __name__ == "__main__":
    main()
