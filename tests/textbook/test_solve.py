import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robot_ql.learning.algorithms import ALGORITHMS
from robot_ql.textbook.exercise import matrix_exercise
from robot_ql.textbook.matrix import RewardMatrix
from robot_ql.textbook.named import load_exercise
from robot_ql.textbook.solving import exact_settings, solve
from robot_ql.textbook.summary import summarize

MATRICES = Path(__file__).parent / "matrices"
EXPECTED = json.loads((MATRICES / "expected.json").read_text())
OPTIMAL = [name for name in ALGORITHMS if name != "dyna-q+"]


def close_to(table, tolerance=1e-4):
    return {state: pytest.approx(row, abs=tolerance) for state, row in table.items()}


@pytest.fixture
def matrix(tmp_path):
    def write(text):
        (tmp_path / "r.csv").write_text(text)
        return tmp_path / "r.csv"

    return write


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize(("key", "options"), [("q", []), ("q_terminal_goal", ["--terminal-goal"])])
@pytest.mark.parametrize("algorithm", OPTIMAL)
def test_the_books_tables_come_out_by_name_and_from_a_file(cli, name, key, options, algorithm):
    book = EXPECTED[name]
    for source in ([name], [MATRICES / f"{name}.csv", "--goal", book["goal"], "--gamma", book["gamma"]]):
        result = cli("solve", *source, *options, "--algorithm", algorithm, "--json").json
        assert result["converged"]
        assert result["q"] == close_to(book[key])


def test_six_rooms_normalised_and_its_path(cli):
    result = cli("solve", "six_rooms", "--start", "C", "--json").json
    assert {round(value) for row in result["normalized"].values() for value in row.values()} == {100, 80, 64, 51}
    assert result["path"] == list("CDBF")
    lines = [" ".join(line.split()) for line in cli("solve", "six_rooms", "--start", "c").out.splitlines()]
    assert {"D - 400 256 - 400 -", "D - 80 51 - 80 -", "Greedy path, 3 steps: C → D → B → F"} <= set(lines)


def test_another_goal_moves_a_named_problems_reward(cli):
    result = cli("solve", "six_rooms", "--goal", "C", "--start", "A", "--json").json
    assert (result["path"], result["q"]["D"]["C"]) == (list("AEDC"), 500)


def test_the_books_walks(cli):
    walks = ("solve", "six_rooms", "--alpha", 1, "--gamma", 0.8, "--steps", "B,F", "--steps", "D,B,F")
    steps = cli(*walks, "--json").json["steps"]
    assert [(s["state"], s["move"], s["after"]) for s in steps] == [("B", "F", 100), ("D", "B", 80), ("B", "F", 100)]
    assert "Q(D,B) = 0 + 1 × (0 + 0.8 × max(0, 100) − 0) = 80" in cli(*walks).out
    result = cli("solve", "four_nodes", "--alpha", 0.7, "--gamma", 0.8, "--steps", "0,2,3", "--json").json
    assert (result["q"]["0"]["2"], result["q"]["2"]["3"], result["updates"]) == (0, 70, 2)


def test_a_walk_on_a_grid_can_name_its_moves(cli):
    q = cli("solve", "cliff", "--steps", "r3c0,right,up,r2c1", "--json").json["q"]
    assert (q["r3c0"]["right"], q["r3c0"]["up"], q["r2c0"]["right"]) == (-100, -1, -1)


@pytest.mark.parametrize(
    ("figures", "high", "low", "when_low"),
    [
        ("0.8,0.4,1", 16.9492, 15.2542, "recharge"),
        ("0.8,0.9,1", 17.5676, 16.2162, "search"),
        ("0.3,0.2,1.5", 15.6849, 15.0, "wait"),
    ],
)
def test_the_recycling_robot(cli, figures, high, low, when_low):
    command = ("solve", "recycling_robot", "--recycling", figures, "--json")
    exact, learned = cli(*command, "--algorithm", "value-iteration").json, cli(*command).json
    assert exact["values"] == pytest.approx({"high": high, "low": low}, abs=5e-5)
    assert exact["residual"] < 1e-12
    assert exact["policy"] == learned["policy"] == {"high": "search", "low": when_low}
    assert learned["values"] == pytest.approx(exact["values"], rel=1e-3)


@pytest.mark.parametrize(("name", "steps", "value"), [("cliff", 13, -13), ("dyna_maze", 14, 0.95**13)])
def test_the_grids_shortest_paths(cli, name, steps, value):
    result = cli("solve", name, "--json").json
    assert len(result["path"]) - 1 == steps
    assert result["values"][result["path"][0]] == pytest.approx(value)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_exactly_so_many_updates(cli, algorithm):
    result = cli("solve", "six_rooms", "--updates", 30, "--algorithm", algorithm, "--json").json
    assert (result["updates"], result["converged"]) == (30, False)


def test_the_seed_decides(cli):
    first, again, other = (cli("solve", "six_rooms", "--updates", 30, "--seed", seed).out for seed in (1, 1, 2))
    assert first == again != other


