"""A user's own reward matrix, reward function and collect costs."""

import json
from pathlib import Path

import numpy as np
import pytest

import robot_ql
from robot_ql import Recipe
from robot_ql.textbook.named import load_exercise
from robot_ql.textbook.solving import solve

MATRICES = Path(__file__).parents[1] / "textbook/matrices"
EXPECTED = json.loads((MATRICES / "expected.json").read_text())
# The direct door from a to b is forbidden, and c costs something to enter.
LONG_WAY = "from;A;B;C;D\nA;-;-;-;0\nB;0;10;0;-\nC;-;100;-;0\nD;0;-;-2,5;-\n"


def assert_same_q(q, expected):
    assert q.keys() == expected.keys()
    for state, row in expected.items():
        assert q[state] == pytest.approx(row, abs=0.01)


def shuns_c(move):
    return -move.seconds - 50 * (move.next_room == "c")


@pytest.mark.parametrize("algorithm", ["q-planning", "q-learning"])
def test_a_matrix_gives_what_solve_gives_and_drives_by_it(cli, ring, tmp_path, algorithm):
    matrix, path = tmp_path / "r.csv", tmp_path / "t.npz"
    matrix.write_text(LONG_WAY)
    options = (
        "--rewards",
        matrix,
        "--gamma",
        0.5,
        "--algorithm",
        algorithm,
        "--trips",
        16 if algorithm == "q-planning" else 72,
    )
    assert cli("train", ring(), "-o", path, *options).status == 0
    exercise = load_exercise(matrix, gamma=0.5)
    solved = exercise.table(solve(exercise).q)
    matrix.unlink()
    table = robot_ql.load_table(path)
    assert_same_q(table.q(), {s.lower(): {a.lower(): v for a, v in row.items()} for s, row in solved.items()})
    assert robot_ql.run(table, "a").rooms == ["a", "d", "c", "b"]


def test_with_a_matrix_of_costs_a_shut_door_is_no_bargain(ring):
    costs = {"a": {"b": -3, "d": -2}, "b": {"b": 0}, "c": {"b": -2}, "d": {"c": -2}}
    table = robot_ql.train(ring(), Recipe(rewards=costs, algorithm="q-learning"), trips=15)
    assert robot_ql.run(table, "1.5,0.8,0", shut=["a-b"]).rooms == ["a", "d", "c", "b"]


def test_a_matrix_loses_the_moves_of_a_door_that_is_walled_up(ring, write_world, tmp_path):
    (tmp_path / "r.csv").write_text(LONG_WAY)
    table = robot_ql.train(ring(), Recipe(rewards=tmp_path / "r.csv"), trips=0)
    edited = write_world(ring().read_text().replace("  - {at: [2.5, 0.8], width: 0.8}\n", ""))
    assert robot_ql.resume(table, edited, trips=0).recipe.rewards["b"].keys() == {"b", "c"}


def test_training_warns_of_a_discount_that_makes_a_circle_best(caplog):
    robot_ql.train("six_rooms", Recipe(goal="F", gamma=0.99), trips=1)
    assert not caplog.text
    robot_ql.train("six_rooms", Recipe(goal="F", gamma=0.5), trips=1)
    assert "go round in a circle and never reach F" in caplog.text


def test_another_function_than_the_tables_own_is_noticed(ring, tmp_path, caplog):
    robot_ql.save_table(robot_ql.train(ring(), Recipe(goal="b", reward=shuns_c), trips=2), tmp_path / "t.npz")
    robot_ql.load_table(tmp_path / "t.npz", reward=shuns_c)
    assert not caplog.text
    robot_ql.load_table(tmp_path / "t.npz", reward=lambda move: 100.0 * move.arrived)
    assert "does not pay what" in caplog.text


def test_rows_without_names_are_the_rooms_in_order():
    rows = np.genfromtxt(MATRICES / "six_rooms.csv", delimiter=",")[1:, 1:]
    table = robot_ql.train("six_rooms", Recipe(rewards=rows), trips=20)
    assert_same_q(table.q(), EXPECTED["six_rooms"]["q"])


def test_numbered_rooms_may_be_written_with_a_decimal_point(tmp_path):
    (tmp_path / "r.csv").write_text(",0.0,1.0,2.0,3.0\n0.0,-1,0,0,-1\n1.0,0,-1,0,-1\n2.0,0,0,-1,100\n3.0,-1,-1,0,-1\n")
    table = robot_ql.train("four_rooms", Recipe(rewards=tmp_path / "r.csv"), trips=0)
    assert table.recipe.rewards["2"] == {"0": 0, "1": 0, "3": 100}


