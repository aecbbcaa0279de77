import io

import pytest

import robot_ql
from robot_ql.simulation.body import Build


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("left", "right", "track", "start"), [(1.05, 1.05, 0.95, "A"), (0.95, 1.05, 1.05, "2.2,5.4,15")]
)
def test_it_recovers_a_5_percent_error_to_within_1(cli, emulate, tmp_path, left, right, track, start):
    (tmp_path / "robot.yaml").write_text("battery_minutes: 12")
    emulation = emulate(start=start, build=Build(0.035 * left, 0.035 * right, 0.18 * track))
    began = emulation.simulator.pose
    result = cli("calibrate", "--port", emulation.port, "--yes", "--json", "--robot", "robot.yaml")
    measured = robot_ql.load_robot(result.json["file"])
    assert measured.wheel_radius == pytest.approx(0.035 * (left + right) / 2, rel=0.01)
    assert measured.track == pytest.approx(0.18 * track, rel=0.01)
    assert measured.battery_minutes == 12
    assert ("wheels differ" in result.err) == (left != right)
    assert (tmp_path / "robot.yaml").read_text() == "battery_minutes: 12"
    assert emulation.simulator.collisions == 0
    assert emulation.simulator.pose == pytest.approx(began, abs=0.2)


@pytest.mark.parametrize(
    ("start", "words"),
    [("3.5,5,0", "nearest thing ahead is 0.4 m"), ("-1,8,0", "No wall"), ("2.6,5.6,45", "not those of a flat")],
)
def test_with_no_wall_ahead_it_says_where_to_put_the_robot(cli, emulate, tmp_path, start, words):
    emulation = emulate(start=start)
    began = emulation.simulator.pose
    result = cli("calibrate", "--port", emulation.port, "--yes")
    assert (result.status, list(tmp_path.iterdir())) == (1, [])
    assert words in result.err
    assert "Put the robot" in result.err
    assert emulation.simulator.pose.point == pytest.approx(began.point, abs=0.03)


def test_it_asks_first_and_replaces_no_robot_file(cli, emulate, tmp_path, monkeypatch):
    emulation = emulate()
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    assert cli("calibrate", "--port", emulation.port).status == 1
    (tmp_path / "mine.yaml").write_text("mass: 2")
    assert "--force" in cli("calibrate", "--port", emulation.port, "--yes", "-o", "mine.yaml").err
    emulation.finish()
    assert emulation.simulator.wheel_angles() == pytest.approx((0, 0), abs=0.01)
