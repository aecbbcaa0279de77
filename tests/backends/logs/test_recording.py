import numpy as np
import pytest

import robot_ql
from robot_ql.backends.logs import read_log, recorded
from robot_ql.errors import InputError
from robot_ql.simulation.robot import SimulatedRobot
from robot_ql.simulation.simulator import Simulator


@pytest.fixture
def recording(ring, tmp_path):
    world, path = robot_ql.load_world(ring("robot: {lidar: {model: ld06, x: 0.03}}")), tmp_path / "run.jsonl"
    with (
        Simulator(world, robot_ql.Pose(1, 1, 0), np.random.default_rng(0)) as simulator,
        recorded(SimulatedRobot(simulator), world.robot, path) as robot,
    ):
        readings = [robot.step(3, 5) for _ in range(5)]
        yield path, world, readings


def test_the_readings_come_back_while_the_file_is_still_open(recording):
    path, world, readings = recording
    log = read_log(path)
    assert log.robot.model_dump() == world.plan.robot.model_dump()
    assert "imperfections" not in path.read_text()
    for back, given in zip(log.readings, readings, strict=True):
        assert back._replace(pings=0, scan=0) == given._replace(pings=0, scan=0)
        np.testing.assert_allclose(np.vstack([back.pings, back.scan]), np.vstack([given.pings, given.scan]), atol=1e-6)


def test_a_crash_costs_only_the_line_that_was_being_written(recording):
    path = recording[0]
    path.write_bytes(path.read_bytes()[:-100])
    assert len(read_log(path).readings) == 4


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [('"version": 1', '"version": 2', "Upgrade"), ('"scan": "', '"scan": "AAAA', "line 2"), ("0.18", "9", "track")],
)
def test_a_damaged_recording_is_explained(recording, old, new, says):
    path = recording[0]
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=says):
        read_log(path)


def test_a_run_s_recording_holds_every_tick(cli, six_rooms_table, tmp_path):
    path, trace = tmp_path / "run.jsonl", tmp_path / "trace.jsonl"
    trip = "run", six_rooms_table, "--start", "C", "--goal", "D", "--trace", trace, "--record"
    assert cli(*trip, path).status == 0
    assert len(read_log(path).readings) == 1 + len(trace.read_text().splitlines())
    assert "never replaces an input" in cli(*trip, six_rooms_table).err
    assert "two of the outputs" in cli(*trip, trace).err
