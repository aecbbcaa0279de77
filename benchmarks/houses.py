"""What learning wins over a replanning planner in houses with shut doors, slow floors and clutter."""

import math
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
from common import arguments, say, scaled, some, world_path

import robot_ql
from robot_ql.experiments.evaluation import draw_trials
from robot_ql.experiments.sim_trial import SimulatedRun

OPTIONS = arguments(__doc__, ["saving", "plain", "harsh", "change", "unreachable", "carried"])
HOUSES = [f"house_{number}" for number in range(1, 7)]
TRAINING_TRIPS = scaled(100, min(OPTIONS.scale, 1))


@cache
def trained(name):
    return robot_ql.train(world_path(OPTIONS.houses, name), trips=TRAINING_TRIPS, seed=OPTIONS.seed, jobs=OPTIONS.jobs)


def scored(table, trips, **options):
    trips = scaled(trips, OPTIONS.scale)
    return robot_ql.evaluate(table, trips=trips, seed=OPTIONS.seed, jobs=OPTIONS.jobs, **options).policies


def saving():
    totals, counts = np.zeros(3), Counter()
    for name in HOUSES:
        policies = scored(trained(name), 500, against=["planner", "informed"])
        seconds = np.array([figures["mean_seconds"] for figures in policies.values()])
        totals += seconds
        counts.update(policies["learned"]["outcomes"])
        counts.update({key: policies["learned"][key] for key in ("collisions", "false_claims")})
        say_saving(name, *seconds)
    say_saving("all", *totals / len(HOUSES))
    say("learned:", dict(counts))


def say_saving(name, learned, planner, informed):
    say(
        f"{name}: learned {learned:.1f} s, planner {planner:.1f} s, informed {informed:.1f} s; saves "
        f"{1 - learned / planner:.1%}, which is {(planner - learned) / (planner - informed):.0%} of informed's saving"
    )


def plain():
    learned, planner = (each["mean_seconds"] for each in scored(trained("plain_7"), 300, against=["planner"]).values())
    say(f"plain_7: learned {learned:.2f} s, planner {planner:.2f} s ({learned / planner - 1:+.1%})")


def harsh():
    counts = Counter()
    for name in HOUSES:
        world = trained(name).world.with_robot(robot_ql.load_robot("harsh"))
        table = robot_ql.train(world, trips=TRAINING_TRIPS, seed=OPTIONS.seed, jobs=OPTIONS.jobs)
        figures = scored(table, 100)["learned"]
        counts.update(figures["outcomes"])
        counts.update({key: figures[key] for key in ("collisions", "false_claims")})
    say("harsh:", dict(counts))


def change():
    """The usually shut doors become always open; then, from a table that knew them so, the reverse."""
    for name in HOUSES:
        usual = trained(name)
        odds = {door: chance for door, chance in usual.world.simulation.doors_open.items() if chance > 0.5}
        opened = replace(usual.world, simulation=usual.world.simulation.model_copy(update={"doors_open": odds}))
        table, gaps = usual, []
        for world in (opened, usual.world):
            table = robot_ql.resume(table, world, trips=TRAINING_TRIPS, seed=OPTIONS.seed, jobs=OPTIONS.jobs)
            learned, informed = (each["mean_seconds"] for each in scored(table, 100, against=["informed"]).values())
            gaps.append(learned / informed - 1)
        say(f"{name}: against informed, {gaps[0]:+.1%} after the doors open and {gaps[1]:+.1%} after they shut again")


def unreachable():
    outcomes, longest = Counter(), 0.0
    for name in HOUSES:
        table = trained(name)
        plan = table.world.plan
        for goal, doors in some(zip(plan.rooms, plan.doors_of, strict=True), OPTIONS.scale):
            rollout = robot_ql.run(table, goal=goal, shut=[plan.doors[door].name for door in doors], seed=len(doors))
            outcomes[rollout.outcome] += 1
            longest = max(longest, rollout.seconds)
    say(f"every door to the goal shut: {dict(outcomes)}, after {longest:.0f} s at most")


def carried():
    outcomes, rng = Counter(), np.random.default_rng(OPTIONS.seed)
    for name in HOUSES:
        table = trained(name)
        plan = table.world.plan
        for trial in draw_trials(table, table.world, scaled(15, OPTIONS.scale), OPTIONS.seed):
            with SimulatedRun(table.world, table.policy(), trial) as sim:
                when = rng.integers(20, 60) / 10

                def carry(tick, simulator=sim.simulator, when=when, plan=plan):
                    if math.isclose(tick.time, when):
                        room = rng.choice([room for room in range(len(plan.rooms)) if room != tick.room])
                        simulator.carry(plan.start_spot(room).ahead(*rng.uniform(-0.25, 0.25, 2), rng.uniform(-3, 3)))

                sim.watchers.append(carry)
                score = sim.go()
            ending = score.report.ending
            outcomes["recovered" if score.success else "false arrival" if ending.success else ending.value] += 1
    say("carried to another room:", dict(outcomes))


if __name__ == "__main__":
    for part in OPTIONS.only:
        globals()[part]()
