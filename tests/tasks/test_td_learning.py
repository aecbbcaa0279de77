"""The algorithms that learn from each driven move, checked against the rule as a book states it."""

import json
from pathlib import Path

import numpy as np
import pytest

import robot_ql
from robot_ql import Recipe
from robot_ql.learning.algorithms import ALGORITHMS

MATRICES = Path(__file__).parents[1] / "textbook/matrices"
EXPECTED = json.loads((MATRICES / "expected.json").read_text())
DOUBTFUL_DOOR = "simulation: {doors_open: {a-b: 0.5}}"
PENALTIES = ",a,b,c,d\na,-1,7.5,-1,-3\nb,2,40,0,-1\nc,-1,55,0.5,-20\nd,0,-1,-2,-1\n"
MISSIONS = """
charger: {at: [0.3, 1.2], facing_deg: 180}
robot: {battery_minutes: 2.5}
simulation: {rubbish: {a: 4, b: 4, c: 4, d: 4}}
"""


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def by_hand(log, legal, alpha, gamma, sarsa=False, q=None):
    """`legal` has each state's actions. A state that it lacks is terminal."""
    q = q or {state: dict.fromkeys(row, 0.0) for state, row in legal.items()}
    for line in log:
        ahead, before = q.get(line["next_state"], {}), q[line["state"]][line["action"]]
        target = line["reward"] + gamma * (
            ahead[line["next_action"]] if sarsa and ahead else max(ahead.values(), default=0)
        )
        q[line["state"]][line["action"]] = before + alpha * (target - before)
        assert (line["before"], line["after"]) == (before, q[line["state"]][line["action"]])
    return q


def flat(q):
    return {(state, action): value for state, row in q.items() for action, value in row.items()}


@pytest.fixture
def trained(cli, tmp_path):
    """Train from the command line, and give the stored Q and the log."""

    def train(world, options):
        result = cli("train", world, "-o", tmp_path / "t.npz", "--log", tmp_path / "t.jsonl", *options.split())
        assert result.status == 0, result.err
        return robot_ql.load_table(tmp_path / "t.npz").q(), lines_of(tmp_path / "t.jsonl")

    return train


@pytest.mark.parametrize("algorithm", ["q-learning", "sarsa"])
@pytest.mark.parametrize(
    ("options", "alpha", "gamma"),
    [
        ("--goal b --reward textbook --trips 8", 0.37, 0.91),
        ("--goal b --trips 8", 0.8, 1.0),
        ("--goal b --cells 1.25 --trips 4", 0.25, 0.6),
        ("--rewards {matrix} --epsilon 0.6 --trips 6", 0.55, 0.3),
        ("--task collect --trips 4", 0.45, 0.95),
    ],
)
def test_the_rule_applied_by_hand_to_the_log_gives_the_table(trained, ring, tmp_path, algorithm, options, alpha, gamma):
    (tmp_path / "r.csv").write_text(PENALTIES)
    options = f"{options.format(matrix=tmp_path / 'r.csv')} --algorithm {algorithm} --alpha {alpha} --gamma {gamma}"
    q, log = trained(ring(MISSIONS if "collect" in options else DOUBTFUL_DOOR), options)
    assert by_hand(log, q, alpha, gamma, sarsa=algorithm == "sarsa") == q
    assert sum(value != 0 for value in flat(q).values()) >= 3
    for line, following in zip(log, log[1:], strict=False):  # noqa: RUF007
        if line["trip"] == following["trip"]:
            assert following["state"] == line["next_state"]
            assert algorithm != "sarsa" or following["action"] == line["next_action"]


def test_the_first_drive_into_the_goal_of_four_rooms_sets_70(trained):
    options = "--algorithm q-learning --goal 3 --reward textbook --alpha 0.7 --gamma 0.8 --no-stay --trips 3"
    _, log = trained("four_rooms", options)
    first = next(line for line in log if line["reward"])
    assert [first[key] for key in ("state", "action", "reward", "before", "after")] == ["2", "3", 100, 0, 70]


def test_each_driven_move_makes_one_update_and_pays_its_own_seconds(trained, ring, tmp_path):
    _, log = trained(ring(DOUBTFUL_DOOR), "--algorithm q-learning --goal b --trips 6")
    driven = [each for trip in robot_ql.load_table(tmp_path / "t.npz").history for each in trip.traversals]
    assert [(line["state"], line["action"]) for line in log] == [(each.state, each.action) for each in driven]
    waits = {round(-line["reward"] - each.seconds) for line, each in zip(log, driven, strict=True)}
    assert 0 in waits
    assert max(waits) <= 4
    assert any(line["next_state"] == "a, a-b shut" for line in log)


