"""The turns that carry a plan onto itself. No sensor can tell a pose from its images under them."""

import math
from functools import lru_cache

import numpy as np
import shapely

from robot_ql.arrays import Floats
from robot_ql.floorplan.plan import Plan

_TURNS = np.radians(
    [degrees for degrees in range(1, 360) if degrees % 30 == 0 or degrees % 45 == 0 or degrees % 72 == 0]
)
# A smaller difference than this is lost in a sensor's noise.
_UNSEEN = 0.15


@lru_cache(maxsize=2)
def symmetries(plan: Plan) -> tuple[float, ...]:
    """In radians, about the middle of the floor. Keep-out zones do not count, since they cannot be seen."""
    outlines = shapely.get_coordinates(shapely.segmentize([plan.walls, *plan.obstacles], _UNSEEN))
    poses = np.column_stack([outlines, np.zeros(len(outlines))])

    def fits(turn: float) -> bool:
        points = turned(plan, poses, turn)[:, :2]
        return bool((plan.surface_distance[plan.grid.indices(points)] < _UNSEEN).all())

    return tuple(turn for turn in _TURNS.tolist() if fits(turn) and fits(-turn))


def turned(plan: Plan, poses: Floats, turn: float) -> Floats:
    cos, sin, middle = math.cos(turn), math.sin(turn), _middle(plan)
    return np.column_stack([(poses[:, :2] - middle) @ [[cos, sin], [-sin, cos]] + middle, poses[:, 2] + turn])


@lru_cache(maxsize=2)
def _middle(plan: Plan) -> Floats:
    return np.array(shapely.union_all(plan.floors).centroid.coords[0])
