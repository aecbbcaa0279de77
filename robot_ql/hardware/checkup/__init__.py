"""Checking a robot's wiring before its first drive."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from firmware_bridge.drivers import Driver, Sample
from robot_ql.arrays import Floats
from robot_ql.backends.connection import OWN_DRIVER, Connection
from robot_ql.backends.lidar_filter import STARTING_TICKS, LidarFilter, blind_advice
from robot_ql.backends.serial_robot import disagreements, listen, measured_volts, name_sonar
from robot_ql.hardware.checkup.battery_test import judge_battery
from robot_ql.hardware.checkup.motor_test import MotorTest, Witness, pings_of, points_of
from robot_ql.hardware.checkup.sonar_pivot import view_changed
from robot_ql.hardware.checkup.wiring import Finding, in_general_terms
from robot_ql.hardware.errors import bridge_errors
from robot_ql.robot.spec import RobotSpec
from robot_ql.signals import interruptible

_LISTENING_TICKS = 15
_SPARE_ROOM = 0.05
_GLANCE_RADIANS, _STRAY_SHARE = 0.05, 0.02


@dataclass(frozen=True)
class Checkup:
    """What `check` found."""

    findings: list[Finding]

    @property
    def problems(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.ok]


def check_robot(
    connection: Connection | str,
    robot: RobotSpec | None = None,
    *,
    may_move: Callable[[], bool],
    witness: Witness | None = None,
) -> Checkup:
    """Listens to the sensors and then, if `may_move`, swings the robot round each wheel and back.

    The `witness` is asked only when the sensors cannot tell what moved, as on a robot with lifted wheels.
    """
    robot = robot or RobotSpec()
    connection = Connection(connection) if isinstance(connection, str) else connection
    stated, robot, senses = robot, connection.fitted(robot), connection.firmware.senses
    with bridge_errors(), interruptible(), closing(connection.open(robot)) as driver:
        findings = [
            Finding("robot-file", False, f"The robot file's {field} {problem}")
            for field, problem in disagreements(driver, robot).items()
        ] or [Finding("board", True, f"The board on {connection.port} answers, and matches the robot file.")]
        if connection.lidar:
            findings.append(_lidar(driver, robot, connection.lidar.port))
            robot = robot if findings[-1].ok else robot.model_copy(update={"lidar": None})
        elif stated.lidar:
            advice = "The robot file has a lidar, which was not tested. Give its port as `lidar=MODEL:PORT`."
            findings.append(Finding("lidar-untested", False, advice))
        still = listen(driver, _LISTENING_TICKS)
        pings, last = pings_of(still, robot), still[-1]
        parts = _battery(still, robot), _bumper(last), _dock(last)
        findings += [part for part, sense in zip(parts, ("battery", "bumper", "dock"), strict=True) if sense in senses]
        if obstacle := _in_the_way(still, robot):
            wheels = [Finding("wheels-untested", False, f"The wheels were not tested: {obstacle}")]
        elif not may_move():
            wheels = [Finding("wheels-untested", False, "The wheels were not tested.")]
        else:
            trial = MotorTest(driver, robot)
            wheels, pings = trial.run(witness), pings_of(still + trial.samples, robot)
        sensors = range(min(driver.sonars, len(robot.sonars.angles_deg)))
        sonars = [_sonar(sensor, still, pings, robot) for sensor in sensors]
    if connection.driver != OWN_DRIVER:
        wheels = [in_general_terms(finding) for finding in wheels]
    return Checkup(findings + sonars + wheels)


def _lidar(driver: Driver, robot: RobotSpec, port: str) -> Finding:
    view = LidarFilter(robot)
    for _ in range(STARTING_TICKS):
        sample = driver.step(0.0, 0.0)
        view.take(sample.scan)
        if view.fresh(sample.time):
            break
    else:
        return Finding("lidar-dead", False, blind_advice(port))
    points = points_of([driver.step(0.0, 0.0) for _ in range(_LISTENING_TICKS)], robot)
    bearings, metres = np.arctan2(points[:, 1], points[:, 0]), np.hypot(points[:, 0], points[:, 1])
    seen = []
    for name, bearing in (("ahead", 0), ("to the left", math.pi / 2)):
        there = metres[np.abs(bearings - bearing) < _GLANCE_RADIANS]
        seen.append(f"{np.median(there):.2f} m {name}" if len(there) else f"nothing {name}")
    advice = "If that is not so, correct its heading_deg in the robot file."
    return Finding("lidar", True, f"The lidar sees {' and '.join(seen)}. {advice}")


def _typical_range(pings: Floats, sensor: int) -> float:
    ranges = np.sort(pings[pings[:, 0] == sensor, 1])
    return float(ranges[len(ranges) // 2]) if len(ranges) else math.inf


def _battery(still: list[Sample], robot: RobotSpec) -> Finding:
    if math.isnan(still[-1].volts):
        return Finding("battery", True, "The board does not measure the battery, which only collecting needs.")
    volts = float(np.median([sample.volts for sample in still]))
    if math.isnan(measured_volts(still[-1], robot)):
        advice = "Switch it on, and check the divider on BATTERY_PIN. If there is none, set that to NO_PIN."
        return Finding("battery-sense-dead", False, f"The battery reads {volts:.1f} V. {advice}")
    return judge_battery(volts, robot)


def _bumper(sample: Sample) -> Finding:
    if not sample.bumper:
        return Finding("bumper", True, "The bumper is released.")
    advice = "If nothing touches it, free the switch, or flip BUMPER_NORMALLY_CLOSED in config.h."
    return Finding("bumper-stuck", False, f"The bumper is stuck pressed. {advice}")


def _dock(sample: Sample) -> Finding:
    return Finding("dock", True, f"The dock's contact is {'closed' if sample.charging else 'open'}.")


def _sonar(sensor: int, still: list[Sample], every_ping: Floats, robot: RobotSpec) -> Finding:
    name, code, at_rest = (name_sonar(robot, sensor).capitalize(), f"sonar-{sensor + 1}", pings_of(still, robot))
    if sensor in still[-1].dead_sensors or sensor not in every_ping[:, 0]:
        advice = f"Check its 5 V, its ground, its resistor, and the wire to entry {sensor + 1} of SONAR_PINS."
        return Finding(f"{code}-dead", False, f"{name} is dead: it does not respond. {advice}")
    heard = every_ping[np.isfinite(every_ping[:, 1]), 0]
    if sensor not in heard and len(heard) and view_changed(every_ping, robot):
        advice = "Check that nothing covers it, or replace it."
        return Finding(f"{code}-deaf", False, f"{name} heard no echo in any direction. {advice}")
    metres = _typical_range(at_rest, sensor)
    return Finding(code, True, f"{name} " + (f"reads {metres:.2f} m." if metres < math.inf else "has no echo."))


def _in_the_way(still: list[Sample], robot: RobotSpec) -> str | None:
    needed, pings = robot.track + _SPARE_ROOM, pings_of(still, robot)
    if robot.lidar and len(points := points_of(still, robot)):
        gap = np.quantile(np.hypot(points[:, 0], points[:, 1]), _STRAY_SHARE) - robot.radius
        if gap < needed:
            return (
                f"the lidar sees something {gap:.2f} m from the robot. Put it on open floor, with {needed:.2f} m "
                "clear all round, and check that diameter in the robot file covers all of its parts."
            )
    for sensor in range(len(robot.sonars.angles_deg)):
        if (metres := _typical_range(pings, sensor)) < needed:
            return (
                f"{name_sonar(robot, sensor)} has something at {metres:.2f} m. Put the robot on open floor, "
                f"with {needed:.2f} m clear all round, and check that the sensor does not see the robot itself."
            )
    return None
