"""A simulated robot that is driven by a speed and a turn rate, and gives its readings in a handy form."""

import math
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.geometry import Pose
from robot_ql.localization.localizer import Localizer
from robot_ql.motion.velocity_limiter import VelocityLimiter
from robot_ql.robot.interface import TICK_SECONDS, Reading
from robot_ql.robot.spec import RobotSpec
from robot_ql.simulation.robot import SimulatedRobot
from robot_ql.simulation.simulator import Simulator

_MOST_LIDAR_BEAMS = 360


class Senses(NamedTuple):
    """All that the robot knows at the end of a tick. None of it is the simulator's truth."""

    ranges: Floats
    """Each beam's latest reading in metres, which with no echo is its sensor's `max_range`."""
    angles: Floats
    """Each beam's direction, in radians to the left of straight ahead."""
    bumper: bool
    speed: float
    turn_rate: float
    """With `speed`, by the encoders: metres a second, and radians a second to the left."""
    estimate: Pose
    """The localiser's, which was told the start."""
    reading: Reading
    """The raw one: encoder counts, pings, lidar points, volts, the dock's contact and the pickup counter."""

    @property
    def ahead(self) -> float:
        """The range of the beam that points most nearly straight ahead."""
        return float(self.ranges[np.abs(self.angles).argmin()]) if len(self.ranges) else math.inf


def beams_of(robot: RobotSpec, lidar_beams: int) -> tuple[Floats, Floats]:
    """Each beam's direction and reach: the sonars, then the lidar's, evenly from straight ahead round to the left."""
    if not isinstance(lidar_beams, int | np.integer) or not 1 <= lidar_beams <= _MOST_LIDAR_BEAMS:
        raise InputError(f"`lidar_beams=`: give a whole number from 1 to {_MOST_LIDAR_BEAMS}.")
    beams = [(angle, robot.sonars.max_range) for angle in robot.sonars.angles_deg]
    if robot.lidar:
        beams += [(360 * beam / lidar_beams, robot.lidar.max_range) for beam in range(lidar_beams)]
    angles = np.radians([math.remainder(angle, 360) for angle, _ in beams])
    return angles, np.array([reach for _, reach in beams], dtype=float)


class SensedRobot:
    """A `Robot` that keeps its `senses` up to date, whoever drives it. It first stands until every beam has a range."""

    def __init__(self, simulator: Simulator, start: Pose, lidar_beams: int) -> None:
        plan = simulator.world.plan
        self._spec = spec = plan.robot
        self._angles, self._reach = beams_of(spec, lidar_beams)
        self._ranges, self._lidar_beams = self._reach.copy(), lidar_beams
        self._robot, self._limiter = SimulatedRobot(simulator), VelocityLimiter(spec)
        first = self._robot.step(0.0, 0.0)
        self._localizer = Localizer(plan, start, first)
        self._take(first)
        one_round = len(spec.sonars.angles_deg) * spec.sonars.ping_seconds
        one_turn = 1 / spec.lidar.turns_per_second if spec.lidar else 0.0
        late = simulator.world.imperfections.latency_ticks
        for _ in range(math.ceil(max(one_round, one_turn) / TICK_SECONDS) + late):
            self.step(0.0, 0.0)

    def command(self, speed: float, turn_rate: float) -> None:
        """One tick, within the robot's speeds and acceleration. Nothing brakes for what is in the way."""
        left, right = self._limiter.command(speed, turn_rate, self._localizer.wheel_speeds)
        self.step(left / self._spec.wheel_radius, right / self._spec.wheel_radius)

    def halt(self) -> None:
        while any(self._limiter.speeds):
            self.command(0.0, 0.0)

    def step(self, left: float, right: float) -> Reading:
        reading = self._robot.step(left, right)
        self._localizer.update(reading)
        self._take(reading)
        return reading

    def close(self) -> None:
        self._robot.close()

    def _take(self, reading: Reading) -> None:
        spec, ranges, pings, scan = self._spec, self._ranges.copy(), reading.pings, reading.scan
        ranges[pings[:, 0].astype(int)] = pings[:, 1]
        if spec.lidar:
            count = self._lidar_beams
            at = (scan[:, 0] + math.radians(spec.lidar.heading_deg)) / math.tau * count
            spacing = count * spec.lidar.turns_per_second / spec.lidar.points_per_second
            # Only the point that lies along a beam counts. The nearest of a sector would often be an outlier.
            along = np.abs(at - np.rint(at)) <= spacing / 2
            ranges[len(spec.sonars.angles_deg) + np.rint(at[along]).astype(int) % count] = scan[along, 1]
        self._ranges = np.minimum(ranges, self._reach)
        left, right = self._localizer.wheel_speeds
        beams = self._ranges.copy(), self._angles.copy()
        motion = (left + right) / 2, (right - left) / spec.track
        self.senses = Senses(*beams, reading.bumper, *motion, self._localizer.pose, reading)
