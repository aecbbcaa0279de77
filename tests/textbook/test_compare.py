import numpy as np
import pytest
from PIL import Image
from rich.console import Console

from robot_ql.textbook.comparison import interval
from robot_ql.views.q_table import print_q


def test_on_the_cliff_q_learning_finds_the_edge_and_sarsa_earns_more(cli):
    methods = cli("compare", "cliff", "--epsilon", 0.1, "--alpha", 0.5, "--json").json["methods"]
    assert methods["q-learning"]["greedy_return"] == {"mean": -13, "margin": 0, "median": -13}
    risky, safe = (methods[name]["online_return"] for name in ("q-learning", "sarsa"))
    assert safe["mean"] - safe["margin"] > risky["mean"] + risky["margin"] + 10


def test_planning_learns_the_maze_in_far_fewer_episodes(cli):
    methods = cli("compare", "dyna_maze", "--json").json["methods"]
    none, five, fifty = (methods[f"dyna-q, {steps} planning steps"] for steps in (0, 5, 50))
    assert 20 <= none["settled_by"] <= 32
    assert 4 <= five["settled_by"] <= 7
    assert fifty["settled_by"] <= 3
    assert all(each["greedy_steps"]["mean"] < 16 for each in (none, five, fifty))
    assert five["greedy_steps"]["median"] == fifty["greedy_steps"]["median"] == 14


def test_only_the_settings_that_matter_are_varied_and_they_are_plotted(cli, tmp_path):
    matrix = tmp_path / "$\\frac$ [b].csv"
    matrix.write_text("0,100\n0,0\n")
    options = ("--algorithm", "sarsa,Q(λ)", "--lambda", "0,0.9", "--seeds", 3, "--png", tmp_path / "curves.png")
    result = cli("compare", matrix, *options)
    labels = [line.split("  ")[0] for line in result.out.splitlines()[-3:]]
    assert labels == ["sarsa", "q-lambda, λ 0", "q-lambda, λ 0.9"]
    with Image.open(tmp_path / "curves.png") as picture:
        assert picture.format == "PNG"


def test_gamma_takes_a_list(cli):
    options = ("compare", "recycling_robot", "--algorithm", "sarsa", "--seeds", 3, "--json")
    both = cli(*options, "--gamma", "0.2,0.8").json["methods"]
    assert list(both) == ["sarsa, γ 0.2", "sarsa, γ 0.8"]
    assert both["sarsa, γ 0.2"] != both["sarsa, γ 0.8"] == cli(*options, "--gamma", 0.8).json["methods"]["sarsa"]


def test_options_bring_in_the_algorithms_that_use_them(cli):
    result = cli("compare", "six_rooms", "--lambda", 0.5, "--planning-steps", 2, "--seeds", 2, "--json")
    assert list(result.json["methods"]) == ["q-lambda", "dyna-q"]


def test_the_interval_is_students():
    assert interval(np.array([1.0, 2, 3])) == pytest.approx((2, 4.3027 / np.sqrt(3)), abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--algorithm", "value-iteration"], "takes no steps"),
        (["--planning-steps", "few"], "whole numbers"),
        (["--algorithm", "sarsa", "--lambda", "0,0.9"], "--lambda would have no effect on sarsa"),
        (["--gamma", "0.5,2"], "gamma is 2"),
        (["--episodes", 5_000_000], "Lower --seeds"),
        (["--start", "r3c11"], "nothing to learn"),
    ],
)
def test_bad_input(cli, arguments, message):
    result = cli("compare", "cliff", *arguments)
    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize(
    ("width", "last_lines"), [(80, ["[b]    -   1.25", "hall   -   -"]), (10, ["[b] → hall 1.25", "hall -"])]
)
def test_a_wide_table_becomes_a_list(width, last_lines):
    console = Console(width=width, soft_wrap=True)
    with console.capture() as printed:
        print_q(console, {"[b]": {"hall": 1.25}, "hall": {}}, "Q")
    assert [line.split() for line in printed.get().splitlines()[-2:]] == [line.split() for line in last_lines]
