"""Turning and driving by the encoders alone, with no plan, keeping every reading."""

import math
from collections.abc import Callable

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import RobotQLError
from robot_ql.motion.velocity_limiter import VelocityLimiter
from robot_ql.robot.interface import TICK_SECONDS, Reading, Robot
from robot_ql.robot.spec import RobotSpec

_SPEED, _TURN_RATE = 0.2, 1.2
_CREEP_SPEED, _SLOWING_SECONDS = 0.02, 0.4
_LISTENING_TICKS, _LOOKING_TICKS, _SETTLING_TICKS = 15, 5, 3
_AHEAD_DEG, _TOO_NEAR, _PINGS_TOO_NEAR = 10, 0.15, 2
_PATIENCE_FACTOR, _PATIENCE_SECONDS = 5, 5


class Manoeuvres:
    """Simple moves for calibration."""

    def __init__(self, robot: Robot, spec: RobotSpec) -> None:
        self._robot, self._spec, self._wheels = robot, spec, VelocityLimiter(spec)
        self.readings: list[Reading] = [robot.step(0.0, 0.0)]
        angles = [abs(math.remainder(angle, 360)) for angle in spec.sonars.angles_deg]
        self.front = angles.index(min(angles)) if min(angles, default=180) <= _AHEAD_DEG else None
        """The sensor that looks straight ahead, if there is one."""
        self._near_pings = 0

    def listen(self) -> list[float]:
        """Stand still, and give each sensor's median range."""
        for _ in range(_LISTENING_TICKS):
            self._tick(0.0, 0.0)
        pings = np.concatenate([reading.pings for reading in self.readings[-_LISTENING_TICKS:]])
        sensors = range(len(self._spec.sonars.angles_deg))
        ranges = [sorted(pings[pings[:, 0] == sensor, 1]) or [math.inf] for sensor in sensors]
        return [float(each[len(each) // 2]) for each in ranges]

    def look(self) -> Floats:
        """Stand still, and give the lidar's points."""
        for _ in range(1 + _LOOKING_TICKS):
            self._tick(0.0, 0.0)
        return np.concatenate([reading.scan for reading in self.readings[-_LOOKING_TICKS:]])

    def turn(self, radians: float, turning: float) -> None:
        """On the spot. `turning` is the wheel radius over the track."""
        spec = self._spec
        rim_metres = radians / turning / 2 * spec.wheel_radius
        self._roll(rim_metres, _TURN_RATE * spec.track / 2, lambda speed: (-speed, speed))

    def drive(self, metres: float, radius: float, mismatch: float) -> None:
        """In a straight line, on wheels of this mean radius, the right one larger by the share `mismatch`."""
        rim_metres = metres / radius * self._spec.wheel_radius
        self._roll(rim_metres, _SPEED, lambda speed: (speed / (1 - mismatch), speed / (1 + mismatch)))

    def _roll(self, metres: float, fastest: float, rims: Callable[[float], tuple[float, float]]) -> None:
        """Metres and speeds here are those of the robot file's wheels."""
        spec, first, shares = self._spec, self.readings[-1].counts, np.array(rims(1.0))
        fastest, direction = min(fastest, 0.9 * spec.top_speed), math.copysign(1, metres)
        metres_per_count = math.tau * spec.wheel_radius / spec.counts_per_turn
        for _ in range(round((_PATIENCE_SECONDS + _PATIENCE_FACTOR * abs(metres) / fastest) / TICK_SECONDS)):
            rolled = np.mean(np.subtract(self.readings[-1].counts, first) / shares) * metres_per_count
            left_to_go = direction * (metres - float(rolled))
            if left_to_go < _CREEP_SPEED * TICK_SECONDS:
                break
            self._tick(*rims(direction * min(fastest, max(left_to_go / _SLOWING_SECONDS, _CREEP_SPEED))))
        else:
            raise RobotQLError("The robot hardly moved. Put it on a hard floor, and charge its battery.")
        while self._wheels.speeds != (0.0, 0.0):
            self._tick(0.0, 0.0)
        for _ in range(_SETTLING_TICKS):
            self._tick(0.0, 0.0)

    def _tick(self, left: float, right: float) -> None:
        spec, wheels = self._spec, self._wheels
        speed = (left + right) / 2
        left, right = wheels.command(speed, (right - left) / spec.track, wheels.speeds)
        reading = self._robot.step(left / spec.wheel_radius, right / spec.wheel_radius)
        self.readings.append(reading)
        for sensor, metres, _ in reading.pings.tolist():
            if sensor == self.front:
                self._near_pings = self._near_pings + 1 if metres < _TOO_NEAR else 0
        if reading.bumper or (speed > 0 and self._near_pings >= _PINGS_TOO_NEAR):
            raise RobotQLError(
                "Something is in the robot's way, or its bumper is pressed, so it stopped. Clear the floor "
                "between it and the wall."
            )
