"""CARMEN logs: a line of text for each message, of which the front laser's and the parameters are read."""

import codecs
import logging
import math
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.backends.logs.lines import blocks_of
from robot_ql.backends.logs.log import Log, check_size, logged_robot, scan_reading
from robot_ql.errors import InputError
from robot_ql.geometry import Pose, wrap

_FLASER, _ROBOTLASER = b"FLASER", b"ROBOTLASER1"
_FIRST_SCAN_WITHIN, _MOST_LINES = 20_000_000, 5_000_000
# Lasers report no return as 50 m, 51.1 m or 81.9 m, and a SICK in millimetre mode as its largest number.
_NO_RETURN, _MILLIMETRE_CEILINGS = 49.99, (8.18, 32.75)
_FURTHEST_MOUNT, _MOUNT_TOLERANCE, _FURTHEST_POSE = 2.0, 0.005, 1e8
_UNTIMED_SECONDS = 0.1
_log = logging.getLogger(__name__)

Parameters = dict[str, float]


class _Scan(NamedTuple):
    """One laser message."""

    ranges: Floats
    angles: Floats
    max_range: float
    laser: Pose
    robot: Pose
    sent: float
    logged: float


def read_carmen(path: Path) -> Log:
    lines, parameters, last = _sort_lines(path)
    # Newer loggers write each scan both ways, and only ROBOTLASER1 states the angles.
    newer = len(lines[_ROBOTLASER]) >= len(lines[_FLASER]) - 1 and lines[_ROBOTLASER]
    scans: list[_Scan] = []
    points = others = 0
    for number, line in newer or lines[_FLASER]:
        fields = line.split()
        try:
            scan = _robotlaser(fields) if newer else _flaser(fields, parameters)
            if number == last and len(fields) - len(scan.ranges) < others:
                raise ValueError("it ends early")
        except (ValueError, IndexError) as error:
            if number != last or not scans:
                reason = "it ends early" if isinstance(error, IndexError) else str(error).replace("b'", "'")
                raise InputError(f"{path}: line {number}: {reason}. Correct the line, or remove it.") from None
            _log.warning("%s: line %d, the last, is cut short and is left out.", path, number)
            break
        scans.append(scan)
        points, others = points + len(scan.ranges), len(fields) - len(scan.ranges)
        check_size(path, len(scans), points)
    mount, reach = _mount(path, scans, parameters), _reach(scans)
    readings = []
    for scan, time, pose in zip(scans, _times(scans), _odometry(scans, mount), strict=True):
        scan.ranges[~((scan.ranges > 0) & (scan.ranges < reach))] = np.inf
        readings.append(scan_reading(time, scan.angles, scan.ranges, pose))
    return Log(path, logged_robot(path, mount, reach), readings)


def _sort_lines(path: Path) -> tuple[dict[bytes, list[tuple[int, bytes]]], Parameters, int]:
    """Each kind of laser message with its line numbers, the numeric parameters, and the last line's number."""
    lines: dict[bytes, list[tuple[int, bytes]]] = {_FLASER: [], _ROBOTLASER: []}
    parameters: Parameters = {}
    number = size = last = 0
    for block in blocks_of(path):
        for line in block.removeprefix(codecs.BOM_UTF8).splitlines():
            number += 1
            if words := line.split(maxsplit=3):
                last, kind = number, words[0].upper()
                if kind in lines:
                    lines[kind].append((number, line))
                elif kind == b"PARAM" and len(words) > 2:
                    with suppress(ValueError):
                        if math.isfinite(value := float(words[2])):
                            parameters[words[1].decode().lower()] = value
        size += len(block)
        scans = max(map(len, lines.values()))
        check_size(path, scans, 0)
        if not scans and (size > _FIRST_SCAN_WITHIN or number > _MOST_LINES):
            break
        if number > _MOST_LINES:
            raise InputError(f"{path}: longer than the limit of {_MOST_LINES:,} lines. Cut it into shorter logs.")
    if not any(lines.values()):
        raise InputError(
            f"{path}: has no FLASER or ROBOTLASER1 line. Give a CARMEN log (as ASCII or UTF-8 text, .gz or .bz2), "
            "a ROS bag or a recording."
        )
    return lines, parameters, last


def _flaser(fields: list[bytes], parameters: Parameters) -> _Scan:
    """FLASER count ranges... laser's pose, robot's pose, timestamp, host, logger's time."""
    ranges, rest = _counted(fields, 1)
    if len(rest) not in (6, 7, 8, 9) or (len(rest) > 7 and b"." in rest[7] and _is_number(rest[7])):
        raise ValueError(f"{len(ranges)} ranges should be followed by two poses and a timestamp, and are not")
    stated = parameters.get("laser_front_laser_resolution", 0.0), parameters.get("laser_front_laser_fov", 0.0)
    angles = _flaser_angles(len(ranges), *stated)
    reach = parameters.get("robot_front_laser_max", math.inf)
    return _Scan(ranges, angles, reach, *_poses(rest), *_stamps(rest[6:]))


