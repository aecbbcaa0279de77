"""check, calibrate and deploy on a ros_arduino_bridge board, and with lidars."""

import itertools
import json
import math
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import ModuleType
from unittest.mock import Mock

import numpy as np
import pytest

import robot_ql
from firmware_bridge.drivers import DRIVERS
from firmware_bridge.emulator import Hardware, Miswiring
from firmware_bridge.errors import LinkLostError
from robot_ql.backends.connection import Connection
from robot_ql.backends.serial_robot import SerialRobot
from robot_ql.cli import serial_options
from robot_ql.hardware.calibration import calibrate
from robot_ql.hardware.checkup import check_robot
from robot_ql.hardware.deployment import deploy
from robot_ql.hardware.emulation import Emulation
from robot_ql.robot.spec import RobotSpec
from robot_ql.simulation.body import Build

ROS, LIDARS = "ros-arduino-bridge", ("ld06", "rplidar-a1")
ASKEW = "1.2,4.6,40"


def stand_in(world="six_rooms", start="A", board=ROS, **options):
    return Emulation(world, start, board=board, lockstep=True, **options)


def room_of(emulation):
    plan = emulation.simulator.world.plan
    return plan.rooms[plan.room_at(*emulation.simulator.pose.point)]


@pytest.mark.parametrize("lidar", LIDARS)
def test_it_finds_itself_and_arrives_with_a_lidar_byte_in_a_hundred_lost(command, table, lidar):
    with stand_in(start=ASKEW, lidar=lidar, lidar_loss=0.01) as emulation:
        result = command(emulation, "deploy", table, "--goal", "D", "--json")
    assert (result.status, result.json["rooms"]) == (0, ["A", "E", "D"])
    assert (room_of(emulation), emulation.simulator.collisions) == ("D", 0)


def test_it_stays_put_where_two_places_look_alike(command, write_world, tmp_path):
    twins = "rooms: {a: {rect: [0, 0, 3, 3]}, b: {rect: [3, 0, 6, 3]}}\ndoors: [{at: [3, 1.5], width: 0.8}]"
    world, table = write_world(twins), tmp_path / "twins.npz"
    robot_ql.save_table(robot_ql.train(world, trips=0), table)
    with stand_in(world, "a", lidar="ld06") as emulation:
        result = command(emulation, "deploy", table, "--goal", "b", "--json")
        assert (result.status, result.json["outcome"], result.json["rooms"]) == (1, "lost", [])
        assert "give --start" in result.err
    assert emulation.simulator.pose.point == pytest.approx((1.5, 1.5), abs=0.03)


@pytest.mark.parametrize(
    ("mishap", "words", "furthest"),
    [
        (lambda emulation: emulation.server.unplug_lidar(), "Lost the lidar", 0.04),
        (lambda emulation: setattr(emulation.server.lidar, "running", False), "gives no scan", 0.08),
        (lambda emulation: emulation.robot.reset(), "restarted", 0.04),
        (lambda emulation: emulation.server.unplug(), "Lost the connection", 0.3),
    ],
    ids=["lidar unplugged", "lidar jammed", "board reset", "board unplugged"],
)
def test_a_mishap_in_mid_trip_stops_the_robot(table, mishap, words, furthest):
    with stand_in(lidar="rplidar-a1") as emulation:
        poses, before = [], table.read_bytes()
        emulation.server.at(8.0, lambda: (poses.append(emulation.simulator.pose), mishap(emulation)))
        result = deploy(table, emulation.connection, "A", "C", learn=True)
        emulation.server.sleep(3)
    assert (result.outcome, emulation.robot.duties, table.read_bytes()) == ("fault", (0, 0), before)
    assert words in result.fault
    assert 0 < math.dist(poses[0].point, emulation.simulator.pose.point) < furthest


def test_a_hung_board_is_a_fault(table):
    with stand_in(lidar="ld06") as emulation:
        emulation.server.at(4.0, emulation.robot.hang)
        result = deploy(table, emulation.connection, "A", "C")
    assert (result.outcome, "has not reported" in result.fault) == ("fault", True)


def test_it_waits_out_a_short_gap_in_the_scan(table):
    with stand_in(lidar="ld06") as emulation:
        server, duties = emulation.server, []
        server.at(6.0, lambda: setattr(server.lidar, "running", False))
        server.at(6.9, lambda: duties.append(emulation.robot.duties))
        server.at(7.0, lambda: setattr(server.lidar, "running", True))
        assert deploy(table, emulation.connection, "A", "E").outcome == "arrived"
    assert duties == [(0, 0)]


def test_a_slow_robots_trips_do_not_pass_for_slow_floors(table, six_rooms_table):
    with stand_in(lidar="ld06") as emulation:
        result = deploy(table, emulation.connection, "A", "E", learn=True)
    learned = robot_ql.load_table(table)
    assert result.seconds > 1.8 * -robot_ql.load_table(six_rooms_table).q("E")["A"]["A-E"]
    assert robot_ql.findings(learned).paces["A"] == pytest.approx(1, abs=0.2)


