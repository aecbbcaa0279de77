"""How an emulated ros_arduino_bridge robot does with each lidar.

    python benchmarks/other_robots.py [HOUSES [MAP.yaml]] [--only PART ...] [--trips N] [--scale X]

MAP.yaml is a ROS map, to drive as well as house_1. The tables are trained with the default robot. The drivers
read the same bytes as from a port, but on the emulator's clock. The exit status is 1 if a target is missed.
"""

import argparse
import itertools
import math
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
from common import add_houses, add_scale, say, scaled, some, world_path

import robot_ql
from firmware_bridge.emulator import Hardware, Miswiring
from firmware_bridge.emulator.board import STAND_INS
from robot_ql.backends.serial_robot import SerialRobot
from robot_ql.experiments.evaluation import draw_trials
from robot_ql.hardware.calibration import calibrate
from robot_ql.hardware.checkup import check_robot
from robot_ql.hardware.deployment import deploy
from robot_ql.hardware.emulation import Emulation
from robot_ql.robot.spec import RobotSpec
from robot_ql.simulation.body import Build

BOARD, LIDARS = "ros-arduino-bridge", ("ld06", "rplidar-a1")
BYTE_LOSS = 0.001


def imported(ros_map):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{ros_map.stem}.yaml")
        command = [sys.executable, "-m", "robot_ql", "import-map", ros_map, "-o", path]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return robot_ql.load_world(path)


def trip(table, trial, lidar):
    """Whether it arrived by the true pose, its collisions, and its seconds."""
    plan = table.world.plan
    shut = [plan.doors[door].name for door in trial.shut_doors]
    options = {"board": BOARD, "lidar": lidar, "lidar_loss": BYTE_LOSS, "lockstep": True}
    with Emulation(table.world, trial.start, shut=shut, seed=trial.seed, **options) as emulation:
        result = deploy(table, emulation.connection, trial.start, trial.goal.name)
        emulation.server.sleep(1)
        simulator = emulation.simulator
    arrived = result.success and plan.room_at(*simulator.pose.point) == trial.goal.room
    if not arrived or simulator.collisions:
        say(f"trip {trial.seed}: {result.outcome} at {simulator.pose}.", result.fault or "")
    return arrived, simulator.collisions, result.seconds


def trips(options):
    say("| world | lidar | arrived | collisions | mean s |")
    met = True
    house = robot_ql.load_world(world_path(options.houses, "house_1"))
    for world in (house, imported(options.map)) if options.map else (house,):
        table = robot_ql.train(world, trips=60)
        trials = draw_trials(table, world, scaled(options.trips, options.scale), seed=options.seed)
        for lidar in LIDARS:
            arrived, collisions, seconds = np.sum([trip(table, trial, lidar) for trial in trials], axis=0)
            figures = f"{arrived:.0f} of {len(trials)} | {collisions:.0f} | {seconds / len(trials):.0f}"
            say(f"| {world.name} | {lidar} | {figures} |")
            met &= arrived >= 0.98 * len(trials) and not collisions
    return met


def stopping(options):
    """The host dies after each of its first 25 commands for full speed."""
    rolls = []
    for counts, ticks in some(itertools.product((360, 1000, 3436), range(1, 26)), options.scale):
        robot = RobotSpec(counts_per_turn=counts)
        world = robot_ql.load_world("six_rooms").with_robot(robot)
        with (
            Emulation(world, "A", board=BOARD, lockstep=True) as emulation,
            closing(SerialRobot(emulation.connection, robot)) as serial,
        ):
            for _tick in range(ticks):
                last = emulation.simulator.pose
                serial.step(*[robot.top_speed / robot.wheel_radius] * 2)
            emulation.server.sleep(3)
            rolls.append(math.dist(last.point, emulation.simulator.pose.point))
    say(f"stopping: in {len(rolls)} runs, it rolls at most {100 * max(rolls):.1f} cm after its last command")
    return max(rolls) <= 0.3


def check(options):
    """No fault, and then each fault of the wheels, on each fork."""
    cases = [(), *((fault,) for fault in Miswiring if "motor" in fault or "encoder" in fault)]
    runs, named = some(itertools.product(zip(STAND_INS, LIDARS, strict=True), cases), options.scale), 0
    for seed, ((board, lidar), case) in enumerate(runs):
        options = {"board": board, "lidar": lidar, "hardware": Hardware(miswirings=frozenset(case))}
        with Emulation("six_rooms", "ABCDE"[seed % 5], seed=seed, lockstep=True, **options) as emulation:
            found = {each.code for each in check_robot(emulation.connection, may_move=lambda: True).problems}
        named += found == set(case)
        if found != set(case):
            say(f"{board}, {', '.join(case)}: reported {', '.join(found)}")
    say(f"check: exactly right in {named} of {len(runs)}")
    return named == len(runs)


def calibration(options):
    """Each wheel and the track 5 % too large or too small, and the lidar off centre and facing any way."""
    stated, errors = RobotSpec(), []
    cases = itertools.product(LIDARS, itertools.product((0.95, 1.05), repeat=3))
    for seed, (lidar, shares) in enumerate(some(cases, options.scale)):
        build = Build(*np.multiply(shares, (stated.wheel_radius, stated.wheel_radius, stated.track)).tolist())
        mount = {"model": lidar, "x": 0.05, "y": -0.02, "heading_deg": 45 * seed % 360}
        world = robot_ql.load_world("six_rooms").with_robot(RobotSpec(lidar=mount))
        with Emulation(world, "A", board=BOARD, seed=seed, build=build, lockstep=True) as emulation:
            found = calibrate(emulation.connection, may_move=lambda: True).robot
        errors.append(
            (
                100 * (2 * found.wheel_radius / (build.left_radius + build.right_radius) - 1),
                100 * (found.track / build.track - 1),
                1000 * math.hypot(found.lidar.x - mount["x"], found.lidar.y - mount["y"]),
                math.remainder(found.lidar.heading_deg - mount["heading_deg"], 360),
            )
        )
    radius, track, place, heading = np.abs(errors).max(axis=0)
    say(
        f"calibrate: in {len(errors)} runs, the radius is off by at most {radius:.2f} %, the track by "
        f"{track:.2f} %, and the lidar by {place:.0f} mm and {heading:.1f}°"
    )
    return max(radius, track) <= 1


PARTS = {"trips": trips, "stopping": stopping, "check": check, "calibrate": calibration}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_houses(parser)
    parser.add_argument("map", type=Path, nargs="?")
    add_scale(parser)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--trips", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    verdicts = [PARTS[part](arguments) for part in arguments.only]
    sys.exit(0 if all(verdicts) else 1)
