"""A run's raw readings as JSON Lines: the robot's description, then a line for each control tick."""

import base64
import json
import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.backends.logs.lines import blocks_of
from robot_ql.backends.logs.log import Log, check_size
from robot_ql.errors import InputError
from robot_ql.files import live_write
from robot_ql.robot.interface import Reading, Robot
from robot_ql.robot.spec import RobotSpec
from robot_ql.yaml_files import validate

FORMAT, VERSION = "robot-ql recording", 1
_NUMBER = "<f4"
_LARGEST_COUNT = 2**62
_log = logging.getLogger(__name__)


class Recorder:
    """A `Robot` that writes down each reading of another before passing it on."""

    def __init__(self, robot: Robot, spec: RobotSpec, write: Callable[[bytes], None]) -> None:
        self._robot, self._write = robot, write
        self._write_line({"format": FORMAT, "version": VERSION, "robot": spec.as_told().model_dump(mode="json")})

    def step(self, left: float, right: float) -> Reading:
        reading = self._robot.step(left, right)
        self._write_line(
            {
                "t": reading.time,
                "wheels": [left, right],
                "counts": [int(count) for count in reading.counts],
                "bumper": bool(reading.bumper),
                "volts": reading.volts if math.isfinite(reading.volts) else None,
                "charging": bool(reading.charging),
                "pickups": int(reading.pickups),
                "pings": _packed(reading.pings, reading.time),
                "scan": _packed(reading.scan, reading.time),
            }
        )
        return reading

    def close(self) -> None:
        self._robot.close()

    def _write_line(self, fields: dict[str, Any]) -> None:
        self._write(json.dumps(fields).encode() + b"\n")


@contextmanager
def recorded(robot: Robot, spec: RobotSpec, path: str | Path | None) -> Iterator[Robot]:
    """The robot, with its readings going straight to a file if one is given. Leaving closes the file, not the robot."""
    if path is None:
        yield robot
        return
    with live_write(Path(path)) as write:
        yield Recorder(robot, spec, write)


def is_recording(path: Path) -> bool:
    return FORMAT.encode() in next(blocks_of(path), b"")[:100]


def read_recording(path: Path) -> Log:
    """A last line that a crash cut short is left out."""
    robot: RobotSpec | None = None
    readings: list[Reading] = []
    points = 0
    lines = (line for block in blocks_of(path) for line in block.splitlines(keepends=True))
    for number, line in enumerate(lines, start=1):
        check_size(path, number - 1, points)
        if not line.strip():
            continue
        try:
            if robot is None:
                robot = _robot(path, json.loads(line))
            else:
                readings.append(_reading(json.loads(line), len(robot.sonars.angles_deg)))
                points += len(readings[-1].scan)
        except InputError:
            raise
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
            if line.endswith((b"\n", b"\r")):
                raise InputError(f"{path}: line {number}: is not a line of a recording. Remove it.") from None
            _log.warning("%s: line %d, the last, is cut short and is left out.", path, number)
    if robot is None or not readings:
        raise InputError(f"{path}: has no readings, since the run ended before its first tick. Record it again.")
    return Log(path, robot, readings)


def _robot(path: Path, header: dict[str, Any]) -> RobotSpec:
    if header["version"] != VERSION:
        raise InputError(f"{path}: is a recording of version {header['version']}, not {VERSION}. Upgrade robot-ql.")
    return validate(RobotSpec, header["robot"], f"{path}: robot")


def _reading(fields: dict[str, Any], sonars: int) -> Reading:
    time, (left, right) = float(fields["t"]), map(int, fields["counts"])
    pings, scan = _unpacked(fields["pings"], time), _unpacked(fields["scan"], time)
    known_sonars = all(0 <= sensor < sonars for sensor in pings[:, 0].tolist())
    if not (math.isfinite(time) and known_sonars and max(abs(left), abs(right)) < _LARGEST_COUNT):
        raise ValueError
    volts = math.nan if fields["volts"] is None else float(fields["volts"])
    bumper, charging = bool(fields["bumper"]), bool(fields["charging"])
    return Reading(time, (left, right), pings, bumper, volts, charging, int(fields["pickups"]), scan)


def _packed(rows: Floats, now: float) -> str:
    """Times are kept as seconds from the reading's own, which single precision holds well enough."""
    return base64.b64encode((rows - (0.0, 0.0, now)).astype(_NUMBER).tobytes()).decode()


def _unpacked(text: str, now: float) -> Floats:
    rows = np.frombuffer(base64.b64decode(text, validate=True), _NUMBER).reshape(-1, 3)
    if not (np.isfinite(rows[:, ::2]).all() and (rows[:, 1] >= 0).all()):
        raise ValueError
    return np.asarray(rows + np.array([0.0, 0.0, now]))
