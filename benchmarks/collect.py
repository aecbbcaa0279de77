"""Collect missions: getting home, pieces against the baselines, the bound and a perfect gauge, sweeping and docking."""

from collections import Counter
from functools import cache, partial

import numpy as np
from common import arguments, say, scaled, some, world_path
from scipy.spatial import KDTree

import robot_ql
from robot_ql.experiments.evaluation import draw_trials
from robot_ql.experiments.sim_trial import SimulatedRun, Trial, simulate
from robot_ql.experiments.workers import Workers
from robot_ql.navigation.actions import Sweep
from robot_ql.navigation.goal import Goal
from robot_ql.robot.battery.estimator import BatteryEstimator, Reserve
from robot_ql.simulation.rubbish import reachable_floor

OPTIONS = arguments(__doc__, ["pieces", "others", "home", "weak", "packs", "coverage"])
FLATS = ["flat_11", "flat_12", "flat_13"]
# Furnished flats that had no part in the table's design.
OTHER_FLATS = ["flat_25", "flat_26"]
COUNTED = ("docked", "stranded", "collisions", "guard_interventions", "docked_at_first_try")


@cache
def trained(name):
    recipe = robot_ql.Recipe(task="collect")
    # Only the quickest of runs trains less.
    missions = scaled(40, min(10 * OPTIONS.scale, 1))
    return robot_ql.train(
        world_path(OPTIONS.houses, name), recipe, trips=missions, seed=OPTIONS.seed, jobs=OPTIONS.jobs
    )


def scored(name, missions, **options):
    missions = scaled(missions, OPTIONS.scale)
    return robot_ql.evaluate(trained(name), trips=missions, seed=OPTIONS.seed, jobs=OPTIONS.jobs, **options)


def secretly(world, **imperfections):
    robot = world.robot
    return world.with_robot(
        robot.model_copy(update={"imperfections": robot.imperfections.model_copy(update=imperfections)})
    )


def pieces(flats=FLATS, missions=16):
    """Expected pieces, by the floor that was covered, with the pieces that were counted in brackets."""
    totals = Counter()
    for name in flats:
        policies = scored(name, missions, against=["threshold", "greedy", "bound"]).policies
        bound = policies["bound"]
        totals.update({policy: figures["mean_expected_pieces"] for policy, figures in policies.items()})
        totals["the bound with the table's reserve"] += bound["mean_expected_pieces_with_reserve"]
        say(f"{name}, after {trained(name).trips} missions:")
        for policy, figures in policies.items():
            line = f"  {policy}: {figures['mean_expected_pieces']:.2f} ({figures['mean_pieces']:.1f})"
            if (lead := figures.get("learned_minus_this_expected")) and lead["interval"]:
                line += f", the table {lead['mean']:+.2f} ± {lead['interval'][1] - lead['mean']:.2f}"
            if "docked" in figures:
                line += f", {figures['docked']} docked, {figures['least_charge_left']:.1%} left at least"
            say(line + (f", at {figures['level']:.0%}" if "level" in figures else ""))
        say(
            f"  {bound['learned_share']:.1%} of the bound, which sweeps {bound['usual_sweeps']}; keeping the table's "
            f"{bound['learned_reserve']:.1%} it is {bound['mean_expected_pieces_with_reserve']:.2f}"
        )
    say("all:", *(f"{totals['learned'] / total:.3f} times {name};" for name, total in list(totals.items())[1:]))


def others():
    pieces(OTHER_FLATS, 8)


def home(capacity=1.0, missions=200):
    counts, least = Counter(), 1.0
    for name in FLATS:
        world = trained(name).world
        result = scored(name, missions, world=secretly(world, battery_capacity=capacity))
        figures = result.policies["learned"]
        counts.update({"missions": result.trips} | {key: figures[key] for key in COUNTED})
        least = min(least, figures["least_charge_left"])
    say(f"battery at {capacity:.0%} of training: {dict(counts)}; never less than {least:.1%} left")


def weak():
    home(capacity=0.85, missions=60)


class PerfectGauge(BatteryEstimator):
    """Is handed the true charge, and may use all of it."""

    def __init__(self, robot, first, battery):
        super().__init__(robot, first._replace(volts=np.nan))
        self._battery, self._capacity = battery, robot.imperfections.battery_capacity

    def update(self, reading, command):
        super().update(reading._replace(volts=np.nan), command)
        self.charge = self._battery.charge

    @property
    def reserve(self):
        return Reserve(self._capacity * self.charge, self._capacity * self.charge)


def with_a_perfect_gauge(world, policy, trial):
    with SimulatedRun(world, policy, trial) as sim:
        sim.loop.gauge = PerfectGauge(world.robot, sim.loop.reading, sim.simulator.battery)
        return sim.go()


def packs(missions=200):
    """The same missions on each pack, every other one misread the other way.

    A perfect gauge reads no voltage, so its missions are the same on every pack and are driven once.
    """
    scores, count = {"perfect gauge": [], "lipo": [], "li-ion": []}, scaled(missions, OPTIONS.scale)
    with Workers(OPTIONS.jobs) as workers:
        for number, name in enumerate(FLATS):
            table = trained(name)
            world, policy = table.world, table.policy()
            trials = draw_trials(table, world, count, OPTIONS.seed)[number :: len(FLATS)]
            scores["perfect gauge"] += workers.map(partial(with_a_perfect_gauge, world, policy), trials)
            for pack in ("lipo", "li-ion"):
                for half, error in enumerate((0.06, -0.06)):
                    misread = secretly(world, battery=pack, volts_error=error)
                    scores[pack] += workers.map(partial(simulate, misread, policy), trials[(half + number) % 2 :: 2])
    totals = {pack: sum(score.pieces_brought_home for score in each) for pack, each in scores.items()}
    for pack, each in scores.items():
        left = [score.charge_left for score in each]
        say(
            f"{pack}: {sum(score.success for score in each)} of {len(each)} docked;",
            f"{totals[pack] / len(each):.1f} pieces, {totals[pack] / totals['perfect gauge']:.1%} of perfect;",
            f"{np.mean(left):.1%} of the charge left on average, and {min(left):.1%} at least",
        )


def coverage():
    """Rubbish is scattered evenly, so the share of the floor that is covered is the share of pieces picked up."""
    shares = []
    for name in FLATS:
        table = robot_ql.train(world_path(OPTIONS.houses, name), trips=0)
        world = table.world
        for room, doors in enumerate(world.plan.doors_of):
            for door in some(doors, OPTIONS.scale):
                start, trail = world.plan.doors[door].facing(room).ahead(0.25), []
                with SimulatedRun(
                    world, table.policy(), Trial(start, Goal.in_room(world.plan, room), seed=(room, door))
                ) as sim:
                    sim.watchers.append(lambda _, trail=trail, robot=sim.simulator: trail.append(robot.pose.point))
                    sim.supervisor.execute(Sweep())
                distances = KDTree(trail).query(reachable_floor(world, room))[0]
                shares.append(np.mean(distances <= world.plan.robot.pickup_radius))
    say(f"{len(shares)} sweeps: {np.mean(shares):.1%} of the reachable floor on average, {min(shares):.1%} at least")


if __name__ == "__main__":
    for part in OPTIONS.only:
        globals()[part]()
