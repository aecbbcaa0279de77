"""Simulated range sensors, with the noise of the real things."""

import math
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats, Ints
from robot_ql.compiled import kernel
from robot_ql.floorplan.world import World
from robot_ql.geometry import Pose
from robot_ql.localization.odometry import lidar_mount, place_beams, sonar_mounts
from robot_ql.simulation.raycast import surfaces_of

_RAY_SPACING_DEG = 4.2
# A sonar's rays start just inside the rim, so that they still strike a wall that the robot is touching.
_SONAR_INSET, _SONAR_SHORTEST = 0.01, 0.02
_NOISE_BLOCK = 4096


class _Flaws(NamedTuple):
    """One kind of range sensor's limits and noise."""

    inset: float
    shortest: float
    longest: float
    blind_within: float
    sigma: float
    sigma_share: float
    outliers: float
    dropouts: float


class RangeSensor:
    """A robot's sonars, each the nearest echo of a fan of rays; or its lidar."""

    def __init__(self, world: World, rng: np.random.Generator, lidar: bool) -> None:
        robot = world.robot
        sonars, faults = robot.sonars, robot.imperfections
        self._surfaces, self._rng, self._spinning = surfaces_of(world), rng, lidar
        self._noise = np.empty((0, 3))
        if lidar and (spec := robot.lidar):
            self._mounts, self._fan, self._least_cos = lidar_mount(spec), np.zeros(1), 0.0
            reach = 0.0, spec.min_range, spec.max_range, spec.min_range
            noise = faults.lidar_noise, faults.range_error, faults.lidar_outliers, faults.lidar_dropouts
        else:
            self._mounts = sonar_mounts(robot, robot.radius - _SONAR_INSET)
            side = math.ceil(sonars.cone_deg / 2 / _RAY_SPACING_DEG)
            self._fan = np.radians(np.linspace(-1, 1, 2 * side + 1) * sonars.cone_deg / 2)
            self._least_cos = math.cos(math.radians(sonars.max_incidence_deg))
            reach = _SONAR_INSET, _SONAR_SHORTEST, sonars.max_range, -math.inf
            noise = faults.range_noise, faults.range_error, faults.outliers, 0
        self._flaws = _Flaws(*map(float, reach + noise))

    def measure(self, pings: Floats, pose: Pose, now: float, speed: float, turn_rate: float, solid: Ints) -> None:
        """Fill in the ranges of pings (sensor or angle, range, time) that were fired on the way to `pose`."""
        flaws = self._flaws
        beams = place_beams(pings, self._mounts, pose[:], now, speed, turn_rate, self._spinning)
        ranges = self._surfaces.echoes(beams, self._fan, flaws.longest + flaws.inset, self._least_cos, solid)
        if len(self._noise) < len(pings):
            count = max(_NOISE_BLOCK, len(pings))
            self._noise = np.column_stack([self._rng.standard_normal(count), self._rng.random((count, 2))])
        _spoil(pings, ranges, self._noise, *flaws)
        self._noise = self._noise[len(pings) :]


@kernel
def _spoil(
    pings: Floats,
    ranges: Floats,
    noise: Floats,
    inset: float,
    shortest: float,
    longest: float,
    blind_within: float,
    sigma: float,
    sigma_share: float,
    outliers: float,
    dropouts: float,
) -> None:
    for number in range(len(pings)):
        distance = ranges[number] - inset
        if noise[number, 1] < outliers:
            distance = shortest + noise[number, 2] * (longest - shortest)
        elif noise[number, 1] > 1 - dropouts or distance < blind_within:
            distance = np.inf
        elif distance < np.inf:
            distance += noise[number, 0] * math.sqrt(sigma**2 + (sigma_share * distance) ** 2)
        pings[number, 1] = np.inf if distance > longest else max(distance, shortest)
