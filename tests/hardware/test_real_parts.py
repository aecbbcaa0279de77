"""Parts as they are sold: motors that need half power to start, sonars that hold ECHO, and each RPLIDAR."""

import math
from contextlib import closing
from dataclasses import replace

import pytest

from firmware_bridge.emulator import Hardware, Miswiring
from firmware_bridge.errors import SensorError
from robot_ql.backends.connection import LidarPort
from robot_ql.backends.serial_robot import SerialRobot
from robot_ql.hardware.calibration import calibrate
from robot_ql.hardware.checkup import check_robot
from robot_ql.hardware.deployment import deploy
from robot_ql.hardware.emulation import motors_starting_at
from robot_ql.robot.spec import RobotSpec

from .conftest import ROS, assert_arrived_in, on_host

COPIES = Hardware(echo_hold_seconds=1.0)
TOP = 0.3 / 0.035


@pytest.mark.parametrize(("board", "lidar"), [("native", None), (ROS, "rplidar-a1")])
def test_motors_that_start_at_46_percent(table, board, lidar):
    with on_host(board, lidar=lidar, hardware=Hardware(motors=motors_starting_at(0.46))) as emulation:
        checkup, build = check_robot(emulation.connection, may_move=lambda: True), emulation.simulator.build
        assert checkup.problems == []
        message = next(finding.message for finding in checkup.findings if finding.code == "starting-power")
        assert [int(word) for word in message.split() if word.isdigit()] == pytest.approx([46, 46], abs=4)
        robot = calibrate(emulation.connection, may_move=lambda: True).robot
        assert robot.track == pytest.approx(build.track, rel=0.01)
        assert_arrived_in("E", emulation, deploy(table, emulation.connection, "A", "E", robot=robot))


@pytest.mark.parametrize("fault", [Miswiring.MOTORS_SWAPPED, Miswiring.RIGHT_ENCODER_DEAD])
def test_a_miswiring_of_such_motors_is_named(fault):
    hardware = Hardware(motors=motors_starting_at(0.46), miswirings=frozenset({fault}))
    with on_host("native", hardware=hardware) as emulation:
        assert [each.code for each in check_robot(emulation.connection, may_move=lambda: True).problems] == [fault]


def test_sonars_that_hold_their_echo_pass_check_and_drive(table):
    with on_host("native", start="E", hardware=COPIES) as emulation:
        ping, ranges = emulation.simulator.ping, []
        emulation.simulator.ping = lambda sensor: ranges.append(ping(sensor)) or ranges[-1]
        assert check_robot(emulation.connection, may_move=lambda: True).problems == []
        assert_arrived_in("F", emulation, deploy(table, emulation.connection, "E", "F"))
    assert ranges.count(math.inf) > 5


@pytest.mark.parametrize(
    "hardware", [replace(COPIES, dead_sonars=frozenset({0})), Hardware(echo_hold_seconds=math.inf)]
)
def test_a_front_sonar_that_is_dead_or_holds_for_ever_is_found(hardware):
    with on_host("native", hardware=hardware) as emulation:
        emulation.simulator.ping = lambda sensor: 1.0 if sensor or emulation.robot.seconds < 3 else math.inf

        def drive():
            with closing(SerialRobot(emulation.connection, RobotSpec())) as robot:
                for _ in range(30):
                    robot.step(TOP, TOP)

        with pytest.raises(SensorError, match=r"sonar 1 \(ahead\) does not respond"):
            drive()


def test_while_the_front_sonar_is_silent_the_robot_creeps_and_after_a_turn_it_waits():
    with (
        on_host("native", hardware=COPIES) as emulation,
        closing(SerialRobot(emulation.connection, RobotSpec())) as robot,
    ):
        simulator = emulation.simulator

        def metres_in(ticks, left, right):
            before = simulator.pose
            for _ in range(ticks):
                robot.step(left, right)
            return math.dist(before.point, simulator.pose.point)

        def await_a_lost_echo():
            while not (robot.step(0, 0).pings[:, 1] == math.inf).any():
                pass
            metres_in(2, 0, 0)

        assert metres_in(7, TOP, TOP) > 0.17
        simulator.ping = lambda sensor: 1.0 if sensor else math.inf
        await_a_lost_echo()
        assert 0.04 < metres_in(7, TOP, TOP) < 0.08
        await_a_lost_echo()
        metres_in(3, -6, 6)
        assert metres_in(4, TOP, TOP) < 0.01


@pytest.mark.parametrize("model", ["rplidar-a2m7", "rplidar-a2m8", "rplidar-a2m12", "rplidar-c1"])
def test_each_rplidar_starts_and_drives(table, model):
    with on_host("native", lidar=model) as emulation:
        assert_arrived_in("E", emulation, deploy(table, emulation.connection, "A", "E"))


@pytest.mark.parametrize("fitted", ["rplidar-a2m8", "rplidar-c1"])
def test_the_wrong_rplidar_model_gives_no_scan(fitted):
    with on_host(ROS, lidar=fitted) as emulation:
        connection = replace(emulation.connection, lidar=LidarPort("rplidar-a1", emulation.connection.lidar.port))
        with pytest.raises(SensorError, match="names its model"):
            SerialRobot(connection, RobotSpec())


@pytest.mark.parametrize("name", ["A2M12", "rplidar_a2m12", "RPLIDAR A2M12", "rplidara2m12"])
def test_a_lidar_goes_by_the_names_that_people_give_it(name):
    assert LidarPort.parse(f"{name}:port").model == RobotSpec(lidar={"model": name}).lidar.model == "rplidar-a2m12"
