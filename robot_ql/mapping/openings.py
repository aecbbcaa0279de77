"""Where a floor can be cut into rooms: short straight cuts with wider floor beside them.

Cuts are taken best first, and each then counts as wall. That is what keeps a corridor whole: once its doors
are shut, nothing along it widens.
"""

import heapq
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Bools, Floats
from robot_ql.mapping.corners import Corners
from robot_ql.mapping.probe import Cells, Chord, Probe

WIDEST_OPENING = 3.5
THICKEST_WALL = 0.48
_WIDEST_SLIVER = 0.14
_WIDEST_DOOR = 1.3
_WIDEST_PASSAGE = 2.2
_DEEPEST_DOORWAY = 1.2
_SHORTEST_JAMB = 0.5
_LEAST_WIDENING = 0.4
_SLIGHTLY_WIDER, _MUCH_WIDER, _HALL = 1.25, 1.6, 2.0
_THICKNESS_COST = 2.0
_SKEW_COST = 0.5


class Kind(IntEnum):
    """What a cut looks like, most convincing first."""

    DOORWAY = 0
    """It carries on a thin wall, or is as narrow as a door with much wider floor on both sides."""
    NECK = 1
    """It joins the ends of two walls that meet at an angle, or is narrow and much wider on one side."""
    MOUTH = 2
    """A passage opens into a hall there."""


class _Line(NamedTuple):
    """A straight line along which the floor might be cut."""

    point: Floats
    along: Floats
    follows_walls: bool


class Cut(NamedTuple):
    """A place at which the floor may be divided, and how doubtful that is."""

    doubt: tuple[Kind, float]
    """Least for what is most like a door: a narrow gap in a thin wall."""
    width: float
    cells: Cells


def find_cuts(floor: Bools, pixel: float) -> list[Cut]:
    """Every opening of `floor` that looks like a way between two rooms."""
    probe, corners = Probe(floor, pixel), Corners(floor, pixel)
    found = np.concatenate([corners.narrows(WIDEST_OPENING), corners.wall_extensions(), corners.square_lines()])
    lines = [
        _Line(point, along, bool(follows_walls))
        for (point, along), follows_walls in zip(found, corners.follow_walls(found), strict=True)
    ]
    cuts: list[tuple[_Line, Cut]] = []
    # Doorways are settled first, so that a false one, once taken back, hides nothing better.
    for worst in (Kind.DOORWAY, Kind.MOUTH):
        cuts = _still_convincing(cuts + _best_first(lines, worst, probe), probe)
    return [cut for _, cut in cuts]


def _best_first(lines: list[_Line], worst: Kind, probe: Probe) -> list[tuple[_Line, Cut]]:
    queue = [((Kind.DOORWAY, 0.0), index) for index in range(len(lines))]
    cuts = []
    while queue:
        doubt, index = heapq.heappop(queue)
        cut = _judge(lines[index], probe)
        if cut is None or cut.doubt[0] > worst:
            continue
        if cut.doubt > doubt:
            heapq.heappush(queue, (cut.doubt, index))
        else:
            probe.shut(cut.cells)
            cuts.append((lines[index], cut))
    return cuts


def _still_convincing(cuts: list[tuple[_Line, Cut]], probe: Probe) -> list[tuple[_Line, Cut]]:
    """Take back the cuts that only looked like openings because doors beside them were not yet shut."""
    kept = []
    for line, cut in reversed(cuts):
        probe.reopen(cut.cells)
        chord = probe.chord(line.point, line.along, WIDEST_OPENING)
        if chord and (_judge(line, probe) or _is_still_a_door(chord, probe)):
            # It stays put, as others may end on it, unless what it ended on itself has gone.
            if chord.width > cut.width + 2 * probe.pixel:
                cut = Cut(cut.doubt, chord.width, probe.cells_of(chord))
            probe.shut(cut.cells)
            kept.append((line, cut))
    return kept[::-1]


def _is_still_a_door(chord: Chord, probe: Probe) -> bool:
    """A cut as narrow as a door needs to open out on one side only: a hall may lie end-on to the other."""
    wide = _SLIGHTLY_WIDER * chord.width
    reach = probe.reach_beside(chord, np.arange(0, THICKEST_WALL, probe.pixel), wide)
    return bool(chord.width <= _WIDEST_DOOR and reach.sum(axis=2).max() >= wide)


def _judge(line: _Line, probe: Probe) -> Cut | None:
    """The cut along a line, if the floor beside it opens out as it does at a way between rooms."""
    chord = probe.chord(line.point, line.along, WIDEST_OPENING)
    # A sliver between an earlier cut and its doorpost is no opening, and would hide that cut's own.
    if chord is None or (chord.width < _WIDEST_SLIVER and probe.ends_on_a_cut(chord)):
        return None
    width = chord.width
    offsets = np.arange(0, _DEEPEST_DOORWAY, probe.pixel)
    reach = probe.reach_beside(chord, offsets, width + 2 * _SHORTEST_JAMB + probe.pixel)
    spans = reach.sum(axis=2)

    def depths(is_open: Bools) -> Floats:
        """On each side, how far from the chord the floor first opens out."""
        return np.asarray(np.where(is_open, offsets, np.inf).min(axis=1))

    def jambs(length: float) -> Floats:
        """For each end and each side, the depth at which the wall has fallen away by `length`."""
        return np.array([depths(reach[..., end] >= width / 2 + length) for end in (0, 1)])

    def cut(kind: Kind, thickness: float, at: Chord) -> Cut:
        cost = width + _THICKNESS_COST * thickness + _SKEW_COST * (not line.follows_walls)
        return Cut((kind, cost), at.width, probe.cells_of(at))

    wider = depths(spans >= max(width + _LEAST_WIDENING, _SLIGHTLY_WIDER * width))
    if wider.sum() <= _DEEPEST_DOORWAY:
        mid_wall = chord.centre + chord.across * (wider[0] - wider[1]) / 2
        middle = probe.chord(mid_wall, chord.along, width + probe.pixel) or chord
        thickness = jambs(_SHORTEST_JAMB).sum(axis=1).min()
        if thickness <= THICKEST_WALL and (line.follows_walls or width <= _WIDEST_DOOR):
            return cut(Kind.DOORWAY, thickness, middle)
        thickness = depths(spans >= _MUCH_WIDER * width).sum()
        if thickness <= _DEEPEST_DOORWAY and width <= _WIDEST_DOOR:
            return cut(Kind.DOORWAY, thickness, middle)
        joins_tips = jambs(2 * _SHORTEST_JAMB).max(axis=0).min() <= THICKEST_WALL
        if joins_tips or (width <= _WIDEST_DOOR and depths(spans >= _HALL * width).min() <= THICKEST_WALL):
            return cut(Kind.NECK, wider.sum(), middle)
    if width <= _WIDEST_PASSAGE and line.follows_walls:
        for side in (0, 1):
            if wider[side] <= THICKEST_WALL and spans[1 - side].all() and _is_hall(chord, side, probe):
                return cut(Kind.MOUTH, wider[side], chord)
    return None


def _is_hall(chord: Chord, side: int, probe: Probe) -> bool:
    """Whether the floor on one side stays far wider than the chord, as a crossing corridor would not."""
    size = _HALL * chord.width
    offsets = np.arange(0, size, probe.pixel)
    spans = probe.reach_beside(chord, offsets, size)[side].sum(axis=1)
    return bool(spans[len(spans) // 2 :].min() >= size)
