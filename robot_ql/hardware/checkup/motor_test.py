"""Powering one motor at a time, to see what turns and what counts."""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from firmware_bridge.drivers import Driver, Sample
from firmware_bridge.errors import WheelFaultError
from robot_ql.arrays import Floats
from robot_ql.backends.lidar_filter import LidarFilter, on_robot
from robot_ql.hardware.checkup.lidar_pivot import find_scan_pivot, scan_changed
from robot_ql.hardware.checkup.sonar_pivot import LEFT, RIGHT, Pivot, find_pivot, view_changed
from robot_ql.hardware.checkup.steady_swing import steadied
from robot_ql.hardware.checkup.wiring import SIDES, Finding, Response, diagnose
from robot_ql.robot.interface import TICK_SECONDS
from robot_ql.robot.spec import RobotSpec

_SPIN_UP_TICKS, _SETTLING_TICKS = 3, 5
_FEWEST_TICKS, _UNCOUNTED_TICKS, _MOST_TICKS = 40, 60, 150
# The board takes half power for a stall if that side's encoder does not count for 0.5 s, so each is tried for a tick.
_TRIED_POWERS = (*(percent / 100 for percent in range(10, 50, 2)), 0.54, 0.6)
_STARTED_RADIANS, _STARTED_COUNTS = 0.02, 2
_LEAST_POWER, _POWER_TO_SPARE, _UNCOUNTED_POWER = 0.4, 0.1, 0.49
_MOST_TICKS_A_COMMAND = 2.5
_RETURN_SHARE, _SLOWING_SECONDS, _CREEP, _NEAR_ENOUGH = 0.8, 0.35, 0.6, 0.06
_WRONG_WAY = 2.0  # radians

Witness = Callable[[], Pivot | None]
"""Says which wheel has just turned and which way, or None if neither did."""


def pings_of(samples: list[Sample], robot: RobotSpec) -> Floats:
    rows = np.array([ping for sample in samples for ping in sample.pings], dtype=float).reshape(-1, 3)
    return rows[rows[:, 0] < len(robot.sonars.angles_deg)]


def points_of(samples: list[Sample], robot: RobotSpec) -> Floats:
    """See `on_robot`."""
    return on_robot(LidarFilter(robot).take(np.concatenate([sample.scan for sample in samples])), robot)


