"""The plan's surfaces, as the scan matcher takes them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from robot_ql.arrays import Floats
from robot_ql.floorplan.grid import RESOLUTION
from robot_ql.floorplan.plan import Plan
from robot_ql.localization.scan_matcher import DistanceField, field_of_surfels

DEPTH_STEP = 0.01
_DEEPEST, _REACH = 0.07, 0.4


class Surfaces(NamedTuple):
    """A distance field, and its surfels at each depth that a map's walls may really have.

    A plan's wall begins where the free floor ends. A SLAM map blurs a wall over two or three pixels, so the real
    surface lies some centimetres behind that edge. How far depends on the map, so the tracker measures it.
    """

    field: DistanceField
    by_depth: Floats
    """[depth in steps of DEPTH_STEP, surfel]. A drawn plan has only the depth 0."""


@lru_cache(maxsize=2)
def surfaces_of(plan: Plan) -> Surfaces:
    walls, others = _surfels([plan.walls]), _surfels([plan.dock, *plan.obstacles])
    depths = np.arange(0, _DEEPEST + DEPTH_STEP / 2, DEPTH_STEP) if plan.map_walls is not None else np.zeros(1)
    by_depth = np.tile(np.concatenate([walls, others]), (len(depths), 1, 1))
    by_depth[:, : len(walls), :2] -= depths[:, None, None] * walls[:, 2:]
    return Surfaces(field_of_surfels(by_depth[0], RESOLUTION, _REACH), by_depth)


def _surfels(solids: list[shapely.Geometry]) -> Floats:
    """A point on every few centimetres of the outlines, with its outward normal."""
    polygons = shapely.orient_polygons(shapely.get_parts(solids))
    rings = shapely.segmentize(shapely.get_rings(polygons), RESOLUTION)
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    sides = np.diff(corners, axis=0)
    lengths = np.hypot(*sides.T)
    real = (ring[1:] == ring[:-1]) & (lengths > 1e-4)
    along = sides[real] / lengths[real, None]
    return np.column_stack([corners[:-1][real] + sides[real] / 2, along[:, 1], -along[:, 0]])
