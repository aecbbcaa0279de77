"""How the robot does over a serial port, on the emulated boards, beside plain simulation.

    python benchmarks/serial_trips.py [HOUSES [PART ...]] [--only PART ...] [--scale X]

The parts are trips, collect, stopping, check, calibrate and slow-host;
all run if none is named. The emulator is in lockstep.
The exit status is 1 if a target is missed.
"""

import argparse
import itertools
import math
import sys
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from common import add_houses, add_scale, scaled, some, world_path

import robot_ql
from firmware_bridge.emulator import Hardware, Miswiring, SlowHost
from robot_ql.backends.connection import Connection
from robot_ql.backends.serial_robot import SerialRobot
from robot_ql.experiments.evaluation import draw_trials
from robot_ql.experiments.sim_trial import SimulatedRun, Trial
from robot_ql.hardware.calibration import calibrate
from robot_ql.hardware.checkup import check_robot
from robot_ql.hardware.deployment import Deployment, deploy
from robot_ql.hardware.emulation import Emulation
from robot_ql.localization.hint import Hint
from robot_ql.robot.spec import RobotSpec
from robot_ql.simulation.body import Build
from robot_ql.tables.table import Recipe, Table

# A few seconds from wrapping: the clock forwards, and the counts forwards through zero.
NEAR_WRAP = Hardware(start_micros=2**32 - 6_000_000, start_counts=2**32 - 2000)


class Run(NamedTuple):
    name: str
    trips: int
    most_failures: int
    options: dict[str, Any]


RUNS = (
    Run("native", 100, 1, {}),
    Run("avr", 20, 0, {"board": "avr"}),
    Run("native, bad line", 20, 0, {"noise": 1 / 20, "hardware": NEAR_WRAP}),
)

SLOW_TRIPS = 10
SLOW_BOARDS = ("native", None), ("native", "rplidar-c1"), ("ros-arduino-bridge", "ld06")
SLOW_HOSTS = {"6 times as slow": SlowHost(6), "that, and 0.5 s pauses": SlowHost(6, pause=0.5)}


def over_the_port(table: Table, trial: Trial, **options: Any) -> tuple[Deployment, bool, int]:
    """What the robot says, whether that is a success by the true pose, and its collisions."""
    plan = table.world.plan
    shut = [plan.doors[door].name for door in trial.shut_doors]
    emulation = Emulation(table.world, trial.start, shut=shut, seed=trial.seed, lockstep=True, **options)
    with emulation.in_background():
        result = deploy(table, emulation.port, trial.start, trial.goal.name)
    simulator = emulation.simulator
    there = simulator.charging() if trial.goal.dock else plan.room_at(*simulator.pose.point) == trial.goal.room
    return result, result.success and there, simulator.collisions


def plain_seconds(table: Table, trial: Trial) -> float:
    """The same trip with no board, the look round included."""
    with SimulatedRun(table.world, table.policy(), trial, hint=Hint.of(table.world.plan, trial.start)) as sim:
        return sim.go().report.record.seconds


def trips(options: argparse.Namespace) -> bool:
    print("| world | board | arrived | collisions | mean s | plain simulation | difference |")
    met, runs = True, [run._replace(trips=scaled(run.trips, options.scale)) for run in RUNS]
    for world in ("six_rooms", world_path(options.houses, "plain_7")):
        table = robot_ql.train(world)
        trials = draw_trials(table, table.world, max(run.trips for run in runs), seed=0)
        plain = [plain_seconds(table, trial) for trial in trials]
        for run in runs:
            ends = [over_the_port(table, trial, **run.options) for trial in trials[: run.trips]]
            results, successes, collisions = zip(*ends, strict=True)
            mean, expected = np.mean([result.seconds for result in results]), np.mean(plain[: run.trips])
            print(
                f"| {table.world.name} | {run.name} | {sum(successes)} of {run.trips} | {sum(collisions)} | "
                f"{mean:.1f} | {expected:.1f} | {100 * (mean / expected - 1):+.1f} % |",
                flush=True,
            )
            met &= len(ends) - sum(successes) <= run.most_failures and not any(collisions)
            met &= bool(abs(mean / expected - 1) <= 0.1)
    return met


def collect(options: argparse.Namespace) -> bool:
    flat = world_path(options.houses, "flat_11")
    table, met = robot_ql.train(flat, Recipe(task="collect"), trips=scaled(12, options.scale)), True
    trial = draw_trials(table, table.world, 1, seed=0)[0]
    for board in ("native", "avr"):
        result, docked, collisions = over_the_port(table, trial, board=board)
        pieces = sum(report.record.pieces for report in result.reports)
        print(f"{board}: {result.outcome} in {result.seconds:.0f} s, {pieces} pieces, {collisions} collisions")
        met &= docked
    return met


def stopping(_: argparse.Namespace) -> bool:
    """The roll from top speed, from where the robot was as the last command was sent."""
    robot, rolls = RobotSpec(), []
    for board in ("native", "avr"):
        emulation = Emulation("six_rooms", "A", board=board, lockstep=True)
        with emulation.in_background(), closing(SerialRobot(Connection(emulation.port), robot)) as serial:
            for _tick in range(20):
                last = emulation.simulator.pose
                serial.step(*[robot.top_speed / robot.wheel_radius] * 2)
            emulation.robot.write = lambda _: None  # so that it never hears the host say stop
        rolls.append(math.dist(last.point, emulation.simulator.pose.point))
        print(f"{board}: rolls {100 * rolls[-1]:.1f} cm after its last command")
    return max(rolls) <= 0.15


