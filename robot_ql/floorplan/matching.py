"""Which rooms and doors of one plan are which of another, after an edit or in a building that differs from its plan."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import shapely

from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Point

# In rooms that fit: what a shift of the whole plan must gain to be believed, and what all the names together are worth.
_MOST_SHIFTS, _SHIFT_MUST_GAIN, _NAME_WORTH = 8, 0.1, 0.5
# Intersection over union, for a room that has another name; and the share of the smaller room, for one that has not.
_RENAMED_OVERLAP, _SAME_NAME_OVERLAP = 0.5, 0.3
_SAME_DOOR_METRES = 0.5


class Matching(NamedTuple):
    """Pairs of rooms and of doors. From the old plan's numbers to the new one's. What is gone is left out."""

    rooms: dict[int, int]
    doors: dict[int, int]
    shift: Point
    """How far the whole plan has moved, as when its origin is changed."""

    @classmethod
    def of_itself(cls, plan: Plan) -> "Matching":
        rooms, doors = ({each: each for each in range(len(things))} for things in (plan.rooms, plan.doors))
        return cls(rooms, doors, (0.0, 0.0))

    def moved(self, point: Point, sign: int = 1) -> Point:
        """A point of the old plan on the new one, or with a `sign` of -1, the reverse."""
        return point[0] + sign * self.shift[0], point[1] + sign * self.shift[1]


def match_plans(old: Plan, new: Plan) -> Matching:
    """Position counts for more than name, so rooms may even trade names."""
    best, best_fit = Matching({}, {}, (0.0, 0.0)), -math.inf
    for shift in _shifts(old, new):
        rooms, fit = _match_rooms(old, new, shift)
        if fit > best_fit + _SHIFT_MUST_GAIN:
            best, best_fit = Matching(rooms, {}, shift), fit
    return best._replace(doors=_one_to_one(_door_pairs(old, new, best.rooms, best.shift)))


def _shifts(old: Plan, new: Plan) -> list[Point]:
    """Those worth trying: none, and the commonest by which corners of the plan and of same-named rooms have moved."""
    floors = dict(zip(new.rooms, new.floors, strict=True))
    pairs = [
        (floor.bounds, floors[name].bounds) for name, floor in zip(old.rooms, old.floors, strict=True) if name in floors
    ]
    moves = [np.subtract(after, before).round(6).tolist() for before, after in [(old.bounds, new.bounds), *pairs]]
    counts = Counter((x, y) for move in moves for x in move[::2] for y in move[1::2])
    return [(0.0, 0.0), *(shift for shift, _ in counts.most_common(_MOST_SHIFTS) if any(shift))]


def _match_rooms(old: Plan, new: Plan, shift: Point) -> tuple[dict[int, int], float]:
    """The pairs, and how well the two plans then fit, in rooms."""
    floors, pairs, fits = shapely.transform(old.floors, lambda points: points + shift), [], {}
    for before, after in shapely.STRtree(new.floors).query(floors, predicate="intersects").T.tolist():
        areas = floors[before].area, new.floors[after].area
        common = floors[before].intersection(new.floors[after]).area
        overlap, same_name = common / (sum(areas) - common), old.rooms[before] == new.rooms[after]
        if overlap >= _RENAMED_OVERLAP or (same_name and common >= _SAME_NAME_OVERLAP * min(areas)):
            pairs.append((-overlap - same_name * _RENAMED_OVERLAP, before, after))
            fits[before, after] = overlap + same_name * _NAME_WORTH / len(old.rooms)
    rooms = _one_to_one(pairs)
    return rooms, sum(fits[pair] for pair in rooms.items())


def _door_pairs(old: Plan, new: Plan, rooms: dict[int, int], shift: Point) -> Iterable[tuple[float, int, int]]:
    """A door is the same if it is where it was, or if it joins the same rooms and keeps its name or has no rival."""
    centres = np.array([door.centre.point for door in new.doors]).reshape(-1, 2)
    for before, door in enumerate(old.doors):
        point, joins = np.add(door.centre.point, shift), {rooms.get(room, -1) for room in door.rooms}
        metres = np.hypot(*(centres - point).T)
        for after in np.flatnonzero(metres < _SAME_DOOR_METRES).tolist():
            if abs(math.sin(door.centre.heading - new.doors[after].centre.heading)) < 0.5:
                yield float(metres[after]), before, after
        alike = [after for after in new.doors_of[max(joins)] if set(new.doors[after].rooms) == joins]
        rivals = [other for other in old.doors_of[door.rooms[0]] if set(old.doors[other].rooms) == set(door.rooms)]
        for after in alike:
            if len(alike) == len(rivals) == 1 or new.doors[after].name == door.name:
                yield _SAME_DOOR_METRES + float(metres[after]), before, after


def _one_to_one(pairs: Iterable[tuple[float, int, int]]) -> dict[int, int]:
    """The cheapest pairs first."""
    matched: dict[int, int] = {}
    taken: set[int] = set()
    for _, before, after in sorted(pairs):
        if before not in matched and after not in taken:
            matched[before] = after
            taken.add(after)
    return matched
