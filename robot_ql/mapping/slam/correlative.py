"""Correlative scan matching: the score of every pose in a window, for when no guess is close enough to refine."""

import math
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats, Ints
from robot_ql.compiled import inlined, kernel
from robot_ql.geometry import Pose
from robot_ql.mapping.slam.slicing import Sliced

CELL = 0.2
_ANGLE_STEP, _FURTHEST = math.radians(1.0), 20.0
_DIRECTIONS, _FULL_MARKS, _BLUR = 8, 15, 0.17
_MOST_POINTS, _BALANCE_FLOOR = 160, 0.04
_PEAK_METRES = 0.7
_LEAST_ANGLES, _SEARCH_MICROSECONDS, _BEARINGS = 7, 1200, 180
_LOOKUPS_PER_MICROSECOND, _SLICE_MICROSECONDS, _ROW_LOOKUPS = 6000, 500, 60


class Peak(NamedTuple):
    """The best pose in a window."""

    pose: Pose
    score: float
    """About the share of the surfels that land on one that faces the same way."""
    rival: float
    """The best score at any other place in the window."""


def search(target: Floats, query: Floats, guess: Pose, metres: float, radians: float) -> Sliced[Peak]:
    """Lay the `query` surfels, given as seen from the pose, on `target`. Yields each slice's cost in microseconds."""
    query = _sample(query)
    side, turns = 2 * math.ceil(metres / CELL) + 1, math.ceil(radians / _ANGLE_STEP)
    margin = side // 2 + math.ceil(_FURTHEST / CELL) + 2
    marks = _marks(target, guess.x - (margin + 0.5) * CELL, guess.y - (margin + 0.5) * CELL, 2 * margin + 1)
    yield 150 + len(target) / 15
    best, headings = np.zeros((side, side), np.uint16), np.zeros((side, side))
    angles = guess.heading + np.arange(-turns, turns + 1) * _ANGLE_STEP
    each = 1 + len(query) * side * (side + _ROW_LOOKUPS) / _LOOKUPS_PER_MICROSECOND
    angles = angles[_likeliest(target, query, angles)[: max(_LEAST_ANGLES, int(_SEARCH_MICROSECONDS / each))]]
    at_once = math.ceil(_SLICE_MICROSECONDS / each)
    for first in range(0, len(angles), at_once):
        _score(marks, query, angles[first : first + at_once], best, headings)
        yield each * len(angles[first : first + at_once])
    row, column = divmod(int(best.argmax()), side)
    pose = Pose(guess.x + (column - side // 2) * CELL, guess.y + (row - side // 2) * CELL, float(headings[row, column]))
    full, top, cells = _FULL_MARKS * max(len(query), 1), int(best[row, column]), int(_PEAK_METRES / CELL)
    best[max(row - cells, 0) : row + cells + 1, max(column - cells, 0) : column + cells + 1] = 0
    return Peak(pose, top / full, int(best.max()) / full)


def _likeliest(target: Floats, query: Floats, angles: Floats) -> Ints:
    """The angles in order of how well they line up the directions of the walls. A wide search tries only the first."""
    return np.argsort(-_alignments(target, query, angles), kind="stable")


@kernel
def _alignments(target: Floats, query: Floats, angles: Floats) -> Floats:
    counts, scores = np.zeros(_BEARINGS), np.zeros(len(angles))
    for row in range(0, len(target), len(target) // 2000 + 1):
        bearing = _direction(target[row, 2], target[row, 3]) * _BEARINGS / _DIRECTIONS
        for near in range(int(bearing) - 1, int(bearing) + 3):
            counts[near % _BEARINGS] += 2 - abs(near - bearing)
    for number in range(len(angles)):
        for row in range(len(query)):
            bearing = (query[row, 2] / _DIRECTIONS + angles[number] / math.tau) * _BEARINGS
            scores[number] += counts[math.floor(bearing + 0.5) % _BEARINGS]
    return scores


@inlined
def _direction(nx: float, ny: float) -> float:
    """A normal's direction, from 0 up to the number of directions."""
    return (math.atan2(ny, nx) / math.tau + 1) * _DIRECTIONS % _DIRECTIONS


@kernel
def _sample(surfels: Floats) -> Floats:
    """Rows of x, y and direction, evenly by direction: a corridor's few door frames say more than its walls."""
    directions, counts = np.full(len(surfels), -1.0), np.zeros(_DIRECTIONS)
    for row in range(len(surfels)):
        if math.hypot(surfels[row, 0], surfels[row, 1]) < _FURTHEST and (surfels[row, 2] or surfels[row, 3]):
            directions[row] = _direction(surfels[row, 2], surfels[row, 3])
            counts[int(directions[row] + 0.5) % _DIRECTIONS] += 1
    weights = 1 / (counts + _BALANCE_FLOOR * counts.sum() + 1)
    weights *= min(_MOST_POINTS / ((weights * counts).sum() + 1e-9), _MOST_POINTS * 1e3)
    sample, count, owed = np.empty((_MOST_POINTS + _DIRECTIONS, 3)), 0, np.full(_DIRECTIONS, 0.5)
    for row in range(len(surfels)):
        if directions[row] >= 0:
            group = int(directions[row] + 0.5) % _DIRECTIONS
            owed[group] += min(weights[group], 1.0)
            if owed[group] >= 1:
                sample[count, 0], sample[count, 1], sample[count, 2] = surfels[row, 0], surfels[row, 1], directions[row]
                owed[group] -= 1
                count += 1
    return sample[:count]


@kernel
def _marks(surfels: Floats, left: float, bottom: float, size: int) -> Ints:
    """For each direction of normal, a grid of how near each cell is to a surfel that faces about that way."""
    marks = np.zeros((_DIRECTIONS, size, size), np.uint8)
    for number in range(len(surfels)):
        across, up = (surfels[number, 0] - left) / CELL, (surfels[number, 1] - bottom) / CELL
        if not (1 <= across < size - 1 and 1 <= up < size - 1):
            continue
        direction = int(_direction(surfels[number, 2], surfels[number, 3]))
        for row in range(int(up) - 1, int(up) + 2):
            for column in range(int(across) - 1, int(across) + 2):
                squared = ((column + 0.5 - across) ** 2 + (row + 0.5 - up) ** 2) * (CELL / _BLUR) ** 2
                mark = int(_FULL_MARKS * min(max(1.15 - squared / 3, 0.0), 1.0))
                for layer in (direction % _DIRECTIONS, (direction + 1) % _DIRECTIONS):
                    marks[layer, row, column] = max(marks[layer, row, column], mark)
    return marks


@kernel
def _score(marks: Ints, query: Floats, angles: Floats, best: Ints, headings: Floats) -> None:
    """Raise `best` to each shift's score at these angles."""
    side, size = len(best), marks.shape[1]
    scores, flat = np.empty(side * side, np.uint16), marks.ravel()
    corner = size // 2 - side // 2 + 0.5
    for angle in angles:
        cos, sin = math.cos(angle) / CELL, math.sin(angle) / CELL
        scores[:] = 0
        for point in range(len(query)):
            x, y = query[point, 0], query[point, 1]
            layer = math.floor(query[point, 2] + angle / math.tau * _DIRECTIONS + 0.5) % _DIRECTIONS
            start = (layer * size + int(corner + sin * x + cos * y)) * size + int(corner + cos * x - sin * y)
            for row in range(side):
                # Unsigned indices need no check for wrapping, so that the loop is vectorised.
                source, sink = np.uint64(start + row * size), np.uint64(row * side)
                for column in range(np.uint64(side)):
                    scores[sink + column] += flat[source + column]
        for row in range(side):
            for column in range(side):
                if scores[row * side + column] > best[row, column]:
                    best[row, column], headings[row, column] = scores[row * side + column], angle
