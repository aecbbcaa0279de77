"""The lidars' wire formats. The literal bytes are worked out from the makers' documents, not by the emulator."""

import math
import random
from unittest.mock import Mock

import numpy as np
import pytest

from firmware_bridge.emulator import EmulatedLidar
from firmware_bridge.errors import SensorError
from firmware_bridge.lidars import LIDARS, Scanner, open_lidar
from firmware_bridge.lidars.ld06 import Ld06
from firmware_bridge.lidars.rplidar import Rplidar

# The example in LDROBOT's development manual: 324.27° to 334.70°, from 224 mm down to 192 mm.
MANUALS_PACKET = bytes.fromhex(
    "54 2C 6808 AB7E E000E4 DC00E2 D900E5 D500E3 D300E4 D000E9 CD00E4 CA00E2 C700E9 C500E5 C200E5 C000E5BE82 3A1A 50"
)
# Quality << 2 | not new << 1 | new; degrees * 64 << 1 | 1; millimetres * 4.
RPLIDAR_SAMPLES = {
    "3E 01B3 A00F": (358.0, 1000.0),
    "3E C1B3 A20F": (359.5, 1000.5),
    "3D 4100 5802": (0.5, 150.0),
    "02 C100 0000": (1.5, 0.0),
    "3E 4101 80BB": (2.5, 12000.0),
}
BEFORE, AFTER = bytes.fromhex("3E 81B2 A00F"), bytes.fromhex("3E C101 A00F 3E 4102 A00F")
RATES = {"ld06": (4500, 10.0), "rplidar-a1": (2000, 5.5), "rplidar-c1": (5000, 10.0)}


class Wire:
    port = "lidar"

    def __init__(self):
        self.waiting, self.sent, self.dtr = b"", b"", True

    def read_waiting(self):
        data, self.waiting = self.waiting, b""
        return data

    def write(self, data):
        self.sent += data

    def set_dtr(self, asserted):
        self.dtr = asserted

    def close(self):
        pass


def ld06_packet(first, last, millimetres, intensities=(9,) * 12):
    """Its CRC is the remainder of a long division by x^8 + 0x4D."""
    returns = (part for mm, strength in zip(millimetres, intensities, strict=True) for part in ((mm, 2), (strength, 1)))
    fields = [(3600, 2), (first, 2), *returns, (last, 2), (0, 2)]
    body = b"\x54\x2c" + b"".join(value.to_bytes(size, "little") for value, size in fields)
    rest = int.from_bytes(body) << 8
    while rest > 255:
        rest ^= 0x14D << rest.bit_length() - 9
    return body + bytes([rest])


def test_the_ld06_manuals_packet():
    degrees, millimetres = zip(*Ld06().decode(MANUALS_PACKET), strict=True)
    assert degrees == pytest.approx(np.linspace(324.27, 334.70, 12))
    assert millimetres == (224, 220, 217, 213, 211, 208, 205, 202, 199, 197, 194, 192)


def test_an_ld06_packet_with_any_bit_flipped_is_dropped_and_the_next_is_read():
    for bit in range(47 * 8):
        spoiled = (int.from_bytes(MANUALS_PACKET) ^ 1 << bit).to_bytes(47)
        assert Ld06().decode(spoiled + MANUALS_PACKET) == Ld06().decode(MANUALS_PACKET)


def test_ld06_points_cross_zero_run_clockwise_and_may_have_no_return():
    wire = Wire()
    wire.waiting = ld06_packet(35600, 700, [0x2C54, 0, *[1500] * 10])  # a range that looks like a header
    points = Scanner(Ld06(), wire).read(5.0)
    assert np.degrees(points[:, 0]) % 360 == pytest.approx(np.arange(4, -8, -1) % 360)
    assert points[:3, 1].tolist() == [11.348, math.inf, 1.5]


@pytest.mark.parametrize(
    ("points", "millimetres", "intensity", "believed"),
    [
        (1, 400, 60, False),
        (2, 400, 60, False),
        (5, 400, 10, False),
        (1, 400, 230, True),
        (2, 400, 200, True),
        (3, 400, 60, True),
        (1, 6000, 10, True),
    ],
)
@pytest.mark.parametrize("at", [4, 11], ids=["within a packet", "across two"])
def test_the_ld06s_weak_and_lone_points_are_dropped(at, points, millimetres, intensity, believed):
    ranges, strengths = [2000] * 24, [200] * 24
    ranges[at : at + points], strengths[at : at + points] = [millimetres] * points, [intensity] * points
    stream = ld06_packet(0, 880, ranges[:12], strengths[:12]) + ld06_packet(960, 1840, ranges[12:], strengths[12:])
    assert [each for _, each in Ld06().decode(stream)] == (ranges if believed else [2000] * (24 - points))


def test_rplidar_samples():
    stream = bytes.fromhex("A55A 05000040 81") + BEFORE + bytes.fromhex("".join(RPLIDAR_SAMPLES)) + AFTER
    assert Rplidar().decode(stream) == list(RPLIDAR_SAMPLES.values())


def test_the_rplidar_is_started_and_stopped():
    wire = Wire()
    scanner = Scanner(Rplidar(), wire)
    for tick in range(5):
        scanner.read(tick / 10)
    assert (wire.sent.hex(" ", 2), wire.dtr) == ("a525 a552 a520", False)
    scanner.close()
    assert (wire.sent[-2:].hex(), wire.dtr) == ("a525", True)


