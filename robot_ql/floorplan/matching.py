"""Which rooms and doors of one plan are which of another, after an edit or in a building that differs from its plan."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import shapely

from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Point

_SAME_SHIFT_METRES = 0.05
# Intersection over union, for a room that has another name; and the share of the smaller room, for one that has not.
_RENAMED_OVERLAP, _SAME_NAME_OVERLAP = 0.5, 0.3
_SAME_DOOR_METRES = 0.5


class Matching(NamedTuple):
    """Pairs of rooms and of doors. From the old plan's numbers to the new one's. What is gone is left out."""

    rooms: dict[int, int]
    doors: dict[int, int]
    shift: Point
    """How far the whole plan has moved, as when its origin is changed."""


def match_plans(old: Plan, new: Plan) -> Matching:
    """Position counts for more than name, so rooms may even trade names."""
    shift = _shift(old, new)
    floors, tree, pairs = shapely.transform(old.floors, lambda points: points + shift), shapely.STRtree(new.floors), []
    for before, after in tree.query(floors, predicate="intersects").T.tolist():
        areas = floors[before].area, new.floors[after].area
        common = floors[before].intersection(new.floors[after]).area
        overlap, same_name = common / (sum(areas) - common), old.rooms[before] == new.rooms[after]
        if overlap >= _RENAMED_OVERLAP or (same_name and common >= _SAME_NAME_OVERLAP * min(areas)):
            pairs.append((-overlap - same_name * _RENAMED_OVERLAP, before, after))
    rooms = _one_to_one(pairs)
    return Matching(rooms, _one_to_one(_door_pairs(old, new, rooms, shift)), shift)


def _shift(old: Plan, new: Plan) -> Point:
    """What most of the rooms that have kept their names have moved by, if they agree."""
    floors = dict(zip(new.rooms, new.floors, strict=True))
    pairs = [(floor, floors[name]) for name, floor in zip(old.rooms, old.floors, strict=True) if name in floors]
    if not pairs:
        return 0.0, 0.0
    moves = np.array([np.subtract(after.bounds, before.bounds).reshape(2, 2) for before, after in pairs])
    x, y = np.median(moves[:, 0], axis=0).tolist()
    agreeing = (np.abs(moves - (x, y)).max(axis=(1, 2)) < _SAME_SHIFT_METRES).sum()
    return (x, y) if 2 * agreeing > len(old.rooms) else (0.0, 0.0)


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
