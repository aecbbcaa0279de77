"""Every pose at which a lidar's points lie on the plan's surfaces: a correlative search, then scan matching.

It looks only at where the beams end, so chair legs, people and unknown space cost a pose no more than their own points.
"""

import math

import numpy as np

from robot_ql.arrays import Floats, Ints
from robot_ql.compiled import kernel
from robot_ql.floorplan.grid import RESOLUTION
from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Pose
from robot_ql.localization.scan_matcher import align
from robot_ql.localization.surfaces import surfaces_of

_HEADINGS = 72
_COARSE_POINTS, _FINE_POINTS, _SPACING = 40, 60, 0.1
# How far a point may lie from its surface because the pose is only one of a lattice.
_TOLERANCE, _TOLERANCE_PER_METRE = 0.25, math.pi / _HEADINGS
# In shares of the points.
_COARSE_MARGIN, _TIED_WITHIN, _MATCHED_MARGIN = 0.2, 0.05, 0.25
_MOST_MATCHED = 6000
_PRIOR = np.diag(np.array([0.15, 0.15, 0.1]) ** -2)


def matching_poses(
    plan: Plan, beams: Floats, seen_from: Pose, places: Floats, also: Floats | None
) -> tuple[Floats, bool]:
    """The poses near `places` or in `also` that fit, best first; and whether none that fits as well was left out."""
    points = _end_points(beams, seen_from)
    cells = np.column_stack(plan.grid.indices(places))
    scores = _correlate(plan.surface_distance, cells, _evenly(points, _COARSE_POINTS)).ravel()
    best = scores.max(initial=0.0)
    good = np.flatnonzero(scores > best - _COARSE_MARGIN)
    good = good[np.argsort(-scores[good], kind="stable")]
    complete = len(good) <= _MOST_MATCHED or scores[good[_MOST_MATCHED]] < best - _TIED_WITHIN
    headings, numbers = np.divmod(good[:_MOST_MATCHED], max(len(places), 1))
    guesses = np.column_stack([places[numbers], headings * math.tau / _HEADINGS])
    guesses = guesses if also is None else np.concatenate([also, guesses])
    field, points = surfaces_of(plan).field, _evenly(points, _FINE_POINTS)
    matches = [align(field, points, Pose(*guess), _PRIOR, capture=0.3, iterations=8) for guess in guesses.tolist()]
    poses = np.array([each.pose for each in matches]).reshape(-1, 3)
    shares = np.array([each.inliers for each in matches])
    order = np.argsort([each.cost for each in matches], kind="stable")
    return poses[order[shares[order] > shares.max(initial=0.0) - _MATCHED_MARGIN]], bool(complete)


def _end_points(beams: Floats, seen_from: Pose) -> Floats:
    """As seen from the robot, in order of bearing, with one to each small square of floor."""
    x, y, heading, metres = beams[np.isfinite(beams[:, 3])].T
    points = np.column_stack(seen_from.offset_of(x + metres * np.cos(heading), y + metres * np.sin(heading)))
    points = points[np.unique(np.floor(points / _SPACING), axis=0, return_index=True)[1]]
    return np.asarray(points[np.argsort(np.arctan2(points[:, 1], points[:, 0]))])


def _evenly(points: Floats, most: int) -> Floats:
    return np.asarray(points[np.linspace(0, len(points) - 1, min(most, len(points))).astype(int)])


@kernel
def _correlate(surface: Floats, cells: Ints, points: Floats) -> Floats:
    """For each heading and each cell (row, column), about the share of the points that are near a surface."""
    scores = np.zeros((_HEADINGS, len(cells)), dtype=np.float32)
    rows, columns = surface.shape
    for step in range(_HEADINGS):
        cos, sin = math.cos(step * math.tau / _HEADINGS), math.sin(step * math.tau / _HEADINGS)
        for point in range(len(points)):
            x, y = points[point, 0], points[point, 1]
            right, up = round((cos * x - sin * y) / RESOLUTION), round((sin * x + cos * y) / RESOLUTION)
            tightness, share = (_TOLERANCE + _TOLERANCE_PER_METRE * math.hypot(x, y)) ** -2, 1 / len(points)
            for cell in range(len(cells)):
                row, column = cells[cell, 0] + up, cells[cell, 1] + right
                if 0 <= row < rows and 0 <= column < columns:
                    scores[step, cell] += share * max(1 - tightness * surface[row, column] ** 2, 0.0)
    return scores