def check(options: argparse.Namespace) -> bool:
    """Each miswiring alone, and then random pairs, in each room in turn."""
    rng, faults = np.random.default_rng(0), list(Miswiring)
    pairs = [each for each in itertools.combinations(faults, 2) if not any("dead" in name for name in each)]
    cases = [(), *((fault,) for fault in faults)] * 3 + [pairs[i] for i in rng.permutation(len(pairs))[:15]]
    cases, named = some(cases, options.scale), 0
    for seed, case in enumerate(cases):
        hardware, room = Hardware(miswirings=frozenset(case)), "ABCDEF"[seed % 6]
        with Emulation("six_rooms", room, seed=seed, hardware=hardware, lockstep=True).in_background() as each:
            found = {problem.code for problem in check_robot(each.port, may_move=lambda: True).problems}
        named += found == set(case)
        if found != set(case):
            print(f"in {room}, {', '.join(case)}: reported {', '.join(found)}")
    print(f"check: exactly right in {named} of {len(cases)}")
    return named == len(cases)


def calibration(options: argparse.Namespace) -> bool:
    """Each wheel and the track 5 % too large or too small, in every combination."""
    robot, errors, seconds = RobotSpec(), [], []
    cases = some(3 * list(itertools.product((0.95, 1.05), repeat=3)), options.scale)
    for seed, (left, right, track) in enumerate(cases):
        build = Build(left * robot.wheel_radius, right * robot.wheel_radius, track * robot.track)
        with Emulation("six_rooms", "A", seed=seed, build=build, lockstep=True).in_background() as emulation:
            found = calibrate(emulation.port, may_move=lambda: True).robot
        radius = (build.left_radius + build.right_radius) / 2
        errors.append((found.wheel_radius / radius - 1, found.track / build.track - 1))
        seconds.append(emulation.robot.seconds)
    worst = 100 * np.abs(errors).max(axis=0)
    print(
        f"calibrate: in {len(errors)} runs of {np.mean(seconds):.0f} s, the radius is off by at most "
        f"{worst[0]:.2f} % and the track by {worst[1]:.2f} %"
    )
    return bool(worst.max() <= 1)


def slow_host(options: argparse.Namespace) -> bool:
    """check, calibrate and deploy, with the host's CPU time charged to the robot's clock."""
    table, robot, met = robot_ql.train("six_rooms"), RobotSpec(), True
    plan, trials = table.world.plan, draw_trials(table, table.world, scaled(SLOW_TRIPS, options.scale), seed=0)
    print("| board | host | check passed | calibrated | worst error | arrived | collisions | mean s |")
    for (board, lidar), (name, host) in some(itertools.product(SLOW_BOARDS, SLOW_HOSTS.items()), options.scale):
        emulate = partial(Emulation, table.world, board=board, lidar=lidar, host=host)
        passed, errors, arrived, collisions, seconds = 0, [], 0, 0, []
        for seed, room in enumerate(plan.rooms):
            with emulate(room, seed=seed) as each:
                passed += not check_robot(each.connection, may_move=lambda: True).problems
        for seed, (size, width) in enumerate(itertools.product((0.95, 1.05), repeat=2)):
            build = Build(size * robot.wheel_radius, size * robot.wheel_radius, width * robot.track)
            with emulate("A", seed=seed, build=build) as each, suppress(robot_ql.RobotQLError):
                found = calibrate(each.connection, may_move=lambda: True).robot
                errors.append(max(abs(found.wheel_radius / build.left_radius - 1), abs(found.track / build.track - 1)))
        for trial in trials:
            shut = [plan.doors[door].name for door in trial.shut_doors]
            with emulate(trial.start, shut=shut, seed=trial.seed).in_background() as each:
                result = deploy(table, each.connection, trial.start, trial.goal.name)
            arrived += result.success and plan.room_at(*each.simulator.pose.point) == trial.goal.room
            collisions += each.simulator.collisions
            seconds.append(result.seconds)
        worst = 100 * max(errors, default=math.inf)
        print(
            f"| {board}, {lidar or 'sonars'} | {name} | {passed} of {len(plan.rooms)} | {len(errors)} of 4 | "
            f"{worst:.2f} % | {arrived} of {len(trials)} | {collisions} | {np.mean(seconds):.1f} |",
            flush=True,
        )
        met &= (passed, len(errors), arrived, collisions) == (len(plan.rooms), 4, len(trials), 0) and worst <= 1
    return met


PARTS = {
    "trips": trips,
    "collect": collect,
    "stopping": stopping,
    "check": check,
    "calibrate": calibration,
    "slow-host": slow_host,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_houses(parser)
    parser.add_argument("parts", nargs="*", default=[])
    parser.add_argument("--only", nargs="+", choices=PARTS, default=[])
    add_scale(parser)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(unknown)}")
    verdicts = [PARTS[part](arguments) for part in arguments.parts + arguments.only or PARTS]
    sys.exit(0 if all(verdicts) else 1)