class MotorTest:
    """The test of each motor output in turn."""

    def __init__(self, driver: Driver, robot: RobotSpec) -> None:
        self._driver, self._robot = driver, robot
        self.samples = [driver.step(0.0, 0.0)]
        self._bumper_stuck = self.samples[0].bumper

    def run(self, witness: Witness | None) -> list[Finding]:
        """Swing round each wheel with no speed loop. If all is well, swing back with it."""
        responses, starts = [], []
        for output in (LEFT, RIGHT):
            before = self.samples[-1]
            starts.append(start := self._starting_power(output))
            own_encoder = np.abs(self._radians_since(before)).argmax() == output
            most = _TRIED_POWERS[-1] if own_encoder else _UNCOUNTED_POWER
            power = min(max(start + _POWER_TO_SPARE, _LEAST_POWER), most) if start else _UNCOUNTED_POWER
            swing = [] if self._bumped() else self._swing(output, power)
            if self._bumped():
                advice = "The robot bumped into something, so the wheel test stopped. Give it more room."
                return [Finding("wheels-untested", False, advice)]
            self._settle()
            responses.append(self._response(steadied(swing), witness))
        findings = diagnose((responses[LEFT], responses[RIGHT]), self._robot)
        if all(finding.ok for finding in findings) and not self._bumper_stuck:
            for wheel in (RIGHT, LEFT):
                if not self._swing_back(wheel):
                    side = SIDES[wheel]
                    advice = f"Check the wire on {side.upper()}_DIR_PIN, and MOTOR_DRIVER in config.h."
                    return [Finding(f"{side}-no-reverse", False, f"The {side} wheel cannot reverse. {advice}")]
            left, right = (f"{100 * (start or 0):.0f} %" for start in starts)
            message = f"The left motor starts at about {left} power, and the right at {right}."
            findings += [Finding("starting-power", True, message)] * all(starts)
        return findings

    @property
    def _sign(self) -> int:
        return -1 if self._bumper_stuck else 1  # the board refuses to go forwards against the bumper

    def _bumped(self) -> bool:
        return self.samples[-1].bumper and not self._bumper_stuck

    def _radians_since(self, first: Sample, last: Sample | None = None) -> Floats:
        counts = np.subtract((last or self.samples[-1]).counts, first.counts)
        return np.asarray(counts * math.tau / self._robot.counts_per_turn)

    def _power(self, output: int, share: float) -> float:
        """For one tick. Gives the ticks' worth of time for which the motor ran, which is more on a slow host."""
        share *= self._sign
        self.samples.append(self._driver.step_power(share * (output == LEFT), share * (output == RIGHT)))
        return min((self.samples[-1].time - self.samples[-2].time) / TICK_SECONDS, _MOST_TICKS_A_COMMAND)

    def _starting_power(self, output: int) -> float | None:
        """The least share of full power at which an encoder counts."""
        self.samples.append(first := self._driver.step(0.0, 0.0))
        started = max(_STARTED_RADIANS, _STARTED_COUNTS * math.tau / self._robot.counts_per_turn)
        # One more tick shows what the highest did, on a host or a board that is slow.
        highest = 0.0
        for power in (*_TRIED_POWERS, _UNCOUNTED_POWER):
            self._power(output, power)
            highest = max(highest, power)
            if self._bumped() or np.abs(self._radians_since(first)).max() >= started:
                return highest
        return None

    def _swing(self, output: int, power: float) -> list[Sample]:
        """About a whole circle. Gives the samples that were taken once the wheel was up to speed."""
        first, begins, ticks = self.samples[-1], len(self.samples), 0.0
        circle = math.tau * self._robot.track / self._robot.wheel_radius
        while ticks < _MOST_TICKS:
            ticks += self._power(output, power)
            turned = np.abs(self._radians_since(first)).max() / circle
            uncounted = ticks >= _UNCOUNTED_TICKS and turned < 0.05
            if self._bumped() or uncounted or (ticks >= _FEWEST_TICKS and turned > 0.98):
                break
        return self.samples[begins + _SPIN_UP_TICKS :]

    def _response(self, swing: list[Sample], witness: Witness | None) -> Response:
        robot, seconds = self._robot, swing[-1].time - swing[0].time
        left, right = (self._sign * self._radians_since(swing[0], swing[-1])).tolist()
        counted_rate = max(abs(left), abs(right)) / seconds * robot.wheel_radius / robot.track
        pings = pings_of(swing, robot)
        pivot, moved = find_pivot(pings, robot, counted_rate), view_changed(pings, robot)
        if pivot is None and robot.lidar:
            points = points_of(swing, robot)
            pivot, moved = find_scan_pivot(points, robot), moved or scan_changed(points)
        if pivot is None and witness:
            pivot = witness()
            moved = pivot is not None
        if pivot and self._sign < 0:
            pivot = pivot._replace(forwards=not pivot.forwards)
        return Response((left, right), seconds, moved, pivot)

    def _swing_back(self, wheel: int) -> bool:
        robot, speed = self._robot, 0.0
        fastest = _RETURN_SHARE * robot.top_speed / robot.wheel_radius
        step = robot.acceleration * TICK_SECONDS / robot.wheel_radius
        whole = left_to_go = float(self._radians_since(self.samples[0])[wheel])
        with suppress(WheelFaultError):
            for _ in range(_FEWEST_TICKS + round(3 * whole / fastest / TICK_SECONDS)):
                speed = min(speed + step, fastest, max(left_to_go / _SLOWING_SECONDS, _CREEP))
                self.samples.append(self._driver.step(-speed * (wheel == LEFT), -speed * (wheel == RIGHT)))
                left_to_go = float(self._radians_since(self.samples[0])[wheel])
                if not _NEAR_ENOUGH < left_to_go < whole + _WRONG_WAY:
                    break
            self._settle()
        return left_to_go <= _NEAR_ENOUGH

    def _settle(self) -> None:
        self.samples += [self._driver.step(0.0, 0.0) for _ in range(_SETTLING_TICKS)]
