"""Files of every released format open, whole. Never regenerate them: add new ones beside them."""

import json
from pathlib import Path

import numpy as np
import pytest

import robot_ql

STORED = Path(__file__).parent / "stored"


def as_it_was_shown(path):
    """Before format 3, what was called q-learning was Q-planning."""
    shown = json.loads(path.with_suffix(".json").read_text())
    return shown | ({"algorithm": "q-planning"} if path.stem.endswith(("_v1", "_v2")) else {})


def assert_contains(now, then):
    if isinstance(then, dict):
        for key, value in then.items():
            assert_contains(now[key], value)
    elif isinstance(then, list):
        for item, value in zip(now, then, strict=True):
            assert_contains(item, value)
    else:
        assert now == (pytest.approx(then) if isinstance(then, float) else then)


@pytest.mark.parametrize("path", sorted(STORED.glob("*.npz")), ids=lambda path: path.stem)
def test_a_stored_table_shows_the_same_drives_and_resumes(cli, path):
    assert_contains(cli("show", path, "--json").json, as_it_was_shown(path))
    table = robot_ql.load_table(path)
    assert robot_ql.run(table, "charger", None if table.recipe.task == "collect" else "Kök").success
    assert robot_ql.resume(table, STORED / "world.yaml", trips=1).trips == table.trips + 1


@pytest.mark.parametrize("path", sorted(STORED.glob("*_v1.npz")), ids=lambda path: path.stem)
def test_format_1_migrates_whole(cli, path, tmp_path):
    robot_ql.save_table(robot_ql.load_table(path), tmp_path / "t.npz")
    assert_contains(cli("show", tmp_path / "t.npz", "--json").json, as_it_was_shown(path))
    table = robot_ql.load_table(tmp_path / "t.npz")
    with np.load(path) as old:
        trips, legs, sweeps = old["trips"], old["legs"], old["sweeps"]
    traversals = [each for record in table.history for each in record.traversals]
    assert [record[:4] for record in table.history] == [trip[:4] for trip in trips.tolist()]
    assert [table.graph.move_named(each.state, each.action) for each in traversals] == legs["move"].tolist()
    assert [(each.status, each.seconds, each.energy) for each in traversals] == legs[
        ["stop", "seconds", "energy"]
    ].tolist()
    assert [each.pieces for record in table.history for each in record.sweeps] == sweeps["pieces"].tolist()


def test_format_2_has_its_log_by_name_place_and_time():
    history = robot_ql.load_table(STORED / "time_v2.npz").history
    assert [(each.task, each.real, each.began is None) for each in history[-4:]] == [
        ("go", False, True),
        *[("go", True, False)] * 2,
        ("collect", False, True),
    ]
    first = history[-3].traversals[0]
    assert first[:4] == ("hall", "hall", "hall-Kök", "hall-Kök")
    assert first.end == pytest.approx((2.2, 1), abs=0.15)


@pytest.mark.parametrize(("world", "table"), [("world.yaml", "time_v1.npz"), ("world_v2.yaml", "time_v2.npz")])
def test_the_stored_world_and_robot_read_as_they_did(world, table):
    then = robot_ql.load_table(STORED / table).world.to_fields()
    assert robot_ql.load_world(STORED / world).to_fields() == then


@pytest.mark.parametrize("path", sorted(STORED.glob("*_v3.npz")), ids=lambda path: path.stem)
def test_replaying_a_stored_tables_steps_gives_its_stored_values(path):
    table = robot_ql.load_table(path)
    assert np.nan_to_num(table.values).any()
    np.testing.assert_allclose(table.with_history(table.history).values, table.values, rtol=1e-12)