def test_only_a_shorter_timeout_allows_more_speed():
    fitted = Connection("port", ROS).fitted
    assert 2 * fitted(RobotSpec(top_speed=1)).top_speed < 0.3
    assert fitted(RobotSpec(command_timeout=0.5)).top_speed == 0.3
    assert Connection("port").fitted(RobotSpec()) == RobotSpec()


def test_points_on_the_robot_itself_are_dropped():
    world = robot_ql.load_world("six_rooms").with_robot(robot_ql.load_robot("lidar"))
    with stand_in(world) as emulation:
        scan = emulation.server.lidar._scan

        def with_a_post():
            points = scan()
            points[np.abs(points[:, 0] + math.pi) < 0.2, 1] = 0.12  # behind a lidar that is 3 cm forward
            return points

        emulation.server.lidar._scan = with_a_post
        with closing(SerialRobot(emulation.connection, world.plan.robot)) as robot:
            angles = np.concatenate([robot.step(0, 0).scan for _ in range(3)])[:, 0]
    assert len(angles) > 1000
    assert np.abs(angles + math.pi).min() > 0.19


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--driver", ROS, "--start", "A"), "has no range sensor"),
        ((), "only a robot with a --lidar can find itself"),
        (("--robot", "lidar", "--start", "A"), "--lidar MODEL:PORT"),
        (("--lidar", "ld06"), "give MODEL:PORT"),
        (("--lidar", "ld07:x"), "Did you mean 'ld06'"),
        (("--lidar", "ld06:nowhere"), "is the board's port"),
        (("--lidar", "LD19:absent"), "There is no port absent"),
        (("--driver", "ros-bridge"), "Did you mean 'ros-arduino-bridge'"),
    ],
)
def test_refusals(cli, table, options, words):
    result = cli("deploy", table, "--port", "nowhere", "--goal", "C", "--json", *options)
    assert (result.status, result.out) == (2, "")
    assert words in result.err


@pytest.mark.parametrize(("task", "words"), [("go", "dock's contact"), ("collect", "battery's voltage")])
def test_a_task_that_needs_a_missing_sensor_is_refused(ring, task, words):
    world = ring("charger: {at: [0.4, 0.3], facing_deg: -90}\nsimulation: {rubbish: {b: 2}}")
    table = robot_ql.train(world, robot_ql.Recipe(task=task), trips=0)
    with pytest.raises(robot_ql.InputError, match=words):
        deploy(table, serial_options.connection_to("nowhere", ROS, "ld06:absent"), None, "charger")


@pytest.mark.parametrize(
    ("board", "lidar", "faults", "problems"),
    [
        (ROS, None, (), []),
        (ROS, None, ("right-encoder-reversed",), ["right-reversed"]),
        (f"{ROS}-hbrobotics", "rplidar-a1", (), []),
        (ROS, "ld06", ("motors-swapped", "encoders-swapped"), ["motors-swapped", "encoders-swapped"]),
        (ROS, "ld06", ("left-motor-reversed",), ["left-motor-reversed"]),
    ],
)
def test_check(command, board, lidar, faults, problems):
    hardware = Hardware(miswirings=frozenset(map(Miswiring, faults)))
    with stand_in(board=board, lidar=lidar, hardware=hardware) as emulation:
        result = command(emulation, "check", "--yes", "--json")
    assert (result.status, result.json["problems"]) == (int(bool(problems)), problems)
    assert "config.h" not in result.out


def test_check_blames_a_lidar_that_faces_backwards_and_not_the_wheels():
    truth = RobotSpec(lidar={"model": "ld06", "heading_deg": 180})
    with stand_in(robot_ql.load_world("six_rooms").with_robot(truth)) as emulation:
        checkup = check_robot(emulation.connection, may_move=lambda: True)
    assert [problem.code for problem in checkup.problems] == ["lidar-reversed"]


def test_the_lidar_robot_drives_on_the_projects_own_firmware(cli, emulate, table):
    emulation = emulate(robot_ql.load_world("six_rooms").with_robot(robot_ql.load_robot("lidar")), ASKEW)
    options = "--port", emulation.port, "--lidar", ":".join(emulation.connection.lidar), "--robot", "lidar"
    assert cli("deploy", table, *options, "--goal", "E", "--json").json["rooms"] == ["A", "E"]


