import json
from dataclasses import replace

import numpy as np
import pytest

import robot_ql
from robot_ql import InputError


def rewritten(source, target, **changes):
    with np.load(source) as archive:
        arrays = dict(archive)
    np.savez(target, **arrays | {name: change(arrays[name]) for name, change in changes.items()})
    return target


def test_a_table_needs_no_other_file(ring, write_world, tmp_path):
    robot, world = write_world("top_speed: 0.2", "mine.yaml"), ring("robot: mine.yaml")
    table = robot_ql.train(world, trips=4)
    robot_ql.save_table(table, tmp_path / "table")
    robot.unlink()
    world.unlink()
    loaded = robot_ql.load_table(tmp_path / "table")
    assert (loaded.history, loaded.q("b"), loaded.recipe) == (table.history, table.q("b"), table.recipe)
    assert robot_ql.run(loaded, "a", "c").seconds == robot_ql.run(table, "a", "c").seconds


def test_any_cut_or_flipped_byte_is_refused_or_harmless(six_rooms_table, tmp_path):
    whole, path, rng = six_rooms_table.read_bytes(), tmp_path / "damaged.npz", np.random.default_rng(0)
    for end in rng.integers(0, len(whole), 20):
        path.write_bytes(whole[:end])
        with pytest.raises(InputError, match=r"damaged\.npz"):
            robot_ql.load_table(path)
    for at in rng.integers(0, len(whole), 60):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            loaded = robot_ql.load_table(path)
        except InputError:
            continue
        assert loaded.q("F") == robot_ql.load_table(six_rooms_table).q("F")


@pytest.mark.parametrize(
    "changes",
    [
        {"values": lambda values: values[:, 1:]},
        {"rooms": lambda rooms: rooms + 9},
        {"traversals": lambda traversals: traversals[1:]},
        {"values": lambda values: values.astype(object)},
    ],
)
def test_inconsistent_or_pickled_arrays_are_refused(six_rooms_table, tmp_path, changes):
    with pytest.raises(InputError, match="damaged"):
        robot_ql.load_table(rewritten(six_rooms_table, tmp_path / "odd.npz", **changes))


def test_a_later_format_asks_for_an_upgrade(six_rooms_table, tmp_path):
    def later(about):
        return np.frombuffer(json.dumps(json.loads(about.tobytes()) | {"version": 99}).encode(), np.uint8)

    with pytest.raises(InputError, match="Upgrade"):
        robot_ql.load_table(rewritten(six_rooms_table, tmp_path / "later.npz", about=later))


def test_a_real_robots_experience_is_replaced_only_by_force(cli, six_rooms_table, tmp_path):
    table, path = robot_ql.load_table(six_rooms_table), tmp_path / "real.npz"
    robot_ql.save_table(replace(table, history=(table.history[0]._replace(real=True),)), path)
    assert "real robot" in cli("train", "six_rooms", "-o", path, "--trips", 0).err
    assert cli("train", "six_rooms", "-o", path, "--trips", 1, "--resume").status == 0
    assert robot_ql.load_table(path).real_trips == 1
    assert cli("train", "six_rooms", "-o", path, "--trips", 0, "--force").status == 0
    assert robot_ql.load_table(path).real_trips == 0
