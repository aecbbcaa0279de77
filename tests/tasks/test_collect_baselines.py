"""The threshold baseline's order of rooms, and the tuning of its level."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import robot_ql
from robot_ql.experiments import evaluation
from robot_ql.tasks.collect.baselines import ThresholdPolicy
from robot_ql.tasks.collect.mdp import GO_HOME, SWEEP
from robot_ql.tasks.collect.mission_state import MissionState
from robot_ql.tasks.collect.tuning import tune_threshold

FLAT = "charger: {at: [0.3, 1.2], facing_deg: 180}\nrobot: {battery_minutes: 1.5}\n"


@pytest.fixture
def table(ring):
    return robot_ql.train(ring(FLAT), robot_ql.Recipe(task="collect"), trips=0)


def test_the_threshold_takes_the_most_pieces_a_second_of_sweeping_first(table):
    routes, plan = table.task.routes, table.world.plan
    yields = replace(table.task.yields, pieces=np.array([1.0, 3, 0, 4]), sweep_seconds=np.array([50.0, 50, 50, 200]))
    policy, mission = ThresholdPolicy(routes, yields, 0.2), MissionState(routes, yields, plan.charger.point, 1.0)
    assert routes.graph.move_names[policy.choose(mission)] == "a-b"
    mission.swept.add(plan.rooms.index("b"))
    mission.yields = replace(yields, pieces=np.array([1.1, 3, 0, 4]))
    assert policy.choose(mission) == SWEEP
    mission.charge = 0.19
    assert policy.choose(mission) == GO_HOME


@pytest.mark.parametrize(("way_home", "spread"), [(0.05, 0.003), (0.12, 0.02), (0.45, 0.01)])
def test_the_tuned_level_is_near_the_best_on_new_missions(way_home, spread):
    ways = np.random.default_rng(0).normal(way_home, spread, 10_000)

    def drive(level, count):
        return [SimpleNamespace(stranded=way > level, charge_left=max(level - way, 0)) for way in ways[:count]]

    def brought_home(level):
        return (1 - level) * np.mean(ways <= level)

    assert brought_home(tune_threshold(drive)) > 0.97 * max(map(brought_home, np.arange(0, 1, 0.01)))


def test_the_level_is_tuned_on_other_missions_and_a_stranded_one_counts_nothing(table, ring, monkeypatch):
    driven, simulate = [], evaluation.simulate_mission

    def noting(world, policy, trial, plan):
        driven.append(trial.seed)
        return simulate(world, policy, trial, plan)

    def too_low(drive):
        drive(0.3, 2)
        return 0.0

    monkeypatch.setattr(evaluation, "simulate_mission", noting)
    monkeypatch.setattr("robot_ql.tasks.collect.task.tune_threshold", too_low)
    world = ring(FLAT + "simulation: {rubbish: {a: 20, b: 20, c: 20, d: 20}}", "littered.yaml")
    figures = robot_ql.evaluate(table, trips=2, against=["threshold"], world=world).policies["threshold"]
    scored, tuned_on, scored_again = driven[:2], driven[2:4], driven[4:]
    assert scored == scored_again
    assert not set(scored) & set(tuned_on)
    assert (figures["stranded"], figures["mean_pieces"], figures["mean_expected_pieces"]) == (2, 0, 0)
