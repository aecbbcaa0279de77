"""Doors: the stretches of a border between two rooms that the robot can drive across."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import shapely

from robot_ql.mapping.reach import Lanes

_STRAIGHT_ENOUGH = 0.1
_SHORTEST_BENT_LANE = 0.9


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
            for border in shapely.get_parts(shapely.line_merge(borders[first].intersection(borders[second]))):
                for middle, width in _crossings(border, lanes, narrowest):
                    at = (round(middle.x, 2), round(middle.y, 2))
                    doorways.append(Doorway((rooms[first], rooms[second]), at, max(round(width, 2), narrowest)))
    return doorways


def _crossings(border: shapely.LineString, lanes: Lanes, narrowest: float) -> Iterator[tuple[shapely.Point, float]]:
    """The middle and width of each lane across `border`, with the floor that gives the lane its clearance.

    A door is straight, so a wide lane across a bend makes several. A narrow one is measured from end to end.
    """
    if not lanes.shape.intersects(border):
        return
    for lane in shapely.get_parts(shapely.line_merge(border.intersection(lanes.shape))):
        corners = lane.simplify(_STRAIGHT_ENOUGH).coords
        doors = []
        for number, ends in enumerate(pairwise(corners)):
            side = shapely.LineString(ends)
            before, after = lanes.clearance * (number == 0), lanes.clearance * (number == len(corners) - 2)
            middle = side.interpolate(max(side.length + after - before, 0) / 2)
            doors.append((lane.interpolate(lane.project(middle)), side.length + before + after))
        wide = [door for door in doors if door[1] >= narrowest - 0.01]
        if len(doors) > 1 and (lane.length < _SHORTEST_BENT_LANE or not wide):
            wide = [(lane.interpolate(lane.length / 2), math.dist(corners[0], corners[-1]) + 2 * lanes.clearance)]
        yield from wide
