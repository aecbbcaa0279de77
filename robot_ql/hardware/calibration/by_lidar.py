"""Measuring the wheels, and the lidar's place on the robot, by how the room moves between stops."""

import cmath
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from robot_ql.arrays import Floats
from robot_ql.errors import RobotQLError
from robot_ql.hardware.calibration.manoeuvres import Manoeuvres
from robot_ql.localization.icp import Cloud, Motion, cloud_of, match
from robot_ql.robot.spec import RobotSpec

_TURN, _TURNS = math.tau / 6, 6
_FIRST_LEG, _LEG, _MOST_LEGS, _ELBOW_ROOM = 0.15, 0.35, 3, 0.3
_GAP_AHEAD, _GAP_ASIDE = 0.25, 0.08
_STRAY_SHARE = 0.01
_SHIFT_NOISE, _TURN_NOISE = 0.002, 0.002
_PLACEMENT = (
    "Put the robot on a hard floor in a room, not a corridor, with 0.3 m clear all round it and 1.2 m ahead. "
    "Keep people and pets still."
)


class Geometry(NamedTuple):
    """The wheels' sizes and the lidar's mount, as the unknowns of a fit."""

    left_radius: float
    right_radius: float
    track: float
    x: float
    """The lidar's, as are `y` and `heading`."""
    y: float
    heading: float

    def lidar_motion(self, wheel_angles: Floats) -> Motion:
        left, right = (np.diff(wheel_angles, axis=0) * (self.left_radius, self.right_radius)).T
        turns = (right - left) / self.track
        shift = complex(((left + right) / 2 * np.exp(1j * (turns.cumsum() - turns / 2))).sum())
        turn, mount = float(turns.sum()), complex(self.x, self.y)
        return Motion((shift + mount * (cmath.exp(1j * turn) - 1)) / cmath.exp(1j * self.heading), turn)


class LidarCalibration:
    """A calibration by scan matching. Looks round on being made, and refuses if there is no room to move."""

    def __init__(self, moves: Manoeuvres, robot: RobotSpec) -> None:
        assert robot.lidar is not None
        self._moves, self._robot = moves, robot
        lidar, radius = robot.lidar, robot.wheel_radius
        self._stated = Geometry(radius, radius, robot.track, lidar.x, lidar.y, math.radians(lidar.heading_deg))
        self._geometry, self._error = self._stated, math.inf
        self._legs: list[tuple[Floats, Motion]] = []
        self._cloud = cloud_of(moves.look())
        gap = float(np.quantile(np.abs(self._around()), _STRAY_SHARE)) - robot.radius
        if gap < _ELBOW_ROOM:
            raise RobotQLError(f"Something is only {gap:.2f} m from the robot. {_PLACEMENT}")

    def run(self, tell: Callable[[str], None]) -> tuple[Geometry, float]:
        """The geometry, and the standard error of the wheel radius as a share."""
        tell("Turning round in steps, and back.")
        for direction in (1, -1):
            for _ in range(_TURNS):
                self._turn(direction * _TURN)
        tell("Driving forwards in steps, and back.")
        self._drive(_FIRST_LEG)
        legs = 0
        while legs < _MOST_LEGS and self._room_ahead() > _LEG + _GAP_AHEAD:
            self._drive(_LEG)
            legs += 1
        for metres in [_LEG] * legs + [_FIRST_LEG]:
            self._drive(-metres)
        if not legs:
            raise RobotQLError(f"There is too little room ahead. {_PLACEMENT}")
        return self._geometry, self._error

    def _around(self) -> Cloud:
        geometry = self._geometry
        return self._cloud * cmath.exp(1j * geometry.heading) + complex(geometry.x, geometry.y)

    def _room_ahead(self) -> float:
        points, radius = self._around(), self._robot.radius
        ahead = points.real[(points.real > 0) & (np.abs(points.imag) < radius + _GAP_ASIDE)]
        return float(np.quantile(ahead, 0.1)) - radius if len(ahead) else math.inf

    def _turn(self, radians: float) -> None:
        first, (left, right, track, *_) = len(self._moves.readings), self._geometry
        self._moves.turn(radians, (left + right) / 2 / track)
        self._measure(first, lambda due: [due._replace(turn=due.turn * share) for share in (1, 0.85, 1.15)])

    def _drive(self, metres: float) -> None:
        """The lidar may face any way, whatever the robot file says."""
        first, (left, right, *_) = len(self._moves.readings), self._geometry
        self._moves.drive(metres, (left + right) / 2, (right - left) / (right + left))
        self._measure(first, lambda due: [due._replace(shift=due.shift * 1j**way) for way in range(4)])

    def _measure(self, first: int, guesses: Callable[[Motion], list[Motion]]) -> None:
        before, self._cloud = self._cloud, cloud_of(self._moves.look())
        counts = np.array([reading.counts for reading in self._moves.readings[first - 1 :]])
        angles = counts * math.tau / self._robot.counts_per_turn
        seen = match(before, self._cloud, guesses(self._geometry.lidar_motion(angles)))
        if seen is None:
            raise RobotQLError(
                "The lidar's scans did not fit together. Run `robot-ql check`, and give a robot file whose "
                f"counts_per_turn is right and whose wheel_radius and track are within 15 %. {_PLACEMENT}"
            )
        self._legs.append((angles, seen))
        self._fit()

    def _fit(self) -> None:
        # Weak priors hold whatever the drive has not yet shown.
        stated = np.array(self._stated)
        doubts = np.array([*(0.2 * stated[:3]), 0.1, 0.1, 2.0])

        def residuals(values: Floats) -> Floats:
            geometry, misses = Geometry(*values), []
            for angles, seen in self._legs:
                due = geometry.lidar_motion(angles)
                gap = (due.shift - seen.shift) / _SHIFT_NOISE
                misses += [gap.real, gap.imag, (due.turn - seen.turn) / _TURN_NOISE]
            return np.concatenate([misses, (values - stated) / doubts])

        first_drive = len(self._legs) == 2 * _TURNS + 1  # which is the first to show the lidar's heading
        turns = (0, 2, -2) if first_drive else (0,)
        starts = [self._geometry._replace(heading=self._geometry.heading + turn) for turn in turns]
        fit = min((least_squares(residuals, each, x_scale=doubts) for each in starts), key=lambda f: f.cost)
        self._geometry = geometry = Geometry(*fit.x.tolist())
        variance = np.linalg.pinv(fit.jac.T @ fit.jac)[:2, :2].sum() * max(np.mean(fit.fun**2), 1.0)
        self._error = math.sqrt(variance) / (geometry.left_radius + geometry.right_radius)
