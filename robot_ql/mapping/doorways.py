"""Doors: the stretches of a border between two rooms that the robot can drive across."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from robot_ql.mapping.reach import Lanes

_STRAIGHT_ENOUGH = 0.1


class Doorway(NamedTuple):
    """An opening between two rooms of a map."""

    rooms: tuple[int, int]
    at: tuple[float, float]
    width: float


def find_doorways(shapes: Mapping[int, shapely.Polygon], lanes: Lanes, narrowest: float) -> list[Doorway]:
    """Every way between two of the rooms that is at least `narrowest` wide."""
    rooms, borders = list(shapes), shapely.boundary(list(shapes.values()))
    doorways = []
    for first, second in shapely.STRtree(borders).query(borders, "intersects").T:
        if first < second:
            for side in _straight_sides(borders[first].intersection(borders[second])):
                for middle, width in _crossings(side, lanes):
                    if width >= narrowest - 0.01:
                        at = (round(middle.x, 2), round(middle.y, 2))
                        doorways.append(Doorway((rooms[first], rooms[second]), at, max(round(width, 2), narrowest)))
    return doorways


def _straight_sides(border: shapely.Geometry) -> Iterator[shapely.LineString]:
    for line in shapely.get_parts(shapely.line_merge(border)):
        yield from map(shapely.LineString, pairwise(line.simplify(_STRAIGHT_ENOUGH).coords))


def _crossings(side: shapely.LineString, lanes: Lanes) -> Iterator[tuple[shapely.Point, float]]:
    """The middle and width of each lane across `side`, with the floor that gives the lane its clearance."""
    if not lanes.shape.intersects(side):
        return
    spans: list[list[float]] = []
    pieces = shapely.get_parts(shapely.line_merge(side.intersection(lanes.shape)))
    for start, end in sorted(sorted(side.project(shapely.get_point(piece, [0, -1]))) for piece in pieces):
        spans.append([start - lanes.clearance, end + lanes.clearance])
    for start, end in np.clip(spans, 0, side.length).reshape(-1, 2).tolist():
        yield side.interpolate((start + end) / 2), end - start
