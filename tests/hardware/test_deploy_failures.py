"""Each failure of `deploy --learn` ends with the wheels stopped, a clear message and the table intact."""

import json
import math
import signal
import subprocess
import sys
from functools import partial

import pytest

from firmware_bridge.drivers import robot_ql as driver
from firmware_bridge.emulator import Hardware, Miswiring
from firmware_bridge.toolchain.sources import firmware_sources, redefine
from robot_ql.hardware.deployment import Observer, deploy

from ..firmware_bridge.conftest import other_device

AT_TOP_SPEED = 20.0


@pytest.fixture
def arguments(table, tmp_path):
    before, trace = table.read_bytes(), tmp_path / "trace.jsonl"
    options = "--start", "A", "--goal", "C", "--learn", "--json", "--trace", str(trace)
    yield lambda port: ("deploy", str(table), "--port", port, *options)
    assert table.read_bytes() == before


def assert_at_rest(emulation):
    emulation.finish()
    robot, simulator = emulation.robot, emulation.simulator
    pose, until = simulator.pose, robot.seconds + 0.3
    while robot.seconds < until:
        robot.run()
    assert robot.duties == (0, 0)
    assert simulator.pose == pytest.approx(pose, abs=1e-3)


def assert_fault(result, words):
    assert (result.status, result.json["outcome"], result.json["learned"]) == (1, "fault", 0)
    assert words in result.err
    assert words in result.json["fault"]


def traced_seconds(folder):
    return [json.loads(line)["t"] for line in (folder / "trace.jsonl").read_text().splitlines()][-1]


@pytest.mark.parametrize("board", ["native", "avr"])
@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        (lambda emulation: emulation.server.unplug, "cable was pulled"),
        (lambda emulation: emulation.robot.reset, "reset button"),
        (lambda emulation: emulation.robot.hang, "firmware hung"),
    ],
    ids=["cable", "reset", "hang"],
)
def test_a_mishap_in_mid_trip(cli, emulate, arguments, tmp_path, board, mishap, words):
    emulation, poses = emulate(board=board), []
    emulation.server.at(AT_TOP_SPEED, lambda: poses.append(emulation.simulator.pose))
    emulation.server.at(AT_TOP_SPEED, mishap(emulation))
    result = cli(*arguments(emulation.port))
    assert_fault(result, words)
    assert_at_rest(emulation)
    assert 0.005 < math.dist(poses[0].point, emulation.simulator.pose.point) < 0.15
    assert traced_seconds(tmp_path) == pytest.approx(result.json["seconds"], abs=0.2)


@pytest.mark.parametrize(
    ("number", "status", "most_metres"),
    [(signal.SIGKILL, -signal.SIGKILL, 0.15), (signal.SIGINT, 130, 0.07), (signal.SIGTERM, 130, 0.07)],
    ids=["SIGKILL", "SIGINT", "SIGTERM"],
)
def test_a_signal_in_mid_trip(emulate, arguments, tmp_path, number, status, most_metres):
    emulation, poses = emulate(), []
    command = [sys.executable, "-m", "robot_ql", *arguments(emulation.port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as host:

        def send():
            poses.append(emulation.simulator.pose)
            host.send_signal(number)

        emulation.server.at(AT_TOP_SPEED - 0.5, lambda: poses.append(emulation.simulator.pose))
        emulation.server.at(AT_TOP_SPEED, send)
        out, err = host.communicate()
    assert_at_rest(emulation)
    assert math.dist(poses[0].point, poses[1].point) > 0.5 * 0.27
    assert math.dist(poses[1].point, emulation.simulator.pose.point) < most_metres
    assert host.returncode == status
    assert traced_seconds(tmp_path) > 3
    if number != signal.SIGKILL:
        assert json.loads(out)["outcome"] == "interrupted"
        assert err.splitlines()[1:] == ["Interrupted. The wheels are stopped."]


def test_any_exception_stops_the_wheels_at_once(emulate, table):
    emulation, poses = emulate(), []

    class Broken(Observer):
        def tick(self, tick, room):
            if tick.time > 4:
                poses.append(emulation.simulator.pose)
                raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        deploy(table, emulation.port, "A", "C", observer=Broken())
    assert_at_rest(emulation)
    assert math.dist(poses[0].point, emulation.simulator.pose.point) < 0.04


def test_a_miswired_robot(cli, emulate, arguments):
    emulation = emulate(hardware=Hardware(miswirings=frozenset({Miswiring.LEFT_ENCODER_REVERSED})))
    assert_fault(cli(*arguments(emulation.port)), "robot-ql check")
    assert_at_rest(emulation)


def test_the_wrong_protocol_version(cli, emulate, arguments):
    firmware = firmware_sources()
    firmware["protocol.h"] = redefine(firmware["protocol.h"], "PROTOCOL_VERSION", 2)
    emulation = emulate(firmware=firmware)
    assert_fault(cli(*arguments(emulation.port)), "speaks protocol version 2")
    assert emulation.simulator.pose.point == pytest.approx((2, 5.25), abs=0.06)
    assert_at_rest(emulation)


@pytest.mark.parametrize(("chatter", "words"), [(b"", "stayed silent"), (b"$GPGGA,1\r\n", "does not speak")])
def test_a_port_that_is_silent_or_talks_rubbish(cli, arguments, monkeypatch, chatter, words):
    monkeypatch.setattr(driver, "RobotQLDriver", partial(driver.RobotQLDriver, handshake_seconds=0.2))
    with other_device(chatter) as port:
        assert_fault(cli(*arguments(port)), words)


def test_a_second_deploy_is_refused_and_the_first_arrives(cli, emulate, arguments, table):
    emulation, seconds = emulate(), []

    class Intruder(Observer):
        def tick(self, tick, room):
            if tick.time > 3 and not seconds:
                seconds.append(cli(*arguments(emulation.port)))

    assert deploy(table, emulation.port, "A", "E", observer=Intruder()).outcome == "arrived"
    assert_fault(seconds[0], "in use by another program")
    assert_at_rest(emulation)
