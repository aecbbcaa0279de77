"""Measuring the wheel radius and the track with a lidar, with sonars in front of a wall, or by tape."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from robot_ql.backends.connection import Connection
from robot_ql.backends.serial_robot import SerialRobot
from robot_ql.errors import InputError, RobotQLError
from robot_ql.files import atomic_write
from robot_ql.geometry import wrap
from robot_ql.hardware.calibration.by_lidar import LidarCalibration
from robot_ql.hardware.calibration.by_sonar import (
    DriveLog,
    Fit,
    find_wall,
    fit_after_first_leg,
    refit,
    turning_from_spin,
)
from robot_ql.hardware.calibration.by_tape import TAPE_ERROR, Measure, calibrate_by_tape
from robot_ql.hardware.calibration.manoeuvres import Manoeuvres
from robot_ql.hardware.errors import bridge_errors
from robot_ql.inputs import Role
from robot_ql.robot.spec import RobotFile, RobotSpec
from robot_ql.signals import interruptible
from robot_ql.yaml_files import validate

_NEAREST_START, _FURTHEST_START = 1.0, 3.5
_FURTHEST_STOP = 1.9  # further out, a cone takes in too much besides the wall
_FIRST_LEG, _NEAR_GAP, _ELBOW_ROOM = 0.45, 0.3, 0.1
_LEAST_AGREEING = 0.75
_WANTED_ERROR, _WORST_ERROR, _MOST_ROUNDS = 0.0028, 0.0033, 4
_WORST_LIDAR_ERROR = 0.01
_PLACEMENT = (
    "Put the robot on a hard floor, 1.5 to 2 m from a bare wall and facing it squarely. The wall should be "
    "flat for 1 m to each side, with nothing on the floor in between."
)


@dataclass(frozen=True)
class Calibration:
    """What `calibrate` measured."""

    robot: RobotSpec
    """The robot that was given, with what was measured."""
    left_radius: float
    right_radius: float
    error: float
    """The standard error of the radius and of the track, as a share."""

    def save(self, path: str | Path) -> None:
        fields = self.robot.model_dump(mode="json", exclude_defaults=True, exclude={"name"})
        fields |= {"wheel_radius": self.robot.wheel_radius, "track": self.robot.track}
        heading = (
            f"# wheel_radius and track were measured by `robot-ql calibrate`, to ±{100 * self.error:.1f} %.\n"
            "# Lengths are in metres. A key that is left out keeps the default robot's value.\n"
        )
        with atomic_write(Path(path), updates=Role.ROBOT) as file:
            file.write((heading + yaml.safe_dump(fields, sort_keys=False)).encode())


class _Measured(NamedTuple):
    """The sizes that one method of calibration gives."""

    left_radius: float
    right_radius: float
    track: float
    error: float
    mount: dict[str, float] | None = None


def calibrate(
    connection: Connection | str,
    robot: RobotSpec | None = None,
    *,
    may_move: Callable[[], bool],
    tell: Callable[[str], None] = lambda _: None,
    measure: Measure | None = None,
) -> Calibration:
    """Spins, drives forwards and backs away to where it stood. `tell` gets the progress.

    With a lidar, its mount is measured too. With no range sensor, `measure` asks a person.
    """
    stated = robot or RobotSpec()
    connection = Connection(connection) if isinstance(connection, str) else connection
    robot = connection.fitted(stated)
    if not (robot.lidar or robot.sonars.angles_deg or measure):
        raise InputError(
            "The robot has no range sensor to measure by. Give its lidar as `lidar=MODEL:PORT`, or measure with "
            "a tape (`measure=`)."
        )

    def ask_leave() -> None:
        if not may_move():
            raise RobotQLError("The robot was not moved, so nothing was measured.")

    with bridge_errors(), interruptible(), closing(SerialRobot(connection, robot, tell)) as serial:
        if robot.lidar:
            found = _by_lidar(serial, robot, ask_leave, tell)
        elif measure and not robot.sonars.angles_deg:
            ask_leave()
            radius, track = calibrate_by_tape(Manoeuvres(serial, robot), robot, measure)
            found = _Measured(radius, radius, track, TAPE_ERROR)
        else:
            found = _by_sonars(serial, robot, ask_leave, tell)
    radius, track = round((found.left_radius + found.right_radius) / 2, 5), round(found.track, 4)
    fields = connection.equipped(stated).model_dump()
    fields |= {"wheel_radius": radius, "track": track, "diameter": max(robot.diameter, track)}
    fields["lidar"] = fields["lidar"] | found.mount if found.mount else stated.lidar
    measured = validate(RobotFile, fields, "the measured robot")
    return Calibration(measured, found.left_radius, found.right_radius, found.error)


def _by_lidar(
    serial: SerialRobot, robot: RobotSpec, ask_leave: Callable[[], None], tell: Callable[[str], None]
) -> _Measured:
    by_lidar = LidarCalibration(Manoeuvres(serial, robot), robot)
    ask_leave()
    (left, right, track, x, y, heading), error = by_lidar.run(tell)
    if not error <= _WORST_LIDAR_ERROR:
        raise RobotQLError("The wheels and the lidar did not agree. Use a hard floor, and keep the room still.")
    mount = {"x": round(x, 3) or 0, "y": round(y, 3) or 0, "heading_deg": round(math.degrees(wrap(heading)), 1) or 0}
    return _Measured(left, right, track, error, mount)


def _by_sonars(
    serial: SerialRobot, robot: RobotSpec, ask_leave: Callable[[], None], tell: Callable[[str], None]
) -> _Measured:
    moves = Manoeuvres(serial, robot)
    ahead = _range_to_wall(moves)
    ask_leave()
    run_up = max(ahead - _FURTHEST_STOP, 0.0)
    moves.drive(run_up, robot.wheel_radius, 0.0)
    model, _, error = _drive_at_wall(Manoeuvres(serial, robot), robot, ahead - run_up, tell)
    Manoeuvres(serial, robot).drive(-run_up, robot.wheel_radius, 0.0)
    left, right = model.radius * (1 - model.mismatch), model.radius * (1 + model.mismatch)
    return _Measured(left, right, model.radius / model.turning, error)


def _range_to_wall(moves: Manoeuvres) -> float:
    ranges = moves.listen()
    if moves.front is None:
        raise RobotQLError("Calibrating needs a sonar that looks straight ahead, and the robot file has none.")
    ahead = ranges[moves.front]
    if not _NEAREST_START <= ahead <= _FURTHEST_START:
        seen = f"The nearest thing ahead is {ahead:.1f} m away." if ahead < math.inf else "No wall is ahead."
        raise RobotQLError(f"{seen} {_PLACEMENT}")
    if min(ranges) < _ELBOW_ROOM:
        raise RobotQLError(f"Something is only {min(ranges):.2f} m from the robot's side. {_PLACEMENT}")
    return ahead


def _drive_at_wall(moves: Manoeuvres, robot: RobotSpec, ahead: float, tell: Callable[[str], None]) -> Fit:
    """Spins give the heading and many ranges at each stop. They go both ways, which spares a cable."""

    def log() -> DriveLog:
        return DriveLog.of(moves.readings, robot)

    def checked(fit: Fit) -> Fit:
        if fit.agreeing < _LEAST_AGREEING:
            raise RobotQLError(f"The echoes from ahead are not those of a flat wall. {_PLACEMENT}")
        return fit

    def face(heading: float) -> None:
        moves.turn(wrap(heading - log().path(fit.model)[1][-1]), fit.model.turning)

    def go_to(distance: float) -> None:
        face(0.0)
        moves.drive(log().path(fit.model)[0][-1] - distance, fit.model.radius, fit.model.mismatch)

    def spin(turns: int) -> DriveLog:
        moves.turn(turns * math.tau, fit.model.turning)
        return log()

    tell("Spinning, to find the wall.")
    moves.turn(3 * math.tau, robot.wheel_radius / robot.track)
    turning = turning_from_spin(log())
    if turning is None:
        raise RobotQLError(
            "The view did not repeat as the robot turned. Run `robot-ql check`, and give a robot file whose "
            "counts_per_turn is right and whose wheel_radius and track are within 10 %."
        )
    fit = find_wall(log(), turning, ahead)
    if fit.agreeing < _LEAST_AGREEING:
        fit = fit._replace(model=fit.model._replace(turning=turning, heading=0.0))
        face(0.0)
    far = checked(fit).model.distance
    tell(f"The wall is {far:.2f} m away. Driving up to it, and back.")
    go_to(far - _FIRST_LEG)
    fit = checked(fit_after_first_leg(spin(-1), fit.model))
    for round_ in range(1, _MOST_ROUNDS + 1):
        go_to(robot.radius + _NEAR_GAP)
        fit = checked(refit(spin(-2), fit.model))
        go_to(far)
        if round_ < _MOST_ROUNDS and refit(log(), fit.model).radius_error > _WANTED_ERROR:
            tell("The ranges are noisy, so once more.")
            fit = checked(refit(spin(2), fit.model))
        else:
            break
    fit = checked(refit(log(), fit.model))
    face(fit.model.heading)
    if not np.isfinite(fit.radius_error) or fit.radius_error > _WORST_ERROR:
        raise RobotQLError(f"The ranges were too uneven to measure to 1 %. {_PLACEMENT}")
    return fit