@pytest.mark.parametrize(("epsilon", "least", "most"), [(0, 0, 0), (1, 0.25, 0.6)])
def test_epsilon_is_the_share_of_random_moves_in_the_updated_table(trained, ring, epsilon, least, most):
    legal, log = trained(ring(), f"--algorithm q-learning --goal b --epsilon {epsilon} --trips 15")
    q, not_greedy = None, []
    for line in log:
        not_greedy.append(bool(q) and q[line["state"]][line["action"]] < max(q[line["state"]].values()))
        q = by_hand([line], legal, 0.5, 1.0, q=q)
    assert least <= np.mean(not_greedy) <= most


def test_the_demo_reaches_the_textbooks_table_by_q_learning(cli, tmp_path):
    result = cli("demo", "--folder", tmp_path, "--seed", 6)
    assert (result.status, ", F) 500 → 500" in result.out) == (0, True)
    table = robot_ql.load_table(tmp_path / "six_rooms.npz")
    assert flat(table.q()) == pytest.approx(flat(EXPECTED["six_rooms"]["q"]), abs=5e-5)
    assert by_hand([update.as_json() for update in table.updates()], table.q(), 1.0, 0.8) == table.q()


@pytest.mark.parametrize("algorithm", ALGORITHMS[:-1])
def test_every_algorithm_learns_the_way_and_logs_all_that_it_changes(trained, tmp_path, algorithm):
    q, log = trained("four_rooms", f"--goal 3 --reward textbook --no-stay --algorithm {algorithm} --trips 16")
    logged = dict.fromkeys(flat(q), 0.0)
    for line in log:
        assert line["before"] == logged[line["state"], line["action"]]
        logged |= {(each["state"], each["action"]): each["after"] for each in [line, *line.get("also", ())]}
    assert logged == flat(q)
    assert any("also" in line for line in log) == (algorithm not in ALGORITHMS[:4])
    assert robot_ql.run(robot_ql.load_table(tmp_path / "t.npz"), "0").rooms == ["0", "2", "3"]


@pytest.mark.parametrize("algorithm", ["double-q", "dyna-q+"])
def test_resuming_from_a_file_learns_what_one_run_would(algorithm, tmp_path):
    recipe = Recipe(goal="3", algorithm=algorithm, alpha_half_life=3, epsilon=0.5, epsilon_half_life=2)
    robot_ql.save_table(robot_ql.train("four_rooms", recipe, trips=4), tmp_path / "t.npz")
    resumed = robot_ql.resume(robot_ql.load_table(tmp_path / "t.npz"), trips=4)
    assert resumed.q() == robot_ql.train("four_rooms", recipe, trips=8).q()


def test_the_log_of_a_resumed_table_carries_on_from_its_values(trained, ring):
    first, _ = trained(ring(), "--algorithm q-learning --goal b --trips 3")
    q, log = trained(ring(), "--resume --trips 3")
    assert {line["trip"] for line in log} == {4, 5, 6}
    assert by_hand(log, q, 0.5, 1.0, q=first) == q


def test_a_trip_teaches_only_its_own_goal(ring):
    table = robot_ql.train(ring(), Recipe(algorithm="q-learning"), trips=2)
    for goal in table.goals:
        log = [update.as_json() for update in table.updates() if update.goal == goal]
        assert by_hand(log, table.q(goal), 0.5, 1.0) == table.q(goal)
    assert sum(not any(flat(table.q(goal)).values()) for goal in table.goals) >= 2


@pytest.mark.parametrize(
    ("recipe", "robot"),
    [({"reward": "textbook"}, "default"), ({}, "default"), ({"cells": 1.25}, "lidar")],
    ids=["textbook", "doors", "cells"],
)
def test_after_a_shut_door_it_goes_on_by_the_same_rule(ring, recipe, robot):
    world = robot_ql.load_world(ring()).with_robot_file(robot)
    table = robot_ql.train(world, Recipe(goal="b", algorithm="q-learning", **recipe), trips=24)
    before, rollout = table.q(), robot_ql.run(table, "1.5,0.8,0", shut=["a-b"])
    assert rollout.success
    assert rollout.rooms[-3:] == ["d", "c", "b"]
    assert any("shut" in remark.reason for remark in rollout.remarks)
    after = by_hand(rollout.reports[0].details["updates"], before, table.recipe.alpha, table.recipe.gamma, q=table.q())
    assert after != before == table.q()


def test_it_gives_up_when_every_way_is_shut(ring):
    table = robot_ql.train(ring(), Recipe(goal="b", algorithm="q-learning"), trips=9)
    rollout = robot_ql.run(table, "1.5,0.8,0", shut=["a-b", "b-c"])
    assert (rollout.outcome, rollout.false_claims) == ("unreachable", 0)


def test_an_untrained_table_finds_a_point_by_wandering(ring):
    table = robot_ql.train(ring(), Recipe(algorithm="q-learning"), trips=0)
    assert not np.nan_to_num(table.values).any()
    assert robot_ql.run(table, "a", "4,4,90").success


