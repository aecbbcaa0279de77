"""Placing each door on its wall, and finding the two rooms that it joins."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.floorplan.world_file import DoorEntry, Layout
from robot_ql.geometry import Pose, bearing

_FURTHEST_FROM_WALL = 0.15
_STEP = 0.01
_STRAIGHT_WITHIN = 0.009  # the cut for a straight door is deep enough for this
_PROBES = np.arange(-0.305, 0.31, 0.01)
_Sides = tuple[tuple[int, int], float, float]


@dataclass(frozen=True)
class Door:
    """A gap in the wall between two rooms."""

    name: str
    rooms: tuple[int, int]
    centre: Pose
    """The middle of the opening, facing from the first room into the second."""
    width: float
    depth: float
    bulge: float = 0.0
    """In a bent wall, how much deeper on each side the wall must be cut away to clear the opening."""

    def beyond(self, room: int) -> int:
        return self.rooms[0] + self.rooms[1] - room

    def facing(self, room: int) -> Pose:
        """The middle of the opening, facing into `room`."""
        return self.centre if room == self.rooms[1] else self.centre.ahead(0, turn=math.pi)

    def outline(self, depth: float, extra_width: float = 0.0) -> shapely.Polygon:
        across, along = depth / 2, (self.width + extra_width) / 2
        corners = [(-across, -along), (across, -along), (across, along), (-across, along)]
        return shapely.Polygon([self.centre.ahead(*corner).point for corner in corners])


def place_doors(
    layout: Layout, floors: Sequence[shapely.Geometry], walls_on_borders: bool, source: str
) -> tuple[Door, ...]:
    placer = _Placer(layout, floors, walls_on_borders)
    doors: list[Door] = []
    taken = Counter(entry.name for entry in layout.doors if entry.name)
    for number, entry in enumerate(layout.doors):
        where = f"{source}: doors[{number}] at [{entry.at[0]:g}, {entry.at[1]:g}]"
        door = placer.place(entry, where)
        if entry.name and taken[entry.name] > 1:
            raise InputError(f"{where}: two doors are called '{entry.name}'. Rename one.")
        if not entry.name:
            name, count = door.name, 1
            while name in taken:
                count += 1
                name = f"{door.name}-{count}"
            taken[name] += 1
            door = replace(door, name=name)
        for other in doors:
            apart = math.dist(other.centre.point, door.centre.point) if other.rooms == door.rooms else math.inf
            if walls_on_borders and apart < max(other.width, door.width) / 2:
                raise InputError(f"{where}: overlaps the door {other.name}. Remove one, or move them apart.")
        doors.append(door)
    return tuple(doors)


class _Placer:
    """Finds the wall and the rooms for each door of a world file."""

    def __init__(self, layout: Layout, floors: Sequence[shapely.Geometry], walls_on_borders: bool) -> None:
        self._names = list(layout.rooms)
        self._thickness = layout.wall_thickness
        self._walls_on_borders = walls_on_borders
        self._floors = shapely.STRtree(floors)
        self._borders = shapely.STRtree(shapely.get_rings(shapely.get_parts(floors)))

    def place(self, entry: DoorEntry, where: str) -> Door:
        at = shapely.Point(entry.at)
        border = self._borders.geometries[self._borders.nearest(at)]
        distance, along = border.distance(at), border.project(at)
        on_wall = border.interpolate(along)
        if distance > _FURTHEST_FROM_WALL + self._thickness / 2:
            raise InputError(
                f"{where}: is on no wall. The nearest is {distance:.2f} m away, at "
                f"[{on_wall.x:.2f}, {on_wall.y:.2f}]. Put `at` on the border between two rooms."
            )
        # On a map the border is no wall, and a kink in it must not turn the door.
        middle = _across(border, along, min(entry.width / 2, 0.15 if self._walls_on_borders else 0.4))
        sides = self._sides(middle)
        if sides is None:
            raise InputError(
                f"{where}: has a room on one side only. Move it to a wall between two rooms, "
                "or add a room for the outside."
            )
        rooms, near, far = sides
        bulge = 0.0
        if self._walls_on_borders:
            opening = self._opening(border, along, entry.width, sides)
            # A jamb that just touches a corner has gone round it, though a straight door fits.
            ends = (self._sides(middle.ahead(0, side * (entry.width / 2 - _STEP))) for side in (-1, 1))
            if opening is None and not all(end and end[0] == rooms for end in ends):
                raise InputError(
                    f"{where}: at {entry.width:g} m wide, it runs past the wall that "
                    f"{self._names[rooms[0]]} and {self._names[rooms[1]]} share. Move it or narrow it."
                )
            if opening and opening[1]:
                middle, bulge = opening
        centre = middle.ahead((near + far) / 2, turn=math.pi if rooms[0] > rooms[1] else 0)
        first, second = sorted(rooms)
        name = entry.name or f"{self._names[first]}-{self._names[second]}"
        return Door(name, (first, second), centre, entry.width, far - near + self._thickness, bulge)

    def _opening(
        self, border: shapely.LinearRing, along: float, width: float, sides: _Sides
    ) -> tuple[Pose, float] | None:
        """The middle between two jambs that stand on the border, `width` apart in a straight line, and the bulge.

        None if the same two rooms do not lie on either side of the border at both jambs.
        """
        reaches = np.arange(width / 2, min(1.5 * width, border.length / 2), _STEP / 2)
        chords = np.hypot(*(_points(border, along + reaches) - _points(border, along - reaches)).T)
        wide_enough = reaches[chords >= width - _STEP / 5]
        if not wide_enough.size:
            return None
        reach = float(wide_enough[0])
        span = _points(border, along + np.linspace(-reach, reach, 2 * math.ceil(reach / _STEP) + 1))
        x, y = ((span[0] + span[-1]) / 2).tolist()
        middle = Pose(x, y, _across(border, along, reach).heading)
        bulge = max(abs(middle.offset_of(*point)[0]) for point in span.tolist())
        for side in (-1, 1):
            jamb = self._sides(_across(border, along + side * (reach - _STEP), _STEP / 2))
            if jamb is None or jamb[0] != sides[0]:
                return None
            # Where the rooms were drawn apart, the other one's border may bend though this one is straight.
            widening = max(sides[1] - jamb[1], jamb[2] - sides[2])
            bulge = max(bulge, widening if widening > 1.5 * _STEP else 0.0)
        # A mitred bend is up to twice as thick as its wall.
        return middle, bulge + self._thickness / 2 if bulge > _STRAIGHT_WITHIN else 0.0

    def _sides(self, pose: Pose) -> _Sides | None:
        """The rooms behind and ahead of a pose on a border, and where the one ends and the other begins."""
        points = shapely.points([pose.ahead(step).point for step in _PROBES])
        probes, rooms = self._floors.query(points, predicate="intersects")
        changes = np.flatnonzero(np.diff(rooms))
        if not changes.size:
            return None
        steps = _PROBES[probes]
        change = changes[np.abs(steps[changes] + steps[changes + 1]).argmin()]
        near, far = float(steps[change]) + 0.005, float(steps[change + 1]) - 0.005
        return (int(rooms[change]), int(rooms[change + 1])), near, far


def _points(border: shapely.LinearRing, distances: Floats) -> Floats:
    return np.asarray(shapely.get_coordinates(shapely.line_interpolate_point(border, distances % border.length)))


def _across(border: shapely.LinearRing, along: float, reach: float) -> Pose:
    """A point of a border, facing across the line between the points `reach` before and after it."""
    before, here, after = _points(border, along + np.array([-reach, 0, reach])).tolist()
    return Pose(here[0], here[1], bearing(before, after)).ahead(0, turn=math.pi / 2)
