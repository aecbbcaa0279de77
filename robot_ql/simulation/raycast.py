"""Rays against the outlines from which the scene is built.

The ranges are those of PyBullet's own ray test, which a test checks, at a tenth of the cost.
"""

import math
from functools import lru_cache

import numpy as np
import shapely

from robot_ql.arrays import Floats, Ints
from robot_ql.compiled import inlined, kernel
from robot_ql.floorplan.world import World
from robot_ql.simulation.scene import clutter_of, door_leaf, edges_of

_BUCKET = 0.8
_ALWAYS = -1


class Surfaces:
    """Line segments, sorted into square buckets so that a ray meets only those along its way."""

    def __init__(self, world: World) -> None:
        plan = world.plan
        fixed = [plan.walls, plan.dock, shapely.union_all(plan.obstacles), clutter_of(world)]
        owned = [(_ALWAYS, shape) for shape in fixed] + list(enumerate(map(door_leaf, plan.doors)))
        edges = [edges_of(shape) for _, shape in owned]
        owners = np.repeat([owner for owner, _ in owned], [len(each) for each in edges])
        ends = np.concatenate(edges)
        self._origin = tuple((ends.min(axis=(0, 1)) - _BUCKET / 3).tolist())
        ends = (ends - self._origin) / _BUCKET
        columns, rows = (ends.max(axis=(0, 1)) + 1.5).astype(int).tolist()
        y, x = np.divmod(np.arange(rows * columns), columns)
        boxes = shapely.box(x - 1e-6, y - 1e-6, x + 1 + 1e-6, y + 1 + 1e-6)
        buckets, members = shapely.STRtree(shapely.linestrings(ends)).query(boxes, predicate="intersects")
        self._segments = np.column_stack([ends[:, 0], ends[:, 1] - ends[:, 0], owners])[members]
        self._firsts = np.searchsorted(buckets, np.arange(rows * columns + 1))
        self._columns = columns

    def echoes(self, beams: Floats, fan: Floats, limit: float, least_cos: float, solid: Ints) -> Floats:
        """For each beam (x, y, heading), the nearest echo of rays at the `fan` of angles about it, or inf.

        A ray gives no echo if the cosine of its incidence is below `least_cos`. `solid` tells for each door
        whether it is shut, and ends with a 1 for everything else.
        """
        return _echoes(self._segments, self._firsts, self._columns, self._origin, solid, beams, fan, limit, least_cos)


@lru_cache(maxsize=2)
def surfaces_of(world: World) -> Surfaces:
    return Surfaces(world)


@inlined
def _cast(
    segments: Floats, firsts: Ints, columns: int, solid: Ints, x: float, y: float, dx: float, dy: float, limit: float
) -> tuple[float, float]:
    """The distance to the first segment, in buckets, and the cosine of the incidence."""
    rows, column, row = (len(firsts) - 1) // columns, math.floor(x), math.floor(y)
    next_x = (column + (dx > 0) - x) / dx if dx else math.inf
    next_y = (row + (dy > 0) - y) / dy if dy else math.inf
    nearest, struck = math.inf, -1
    while 0 <= column < columns and 0 <= row < rows:
        for number in range(firsts[row * columns + column], firsts[row * columns + column + 1]):
            to_x, to_y = segments[number, 0] - x, segments[number, 1] - y
            along_x, along_y = segments[number, 2], segments[number, 3]
            cross = dx * along_y - dy * along_x
            share = (to_x * dy - to_y * dx) * cross
            if cross != 0 and 0 <= share <= cross * cross and solid[int(segments[number, 4])]:
                distance = (to_x * along_y - to_y * along_x) / cross
                if 0 <= distance < nearest:
                    nearest, struck = distance, number
        if min(nearest, limit) <= min(next_x, next_y):
            break
        if next_x < next_y:
            column, next_x = column + (1 if dx > 0 else -1), next_x + 1 / abs(dx)
        else:
            row, next_y = row + (1 if dy > 0 else -1), next_y + 1 / abs(dy)
    if nearest > limit:
        return math.inf, 0.0
    along_x, along_y = segments[struck, 2], segments[struck, 3]
    return nearest, abs(dx * along_y - dy * along_x) / math.sqrt(along_x * along_x + along_y * along_y)


@kernel
def _echoes(
    segments: Floats,
    firsts: Ints,
    columns: int,
    origin: tuple[float, float],
    solid: Ints,
    beams: Floats,
    fan: Floats,
    limit: float,
    least_cos: float,
) -> Floats:
    ranges = np.full(len(beams), np.inf)
    for beam in range(len(beams)):
        x, y = (beams[beam, 0] - origin[0]) / _BUCKET, (beams[beam, 1] - origin[1]) / _BUCKET
        for angle in fan:
            dx, dy = math.cos(beams[beam, 2] + angle), math.sin(beams[beam, 2] + angle)
            reach = min(limit, ranges[beam]) / _BUCKET
            distance, facing = _cast(segments, firsts, columns, solid, x, y, dx, dy, reach)
            if facing >= least_cos:
                ranges[beam] = min(ranges[beam], distance * _BUCKET)
    return ranges
