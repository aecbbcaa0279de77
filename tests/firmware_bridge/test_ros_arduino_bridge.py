"""The stand-in board against the wire facts, and the driver against the stand-in."""

import math

import numpy as np
import pytest

from firmware_bridge.drivers import open_driver
from firmware_bridge.emulator import EmulatedRobot, Hardware, LineNoise, Miswiring, VirtualHost, ros_board
from firmware_bridge.emulator.board import STAND_INS
from firmware_bridge.errors import BadInputError, BoardResetError, HandshakeError, LinkLostError, WheelFaultError

from .conftest import Cart

NAME, LIMIT = "ros-arduino-bridge", 3.9


class Bench:
    def __init__(self, board=NAME, noise=None, **hardware):
        self.cart, self.hardware = Cart(), Hardware(**hardware)
        self.robot = EmulatedRobot(self.cart, board, self.hardware)
        self.host = VirtualHost(self.robot, noise=noise)

    def driver(self):
        return open_driver(NAME, self.host.port, self.hardware.counts_per_turn, LIMIT, self.host)

    def console(self):
        wire = self.host.open(self.host.port, 57600)
        self.host.sleep(1.5)

        def ask(request, seconds=0.02):
            wire.write(request + b"\r")
            self.host.sleep(seconds)
            return wire.read_waiting()

        return ask


def hold(driver, left, right, ticks):
    return [driver.step(left, right) for _ in range(ticks)]


def test_the_stand_in_speaks_the_wire_format():
    ask = Bench().console()
    replies = [ask(request) for request in (b"b", b"e", b"r", b"m 0 0", b"o 0 0", b"q", b"")]
    assert replies == [b"57600\r\n", b"0 0\r\n", *[b"OK\r\n"] * 3, *[b"Invalid Command\r\n"] * 2]
    assert (ask(b"p 7", 0.6), ask(b"b", 0.2)) == (b"", b"0\r\n57600\r\n")
    ask = Bench("ros-arduino-bridge-hbrobotics").console()
    assert (ask(b"b"), ask(b"o 9 9")) == (b" 57600\r\n", b"Invalid Command\r\n")


def test_the_stand_in_has_the_firmwares_quirks():
    bench = Bench()
    ask = bench.console()
    for too_slow in (b"m 2 2", b"m 0.9 0.9"):
        ask(too_slow, 1.9)
        assert bench.cart.angles == [0, 0]
    ask(b"m 30 30", 1.95)
    assert bench.cart.speeds == pytest.approx([30 / 0.033 * math.tau / 1000] * 2, rel=0.1)
    bench.host.sleep(0.1)
    assert bench.robot.duties == (0, 0)
    ask(b"m  30 30", 0.5)
    assert bench.robot.duties[1] == 1
    ask(b"m 0 0", 0.005)
    assert bench.robot.duties == (0, 0)
    assert ask(b"m 1234567890123456 0") == ask(b"b") == b""


@pytest.mark.parametrize("counts_per_turn", [360, 1000, 3436])
@pytest.mark.parametrize("speeds", [(2.5, 2.5), (-1, 1), (0, -2), (0.3, 0.3)])
def test_the_wheels_follow_even_inside_the_dead_band(counts_per_turn, speeds):
    driver = Bench(counts_per_turn=counts_per_turn).driver()
    first, last = hold(driver, *speeds, 25)[-1], hold(driver, *speeds, 100)[-1]
    radians = np.subtract(last.counts, first.counts) * math.tau / counts_per_turn
    assert radians / (last.time - first.time) == pytest.approx(speeds, abs=0.1)


@pytest.mark.parametrize("ticks", [1, 2, 4, 7, 30])
def test_no_command_asks_for_more_than_the_limit(ticks):
    bench = Bench()
    hold(bench.driver(), 50, 50, ticks)
    before = bench.cart.metres
    bench.host.sleep(3)
    assert 0.1 < bench.cart.metres - before < 2.1 * LIMIT * Cart.radius
    assert bench.cart.speeds == [0, 0]


def test_a_floor_that_holds_the_wheels_back_does_not_make_them_bolt_afterwards():
    bench = Bench()
    driver, bench.cart.speed_cap = bench.driver(), 1.5
    hold(driver, 3.5, 3.5, 60)
    bench.cart.speed_cap, before = math.inf, bench.cart.angles[0]
    hold(driver, 3.5, 3.5, 5)
    assert bench.cart.angles[0] - before < 0.5 * 4.5


