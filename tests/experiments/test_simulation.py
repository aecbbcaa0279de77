import math
import subprocess
import sys

import numpy as np
import pytest

import robot_ql
from robot_ql import InputError, Simulation

from ..test_manual import blocks

TEXT = """
    rooms:
      1: {rect: [0, 0, 3, 2]}
      no: {rect: [3, 0, 6, 2]}
    doors: [{at: [3, 1], width: 1}]
"""
FIELDS = {"rooms": {1: (0, 0, 3, 2), "no": np.array([3, 0, 6, 2])}, "doors": [{"at": [3, 1], "width": np.float32(1)}]}


def forward(senses):
    return 0.3, 0.0


def test_the_manuals_example_passes_under_pytest_and_can_fail(tmp_path):
    (example,) = blocks("docs/testing.md", "python")
    (tmp_path / "test_robot.py").write_text(example)
    (tmp_path / "test_reckless.py").write_text(example.replace("GAP = 0.3", "GAP = 0.0"))
    tests = "test_robot.py", "test_reckless.py::test_it_stops_short_of_a_shut_door[0]"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests]
    out = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 4 passed" in out
    assert "FAILED test_reckless.py" in out
    assert "assert 1 == 0" in out


def test_a_file_text_and_a_dict_give_the_same_drive(write_world):
    ends = []
    for world, seed in ((write_world(TEXT), 0), (TEXT, 0), (FIELDS, 0), (FIELDS, 1)):
        with Simulation(world, "2.5,1,0", seed=seed) as sim:
            assert not sim.drive(forward, 4)
        assert (sim.room, sim.time, sim.collisions) == ("no", 4.0, 0)
        ends.append(sim.pose)
    assert ends[0] == ends[1] == ends[2] != ends[3]


def test_speeds_are_in_metres_and_radians_within_the_robots_limits():
    with Simulation(TEXT, "1,1,0") as sim:
        sim.drive(lambda _: (0, 1), 2)
        assert (sim.pose.heading, sim.senses.turn_rate) == pytest.approx((1.95, 1), abs=0.12)
        assert sim.senses.estimate == pytest.approx(sim.pose, abs=0.08)
    with Simulation(TEXT, "1,1,0") as sim:
        sim.drive(lambda _: (5, 0), 3)
        assert (sim.pose.x, sim.senses.speed) == pytest.approx((1.83, 0.3), abs=0.04)


def test_a_door_that_is_shut_in_mid_drive_is_felt():
    with Simulation(TEXT, "2,1,0") as sim:
        sim.drive(forward, 1)
        sim.shut("no-1")
        assert sim.drive(lambda senses: None if senses.bumper else (0.2, 0), 10)
        assert (sim.room, sim.collisions, sim.shut_doors) == ("1", 1, ["1-no"])
        sim.open("1-no")
        sim.drive(forward, 0.8)
        with pytest.raises(InputError, match="standing in 1-no"):
            sim.shut("1-no")


def test_a_keep_out_entry_is_counted():
    with Simulation(FIELDS | {"keep_out": [[2, 0, 2.3, 2]]}, "1.5,1,0") as sim:
        sim.drive(forward, 3)
        assert (sim.keep_out_entries, sim.collisions) == (1, 0)


def test_a_table_takes_over_from_a_behaviour(six_rooms_table):
    table = robot_ql.load_table(six_rooms_table)
    with Simulation("six_rooms", "A", robot="lidar") as sim:
        sim.drive(lambda _: (0.2, 0.5), 3)
        assert sim.go(table, ["E", "5.5,1,90"]) == "arrived"
        assert (sim.room, sim.collisions) == ("D", 0)
        assert sim.pose == pytest.approx((5.5, 1, math.pi / 2), abs=0.1)
        assert sim.senses.estimate == pytest.approx(sim.pose, abs=0.1)


def test_a_collect_table_makes_a_mission():
    more = {"charger": {"at": [0.3, 1], "facing_deg": 180}, "simulation": {"rubbish": {1: 5}}}
    with Simulation(FIELDS | more, "charger") as sim:
        assert sim.go(robot_ql.train(sim.world, robot_ql.Recipe(task="collect"), trips=0)) == "docked"
        assert (sim.senses.reading.charging, sim.senses.reading.pickups > 0) == (True, True)


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda sim: sim.step(math.nan, 0), "`speed=`"),
        (lambda sim: sim.step(0, "left"), "`turn_rate=`"),
        (lambda sim: sim.drive(lambda _: 0.3, 1), "Return \\(speed, turn_rate\\)"),
        (lambda sim: sim.drive(forward, math.inf), "`seconds=`"),
        (lambda sim: sim.drive((0.3, 0), 1), "`behaviour=`"),
        (lambda sim: sim.shut("hatch"), "no door is called 'hatch'"),
        (lambda sim: sim.go("home.npz", "no"), "`table=`"),
        (lambda sim: (sim.close(), sim.step(0, 0)), "is closed"),
        (lambda sim: Simulation("rooms:\n  a: [0, 0\n"), "^world, line 3: not valid YAML"),
        (lambda sim: Simulation({"room": {}}), "^world: unknown key 'room'"),
    ],
)
def test_misuse_is_refused(misuse, words):
    with Simulation(TEXT) as sim, pytest.raises(InputError, match=words):
        misuse(sim)
