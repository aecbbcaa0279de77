"""SLAM on real robots' logs, beside yag-slam: python benchmarks/slam.py LOGS

LOGS is a folder of CARMEN logs, NAME.clf.bz2, with NAME.relations or NAME.poses.csv beside them.
"""

import contextlib
import importlib.util
import io
import math
import multiprocessing
import resource
import runpy
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import shapely
from common import arguments, say

from robot_ql.backends.logs import read_log
from robot_ql.geometry import Pose
from robot_ql.mapping.slam import Slam, map_log
from robot_ql.mapping.slam.frames import ORIGIN, between, carried, differ
from robot_ql.robot.spec import Imperfections

generated = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "slam" / "generated.py"))
CAMPUS = [(0, 0), (60, 0), (120, 0), (120, 70), (60, 70), (60, 0), (120, 0), (200, 0), (200, 130), (60, 130), (60, 70)]
CAMPUS += [(0, 70), (0, 0), (60, 0), (60, 70), (120, 70), (120, 0), (60, 0), (0, 0)]
# Karto is meant for scans that are some way apart. Closer ones would only cost it more time.
YAG_METRES, YAG_RADIANS = 0.5, 0.5


def beside(log, suffix):
    return log.path.with_name(log.path.name.split(".")[0] + suffix)


def relation_errors(log, poses, forward):
    """Kümmerle's mean errors in metres and degrees, for the point that is `forward` of the robot's centre."""
    numbers = {round(reading.time, 4): number for number, reading in enumerate(log.readings)}
    errors = []
    for first, second, x, y, *_, turn in np.loadtxt(beside(log, ".relations")).tolist():
        if round(first, 4) in numbers and round(second, 4) in numbers:
            ends = (Pose(*poses[numbers[round(moment, 4)]]).ahead(forward) for moment in (first, second))
            error = between(Pose(x, y, turn), between(*ends))
            errors.append((math.hypot(error.x, error.y), abs(math.degrees(error.heading))))
    return *np.mean(errors, axis=0), len(errors)


def score(log, poses, whole=None):
    """By the relations, or else by the distance to the reference poses after the best rigid fit."""
    if beside(log, ".relations").exists():
        metres, degrees, count = relation_errors(log, poses, log.lidar.x)
        text = f"{100 * metres:.2f} cm, {degrees:.3f}° on {count} relations"
        return text + (f" ({100 * relation_errors(log, poses, 0)[0]:.2f} cm at the centre)" if log.lidar.x else "")
    if not beside(log, ".poses.csv").exists():
        return "no reference"
    placed = {reading.time: complex(*pose[:2]) for reading, pose in zip(log.readings, poses, strict=True)}
    rows = np.loadtxt(beside(log, ".poses.csv"), delimiter=",", skiprows=1)
    timed = [((whole or log).readings[int(scan)].time, complex(x, y)) for scan, x, y, _ in rows]
    pairs = np.array([(placed[moment], point) for moment, point in timed if moment in placed])
    ours, theirs = (pairs - pairs.mean(axis=0)).T
    off = np.abs(ours * np.exp(1j * np.angle(np.vdot(ours, theirs))) - theirs)
    return f"{100 * off.mean():.0f} cm from the reference poses, at worst {100 * off.max():.0f} cm"


def timed(function, *given):
    began = time.process_time()
    return function(*given), time.process_time() - began


def ours(path):
    log, reading = timed(read_log, path)
    _, compiling = timed(Slam.warm_up)
    mapped = map_log(log)
    return score(log, mapped.poses), mapped.cpu_seconds, reading, compiling


def yag(path):
    """With its own defaults. It draws no map here, which is in its favour."""
    from yag_slam.graph_slam import GraphSlam
    from yag_slam.models import LocalizedRangeScan
    from yag_slam.scan_matching import Scan2DMatcherCpp

    log, reading_seconds = timed(read_log, path)
    began, slam = time.process_time(), GraphSlam(Scan2DMatcherCpp({}), Scan2DMatcherCpp({}, loop=True))
    kept, anchors, reach = [], [], log.lidar.max_range
    with contextlib.redirect_stdout(io.StringIO()):
        for reading in log.readings:
            laser = reading.odometry.ahead(log.lidar.x)
            if not kept or differ(laser, kept[-1][0], YAG_METRES, YAG_RADIANS):
                angles, ranges = reading.scan[:, 0], np.minimum(reading.scan[:, 1], reach).tolist()
                scan = LocalizedRangeScan(ranges, angles[0], angles[-1], angles[1] - angles[0], 0, reach, 20, *laser)
                slam.process_scan(scan)
                kept.append((laser, scan))
            anchors.append(kept[-1])
    seconds, poses = time.process_time() - began, []
    for reading, (laser, scan) in zip(log.readings, anchors, strict=True):
        pose = scan.corrected_pose
        poses.append(carried(reading.odometry, laser, Pose(pose.x, pose.y, pose.euler[-1])))
    return score(log, poses), seconds, reading_seconds, 0.0