@pytest.mark.parametrize("start_counts", [0, 2**31 - 500])
def test_torn_and_garbled_replies_never_reach_the_counts(monkeypatch, start_counts):
    monkeypatch.setattr(ros_board, "_TORN_SHARE", 0.02)
    bench = Bench(start_counts=start_counts)
    driver, noise, run = bench.driver(), LineNoise(0.05), bench.robot.run
    bench.robot.run = lambda: noise.carry(run())
    for _ in range(300):
        counts = driver.step(3, -2).counts
        assert counts == pytest.approx(np.multiply(bench.cart.angles, 1000 / math.tau), abs=35)
    assert noise.spoiled > 15


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (Miswiring.LEFT_ENCODER_DEAD, "stall"),
        (Miswiring.LEFT_MOTOR_DEAD, "stall"),
        (Miswiring.LEFT_ENCODER_REVERSED, "backwards"),
        (Miswiring.LEFT_MOTOR_REVERSED, "backwards"),
    ],
)
def test_a_miswired_wheel_is_cut_off(fault, reason):
    bench = Bench(miswirings=frozenset({fault}))
    driver = bench.driver()
    with pytest.raises(WheelFaultError) as caught:
        hold(driver, 3.5, 3.5, 30)
    bench.host.sleep(0.5)
    assert (caught.value.wheel, caught.value.reason, bench.robot.duties) == ("left", reason, (0, 0))
    assert abs(bench.cart.angles[0]) * Cart.radius < 0.35
    with pytest.raises(WheelFaultError):
        driver.step(1, 1)


@pytest.mark.parametrize("board", STAND_INS)
@pytest.mark.parametrize("faults", [(), (Miswiring.LEFT_ENCODER_DEAD,), (Miswiring.LEFT_ENCODER_REVERSED,)])
def test_power_is_held_whatever_the_encoder_says(board, faults):
    bench = Bench(board, miswirings=frozenset(faults))
    driver, duties = bench.driver(), []
    for _ in range(40):
        driver.step_power(0.4, 0)
        duties.append(bench.robot.duties)
    assert np.mean(duties[10:], axis=0) == pytest.approx((0.4, 0), abs=0.15)


def test_a_board_that_stops_answering_is_told_to_stop_at_once():
    bench = Bench()
    driver, run = bench.driver(), bench.robot.run
    hold(driver, 3.5, 3.5, 10)
    bench.robot.run, before = lambda: run() and b"", bench.cart.metres
    with pytest.raises(LinkLostError, match="has not reported"):
        driver.step(3.5, 3.5)
    assert bench.cart.metres - before < 0.08


def test_a_restart_is_not_taken_for_a_leap_backwards():
    bench = Bench()
    driver = bench.driver()
    hold(driver, 3, 3, 20)
    bench.robot.reset()
    with pytest.raises(BoardResetError):
        driver.step(3, 3)


def test_closing_stops_the_wheels():
    bench = Bench()
    driver = bench.driver()
    hold(driver, 3, 3, 10)
    driver.close()
    bench.host.sleep(0.02)
    assert bench.robot.duties == (0, 0)


def test_opening_waits_for_a_slow_bootloader_but_not_for_ever():
    assert Bench(bootloader_seconds=3).driver().step(0, 0).counts == (0, 0)
    with pytest.raises(HandshakeError, match="stayed silent"):
        Bench(bootloader_seconds=60).driver()
    with pytest.raises(BadInputError, match="command_timeout"):
        Bench(counts_per_turn=40).driver()


def test_a_megas_bootloader_waits_on_while_bytes_come_so_the_driver_keeps_silent():
    bench = Bench(mega=True)
    wire = bench.host.open(bench.host.port, 57600)
    for _ in range(40):
        wire.write(b"b\r")
        bench.host.sleep(0.25)
    assert wire.read_waiting() == b""
    wire.close()
    began = bench.host.now()
    assert bench.driver().step(0, 0).counts == (0, 0)
    assert bench.host.now() - began < 2


def test_a_mega_that_heard_a_stray_byte_is_waited_for():
    bench = Bench(mega=True)
    bench.host.at(0.3, lambda: bench.robot.write(b"A"))
    assert bench.driver().step(0, 0).counts == (0, 0)


def test_reversing_a_motor_with_a_wide_dead_band_is_no_stall():
    driver = Bench(motors=[motor.starting_at(0.6 * 7.4) for motor in Hardware().motors]).driver()
    for speed in (2, -2, 1, -1):
        first, last = hold(driver, speed, speed, 30)[-1], hold(driver, speed, speed, 10)[-1]
        assert np.subtract(last.counts, first.counts) * math.tau / 1000 == pytest.approx([speed] * 2, rel=0.3)


@pytest.mark.parametrize("before_the_command", [0.2, 0.5, 1.5])
def test_time_before_a_command_is_not_taken_for_straining(before_the_command):
    bench = Bench()
    driver = bench.driver()
    for _ in range(5):
        bench.host.sleep(before_the_command)
        assert hold(driver, -3.5, 3.5, 10)[-1].counts[1] > 100
        hold(driver, 0, 0, 5)