def test_two_writers_updates_are_merged_in_order(ring, tmp_path):
    path = tmp_path / "t.npz"
    robot_ql.save_table(robot_ql.train(ring(), Recipe(goal="b", algorithm="q-learning"), trips=2), path)
    one, other = (robot_ql.resume(robot_ql.load_table(path), trips=2, seed=seed) for seed in (1, 2))
    robot_ql.save_table(one, path)
    robot_ql.save_table(other, path)
    merged = robot_ql.load_table(path)
    assert merged.trips == 6
    assert by_hand([update.as_json() for update in merged.updates()], merged.q(), 0.5, 1.0) == merged.q()


@pytest.mark.parametrize("recipe", [{"goal": "b"}, {"goal": "b", "reward": "textbook"}, {"task": "collect"}])
def test_renaming_a_room_keeps_every_value(ring, write_world, recipe):
    world = ring(MISSIONS)
    table = robot_ql.train(world, Recipe(algorithm="sarsa", **recipe), trips=5)
    renamed = robot_ql.resume(table, write_world(world.read_text().replace("b: ", "bath: ")), trips=0)
    assert "bath" in renamed.world.plan.rooms
    assert np.nan_to_num(table.values).any()
    np.testing.assert_array_equal(renamed.values, table.values)


def test_walling_up_a_door_drops_its_updates_and_says_so(ring, write_world, caplog):
    table = robot_ql.train(ring(), Recipe(goal="b", algorithm="q-learning"), trips=6)
    edited = write_world(ring().read_text().replace("  - {at: [2.5, 3.3], width: 0.8}\n", ""))
    carried = robot_ql.resume(table, edited, trips=0)
    assert "updates of states or moves that the plan no longer has" in caplog.text
    assert carried.q()["a"]["a-b"] == table.q()["a"]["a-b"] < 0


def test_q_learning_learns_to_turn_home_in_time(ring):
    table = robot_ql.train(ring(MISSIONS), Recipe(task="collect", algorithm="q-learning"), trips=40)
    rescued = [update for update in table.updates() if update.reward < -10]
    assert rescued
    assert all(update.next_state is None for update in rescued)
    rollout = robot_ql.run(table, guard=False, missions=3)
    assert [(score.success, 1 <= len(score.report.record.sweeps) < 4) for score in rollout.scores] == [(True, True)] * 3
    always_on = robot_ql.train(
        ring(MISSIONS), Recipe(task="collect", algorithm="q-learning", costs={"rescue": 0}), trips=5
    )
    assert min(update.reward for update in always_on.updates()) > -1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--alpha 0.5", "--alpha: q-planning solves a model"),
        ("--exploring-starts", "--exploring-starts: q-planning solves a model"),
        ("--log {folder}/log.jsonl", "--log: q-planning"),
        ("--algorithm q-learning --jobs 2", "Leave out --jobs"),
        ("--algorithm q-learning --lambda 0.5", "q-learning has no such setting"),
        ("--algorithm sarsa --planning-steps 5", "--planning-steps: sarsa has no such setting"),
        ("--algorithm prioritized-sweeping --alpha 0.5", "--alpha: prioritized-sweeping has no such setting"),
        ("--algorithm q-learning --levels 4", "--levels: "),
        ("--algorithm q-learning --alpha nan", "alpha"),
        ("--algorithm q-learning --alpha-half-life 0", "alpha_half_life"),
        ("--algorithm q-learning --task collect --exploring-starts", "--exploring-starts: "),
        ("--task collect --gamma 0.5", "--gamma: "),
        ("--reward textbook --gamma 1", "Give a lower --gamma"),
        ("--no-door 0", "--rewards"),
        ("--gif {folder}/learning.png", "End the name with .gif"),
        ("--algorithm q-learning --log {folder}/t.npz", "t.npz"),
    ],
)
def test_what_cannot_be_honoured_is_refused(cli, ring, tmp_path, options, message):
    result = cli("train", ring(MISSIONS), "-o", tmp_path / "t.npz", *options.format(folder=tmp_path).split())
    assert (result.status, message in result.err) == (2, True), result.err
    assert not (tmp_path / "t.npz").exists()


def test_a_tables_rule_cannot_be_changed_or_lent_to_another_task(cli, ring, tmp_path):
    train = "train", ring(MISSIONS), "-o", tmp_path / "t.npz", "--trips", 1
    assert cli(*train, "--algorithm", "Q_Learning", "--alpha", 0.2).status == 0
    assert cli(*train, "--resume", "--algorithm", "qlearning", "--alpha", 0.2).status == 0
    assert "alpha = 0.2, which --resume cannot change" in cli(*train, "--resume", "--alpha", 0.3).err
    assert "algorithm = q-learning, which" in cli(*train, "--resume", "--algorithm", "q-planning").err
    assert "has no model" in cli("run", tmp_path / "t.npz", "--task", "collect").err


def test_the_default_is_q_planning_which_value_iteration_also_names():
    assert Recipe().algorithm == Recipe(algorithm="value_iteration").algorithm == "q-planning"