def _robotlaser(fields: list[bytes]) -> _Scan:
    """ROBOTLASER1 type start fov step maximum accuracy mode count ranges... count remissions... poses, and more."""
    start, _, step, reach = map(float, fields[2:6]) if len(fields) > 8 else (0.0,) * 4
    ranges, rest = _counted(fields, 8)
    # The format's first version has no remissions, and four numbers after the poses where later ones have five.
    if len(rest) != 13:
        rest = _counted(rest, 0)[1]
    if len(rest) not in (13, 14):
        raise ValueError(f"{len(ranges)} ranges should be followed by remissions, two poses and a timestamp")
    if not (abs(start) <= math.tau and 0 < abs(step) * (len(ranges) - 1) < 1.01 * math.tau):
        raise ValueError("its start angle and angular resolution are not a scan's, in radians")
    return _Scan(ranges, _angles(start, step, len(ranges)), reach, *_poses(rest), *_stamps(rest[-3:]))


def _counted(fields: list[bytes], at: int) -> tuple[Floats, list[bytes]]:
    """The numbers whose count is the field `at`, and the fields after them."""
    if not fields[at].isdigit():
        raise ValueError(f"{fields[at][:20]!r} should be a count of readings")
    end = at + 1 + int(fields[at])
    if end > len(fields):
        raise IndexError
    return np.array(fields[at + 1 : end], dtype=float), fields[end:]


def _is_number(field: bytes) -> bool:
    return field.lstrip(b"-").replace(b".", b"", 1).isdigit()


def _poses(fields: list[bytes]) -> tuple[Pose, Pose]:
    numbers = [float(field) for field in fields[:6]]
    if not sum(map(abs, numbers)) < _FURTHEST_POSE:
        raise ValueError("its poses are not metres and radians")
    return Pose(*numbers[:3]), Pose(*numbers[3:])


def _stamps(fields: list[bytes]) -> tuple[float, float]:
    """When a message was sent and when it was logged, or NaN."""
    return float(fields[0]) if fields else math.nan, float(fields[2]) if len(fields) > 2 else math.nan


@lru_cache(maxsize=8)
def _angles(start: float, step: float, count: int) -> Floats:
    return start + step * np.arange(count, dtype=float)


def _flaser_angles(count: int, resolution_deg: float, field_of_view: float) -> Floats:
    """A SICK sends 181, 361 or 401 ranges, and many logs drop the last."""
    steps = max(count - count % 2, 1)
    span = 100.0 if steps == 400 else 180.0
    if field_of_view > 0:
        span = math.degrees(field_of_view) if field_of_view < 1.01 * math.tau else field_of_view
    # The parameter is often left at a default that the laser did not use, so a SICK's own counts overrule it.
    elif steps not in (180, 360) and 99 < resolution_deg * steps <= 360:
        span = resolution_deg * steps
    return _angles(-math.radians(span) / 2, math.radians(span) / steps, count)


def _reach(scans: list[_Scan]) -> float:
    """The least range that means no return."""
    reach = min([_NO_RETURN, *(scan.max_range for scan in scans if scan.max_range > 0)])
    longest = max(np.fmax.reduce(scan.ranges, initial=0.0) for scan in scans)
    return min([reach, *(ceiling for ceiling in _MILLIMETRE_CEILINGS if 0 <= longest - ceiling < 0.025)])


def _mount(path: Path, scans: list[_Scan], parameters: Parameters) -> Pose:
    """From the two poses of each scan if they keep one offset, which in a corrected log they do not."""
    some = scans[:: len(scans) // 200 + 1]
    offsets = np.array([(*s.robot.offset_of(*s.laser.point), wrap(s.laser.heading - s.robot.heading)) for s in some])
    usual = np.median(offsets, axis=0)
    steady = np.mean(np.abs(offsets - usual).max(axis=1) < _MOUNT_TOLERANCE) > 0.9
    if steady and np.abs(usual).max() > _MOUNT_TOLERANCE and math.hypot(*usual[:2]) < _FURTHEST_MOUNT:
        return Pose(*(usual.round(4) + 0.0).tolist())
    x, y, turn = (parameters.get(f"robot_frontlaser_{part}offset", 0.0) for part in ("", "side_", "angular_"))
    if math.hypot(x, y) > _FURTHEST_MOUNT:
        raise InputError(f"{path}: robot_frontlaser_offset: is over {_FURTHEST_MOUNT:g} m. Give it in metres.")
    return Pose(x, y, wrap(turn))


def _odometry(scans: list[_Scan], mount: Pose) -> list[Pose]:
    """The robot's poses. Some converters fill in only the laser's."""
    if any(any(scan.robot) for scan in scans):
        return [scan.robot for scan in scans]
    return [scan.laser.ahead(*mount.offset_of(0.0, 0.0), -mount.heading) for scan in scans]


def _times(scans: list[_Scan]) -> list[float]:
    """The sender's timestamps, by which published relations name scans; failing those, the logger's."""
    for times in ([scan.sent for scan in scans], [scan.logged for scan in scans]):
        if math.isfinite(sum(times)) and (len(times) == 1 or min(times) < max(times)):
            return times
    return [number * _UNTIMED_SECONDS for number in range(len(scans))]