@pytest.mark.parametrize(
    ("model", "baud_rate", "has_pwm"),
    [
        ("a1", 115200, False),
        ("a2m7", 256000, True),
        ("a2m8", 115200, True),
        ("a2m12", 256000, True),
        ("c1", 460800, False),
    ],
)
def test_each_rplidar_gets_its_baud_rate_and_its_motor_command(model, baud_rate, has_pwm):
    wire = Wire()
    host = Mock(open=Mock(return_value=wire))
    scanner = open_lidar(f"rplidar-{model}", "port", host)
    for tick in range(6):
        scanner.read(tick / 10)
    scanner.close()
    host.open.assert_called_once_with("port", baud_rate)
    run, rest = ("a5f0 02 5802 0d", "a5f0 02 0000 57") if has_pwm else ("", "")
    assert wire.sent == bytes.fromhex(f"a525 a552 {run} a520 {rest} a525")


@pytest.mark.parametrize(("request_", "scans"), [("", False), ("a5f0 02 9402 00", False), ("a5f0 02 9402 c1", True)])
def test_an_emulated_a2_scans_only_after_a_sound_motor_command(request_, scans):
    lidar = EmulatedLidar("rplidar-a2m8", lambda: np.array([(0.0, 1.0, 1.0)]))
    lidar.exchange(bytes.fromhex(f"{request_} a520"), 0.0)
    assert bool(lidar.exchange(b"", 1.0)) == scans


def test_an_rplidar_in_protection_stop_is_reset_once():
    wire = Wire()
    scanner = Scanner(Rplidar(), wire)

    def run():
        for tick in range(30):
            asked = len(wire.sent)
            scanner.read(tick / 10)
            wire.waiting = bytes.fromhex("A55A 03000000 06 02 0180") * (wire.sent[asked:] == b"\xa5\x52")

    with pytest.raises(SensorError, match="reset did not clear"):
        run()
    assert wire.sent.hex(" ", 2) == "a525 a552 a540 a552"


def room(radians):
    return 2 + np.sin(radians) + 0.3 * np.cos(3 * radians)


def lateness(radians, times, turns):
    return (times + radians / math.tau / turns + 0.5 / turns) % (1 / turns) - 0.5 / turns


def emulated(model, seconds, byte_loss=0.0):
    per_second, turns = RATES[model]
    times = 1 + np.arange(per_second * seconds) / per_second
    radians = -math.tau * (turns * times % 1)
    batches = iter([np.empty((0, 3)), np.column_stack([radians, room(radians), times])])
    lidar = EmulatedLidar(model, lambda: next(batches, np.empty((0, 3))), byte_loss)
    lidar.exchange(b"\xa5\x20", 0.0)
    return lidar


@pytest.mark.parametrize("model", RATES)
def test_the_stream_may_be_cut_anywhere(model):
    stream, dialect = emulated(model, 1).exchange(b"", 1.1), LIDARS[model]()
    whole = LIDARS[model]().decode(stream)
    assert len(whole) > 190
    assert [point for byte in stream for point in dialect.decode(bytes([byte]))] == whole


@pytest.mark.parametrize(("model", "least_share"), [("ld06", 0.55), ("rplidar-a1", 0.6)])
def test_with_a_byte_in_a_hundred_lost_the_points_that_remain_are_right(model, least_share):
    lidar, wire, scans = emulated(model, 10, byte_loss=0.01), Wire(), []
    scanner = Scanner(LIDARS[model](), wire)
    for now in np.arange(1.1, 11, 0.1):
        wire.waiting = lidar.exchange(b"", now)
        scans.append(scanner.read(now))
    radians, metres, times = np.concatenate(scans[5:]).T
    per_second, turns = RATES[model]
    assert len(times) > least_share * per_second * 9.4
    assert np.mean(np.abs(metres - room(radians)) > 0.005) < 0.002
    assert np.abs(lateness(radians, times, turns)).mean() < 0.006


@pytest.mark.parametrize("model", RATES)
def test_noise_gives_no_points(model):
    assert LIDARS[model]().decode(random.Random(0).randbytes(50_000)) == []


def test_a_backlog_of_unknown_age_is_thrown_away():
    wire = Wire()
    wire.waiting = emulated("ld06", 1).exchange(b"", 2.0)[:4095]
    assert len(Scanner(Ld06(), wire).read(2.0)) == 0


@pytest.mark.parametrize("model", RATES)
@pytest.mark.parametrize("buffer_bytes", [4095, 65536])
@pytest.mark.parametrize("away", [0.2, 0.25, 0.53])
def test_a_host_that_is_late_every_tick_still_gets_whole_turns_rightly_timed(model, buffer_bytes, away):
    """Each point's range tells the time at which it was taken."""
    per_second, turns = RATES[model]
    times = 1 + np.arange(per_second * 6) / per_second
    batches = iter([np.empty((0, 3)), np.column_stack([-math.tau * (turns * times % 1), times, times])])
    lidar, wire = EmulatedLidar(model, lambda: next(batches, np.empty((0, 3)))), Wire()
    lidar.exchange(b"\xa5\x20", 0.0)
    scanner, scans = Scanner(LIDARS[model](), wire), []
    for now in 1 + (away + 0.02) * np.arange(1, 10):
        wire.waiting = lidar.exchange(b"", now - 0.02)[:buffer_bytes]
        scanner.drain()
        wire.waiting = lidar.exchange(b"", now)
        scans.append(scanner.read(now))
    for scan in scans[1:]:
        assert len(scan) > per_second / turns
        assert np.abs(scan[:, 2] - scan[:, 1]).max() < 0.02
