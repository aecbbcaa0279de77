"""Model-free Q-learning on the emulated serial robot."""

import numpy as np
import pytest

import robot_ql
from robot_ql import Recipe

from ..tasks.test_td_learning import by_hand
from .conftest import assert_arrived_in


@pytest.fixture
def zeros(tmp_path):
    recipe = Recipe(goal="D", reward="textbook", algorithm="q-learning", alpha=0.7)
    robot_ql.save_table(robot_ql.train("six_rooms", recipe, trips=0), tmp_path / "t.npz")
    return tmp_path / "t.npz"


def test_a_table_of_zeros_learns_on_the_robot_by_the_rule(emulate, zeros):
    driven = []
    for seed in range(2):
        emulation = emulate(start="A")
        result = robot_ql.deploy(zeros, emulation.port, "A", learn=True, seed=seed)
        assert_arrived_in("D", emulation, result)
        driven += result.reports[0].details["updates"]
    table = robot_ql.load_table(zeros)
    assert table.real_trips == 2
    assert [update.as_json() for update in table.updates()] == driven
    assert by_hand(driven, table.q(), 0.7, 0.8) == table.q()
    assert np.nanmax(table.values) >= 70


def test_without_learn_the_file_is_left_alone_and_another_policy_cannot_teach_it(emulate, zeros):
    before = zeros.read_bytes()
    result = robot_ql.deploy(zeros, emulate(start="C").port, "C")
    assert [update["after"] for update in result.reports[0].details["updates"]] == [70]
    with pytest.raises(robot_ql.InputError, match="moves that it chose itself"):
        robot_ql.deploy(zeros, "no port", "C", learn=True, policy=lambda observation, info: 0)
    assert zeros.read_bytes() == before
