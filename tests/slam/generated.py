"""Generated logs with their true poses: corridor buildings seen by a SICK, and houses driven in the simulator."""

import math
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import shapely
from scipy.spatial import KDTree

import robot_ql
from robot_ql.backends.logs.log import Log, logged_robot, scan_reading
from robot_ql.floorplan.world_file import Simulation
from robot_ql.geometry import Pose, bearing, wrap
from robot_ql.robot.sensors import Lidar
from robot_ql.simulation.robot import SimulatedRobot
from robot_ql.simulation.scene import edges_of
from robot_ql.simulation.simulator import Simulator

ANGLES = np.radians(np.arange(180) - 90.0)
_BODY = 0.2 * np.exp(1j * math.tau / 8 * (np.arange(8)[:, None] + [0, 1]))


def corridors(route, rng, door_every, regular=False):
    """The floor along a route, with a door's recess about every so many metres."""
    parts = []
    for start, end in sorted({tuple(sorted(leg)) for leg in pairwise(route)}):
        parts.append(shapely.LineString([start, end]).buffer(1.3, cap_style="square"))
        along = 4.0
        while (along := along + door_every * (1 if regular else rng.uniform(0.3, 1.7))) < math.dist(start, end) - 3:
            at, side = Pose(*start, bearing(start, end)).ahead(along), 1 if regular else rng.choice([-1, 1])
            depth = 1.3 + (0.25 if regular else rng.uniform(0.1, 0.5))
            parts.append(
                shapely.Polygon([at.ahead(x, y * side).point for x, y in ((0, 0), (1, 0), (1, depth), (0, depth))])
            )
    return shapely.union_all(parts)


def drive_along(route, step):
    """Poses `step` metres apart, or half a radian at most."""
    poses = [Pose(*route[0], bearing(*route[:2]))]
    for goal in route[1:]:
        while math.dist(poses[-1].point, goal) > step:
            off = wrap(bearing(poses[-1].point, goal) - poses[-1].heading) + 0.06 * math.sin(len(poses) * step / 2)
            turn = float(np.clip(off, -min(step, 0.5), min(step, 0.5)))
            poses.append(poses[-1].ahead(step * (abs(off) < 0.5), 0, turn))
    return poses


def ranges_from(pose, edges):
    starts, spans = edges[:, 0] - complex(*pose.point), edges[:, 1] - edges[:, 0]
    rays = np.exp(1j * (ANGLES + pose.heading))[:, None]
    with np.errstate(all="ignore"):
        cross = (rays.conj() * spans).imag
        metres, share = (starts.conj() * spans).imag / cross, (starts.conj() * rays).imag / cross
    return np.where((metres > 0) & (share >= 0) & (share <= 1), metres, np.inf).min(axis=1)


def corridor_log(route, seed=0, step=0.4, door_every=8.0, regular=False, reach=50.0, wheels=1.0, twist=0.0, people=0):
    """A log and its true poses. `wheels` scales the odometry's errors, and `twist` bends each scan by that share.

    So many `people` stroll ahead of the robot.
    """
    rng = np.random.default_rng(seed)
    edges = edges_of(corridors(route, rng, door_every, regular)) @ np.array([1, 1j])
    poses, odometry, readings = drive_along(route, step), Pose(0.0, 0.0, 0.0), []
    for number, (before, pose) in enumerate(pairwise([poses[0], *poses])):
        (forward, left), turn = before.offset_of(*pose.point), wrap(pose.heading - before.heading)
        noise = rng.normal(size=3) * wheels * math.sqrt(forward + abs(turn) + 1e-9) * (0.015, 0.005, 0.015)
        forward, turn = forward * (1 + 0.02 * wheels), turn * (1 - 0.03 * wheels) + 0.005 * wheels * forward
        odometry = odometry.ahead(forward + noise[0], left + noise[1], turn + noise[2])
        leads = 3 + 2 * np.arange(people) + 1.5 * np.sin(number * step / 3 + np.arange(people))
        walkers = [
            poses[min(number + int(lead / step), len(poses) - 1)].ahead(lead % step, 0.6 * (-1) ** each)
            for each, lead in enumerate(leads)
        ]
        bodies = np.array([complex(*each.point) + _BODY for each in walkers]).reshape(-1, 2)
        ranges = ranges_from(pose, np.concatenate([edges, bodies])) * (1 + twist * ANGLES) + rng.normal(
            0, 0.012, len(ANGLES)
        )
        ranges = np.where(ranges < reach, ranges.round(2), np.inf)
        readings.append(scan_reading(number * 0.5, ANGLES, ranges, odometry))
    path = Path("corridors.clf")
    return Log(path, logged_robot(path, Pose(0.0, 0.0, 0.0), reach), readings), seen_from_first(poses)


