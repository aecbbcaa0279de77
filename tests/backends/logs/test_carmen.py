import bz2
import gzip
import math

import numpy as np
import pytest

from robot_ql.backends.logs import lines, log, read_log
from robot_ql.errors import InputError


def flaser(ranges, laser="1 2 0", robot="1 2 0", time=10.5):
    return f"FLASER {len(ranges)} {' '.join(map(str, ranges))} {laser} {robot} {time} host 0.25\n"


def robotlaser(remissions="0 ", tail="0 0 0.5 0.4 1000000"):
    return f"ROBOTLASER1 0 -2 4 1 5.6 0.01 0 5 1 2 5.6 4 0 {remissions}1 2.2 1.5708 1 2 1.5708 {tail} 10.5 host 0.25\n"


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, name="a.clf"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_log(tmp_path / name)

    return write_and_read


@pytest.mark.parametrize(
    ("count", "first", "last"), [(180, -90, 89), (181, -90, 90), (360, -90, 89.5), (361, -90, 90), (401, -50, 50)]
)
def test_the_count_gives_a_sick_s_angles(read, count, first, last):
    (reading,) = read("PARAM laser_front_laser_resolution 1.0 h 0\n" + flaser([2] * count)).readings
    assert np.degrees(reading.scan[[0, -1], 0]) == pytest.approx([first, last])


def test_another_laser_s_angles_come_from_its_resolution(read):
    (reading,) = read("PARAM laser_front_laser_resolution 0.5 h 0\n" + flaser([2] * 541)).readings
    assert np.degrees(reading.scan[[0, -1], 0]) == pytest.approx([-135, 135])


@pytest.mark.parametrize(
    ("header", "far"), [("", 81.83), ("", 50), ("", 51.06), ("", 8.191), ("PARAM robot_front_laser_max 6 h 0\n", 6)]
)
def test_the_maximum_and_zero_are_no_return(read, header, far):
    assert read(header + flaser([1.5, far, 0])).readings[0].scan[:, 1].tolist() == [1.5, math.inf, math.inf]


def test_the_mount_comes_from_the_poses_or_else_the_parameter(read):
    assert read(flaser([1, 1], "1 1.96 1.570796", "1 2 1.570796")).lidar.x == pytest.approx(-0.04)
    corrected = flaser([1, 1], "1.5 2 0") + flaser([1, 1], "1.1 2.4 0.3")
    assert read("PARAM robot_frontlaser_offset 0.1 h 0\n" + corrected).lidar.x == 0.1


def test_odometry_is_the_robot_s_pose_or_else_follows_from_the_laser_s(read):
    assert read(flaser([1, 1], "1.2 2 0")).readings[0].odometry == (1, 2, 0)
    only_laser = "PARAM robot_frontlaser_offset 0.1 h 0\n" + flaser([1, 1], "5 2 0", "0 0 0")
    assert read(only_laser).readings[0].odometry == pytest.approx((4.9, 2, 0))


@pytest.mark.parametrize("line", [robotlaser(), robotlaser("2 7 7 "), robotlaser("", "0 0 0.5 0.4")])
def test_robotlaser_states_its_own_geometry_and_is_not_counted_twice(read, line):
    loaded = read(line + flaser([1, 2, 3]))
    (reading,) = loaded.readings
    assert reading.scan.tolist() == [
        [-2, 1, 10.5],
        [-1, 2, 10.5],
        [0, math.inf, 10.5],
        [1, 4, 10.5],
        [2, math.inf, 10.5],
    ]
    assert (loaded.lidar.x, loaded.lidar.y, reading.odometry) == (0.2, 0, (1, 2, 1.5708))


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lambda text: text.replace(b"\n", b"\r\n")])
def test_scans_keep_the_log_s_order(read, pack):
    text = "# FLASER n\nODOM 0 0 0 0 0 0 1 h 1\n" + "".join(flaser([1, 2], time=time) for time in (3, 2.5, 4))
    assert [reading.time for reading in read(pack(text.encode())).readings] == [3, 2.5, 4]


@pytest.mark.parametrize("kept", [6, 12, 22, 28])
def test_a_last_line_that_was_cut_short_is_left_out(read, caplog, kept):
    assert len(read(flaser([1, 2, 3]) + flaser([1, 2, 3])[:kept]).readings) == 1
    assert "line 2" in caplog.text


def test_a_compressed_log_that_was_cut_short_gives_what_it_has(read):
    text = "".join(flaser(np.random.default_rng(seed).random(50).round(3)) for seed in range(200))
    assert 100 < len(read(gzip.compress(text.encode())[:-3000]).readings) < 200


@pytest.mark.parametrize(
    ("line", "says"),
    [
        (flaser(["1,5", 2]), "line 2: could not convert"),
        (flaser([1, 2]).replace("FLASER 2", "FLASER 1"), "line 2: 1 ranges"),
        (flaser([1, 2]).replace("FLASER 2", "FLASER 3"), "line 2"),
        (flaser([1, 2], robot="nan 0 0"), "line 2: its poses"),
        ("FLASER many\n", "line 2: 'many'"),
    ],
)
def test_a_damaged_line_is_named(read, line, says):
    with pytest.raises(InputError, match=says):
        read(flaser([1, 2]) + line + flaser([1, 2]))


def test_what_is_no_log_or_too_large_is_refused(read, monkeypatch, tmp_path):
    monkeypatch.setattr(lines, "MAX_UNPACKED_BYTES", 3_000_000)
    monkeypatch.setattr(log, "MAX_SCANS", 10)
    for text, says in [
        ("rooms: {}", "no FLASER"),
        (b"\x1f\x8b nonsense", "cannot be read"),
        (gzip.compress(bytes(2_500_000)), "a line of over 1 MB"),
        (gzip.compress((b"#" * 999 + b"\n") * 4000), "limit of 3 MB"),
        (flaser([1]) * 11, "limit of 10 scans"),
    ]:
        with pytest.raises(InputError, match=says):
            read(text)
    with pytest.raises(InputError, match="no such file"):
        read_log(tmp_path / "missing.clf")