def with_peak_memory(mapper, path):
    return *mapper(path), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def accuracy(paths):
    mappers = {"robot-ql": ours} | ({"yag-slam": yag} if importlib.util.find_spec("yag_slam") else {})
    for path in paths:
        seconds = {}
        for name, mapper in mappers.items():
            with multiprocessing.get_context("spawn").Pool(1) as pool:  # a process each, for its peak memory
                text, seconds[name], reading, compiling, peak = pool.apply(with_peak_memory, (mapper, path))
            say(f"{path.name} {name}: {text}; {seconds[name]:.2f} CPU s, {peak:.0f} MB")
            say(f"    apart: reading {reading:.2f} s, loading or compiling kernels {compiling:.2f} s")
        if "yag-slam" in seconds:
            say(f"    yag-slam takes {seconds['yag-slam'] / seconds['robot-ql']:.1f} times as long")


def with_worse_wheels(readings, rng):
    """5 % long, turns 8 % short, a veer of 3° a metre, and noise of 10 %."""
    pose, worse = ORIGIN, []
    for before, reading in pairwise([readings[0], *readings]):
        x, y, turn = between(before.odometry, reading.odometry)
        metres = math.hypot(x, y)
        noise = rng.normal(0, (0.1 * metres, 0.05 * metres, 0.1 * (abs(turn) + metres))).tolist()
        pose = pose.ahead(1.05 * x + noise[0], y + noise[1], 0.92 * turn + 0.05 * metres + noise[2])
        worse.append(reading._replace(odometry=pose))
    return worse


def short_sighted(reading):
    scan = reading.scan.copy()
    scan[scan[:, 1] > 6, 1] = np.inf
    return reading._replace(scan=scan)


def spoiled(paths, seed):
    for log in map(read_log, paths):
        worse = with_worse_wheels(log.readings, np.random.default_rng(seed))
        versions = {
            "backwards": log.readings[::-1],
            "every fourth scan": log.readings[::4],
            "worse wheels": worse,
            "both": worse[::4],
            "6 m of range": [short_sighted(reading) for reading in log.readings],
        }
        for name, readings in versions.items():
            version = replace(log, readings=readings)
            say(f"{log.path.name}, {name}: {score(version, map_log(version).poses, log)}")


def growth(paths):
    log = max(map(read_log, paths), key=lambda each: len(each.readings))
    there_and_back = log.readings + log.readings[::-1]
    for share in (0.25, 0.5, 1, 2):
        mapped = map_log(replace(log, readings=there_and_back[: int(share * len(log.readings))]))
        scans, seconds = len(mapped.poses), mapped.cpu_seconds
        say(f"{log.path.name}, {scans} scans: {seconds:.2f} CPU s, {1e6 * seconds / scans:.0f} µs a scan")


def corridors(seed):
    buildings = {
        "a door every 8 m": {},
        "a door every 25 m": {"door_every": 25},
        "identical doors every 5 m, 15 m of range": {"door_every": 5, "regular": True, "reach": 15},
        "a scan every metre, wheels twice as bad": {"step": 1.0, "wheels": 2},
        "someone walking ahead": {"people": 1},
        "three people walking ahead": {"people": 3},
        "bent scans, 15 m of range": {"twist": 0.003, "reach": 15},
    }
    for name, options in buildings.items():
        log, truth = generated["corridor_log"](CAMPUS, seed, **options)
        mapped, first = map_log(log), np.arange(len(truth) - 1)
        parts = []
        for kind, pairs in (("steps", np.column_stack([first, first + 1])), ("revisits", generated["revisits"](truth))):
            metres, degrees = generated["relative_errors"](mapped.poses, truth, pairs)
            parts.append(f"{kind} {100 * metres.mean():.1f} cm, {degrees.mean():.2f}°, at worst {metres.max():.2f} m")
        say(f"corridors, {name}: {'; '.join(parts)}; {mapped.cpu_seconds:.1f} CPU s")


def house(seed):
    robots = {
        "LD06": ("ld06", Imperfections()),
        "RPLIDAR A1, wheels 3 to 5 % out": ("rplidar-a1", Imperfections(wheel_error=(0.03, 0.05), latency_ticks=1)),
        "LD06, ranges 1 % out": ("ld06", Imperfections(range_error=0.01)),
    }
    Slam.warm_up()
    for name, robot in robots.items():
        plan, readings, poses = generated["house_tour"](*robot, seed)
        slam, ticks, maps = Slam(plan.robot), [], []
        for number, reading in enumerate(readings):
            ticks.append(1e3 * timed(slam.update, reading)[1])
            if number % 10 == 0:
                maps.append(1e3 * timed(slam.occupancy)[1])
        slam.finish()
        occupancy = slam.occupancy()
        walls = generated["on_plan"](occupancy, occupancy.occupied, poses[0])
        off = 100 * shapely.distance(walls, generated["solids"](plan).boundary)
        say(f"house, {name}: walls {off.mean():.1f} cm, 99 % {np.percentile(off, 99):.1f}, worst {off.max():.1f}")
        say(f"    ms a tick {np.mean(ticks):.2f}, at most {max(ticks):.1f}; a map {np.mean(maps):.1f}, {max(maps):.1f}")


if __name__ == "__main__":
    given = arguments(__doc__, ["accuracy", "spoiled", "growth", "corridors", "house"], "logs")
    logs = sorted(given.logs.glob("*.clf*"))
    if not logs:
        raise SystemExit(f"{given.logs}: has no .clf logs.")
    parts = {
        "accuracy": lambda: accuracy(logs),
        "spoiled": lambda: spoiled(logs, given.seed),
        "growth": lambda: growth(logs),
        "corridors": lambda: corridors(given.seed),
        "house": lambda: house(given.seed),
    }
    for part in given.only:
        parts[part]()
