"""Each way for a trip to go wrong ends with the wheels stopped and a message that says what to do."""

import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from firmware_bridge import errors, link
from firmware_bridge.drivers.robot_ql import RobotQLDriver
from firmware_bridge.emulator import LineNoise, Miswiring
from firmware_bridge.toolchain.sources import firmware_sources, redefine

from .conftest import other_device

TOP = 0.3 / 0.035


def drive_on(driver, ticks=60):
    for _ in range(ticks):
        driver.step(TOP, TOP)


def assert_comes_to_rest(server, cart):
    deadline = time.monotonic() + 30
    while cart.speeds != [0, 0] and time.monotonic() < deadline:
        time.sleep(0.01)
    assert cart.speeds == [0, 0]
    assert server.robot.duties == (0, 0)


def test_a_killed_host_leaves_the_robot_within_15_cm(serve, board):
    server, cart = serve(board)
    script = (
        "import sys; from firmware_bridge.drivers import open_driver\n"
        "driver = open_driver('robot-ql', sys.argv[1], 1000)\n"
        f"for _ in range(10): driver.step({TOP}, {TOP})\n"
        "print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, server.port], **pipes) as host:
        host.stdout.readline()
        assert cart.speeds == pytest.approx([TOP, TOP], rel=0.05)
        at_last_command = cart.metres - 0.03
        host.kill()
    assert_comes_to_rest(server, cart)
    assert cart.metres - at_last_command < 0.15


def test_an_exception_stops_the_wheels_without_waiting_for_the_timeout(serve):
    server, cart = serve()

    def interrupted_trip():
        with RobotQLDriver(server.port, 1000) as driver:
            drive_on(driver, 10)
            raise KeyboardInterrupt(cart.metres)

    with pytest.raises(KeyboardInterrupt) as interruption:
        interrupted_trip()
    assert_comes_to_rest(server, cart)
    assert cart.metres - interruption.value.args[0] < 0.03


@pytest.mark.parametrize(
    ("mishap", "error", "words"),
    [
        (lambda server: server.unplug, errors.LinkLostError, "cable was pulled"),
        (lambda server: server.robot.reset, errors.BoardResetError, "reset button"),
        (lambda server: server.robot.hang, errors.BoardResetError, "firmware hung"),
    ],
    ids=["cable", "reset", "hang"],
)
def test_a_mishap_in_mid_trip(serve, board, mishap, error, words):
    server, cart = serve(board)
    with RobotQLDriver(server.port, 1000) as driver:
        server.at(server.robot.seconds + 0.55, mishap(server))
        with pytest.raises(error, match=words):
            drive_on(driver)
        with pytest.raises(error, match=words):
            driver.step(TOP, TOP)
    assert_comes_to_rest(server, cart)
    assert 0.1 < cart.metres < 0.55 * 0.3 + 0.15


def test_a_board_that_goes_silent(serve):
    noise = LineNoise(0)
    server, cart = serve(noise=noise)
    with RobotQLDriver(server.port, 1000, silence_seconds=0.3) as driver:
        noise.share = 1
        with pytest.raises(errors.LinkLostError, match="sent no report"):
            drive_on(driver)
    assert_comes_to_rest(server, cart)


def test_a_board_that_goes_deaf(serve):
    server, cart = serve()
    with RobotQLDriver(server.port, 1000) as driver:
        drive_on(driver, 5)
        server.robot.write = lambda data: None
        with pytest.raises(errors.LinkLostError, match="does not hear"):
            drive_on(driver)
    assert cart.speeds == [0, 0]


def test_a_stall_becomes_advice_and_can_be_cleared(serve):
    server, cart = serve()
    with RobotQLDriver(server.port, 1000) as driver:
        drive_on(driver, 5)
        cart.speed_cap = 0
        with pytest.raises(errors.WheelFaultError, match=r"left wheel stalled.*Free the robot"):
            drive_on(driver)
        cart.speed_cap = 100
        driver.arm()
        sample = driver.step(-4, -4)
    assert sample.time > 1
    assert sample.counts[0] > 500


@pytest.mark.parametrize(
    ("miswiring", "reason"), [(Miswiring.RIGHT_MOTOR_REVERSED, "backwards"), (Miswiring.ENCODERS_SWAPPED, "runaway")]
)
def test_miswiring_becomes_advice(serve, miswiring, reason):
    server, cart = serve(miswirings={miswiring})
    with RobotQLDriver(server.port, 1000) as driver, pytest.raises(errors.WheelFaultError) as fault:
        drive_on(driver)
    assert (fault.value.wheel, fault.value.reason) == ("right", reason)
    assert "robot-ql check" in str(fault.value)
    assert_comes_to_rest(server, cart)


def test_the_wrong_protocol_version(serve):
    firmware = firmware_sources()
    firmware["protocol.h"] = redefine(firmware["protocol.h"], "PROTOCOL_VERSION", 2)
    server, cart = serve(firmware=firmware)
    with pytest.raises(errors.VersionError, match=r"version 2.*version 1.*firmware flash"):
        RobotQLDriver(server.port, 1000)
    assert cart.angles == [0, 0]


@pytest.mark.parametrize(("chatter", "words"), [(b"", "stayed silent"), (b"Temp: 21\r\n", "it sent b'.*Temp")])
def test_a_port_with_something_else_on_it(chatter, words):
    with other_device(chatter) as port:
        with pytest.raises(errors.HandshakeError, match=f"{words}.*firmware flash"):
            RobotQLDriver(port, 1000, handshake_seconds=0.2)
        link.Link(port, 9600).close()  # the failed driver has let go of it


def test_a_second_host_is_refused_and_the_first_drives_on(serve):
    server, cart = serve()
    with RobotQLDriver(server.port, 1000) as first:
        drive_on(first, 5)
        with pytest.raises(errors.PortInUseError, match="in use by another program"):
            RobotQLDriver(server.port, 1000)
        drive_on(first, 5)
        assert cart.speeds == pytest.approx([TOP, TOP], rel=0.05)


def test_a_wrong_port_lists_the_likely_ones(tmp_path, monkeypatch):
    class Port(SimpleNamespace):
        def __lt__(self, other):
            return self.device < other.device

    ports = [Port(device="ttyS0", description="n/a", vid=None), Port(device="ttyACM1", description="Uno", vid=1)]
    monkeypatch.setattr(link.list_ports, "comports", lambda: ports)
    with pytest.raises(errors.BadInputError, match=r"no port .*ttyACM0\. Likely ports: ttyACM1 \(Uno\)\.$"):
        RobotQLDriver(str(tmp_path / "ttyACM0"), 1000)


def test_a_port_that_has_vanished_points_to_brltty(tmp_path, monkeypatch):
    monkeypatch.setattr(link.sys, "platform", "linux")
    for others in ([], ["ttyUSB0 (a lidar)"]):
        monkeypatch.setattr(link, "likely_ports", lambda others=others: others)
        with pytest.raises(errors.BadInputError, match=r"CH340.*apt remove brltty"):
            RobotQLDriver(str(tmp_path / "ttyUSB1"), 1000)


def test_what_is_not_a_port_is_bad_input(tmp_path):
    (tmp_path / "file").write_text("kept")
    for port in (str(tmp_path), str(tmp_path / "file"), "nonsense://x"):
        with pytest.raises(errors.BadInputError, match="not a serial port"):
            RobotQLDriver(port, 1000)
    assert (tmp_path / "file").read_text() == "kept"


def test_a_url_carries_bytes_and_notices_a_lost_peer():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        line = link.Link(f"socket://127.0.0.1:{listener.getsockname()[1]}", 115200)
        with listener.accept()[0] as peer:
            line.write(b"ping")
            peer.sendall(peer.recv(4).upper())
            assert next(filter(None, (line.read() for _ in range(200)))) == b"PING"
        with pytest.raises(errors.LinkLostError):
            any(line.read() for _ in range(200))
        line.close()
