"""Collect missions in PyBullet."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree

import robot_ql
from robot_ql import Recipe
from robot_ql.robot.spec import Imperfections
from robot_ql.simulation.rubbish import reachable_floor

COLLECT = Recipe(task="collect")
FLAT = """
charger: {at: [0.3, 1.2], facing_deg: 180}
robot: {battery_minutes: %s}
simulation: {rubbish: {a: 0.5, b: 0.5, c: 12, d: 0.5}}
"""


def test_it_learns_where_the_rubbish_is_and_keeps_up_with_the_baselines(ring):
    table = robot_ql.train(ring(FLAT % 2.2), COLLECT, trips=8)
    rooms = robot_ql.findings(table).collecting
    assert max(rooms, key=lambda name: rooms[name].pieces) == "c"
    assert rooms["a"].turns_home_at < rooms["b"].turns_home_at < rooms["c"].turns_home_at
    figures = robot_ql.evaluate(table, trips=4, against=["threshold", "greedy"]).policies
    assert [(each["docked"], each["stranded"]) for each in figures.values()] == [(4, 0)] * 3
    assert figures["learned"]["guard_interventions"] == 0
    assert figures["learned"]["mean_expected_pieces"] > 0.97 * figures["greedy"]["mean_expected_pieces"]
    assert figures["threshold"]["least_charge_left"] < 0.06


def test_the_guard_brings_a_weak_battery_home_and_is_counted(ring):
    table = robot_ql.train(ring(FLAT % 3), COLLECT, trips=4)
    figures = robot_ql.evaluate(table, trips=3, world=ring(FLAT % 1.9, "weak.yaml")).policies["learned"]
    assert (figures["docked"], figures["stranded"]) == (3, 0)
    assert figures["guard_interventions"] > 0


@pytest.fixture(scope="module")
def flat_table():
    return robot_ql.train("flat", COLLECT, trips=1)


def secretly(table, **imperfections):
    robot = table.world.robot
    return table.with_robot(robot.model_copy(update={"imperfections": Imperfections(**imperfections)}))


@pytest.mark.parametrize(("pack", "supply"), [("lipo", 5), ("li-ion", 4.7), ("li-ion", 4.85)])
def test_a_real_pack_gets_home_whatever_supply_the_board_measures_against(flat_table, pack, supply):
    rollout = robot_ql.run(secretly(flat_table, battery=pack, volts_error=5 / supply - 1))
    assert rollout.outcome == "docked"
    assert 0.03 < rollout.scores[0].charge_left < 0.25


def test_a_pack_a_third_of_its_rating_gets_home_and_does_not_bend_the_learned_drain(ring):
    table = robot_ql.train(ring(FLAT % "9, imperfections: {battery_capacity: 0.33}"), COLLECT, trips=2)
    assert [record.success for record in table.history] == [True, True]
    assert all(90 < record.seconds < 200 for record in table.history)
    assert table.task.yields.drain == pytest.approx(0.9 / (9 * 60), rel=0.1)


def test_a_table_of_the_first_release_gets_home_on_a_worn_misread_pack():
    table = robot_ql.load_table(Path(__file__).parents[1] / "stored" / "collect_v1.npz")
    assert robot_ql.run(secretly(table, battery="li-ion", battery_capacity=0.6, volts_error=0.06)).outcome == "docked"


def test_a_floor_that_has_become_slow_strands_it_only_without_the_guard(ring):
    table = robot_ql.train(ring(FLAT % 5), COLLECT, trips=4)
    carpets = "simulation: {slow_floors: [{rect: [0, 2.5, 5, 5], speed: 0.1}, {rect: [2.5, 0, 5, 5], speed: 0.1}], "
    table = robot_ql.resume(table, ring(FLAT.replace("simulation: {", carpets) % 5, "slow.yaml"), trips=0)
    assert [robot_ql.run(table, guard=guard).outcome for guard in (True, False)] == ["docked", "stranded"]


def test_it_comes_home_when_a_door_that_was_always_open_is_shut(ring):
    table = robot_ql.train(ring(FLAT % 3.5), COLLECT, trips=4)
    for door in ("a-b", "a-d", "c-d"):
        assert robot_ql.run(table, shut=[door]).outcome == "docked"


def test_missions_follow_each_other_with_a_recharge_between(cli, ring, tmp_path):
    table, gif = tmp_path / "table.npz", tmp_path / "missions.gif"
    # A board whose supply is 5.05 V never reads a full pack as full_volts.
    cli("train", ring(FLAT % "2, imperfections: {volts_error: -0.01}"), "-o", table, "--task", "collect", "--trips", 0)
    result = cli("run", table, "--missions", 2, "--gif", gif, "--json").json
    assert [mission["outcome"] for mission in result["missions"]] == ["docked", "docked"]
    assert all(mission["seconds"] > 60 for mission in result["missions"])
    with Image.open(gif) as image:
        assert image.n_frames > 100
    assert "turns home at" in cli("show", table, "--png", tmp_path / "table.png").out


def test_a_sweep_covers_an_odd_room_round_furniture_and_clutter(write_world):
    world = write_world("""
        rooms: {den: {polygon: [[0, 0], [4, 0], [4, 2], [2.5, 2], [1.5, 4], [0, 4]]}}
        obstacles: [[1.5, 0.8, 2.1, 1.2]]
        charger: {at: [3.7, 1], facing_deg: 0}
        simulation: {clutter: [[0.7, 2.4, 1, 2.7]], rubbish: {den: 100}}
        """)
    table = robot_ql.train(world, COLLECT, trips=0)
    rollout = robot_ql.run(table, record=True)
    assert (rollout.outcome, rollout.collisions) == ("docked", 0)
    assert np.mean(KDTree(rollout.trail).query(reachable_floor(table.world, 0))[0] <= 0.25) > 0.9
    assert rollout.scores[0].report.record.pieces > 0.85 * len(rollout.frames[0].rubbish)


@pytest.mark.parametrize("furniture", ["[2, 1.5, 3.2, 2.3]", "[2, 3, 4, 3.9]"])
def test_a_sweep_gets_round_large_unmapped_furniture(write_world, furniture):
    text = "rooms: {a: [0, 0, 5, 4]}\ncharger: {at: [0.3, 0.5], facing_deg: 180}\n"
    text += f"simulation: {{clutter: [{furniture}]}}"
    rollout = robot_ql.run(robot_ql.train(write_world(text), COLLECT, trips=0), seed=3)
    assert (rollout.outcome, rollout.collisions) == ("docked", 0)
    assert 130 < rollout.seconds < 190


def test_a_battery_too_small_for_any_room_is_refused(ring):
    with pytest.raises(robot_ql.InputError, match=r"battery_minutes: 0\.5 is too small"):
        robot_ql.train(ring(FLAT % 0.5), COLLECT)