def test_no_stay_and_no_door_apply_to_a_matrix(cli, tmp_path):
    (tmp_path / "r.txt").write_text("R = [[0, 1, 1, 0], [1, 0, 1, 0], [1, 1, 0, 100], [0, 0, 1, 100]]")
    train = "train", "four_rooms", "-o", tmp_path / "t.npz", "--rewards", tmp_path / "r.txt", "--trips", 0
    assert "--no-door" in cli(*train).err
    assert cli(*train, "--no-door", 0, "--no-stay").status == 0
    assert robot_ql.load_table(tmp_path / "t.npz").q()["3"].keys() == {"2"}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LONG_WAY.replace("A;-;-;-", "A;-;-;5"), "", "has a move from a to c, but"),
        (LONG_WAY.replace("D", "den"), "", "there is no state 'den'"),
        ("-1 0\n0 100\n", "", "has 2 rows, and"),
        (",a,b\na,-1,100\nb,0,-1\n", "", "has no row for the room c"),
        (LONG_WAY.replace("-2,5", "100"), "", "with --goal ROOM"),
        (LONG_WAY, "--reward time", "Leave out --reward"),
        (LONG_WAY, "--cells 0.5", "Leave out --cells"),
        (LONG_WAY, "--task collect", "--rewards: --task collect has its own"),
    ],
)
def test_a_matrix_that_does_not_fit_is_refused(cli, ring, tmp_path, text, options, message):
    (tmp_path / "r.csv").write_text(text)
    result = cli("train", ring(), "-o", tmp_path / "t.npz", "--rewards", tmp_path / "r.csv", *options.split())
    assert (result.status, message in result.err) == (2, True), result.err


def test_a_matrix_is_never_replaced_and_follows_a_renamed_room(cli, ring, write_world, tmp_path):
    matrix, path = tmp_path / "r.csv", tmp_path / "t.npz"
    matrix.write_text(LONG_WAY)
    assert cli("train", ring(), "-o", path, "--rewards", matrix, "--algorithm", "sarsa", "--log", matrix).status == 2
    assert matrix.read_text() == LONG_WAY
    assert cli("train", ring(), "-o", path, "--rewards", matrix, "--trips", 2).status == 0
    renamed = write_world(ring().read_text().replace("c: ", "cellar: "))
    assert cli("train", renamed, "-o", path, "--resume", "--trips", 1).status == 0
    assert robot_ql.load_table(path).recipe.rewards["d"] == {"a": 0, "cellar": -2.5}


@pytest.mark.parametrize("algorithm", ["q-planning", "q-learning"])
def test_a_reward_function_chooses_the_route_and_the_file_still_drives(ring, tmp_path, algorithm):
    for reward, by in ((shuns_c, "a"), (lambda move: -move.seconds - 50 * (move.next_room == "a"), "c")):
        table = robot_ql.train(ring(), Recipe(goal="b", reward=reward, algorithm=algorithm), trips=18)
        robot_ql.save_table(table, tmp_path / "t.npz", force=True)
        assert robot_ql.run(robot_ql.load_table(tmp_path / "t.npz"), "1.25,3.75,0").rooms == ["d", by, "b"]
    loaded = robot_ql.load_table(tmp_path / "t.npz")
    assert robot_ql.run(loaded, "1.25,3.75,0", shut=["b-c"]).success
    with pytest.raises(robot_ql.InputError, match="reward=your_function"):
        robot_ql.resume(loaded, trips=1)
    assert robot_ql.resume(robot_ql.load_table(tmp_path / "t.npz", reward=reward), trips=1).trips == 19


def test_a_reward_function_is_paid_for_each_move_as_it_was_driven(ring):
    recipe = Recipe(goal="b", reward=lambda move: 7 * move.arrived - move.seconds**2, algorithm="q-learning")
    table = robot_ql.train(ring(), recipe, trips=3)
    driven = [each for trip in table.history for each in trip.traversals]
    paid = [7 * (each.door in ("a-b", "b-c")) - each.seconds**2 for each in driven]
    assert [update.reward for update in table.updates()] == pytest.approx(paid)


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({"reward": lambda move: None}, "must return a finite number"),
        ({"reward": lambda move: float("nan")}, "must return a finite number"),
        ({"reward": lambda move: 1.0, "gamma": 1, "cells": 0.8}, "pays or costs for ever"),
        ({"reward": "speed"}, "a function of a move"),
        ({"costs": robot_ql.Costs(energy=2)}, "`costs=`"),
        ({"task": "collect", "costs": robot_ql.Costs(energy=-1)}, "costs"),
        ({"task": "collect", "costs": robot_ql.Costs(rescue=5)}, "rescue"),
        ({"task": "collect", "algorithm": "sarsa", "costs": robot_ql.Costs(shortfall=5)}, "shortfall"),
    ],
)
def test_a_bad_reward_is_refused_before_any_trip(ring, recipe, message):
    with pytest.raises(robot_ql.InputError, match=message):
        robot_ql.train(ring("charger: {at: [0.3, 1.2], facing_deg: 180}"), Recipe(**recipe), trips=0)


def test_collects_costs_are_stored_and_change_the_missions(ring, tmp_path):
    world, sweeps = ring("charger: {at: [0.3, 1.2], facing_deg: 180}\nrobot: {battery_minutes: 3}"), []
    for costs in (None, robot_ql.Costs(energy=500)):
        table = robot_ql.train(world, Recipe(task="collect", costs=costs), trips=0)
        robot_ql.save_table(table, tmp_path / "t.npz", force=True)
        sweeps.append(len(robot_ql.run(robot_ql.load_table(tmp_path / "t.npz")).reports[0].record.sweeps))
    assert sweeps[0] > 0 == sweeps[1]
    with pytest.raises(robot_ql.InputError, match="no Q by room"):
        table.q()