def seen_from_first(poses):
    return np.array([(*poses[0].offset_of(*pose.point), wrap(pose.heading - poses[0].heading)) for pose in poses])


def relative_errors(estimate, truth, pairs):
    """The metres and degrees by which the motion between each pair of scans is out."""

    def motions(poses):
        first, second = poses[pairs[:, 0]], poses[pairs[:, 1]]
        return (second - first)[:, :2] @ np.array([1, 1j]) * np.exp(-1j * first[:, 2]), (second - first)[:, 2]

    (shift, turn), (true_shift, true_turn) = motions(estimate), motions(truth)
    return np.abs(shift - true_shift), np.degrees(np.abs(np.angle(np.exp(1j * (turn - true_turn)))))


def revisits(truth):
    """Pairs of scans that were taken within a metre of each other, at least 100 scans apart."""
    pairs = KDTree(truth[:, :2]).query_pairs(1.0, output_type="ndarray")
    return pairs[pairs[:, 1] - pairs[:, 0] > 100]


def tour(world, start, goals, seed=0, pause=3):
    """The readings and true poses of a simulated robot that is steered from point to point, after a `pause`."""
    simulator = Simulator(world, start, np.random.default_rng(seed))
    robot, spec, readings, poses = SimulatedRobot(simulator), world.robot, [], []
    speed = turn_rate = 0.0
    for goal in goals:
        deadline = simulator.time + 60
        while math.dist(simulator.pose.point, goal) > 0.1 and simulator.time < deadline:
            rims = speed - turn_rate * spec.track / 2, speed + turn_rate * spec.track / 2
            readings.append(robot.step(*(rim / spec.wheel_radius for rim in rims)))
            poses.append(simulator.pose)
            if len(readings) < pause:
                continue
            off = wrap(bearing(simulator.pose.point, goal) - simulator.pose.heading)
            speed += np.clip(spec.top_speed * (abs(off) < 0.3) - speed, -0.06, 0.06)
            turn_rate += np.clip(np.clip(3 * off, -2, 2) - turn_rate, -0.6, 0.6)
    robot.close()
    return readings, poses


def through_every_room(plan):
    """Points that lead from the middle of the first room to the middle of every other, and back."""
    middles = [floor.centroid.coords[0] for floor in plan.floors]
    seen, points = {0}, [middles[0]]

    def explore(room):
        for door in plan.doors:
            if room in door.rooms and (beyond := door.beyond(room)) not in seen:
                seen.add(beyond)
                way = [door.facing(beyond).ahead(metres).point for metres in (-0.5, 0.5)]
                points.extend([*way, middles[beyond]])
                explore(beyond)
                points.extend([*way[::-1], middles[room]])

    explore(0)
    return points


def house_tour(model, imperfections, seed=0):
    """The shipped house's plan, and the readings and true poses of a lidar robot that calls at every room."""
    robot = robot_ql.load_robot("lidar")
    robot = robot.model_copy(update={"lidar": Lidar(model=model, x=0.03), "imperfections": imperfections})
    world = replace(robot_ql.load_world("house").with_robot(robot), simulation=Simulation())
    start, *goals = through_every_room(world.plan)
    return world.plan, *tour(world, Pose(*start, 0.3), goals, seed)


def centres(occupancy, cells):
    return (np.argwhere(cells)[:, ::-1] + 0.5) * occupancy.resolution + occupancy.origin


def on_plan(occupancy, cells, start):
    return shapely.points([start.ahead(*each).point for each in centres(occupancy, cells).tolist()])


def solids(plan):
    return shapely.union_all([plan.walls, plan.dock, *plan.obstacles])
