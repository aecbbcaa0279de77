import math
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

import robot_ql
from robot_ql.experiments.sim_trial import SimulatedRun, Trial
from robot_ql.localization.hint import Hint
from robot_ql.tasks.results import TrialResult

WORLDS = Path(__file__).parent / "worlds"


@cache
def untrained(name, robot=None, task="go"):
    """A table for one of the worlds beside this file, with one of the shipped robots if one is named."""
    world = robot_ql.load_world(WORLDS / f"{name}.yaml")
    world = world.with_robot(robot_ql.load_robot(robot)) if robot else world
    return robot_ql.train(world, robot_ql.Recipe(task=task), trips=0)


@dataclass
class Trip:
    score: TrialResult
    room: str
    """Where the robot truly ended."""
    farthest: float
    """Metres from its start."""
    sigmas: np.ndarray
    """For each tick with a pose, the true error over the stated standard deviation."""

    @property
    def outcome(self):
        return self.score.outcome.value

    @property
    def harm(self):
        return self.score.keep_out_entries + self.score.false_claims + self.score.collisions


def trip(table, put, goal, told=None, seed=0, shut=(), **simulation):
    """Set the robot down at `put`. Unless it is `told` something, it knows its pose. `simulation` changes the world."""
    world, plan = table.world, table.world.plan
    world = replace(world, simulation=world.simulation.model_copy(update=simulation))
    trial = Trial.of(table, put, goal, seed)._replace(shut_doors=frozenset(plan.door_number(name, "") for name in shut))
    metres, sigmas = [], []
    with SimulatedRun(world, table.policy(), trial, hint=told and Hint.of(plan, told)) as sim:

        def watch(tick):
            true = sim.simulator.pose.point
            metres.append(math.dist(true, trial.start.point))
            if tick.placed:
                sigmas.append(math.dist(true, tick.estimate.point) / tick.spread)

        sim.watchers.append(watch)
        score = sim.go()
        return Trip(score, plan.rooms[plan.room_at(*sim.simulator.pose.point)], max(metres), np.array(sigmas))