@given(st.integers(0, 2**32), st.sampled_from(OPTIMAL), st.sampled_from([0, 0.5, 0.9, 0.99]), st.booleans())
def test_the_defaults_converge_on_any_matrix(seed, algorithm, gamma, terminal_goal):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 12)
    rewards = rng.choice([np.nan] * 8 + [0, 0, -2, -30, 7.5, 100], (count, count))
    rewards[0, -1] = 1
    matrix = RewardMatrix(tuple(map(str, range(count))), rewards)
    exercise = matrix_exercise(matrix, goal="0", gamma=gamma, terminal_goal=terminal_goal)
    solution = solve(exercise, exact_settings(exercise, algorithm), seed=seed)
    assert solution.converged
    assert solution.residual < 1e-6


def test_the_way_is_found_where_values_are_vanishingly_small():
    order = np.random.default_rng(0).permutation(300)
    rewards = np.full((300, 300), np.nan)
    rewards[order[1:], order[:-1]] = rewards[order[:-1], order[1:]] = 0
    rewards[order[-2], order[-1]] = 100
    exercise = matrix_exercise(RewardMatrix(tuple(map(str, range(300))), rewards)).starting_at(str(order[0]))
    assert summarize(exercise, solve(exercise).q, exact=True).path == list(map(str, order))


def test_undiscounted_ties_are_broken_towards_the_goal(cli):
    result = cli("solve", "six_rooms", "--gamma", 1, "--terminal-goal", "--start", "A", "--json").json
    assert result["path"] == list("AEF")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["six_rooms", "--algorithm", "sarsa", "--epsilon", 0.3], "on-policy"),
        (["six_rooms", "--algorithm", "dyna-q+"], "bonus"),
        (["recycling_robot", "--alpha", 0.9], "constant α"),
    ],
)
def test_it_says_why_it_cannot_converge(cli, arguments, reason):
    result = cli("solve", *arguments)
    assert "Not converged" in result.out
    assert reason in result.out


def test_an_unreachable_goal_is_named(cli, matrix):
    result = cli("solve", matrix(",A,B,C\nA,0,,\nB,0,,100\nC,,,\n"), "--start", "A")
    assert result.status == 1
    assert "No doors lead to C from A." in result.out


def test_a_loop_that_pays_more_than_the_goal_is_named(cli, matrix):
    result = cli("solve", matrix(",A,B\nA,50,100\nB,,\n"), "--start", "A")
    assert result.status == 1
    assert "does not reach B" in result.out


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["six_rooms", "--updates", 5, "--start", "C"], 1),
        (["six_rooms", "--updates", 500, "--start", "C"], 0),
        (["six_rooms", "--updates", 5], 0),
        (["six_rooms", "--episodes", 1, "--start", "C"], 1),
        (["six_rooms", "--steps", "E,F", "--start", "C"], 1),
        (["six_rooms", "--steps", "B,F", "--start", "B"], 0),
        (["cliff", "--updates", 5], 1),
        (["cliff", "--steps", "r3c0,up"], 0),
    ],
)
def test_a_path_that_misses_the_goal_is_a_failure(cli, arguments, status):
    assert cli("solve", *arguments).status == status


def test_a_notebook_shows_a_line_for_each_result():
    exercise = load_exercise("dyna_maze")
    solution = solve(exercise, record=True)
    assert repr(exercise) == "<Exercise dyna_maze: 47 states, 184 moves, goal r0c8, γ 0.95>"
    assert all(len(repr(each)) < 100 for each in (solution, summarize(exercise, solution.q, exact=True)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["six_rooms", "--gamma", 1], "a loop pays for ever. Give a --gamma below 1 or end"),
        (["recycling_robot", "--gamma", 1], "a loop pays for ever"),
        (["six_room"], "Did you mean 'six_rooms'"),
        (["six_rooms", "--goal", "Z"], "--goal: there is no state 'Z'"),
        (["six_rooms", "--gamma", "nan"], "gamma is nan"),
        (["six_rooms", "--alpha", 2], "alpha is 2"),
        (["six_rooms", "--algorithm", "sarsaa"], "Did you mean 'sarsa'"),
        (["six_rooms", "--steps", "A,F"], "no door leads from A to F"),
        (["six_rooms", "--steps", "A"], "two states or more"),
        (["six_rooms", "--steps", "B,F", "--updates", 5], "Leave out"),
        (["six_rooms", "--steps", "B,F", "--epsilon", 0.1, "--episodes", 2], "Leave out --epsilon and --episodes"),
        (["six_rooms", "--episodes", 5, "--updates", 5], "each say when to stop"),
        (["six_rooms", "--episodes", 10**8], "episodes is"),
        (["six_rooms", "--episodes", 5, "--algorithm", "value-iteration"], "--episodes would have no effect"),
        (["six_rooms", "--alpha", 0.5, "--algorithm", "prioritized-sweeping"], "--alpha would have no effect"),
        (["six_rooms", "--lambda", 0.5], "--algorithm one of: q-lambda"),
        (["six_rooms", "--planning-steps", 5], "--planning-steps would have no effect"),
        (["six_rooms", "--bonus", 0, "--algorithm", "dyna-q"], "--bonus would have no effect"),
        (["six_rooms", "--no-door", 0], "Leave out --no-door"),
        (["recycling_robot", "--episodes", 5], "no goal"),
        (["cliff", "--episodes", 5, "--start", "r3c11"], "nothing to learn"),
        (["cliff", "--recycling", "1,1,1"], "is for recycling_robot"),
    ],
)
def test_bad_input(cli, arguments, message):
    result = cli("solve", *arguments, "--json")
    assert (result.status, result.out) == (2, "")
    assert message in result.err
