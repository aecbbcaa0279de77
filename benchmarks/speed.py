"""Speed and size, through the command line, Python and Gymnasium. Run it on an idle machine, with `make bench`."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np
import peers
from common import WORLDS, add_scale, say, scaled

import robot_ql
import robot_ql.envs
from robot_ql.experiments.evaluation import draw_trials
from robot_ql.experiments.sim_trial import SimulatedRun
from robot_ql.simulation.robot import SimulatedRobot

PARTS = ["simulation", "waiting", "environments", "size", "ticks", "memory", "jobs"]


def command(*arguments):
    """Wall seconds, peak megabytes and standard output."""
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "robot_ql", *map(str, arguments)], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - began, usage.ru_maxrss / 1024, output


def house(robot="default"):
    return robot_ql.train(robot_ql.load_world("house").with_robot(robot_ql.load_robot(robot)), trips=4)


def rate(table, trips, seed=0):
    began = time.process_time()
    result = robot_ql.evaluate(table, trips=trips, seed=seed)
    return result.simulated_seconds / (time.process_time() - began), result


def simulation(options):
    for robot, beams, reach in (("default", 5, 4), ("lidar", 450, 8)):
        table = house(robot)
        trips, steps = scaled(40, options.scale), scaled(1500, options.scale)
        pairs = [(rate(table, trips, seed)[0], peers.ir_sim(table.world, beams, reach, steps)) for seed in range(5)]
        ours, theirs = np.median(pairs, axis=0)
        say(f"{beams} beams: {ours:.0f} simulated s per CPU s, IR-SIM {theirs:.0f}: {ours / theirs:.1f} times")


def waiting(options):
    table = options.scratch / "house.npz"
    for arguments in (
        ["train", "house", "-o", table],
        ["--help"],
        ["show", "house"],
        ["show", table],
        ["solve", "six_rooms"],
        ["run", table],
        ["demo", "--folder", options.scratch],
    ):
        seconds = np.median([command(*arguments)[0] for _ in range(scaled(3, options.scale))])
        say(f"{' '.join(getattr(each, 'name', each) for each in arguments[:2])}: {seconds:.1f} s")
    missions = scaled(8, options.scale)
    seconds, megabytes, _ = command("train", "house", "-o", table, "--task", "collect", "--trips", missions)
    say(f"collect in 12 rooms: {seconds / missions:.1f} s a mission, {megabytes:.0f} MB")


def environments(options):
    for physics, steps in ((False, 30_000), (True, 200)):
        with gymnasium.make("robot_ql/house-v0", physics=physics) as env:
            rng, (_, info) = np.random.default_rng(0), env.reset(seed=0)
            began = time.process_time()
            for _ in range(steps):
                legal = np.flatnonzero(info["action_mask"])
                *_, terminated, truncated, info = env.step(legal[rng.integers(len(legal))])
                if terminated or truncated:
                    _, info = env.reset()
            say(f"Gymnasium, physics={physics}: {steps / (time.process_time() - began):.0f} steps per CPU second")


def size(options):
    table = options.scratch / "building.npz"
    fewer = ["--trips", scaled(1000, options.scale)] if options.scale < 1 else []
    seconds, megabytes, output = command("train", options.houses / "building_120.yaml", "-o", table, "--json", *fewer)
    say(f"120 rooms: {json.loads(output)['trips']} training trips in {seconds:.0f} s and {megabytes:.0f} MB")
    _, megabytes, _ = command("eval", table, "--trips", scaled(10, options.scale), "--against", "planner,informed")
    small, trips = house(), scaled(100, options.scale)
    before, (large, result), after = (
        rate(small, trips)[0],
        rate(robot_ql.load_table(table), 2 * trips),
        rate(small, trips, 1)[0],
    )
    say(
        f"120 rooms: {result.policies['learned']['arrived']} of {result.trips} arrive; eval takes {megabytes:.0f} MB; "
        f"a simulated second costs {(before + after) / 2 / large:.2f} times what it does in 12 rooms"
    )


def ticks(options):
    """The host's own time from one reading to the next command, decisions and replanning included."""
    tables = {robot: house(robot) for robot in ("default", "lidar")}
    tables["collect"] = robot_ql.train("flat", robot_ql.Recipe(task="collect"), trips=4)
    step = SimulatedRobot.step
    for name, table in tables.items():
        thinking, read_at = [], None

        def timed(robot, left, right, thinking=thinking):
            nonlocal read_at
            if read_at:
                thinking.append((time.perf_counter() - read_at, robot.moving))
            reading, robot.moving = step(robot, left, right), bool(left or right)
            read_at = time.perf_counter()
            return reading

        SimulatedRobot.step = timed
        for trial in draw_trials(table, table.world, scaled(4 if name == "collect" else 60, options.scale), 0):
            read_at = None
            with SimulatedRun(table.world, table.policy(), trial) as sim:
                sim.go()
        SimulatedRobot.step = step
        milliseconds, moving = np.array(thinking).T * [[1000], [1]]
        say(
            f"{name}: 99 % of ticks under {np.quantile(milliseconds, 0.99):.2f} ms; the longest while the wheels "
            f"turn is {milliseconds[moving > 0].max():.0f} ms"
        )


def memory(options):
    table, resident = robot_ql.train("flat", robot_ql.Recipe(task="collect"), trips=4), {}

    def note(remark):
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        resident[int(remark.time / 3600)] = pages * os.sysconf("SC_PAGE_SIZE") // 2**20

    rollout = robot_ql.run(table, missions=scaled(76, options.scale), on_remark=note)
    docked = sum(score.success for score in rollout.scores)
    say(f"{docked} of {len(rollout.scores)} missions in a row docked; MB by the hour: {list(resident.values())}")


def jobs(options):
    table = options.scratch / "jobs.npz"
    training, scored = scaled(1500, options.scale), scaled(800, options.scale)
    for arguments in (["train", "house", "-o", table, "--trips", training], ["eval", table, "--trips", scored]):
        one, two = (command(*arguments, "--jobs", count)[0] for count in (1, 2))
        say(f"{arguments[0]}: {one:.0f} s with one job and {two:.0f} s with two: {one / two:.2f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--houses", type=Path, default=WORLDS, help="a folder with building_120.yaml")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    add_scale(parser)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        given.scratch = Path(folder)
        for part in given.only:
            globals()[part](given)
