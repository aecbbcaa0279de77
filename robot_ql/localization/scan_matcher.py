"""Scan matching: Gauss-Newton alignment of points to a distance field.

Each cell of the field names the nearest surface element (surfel), a point with a normal. Distances are measured to
the surfel's line, so they are finer than the cells, and a bare wall says nothing about motion along itself.
"""

import math
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats, Ints
from robot_ql.compiled import inlined, kernel
from robot_ql.geometry import Point, Pose

NO_SURFEL = -1
_NO_PRIOR = np.zeros((3, 3))
_SETTLED_METRES, _SETTLED_RADIANS = 1e-3, 2e-4
_DAMPING = 1.0
_THIN_WALL = 0.12


class DistanceField(NamedTuple):
    """Surfaces, and for each cell of a grid the nearest of them."""

    nearest: Ints
    """int32 [row, column], with row 0 at the bottom: a row of `surfels`, or NO_SURFEL if none is within reach."""
    surfels: Floats
    """A row for each: x, y and the unit normal. A zero normal makes it a point, and not a piece of a line."""
    origin: Point
    resolution: float
    one_sided: bool
    """Each normal points to the side from which its surfel can be seen, which keeps a thin wall's faces apart."""


class Match(NamedTuple):
    """Where a scan fits best."""

    pose: Pose
    information: Floats
    """The inverse covariance of x, y and heading, from the points alone. It is singular in a bare corridor."""
    inliers: float
    """The share of the points that lie within twice `sigma` of a surface."""
    cost: float
    """What was minimised: about the negative log likelihood, with the prior. It ranks matches of the same points."""


def field_of_surfels(surfels: Floats, resolution: float, reach: float, one_sided: bool = True) -> DistanceField:
    """The field within `reach` metres of some surfels."""
    if not len(surfels):
        return DistanceField(np.full((1, 1), NO_SURFEL, np.int32), np.empty((0, 4)), (0.0, 0.0), resolution, one_sided)
    surfels = np.ascontiguousarray(surfels[:, :4], dtype=float)
    nearest, left, bottom = _nearest_surfels(surfels, resolution, reach)
    return DistanceField(nearest, surfels, (left, bottom), resolution, one_sided)


def align(
    field: DistanceField,
    points: Floats,
    guess: Pose,
    prior: Floats | None = None,
    prior_mean: Pose | None = None,
    *,
    sigma: float = 0.05,
    capture: float = 0.2,
    iterations: int = 20,
) -> Match:
    """The pose near `guess` that lays `points` (rows of forward and left, from that pose) on the field's surfaces.

    `prior` is the 3 × 3 information of a Gaussian about `prior_mean`, or else about `guess`. The weights are
    Geman-McClure's, whose scale starts at `capture` metres and shrinks to twice `sigma`, a point's error.
    With no `iterations`, the guess is only scored.
    """
    information = np.empty((3, 3))
    x, y, heading, inliers, cost = align_kernel(
        *field,
        points,
        guess[:],
        _NO_PRIOR if prior is None else prior,
        (prior_mean or guess)[:],
        sigma,
        capture,
        iterations,
        information,
    )
    return Match(Pose(x, y, heading), information, inliers, cost)


@kernel
def stamp(
    nearest: Ints, surfels: Floats, first: int, last: int, origin: Point, resolution: float, reach: float
) -> None:
    """Enter the surfels from `first` up to `last` in the cells within reach to which they are the nearest."""
    cells = reach / resolution
    for number in range(first, last):
        x, y = surfels[number, 0], surfels[number, 1]
        across, up = (x - origin[0]) / resolution, (y - origin[1]) / resolution
        for row in range(max(int(up - cells + 0.5), 0), min(int(up + cells + 0.5), nearest.shape[0])):
            cell_y = origin[1] + (row + 0.5) * resolution
            for column in range(max(int(across - cells + 0.5), 0), min(int(across + cells + 0.5), nearest.shape[1])):
                cell_x, other = origin[0] + (column + 0.5) * resolution, nearest[row, column]
                rival = np.inf
                if other != NO_SURFEL:
                    rival = (cell_x - surfels[other, 0]) ** 2 + (cell_y - surfels[other, 1]) ** 2
                if (cell_x - x) ** 2 + (cell_y - y) ** 2 < rival:
                    nearest[row, column] = number


@kernel
def _nearest_surfels(surfels: Floats, resolution: float, reach: float) -> tuple[Ints, float, float]:
    left, bottom = surfels[:, 0].min() - reach, surfels[:, 1].min() - reach
    rows = int((surfels[:, 1].max() + reach - bottom) / resolution) + 1
    columns = int((surfels[:, 0].max() + reach - left) / resolution) + 1
    nearest = np.full((rows, columns), NO_SURFEL, np.int32)
    stamp(nearest, surfels, 0, len(surfels), (left, bottom), resolution, reach)
    return nearest, left, bottom


