"""Poses in the plan's frame: metres, x right, y up, headings in radians from +x."""

import math
from typing import NamedTuple

Point = tuple[float, float]


class Pose(NamedTuple):
    """A position in metres, and a heading in radians from the x axis."""

    x: float
    y: float
    heading: float

    @property
    def point(self) -> Point:
        return self.x, self.y

    def ahead(self, forward: float, left: float = 0.0, turn: float = 0.0) -> "Pose":
        """The pose that lies so far forward and to the left of this one."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        x, y = self.x + forward * cos - left * sin, self.y + forward * sin + left * cos
        return Pose(x, y, wrap(self.heading + turn))

    def offset_of(self, x: float, y: float) -> Point:
        """How far forward and to the left of this pose a point lies."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return (x - self.x) * cos + (y - self.y) * sin, (y - self.y) * cos - (x - self.x) * sin


def wrap(angle: float) -> float:
    return math.remainder(angle, math.tau)


def bearing(origin: Point, target: Point) -> float:
    return math.atan2(target[1] - origin[1], target[0] - origin[0])
