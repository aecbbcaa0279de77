"""Hosts that are slow, that pause, or that overrun every tick."""

import math
from contextlib import closing

import numpy as np
import pytest

from firmware_bridge.emulator import Hardware, Miswiring, SlowHost
from firmware_bridge.errors import SlowHostError
from robot_ql.backends.serial_robot import SerialRobot
from robot_ql.hardware.calibration import calibrate
from robot_ql.hardware.checkup import check_robot
from robot_ql.hardware.deployment import Observer, deploy
from robot_ql.robot.spec import RobotSpec
from robot_ql.simulation.body import Build

from .conftest import BOARDS, ROS, assert_arrived_in, on_host

PAUSING = SlowHost(pause=0.5, pause_every=1.3)


class Dawdler(Observer):
    def __init__(self, emulation, seconds):
        self.tick = lambda *_: emulation.server.sleep(seconds)


def serial_robot(emulation):
    return closing(SerialRobot(emulation.connection, RobotSpec()))


@pytest.mark.parametrize("board", ["native", ROS])
def test_the_hosts_cpu_time_passes_on_the_robot_times_the_factor(board):
    cpu = [0.0]
    with on_host(board, SlowHost(6, cpu_clock=lambda: cpu[0])) as emulation:
        cpu[0] += 10
        with closing(emulation.connection.open(RobotSpec())) as driver:
            assert emulation.robot.seconds < 3, "work with no port open is not charged"
            before = driver.step(0, 0)
            cpu[0] += 0.2
            assert driver.step(0, 0).time - before.time == pytest.approx(1.23, abs=0.03)


@pytest.mark.parametrize(
    ("board", "host"),
    [("native", SlowHost(6)), (ROS, SlowHost(6)), ("native", PAUSING), (f"{ROS}-hbrobotics", PAUSING)],
    ids=["native, slow", "ros, slow", "native, pausing", "hbrobotics, pausing"],
)
def test_check_calibrate_and_deploy(table, board, host):
    with on_host(board, host, build=Build(0.0365, 0.036, 0.173)) as emulation:
        assert check_robot(emulation.connection, may_move=lambda: True).problems == []
        robot = calibrate(emulation.connection, may_move=lambda: True).robot
        assert (robot.wheel_radius, robot.track) == pytest.approx((0.03625, 0.173), rel=0.01)
        assert_arrived_in("E", emulation, deploy(table, emulation.connection, "A", "E", robot=robot))


@pytest.mark.parametrize("board", ["native", ROS])
def test_a_pausing_host_still_finds_a_real_fault(table, board):
    hardware = Hardware(miswirings=frozenset({Miswiring.LEFT_ENCODER_DEAD}))
    with on_host(board, PAUSING, hardware=hardware) as emulation:
        problems = check_robot(emulation.connection, may_move=lambda: True).problems
        result = deploy(table, emulation.connection, "A", "E")
    assert ([problem.code for problem in problems], result.outcome) == (["left-encoder-dead"], "fault")


@pytest.mark.parametrize(("board", "lidar"), [("native", None), ("native", "rplidar-c1"), (ROS, "ld06")])
def test_a_host_that_takes_a_fifth_of_a_second_a_tick_arrives(table, board, lidar):
    with on_host(board, lidar=lidar) as emulation:
        result = deploy(table, emulation.connection, "A", "E", observer=Dawdler(emulation, 0.2))
    assert_arrived_in("E", emulation, result)


def test_late_ticks_slow_the_wheels_and_the_clock_alike():
    with on_host("native") as emulation, serial_robot(emulation) as robot:
        readings = [(emulation.server.sleep(0.2), robot.step(6, 6))[1] for _ in range(25)]
    first, last = readings[15], readings[-1]
    assert (last.time - first.time) / 9 == pytest.approx(0.11, abs=0.005)
    assert (last.counts[0] - first.counts[0]) * math.tau / 1000 / (last.time - first.time) == pytest.approx(6, rel=0.1)


@pytest.mark.parametrize("board", BOARDS)
def test_a_command_from_before_a_pause_is_not_obeyed_and_the_next_reading_is_fresh(board):
    with on_host(board) as emulation, serial_robot(emulation) as robot:
        for _ in range(15):
            robot.step(3, 3)
        emulation.server.sleep(0.5)
        duties = []
        for later in (0.03, 0.06, 0.09):
            emulation.server.at(emulation.robot.seconds + later, lambda: duties.append(emulation.robot.duties))
        reading = robot.step(3, 3)
        gap = 3.95 - emulation.simulator.pose.x
    assert set(duties) == {(0, 0)}
    if board != "native":
        assert np.median(reading.scan[np.cos(reading.scan[:, 0]) > 0.995, 1]) == pytest.approx(gap, abs=0.03)


@pytest.mark.parametrize("board", ["native", ROS])
def test_a_host_that_never_keeps_up_is_blamed_itself(board):
    with on_host(board) as emulation, serial_robot(emulation) as robot, pytest.raises(SlowHostError):
        any((emulation.server.sleep(0.5), robot.step(3, 3)) is None for _ in range(100))
    assert emulation.robot.duties == (0, 0)