def test_the_manuals_driver_works(monkeypatch):
    page = (Path(__file__).parents[2] / "docs/other-robots.md").read_text(encoding="utf-8")
    module = ModuleType("my_board")
    exec(re.search(r"## Adding a driver.*?```python\n(.*?)```", page, re.S)[1], vars(module))
    monkeypatch.setitem(sys.modules, "my_board", module)
    monkeypatch.setitem(DRIVERS, "my-board", "my_board")
    wire = Mock(read_waiting=Mock(side_effect=[b"7 7\n", b"9 8\n19", b" 2\n", *[b""] * 20]))
    host = Mock(open=Mock(return_value=wire), now=itertools.count(step=0.1).__next__)
    with closing(SerialRobot(Connection("port", "my-board", host=host), RobotSpec())) as robot:
        assert [robot.step(4, -1).counts for _ in range(2)] == [(2, 1), (12, -5)]
        with pytest.raises(LinkLostError):
            [robot.step(4, -1) for _ in range(20)]
    assert [call.args[0] for call in wire.write.call_args_list[-2:]] == [b"v 4.00 -1.00\n", b"v 0 0\n"]


def test_check_finds_a_lidar_that_gives_nothing():
    with stand_in(lidar="ld06") as emulation:
        emulation.server.lidar.running = False
        checkup = check_robot(emulation.connection, may_move=lambda: True)
    assert [problem.code for problem in checkup.problems] == ["lidar-dead"]


BUILD = Build(0.0365, 0.037, 0.172)


def test_calibrate_measures_the_wheels_and_a_lidar_that_faces_backwards(command, tmp_path):
    truth = RobotSpec(lidar={"model": "rplidar-a1", "x": -0.04, "heading_deg": 170})
    with stand_in(robot_ql.load_world("six_rooms").with_robot(truth), build=BUILD) as emulation:
        assert command(emulation, "calibrate", "--yes", "-o", tmp_path / "mine.yaml").status == 0
    robot = robot_ql.load_robot(tmp_path / "mine.yaml")
    assert (robot.wheel_radius, robot.track) == pytest.approx((0.03675, 0.172), rel=0.01)
    assert (robot.lidar.x, robot.lidar.y, robot.lidar.heading_deg / 100) == pytest.approx((-0.04, 0, 1.7), abs=0.01)
    assert (robot.top_speed, robot.sonars.angles_deg, robot.bumper) == (0.3, (), False)


def test_calibrate_by_tape():
    with stand_in(build=BUILD) as emulation:
        poses = [emulation.simulator.pose]

        def measure(question, least, most):
            poses.append(emulation.simulator.pose)
            before, after = poses[-2:]
            turned = math.degrees(math.remainder(after.heading - before.heading, math.tau))
            return turned if "degrees" in question else math.dist(before.point, after.point)

        with pytest.raises(robot_ql.InputError, match="no range sensor"):
            calibrate(emulation.connection, may_move=lambda: True)
        robot = calibrate(emulation.connection, may_move=lambda: True, measure=measure).robot
    assert (robot.wheel_radius, robot.track) == pytest.approx((0.03675, 0.172), rel=0.01)


def test_emulate_serves_both_ports_in_real_time(cli, tmp_path):
    board, lidar = tmp_path / "board", tmp_path / "lidar"
    options = "--board", ROS, "--lidar", "rplidar-a1", "--link", board, "--lidar-link", lidar
    emulate = [sys.executable, "-m", "robot_ql", "emulate", "six_rooms", "--start", "3.7,5,0", *options]
    with subprocess.Popen(emulate, stdout=subprocess.PIPE, text=True) as emulator:
        try:
            ports = [emulator.stdout.readline().strip() for _ in range(2)]
            assert ports == [str(board.readlink()), str(lidar.readlink())]
            result = cli("check", "--port", board, "--driver", ROS, "--lidar", f"a1:{lidar}", "--yes", "--json")
        finally:
            emulator.terminate()
    assert result.json["problems"] == ["wheels-untested"]
    assert "The lidar sees 0.2" in json.dumps(result.json)
    assert (emulator.returncode, lidar.is_symlink()) == (0, False)


def test_no_kernel_is_compiled_once_the_port_is_open(table):
    program = f"""
import gc, numba
from robot_ql.hardware.deployment import Observer, deploy
from robot_ql.hardware.emulation import Emulation

def compiled():
    kernels = [each for each in gc.get_objects() if isinstance(each, numba.core.registry.CPUDispatcher)]
    return {{(each.__module__, each.__name__, str(types)) for each in kernels for types in each.signatures}}

class Spy(Observer):
    def stage(self, doing):
        if doing.startswith("connecting") and not hasattr(self, "before"):
            self.before = compiled()

with Emulation("six_rooms", "{ASKEW}", board="{ROS}", lidar="ld06", shut=["A-E"], lockstep=True) as emulation:
    spy = Spy()
    deploy("{table}", emulation.connection, None, "A", observer=spy)
    print(deploy("{table}", emulation.connection, "{ASKEW}", "E", observer=spy).outcome)
print([each for each in compiled() - spy.before if "bullet" not in each[0]])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "unreachable\n[]\n"
