"""Measuring the width of a floor, with the cuts made so far counting as walls."""

from typing import NamedTuple

import numpy as np
from skimage.draw import line

from robot_ql.arrays import Bools, Floats, Ints

Cells = tuple[Ints, Ints]
"""Rows and columns."""


class Chord(NamedTuple):
    """A straight line across the floor, from wall to wall."""

    centre: Floats
    along: Floats
    width: float

    @property
    def across(self) -> Floats:
        return np.array([-self.along[1], self.along[0]])


class Probe:
    """A floor on which widths are measured, and in which cuts are shut and reopened."""

    def __init__(self, floor: Bools, pixel: float) -> None:
        self.pixel = pixel
        walls = np.pad(~floor, 1, constant_values=True)
        # A slanting ray would slip between wall cells that touch only at a corner.
        walls[1:, 1:] |= walls[:-1, 1:] & walls[1:, :-1]
        walls[1:, :-1] |= walls[:-1, :-1] & walls[1:, 1:]
        self._uncut, self._walls = walls, walls.astype(np.int8)

    def chord(self, point: Floats, along: Floats, longest: float) -> Chord | None:
        """The chord through a point, unless it is longer than `longest` or the point is in a wall."""
        ahead, behind = self._reach(point, along, longest + self.pixel)
        if not 0 < ahead + behind <= longest:
            return None
        return Chord(point + along * (ahead - behind) / 2, along, float(ahead + behind))

    def reach_beside(self, chord: Chord, offsets: Floats, limit: float) -> Floats:
        """How far the floor runs parallel to a chord at each offset from it: [side, offset, end].

        It is zero from where the floor has narrowed to a dead end.
        """
        points = chord.centre + np.multiply.outer([1, -1], offsets)[..., None] * chord.across
        reach = self._reach(points, chord.along, limit)
        passable = np.logical_and.accumulate(reach.sum(axis=2) > chord.width / 2, axis=1)
        return np.asarray(reach * passable[..., None])

    def cells_of(self, chord: Chord) -> Cells:
        """The chord's cells, joined edge to edge. The two ends may lie one cell off the floor's array."""
        ends = chord.centre + np.outer([0.5, -0.5], chord.along * chord.width)
        start, end = (ends[:, ::-1] / self.pixel + 1).astype(int).clip(0, np.subtract(self._walls.shape, 1))
        rows, columns = line(*start, *end)
        return np.append(rows, rows[1:]) - 1, np.append(columns, columns[:-1]) - 1

    def ends_on_a_cut(self, chord: Chord) -> bool:
        rows, columns = self.cells_of(chord)
        return bool((self._walls[rows + 1, columns + 1] > 0)[~self._uncut[rows + 1, columns + 1]].any())

    def shut(self, cells: Cells) -> None:
        self._walls[cells[0] + 1, cells[1] + 1] += 1

    def reopen(self, cells: Cells) -> None:
        self._walls[cells[0] + 1, cells[1] + 1] -= 1

    def _reach(self, points: Floats, along: Floats, limit: float) -> Floats:
        """From each point, the distance to the first wall in the direction `along`, and in the other."""
        steps = np.arange(0, limit / self.pixel, 0.5)
        rays, starts = np.multiply.outer([1, -1], steps), points[..., None, None, :] / self.pixel + 1
        columns, rows = ((starts[..., axis] + rays * along[axis]).astype(np.int32) for axis in (0, 1))
        # What a ray reads after leaving the array is never used: it has crossed the border wall by then.
        blocked = self._walls.take(rows * self._walls.shape[1] + columns, mode="clip") > 0
        blocked[..., -1] = True
        return np.asarray(steps[blocked.argmax(axis=-1)] * self.pixel)
