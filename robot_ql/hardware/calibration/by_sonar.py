"""The wheels' sizes that best explain a drive in front of one flat wall.

The wall lies across the x axis. The robot starts at x = -distance, turned by `heading` from facing it.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from robot_ql.arrays import Bools, Floats
from robot_ql.robot.interface import Reading
from robot_ql.robot.spec import RobotSpec

# Only echoes from so squarely, and from so near the robot's line, are taken to come from the wall.
_MOST_INCIDENCE, _HALF_WIDTH = math.radians(55), 0.6
# A real sonar often misses a wall at a steeper slant, which does not count against the wall.
_SURE_INCIDENCE = math.radians(35)
_NOISE, _AGREEING_METRES, _AGREEING_SHARE = 0.03, 0.07, 0.02
_MOST_ERROR, _MOST_ASKEW = 0.2, math.radians(30)
_MOST_DISAGREEMENT = 0.2
_CONE_DOUBT = math.radians(2)


class WallModel(NamedTuple):
    """The wheels' errors and the wall's position, as the unknowns of a fit."""

    radius: float
    """The mean of the two wheels'."""
    mismatch: float
    """The right wheel is larger than the mean by this share, and the left one smaller."""
    turning: float
    """Radius over track."""
    distance: float
    heading: float
    half_cone: float


class Fit(NamedTuple):
    """A fitted wall model, with how well it fits."""

    model: WallModel
    agreeing: float
    """The share of the pings at the wall that the model explains."""
    radius_error: float
    """A standard error, as a share."""


@dataclass(frozen=True)
class DriveLog:
    """A drive as arrays."""

    robot: RobotSpec
    times: Floats
    wheel_angles: Floats
    pings: Floats

    @classmethod
    def of(cls, readings: list[Reading], robot: RobotSpec) -> "DriveLog":
        angles = np.array([reading.counts for reading in readings]) * math.tau / robot.counts_per_turn
        pings = np.concatenate([reading.pings for reading in readings])
        return cls(robot, np.array([reading.time for reading in readings]), angles - angles[0], pings)

    def path(self, model: WallModel) -> tuple[Floats, Floats]:
        """The distance from the wall, and the heading, at each reading."""
        left, right = (self.wheel_angles * (1 - model.mismatch, 1 + model.mismatch)).T
        headings = model.heading + (right - left) * model.turning
        steps = np.diff(left + right) / 2 * model.radius * np.cos((headings[1:] + headings[:-1]) / 2)
        return model.distance - np.concatenate([[0], steps.cumsum()]), headings

    def predict(self, model: WallModel, most_incidence: float = _MOST_INCIDENCE) -> tuple[Floats, Bools]:
        """Each ping's range to the wall, and whether it was aimed at the wall."""
        distances, headings = (np.interp(self.pings[:, 2], self.times, each) for each in self.path(model))
        aims = headings + np.radians(self.robot.sonars.angles_deg)[self.pings[:, 0].astype(int)]
        askew = np.abs((aims + math.pi) % math.tau - math.pi)
        gaps, incidence = (distances - self.robot.radius * np.cos(askew), (askew - model.half_cone).clip(0, 1.4))
        aimed = (incidence < most_incidence) & (gaps * np.tan(incidence) < _HALF_WIDTH)
        return gaps / np.cos(incidence), aimed & np.isfinite(self.pings[:, 1])


def turning_from_spin(log: DriveLog) -> float | None:
    """Radius over track, from a spin of two turns or more: each sensor's view repeats after a whole turn."""
    robot = log.robot
    spun = np.interp(log.pings[:, 2], log.times, log.wheel_angles[:, 1] - log.wheel_angles[:, 0])
    ranges = log.pings[:, 1].clip(max=robot.sonars.max_range)
    views = [(spun[own], ranges[own]) for own in (log.pings[:, 0] == each for each in set(log.pings[:, 0]))]

    def disagreement(turning: float) -> float:
        gaps = np.concatenate([seen - np.interp(at + math.tau / turning, at, seen, right=np.nan) for at, seen in views])
        return float(np.nanmean(np.abs(gaps).clip(max=_MOST_DISAGREEMENT)))

    candidates = robot.wheel_radius / robot.track * np.linspace(1 - _MOST_ERROR, 1 + _MOST_ERROR, 401)
    costs = np.array([disagreement(each) for each in candidates])
    return float(candidates[costs.argmin()]) if costs.min() < 0.8 * np.median(costs) else None


def find_wall(log: DriveLog, turning: float, ahead: float) -> Fit:
    """From a spin on the spot, with a sensor's range straight `ahead` as the first guess."""
    robot = log.robot
    guess = WallModel(robot.wheel_radius, 0, turning, 0, 0, math.radians(robot.sonars.cone_deg) / 2)
    guesses = [
        guess._replace(distance=ahead * share + robot.radius, heading=heading)
        for heading in np.linspace(-_MOST_ASKEW, _MOST_ASKEW, 21)
        for share in np.linspace(0.91, 1.03, 7)
    ]
    return refit(log, max(guesses, key=lambda model: _agreeing(log, model)))


def fit_after_first_leg(log: DriveLog, model: WallModel) -> Fit:
    """The first leg may have curved far from the guess, so the fit needs a good place to start."""
    guesses = [
        model._replace(radius=model.radius * scale, mismatch=mismatch)
        for scale in np.linspace(1 - _MOST_ERROR, 1 + _MOST_ERROR, 9)
        for mismatch in np.linspace(-0.08, 0.08, 17)
    ]
    return refit(log, max(guesses, key=lambda each: _agreeing(log, each)))


def refit(log: DriveLog, model: WallModel) -> Fit:
    robot, measured = log.robot, log.pings[:, 1]
    # Weak priors hold whatever the drive has not yet shown, and the cone near its stated width.
    prior = np.array(model._replace(half_cone=math.radians(robot.sonars.cone_deg) / 2))
    doubts = np.array([0.3 * model.radius, 0.2, 0.1 * model.turning, 1, 1, _CONE_DOUBT])
    # Without bounds a corner passes for a wall that is seen through a very wide cone.
    centre = np.array([robot.wheel_radius, 0, model.turning, model.distance, 0, prior[-1]])
    reach = np.array([0.25 * centre[0], 0.1, 0.05 * centre[2], 1, _MOST_ASKEW, 2 * _CONE_DOUBT])
    bounds = centre - reach, centre + reach

    def residuals(values: Floats, used: Bools) -> Floats:
        misses = (log.predict(WallModel(*values))[0] - measured)[used]
        return np.concatenate([misses / _NOISE, (values - prior) / doubts])

    for _ in range(3):
        used = log.predict(model)[1]
        start = np.clip(model, *bounds)
        solution = least_squares(
            residuals, start, bounds=bounds, x_scale=doubts, loss="cauchy", f_scale=2.5, args=(used,)
        )
        model = WallModel(*solution.x.tolist())
    spread = 1.48 * np.median(np.abs(solution.fun))
    error = spread * math.sqrt(np.linalg.pinv(solution.jac.T @ solution.jac)[0, 0]) / abs(model.radius)
    return Fit(model, _agreeing(log, model), float(error))


def _agreeing(log: DriveLog, model: WallModel) -> float:
    expected, aimed = log.predict(model, _SURE_INCIDENCE)
    near = np.abs(expected - log.pings[:, 1]) < _AGREEING_METRES + _AGREEING_SHARE * expected
    return float((near & aimed).sum() / max(aimed.sum(), 1))