@inlined
def _surfel_at(nearest: Ints, across: float, up: float) -> int:
    number = NO_SURFEL
    if 0 <= across < nearest.shape[1] and 0 <= up < nearest.shape[0]:
        number = nearest[int(up), int(across)]
    return number


@kernel
def align_kernel(
    nearest: Ints,
    surfels: Floats,
    origin: Point,
    resolution: float,
    one_sided: bool,
    points: Floats,
    guess: tuple[float, float, float],
    prior: Floats,
    mean: tuple[float, float, float],
    sigma: float,
    capture: float,
    iterations: int,
    information: Floats,
) -> tuple[float, float, float, float, float]:
    x, y, heading = guess
    per_metre, finest = 1 / resolution, 2 * sigma
    scale, cost, inliers = max(capture, finest), 0.0, 0
    for iteration in range(iterations + 1):
        if iteration == iterations:
            scale = finest
        cos, sin, per_scale = math.cos(heading), math.sin(heading), 1 / scale**2
        xx = xy = xt = yy = yt = tt = gx = gy = gt = fit = 0.0
        inliers = 0
        for point in range(len(points)):
            arm_x = cos * points[point, 0] - sin * points[point, 1]
            arm_y = sin * points[point, 0] + cos * points[point, 1]
            across, up = (x + arm_x - origin[0]) * per_metre, (y + arm_y - origin[1]) * per_metre
            number = _surfel_at(nearest, across, up)
            if number == NO_SURFEL:
                continue
            nx, ny = surfels[number, 2], surfels[number, 3]
            if one_sided and nx * arm_x + ny * arm_y > 0:  # the far face of a wall: look for the near one
                number = _surfel_at(nearest, across - nx * _THIN_WALL * per_metre, up - ny * _THIN_WALL * per_metre)
                if number == NO_SURFEL:
                    continue
                nx, ny = surfels[number, 2], surfels[number, 3]
                if nx * arm_x + ny * arm_y > 0:
                    continue
            off_x, off_y = x + arm_x - surfels[number, 0], y + arm_y - surfels[number, 1]
            if nx == 0 and ny == 0:
                length = math.sqrt(off_x**2 + off_y**2) + 1e-12
                nx, ny = off_x / length, off_y / length
            gap, lever = nx * off_x + ny * off_y, ny * arm_x - nx * arm_y
            closeness = 1 / (1 + gap * gap * per_scale)
            weight = closeness * closeness
            fit += closeness
            inliers += abs(gap) < finest
            wx, wy, wt = weight * nx, weight * ny, weight * lever
            xx, xy, xt = xx + wx * nx, xy + wx * ny, xt + wx * lever
            yy, yt, tt = yy + wy * ny, yt + wy * lever, tt + wt * lever
            gx, gy, gt = gx + wx * gap, gy + wy * gap, gt + wt * gap

        unit = 1 / sigma**2
        information[0, 0], information[1, 1], information[2, 2] = xx * unit, yy * unit, tt * unit
        information[0, 1] = information[1, 0] = xy * unit
        information[0, 2] = information[2, 0] = xt * unit
        information[1, 2] = information[2, 1] = yt * unit
        dx, dy, dt = x - mean[0], y - mean[1], (heading - mean[2] + math.pi) % math.tau - math.pi
        px = prior[0, 0] * dx + prior[0, 1] * dy + prior[0, 2] * dt
        py = prior[1, 0] * dx + prior[1, 1] * dy + prior[1, 2] * dt
        pt = prior[2, 0] * dx + prior[2, 1] * dy + prior[2, 2] * dt
        cost = ((len(points) - fit) * scale**2 * unit + px * dx + py * dy + pt * dt) / 2
        if iteration == iterations:
            break
        step_x, step_y, turn = _solve(information, prior, gx * unit + px, gy * unit + py, gt * unit + pt)
        x, y, heading = x - step_x, y - step_y, heading - turn
        if scale == finest and max(abs(step_x), abs(step_y)) < _SETTLED_METRES and abs(turn) < _SETTLED_RADIANS:
            break
        scale = max(scale * 0.7, finest)
    return x, y, (heading + math.pi) % math.tau - math.pi, inliers / max(len(points), 1), cost


@inlined
def _solve(information: Floats, prior: Floats, gx: float, gy: float, gt: float) -> tuple[float, float, float]:
    """The damped normal equations, by elimination."""
    xx, xy, xt = information[0, 0] + prior[0, 0], information[0, 1] + prior[0, 1], information[0, 2] + prior[0, 2]
    yy, yt, tt = information[1, 1] + prior[1, 1], information[1, 2] + prior[1, 2], information[2, 2] + prior[2, 2]
    xx += _DAMPING
    yy, yt, tt = yy + _DAMPING - xy * xy / xx, yt - xy * xt / xx, tt + _DAMPING - xt * xt / xx
    gy, gt = gy - xy * gx / xx, gt - xt * gx / xx
    turn = (gt - yt * gy / yy) / (tt - yt * yt / yy)
    step_y = (gy - yt * turn) / yy
    return (gx - xy * step_y - xt * turn) / xx, step_y, turn
