"""The architecture page's example of a new task is run here as it stands."""

import re
import sys
import types
from pathlib import Path

import pytest

import robot_ql
from robot_ql import tasks
from robot_ql.hardware.deployment import deploy

from ..hardware.conftest import emulate  # noqa: F401

PAGE = Path(__file__).parents[2] / "docs" / "architecture.md"


@pytest.fixture
def example(monkeypatch):
    """The example's own assertions hold, and its task is registered until the test ends."""
    (program,) = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.S | re.M)
    monkeypatch.setattr(tasks, "_TASKS", dict(tasks._TASKS))
    monkeypatch.setitem(sys.modules, "patrol", module := types.ModuleType("patrol"))
    exec(program, vars(module))
    return module


def test_the_new_task_is_stored_shown_scored_and_deployed(cli, example, emulate, tmp_path):  # noqa: F811
    path = tmp_path / "patrol.npz"
    robot_ql.save_table(example.table, path)
    assert cli("show", path, "--png", tmp_path / "patrol.png").status == 0
    assert cli("eval", path, "--trips", 2, "--json").json["policies"]["learned"]["arrived"] == 2
    result = deploy(path, emulate("four_rooms", "0").port, "0", "1", learn=True)
    assert (result.outcome, set(result.rooms)) == ("arrived", {"0", "1", "2", "3"})
    assert robot_ql.run(robot_ql.load_table(path), "0", "3", task="go").rooms == ["0", "2", "3"]


def test_any_table_can_do_the_new_task(example, six_rooms_table):
    assert set(robot_ql.run(robot_ql.load_table(six_rooms_table), "C", "A", task="patrol").rooms) == set("ABCDEF")


def test_a_table_whose_task_is_not_registered_says_so(cli, example, tmp_path):
    robot_ql.save_table(example.table, tmp_path / "patrol.npz")
    del tasks._TASKS["patrol"]
    assert "'patrol', which is not registered" in cli("show", tmp_path / "patrol.npz").err
