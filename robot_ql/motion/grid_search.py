"""The cheapest smooth path across a window of the grid. Positions here are in cells: column, then row."""

import heapq
import math

import numpy as np

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.compiled import inlined, kernel

# With knight's moves, a grid path is under 3 % longer than the straight line.
_STEPS = np.array([(dx, dy) for dx in range(-2, 3) for dy in range(-2, 3) if math.gcd(dx, dy) == 1], dtype=np.int64)
_STEP_LENGTHS = np.hypot(*_STEPS.T)
_CROWDING_COST, _BLIND_COST = 4.0, 3.0
_NEVER_CROWDED = -1e6
_SMOOTHING_PASSES = 12


@kernel
def _expand(
    clearance: Floats,
    allowed: Bools,
    blind: Bools,
    start: tuple[int, int],
    goal: tuple[int, int],
    least: float,
    comfortable: float,
) -> tuple[Floats, Ints]:
    """Each cell's cost and parent by A*. With a goal of (-1, -1) it covers all that can be reached.

    A cell with less than the `least` clearance is entered only on the way out of a still tighter one. A `blind` one,
    from which the sensors reach nothing, is dear, so paths keep to the sides of a large hall.
    """
    rows, columns = clearance.shape
    cost = np.full(rows * columns, np.inf, dtype=np.float32)
    parent = np.empty(rows * columns, dtype=np.int32)
    done = np.zeros(rows * columns, dtype=np.bool_)
    first, last = start[1] * columns + start[0], goal[1] * columns + goal[0]
    cost[first] = 0
    frontier = [(0.0, first)]
    greed = 1.0 if last >= 0 else 0.0
    while frontier and not (last >= 0 and done[last]):
        _, cell = heapq.heappop(frontier)
        if done[cell]:
            continue
        done[cell] = True
        row, column = divmod(cell, columns)
        needed = min(least, clearance[row, column] + 1e-4)
        for step in range(len(_STEPS)):
            x, y = column + _STEPS[step, 0], row + _STEPS[step, 1]
            if not (0 <= x < columns and 0 <= y < rows and allowed[y, x] and clearance[y, x] >= needed):
                continue
            crowding = max(comfortable - clearance[y, x], 0.0) / (comfortable - least)
            total = cost[cell] + _STEP_LENGTHS[step] * (
                1 + _CROWDING_COST * crowding * crowding + _BLIND_COST * blind[y, x]
            )
            neighbour = y * columns + x
            if total < cost[neighbour] - 1e-4 and not done[neighbour]:
                cost[neighbour], parent[neighbour] = total, cell
                to_go = math.sqrt((goal[0] - x) ** 2 + (goal[1] - y) ** 2)
                heapq.heappush(frontier, (total + greed * to_go, neighbour))
    return cost, parent


@kernel
def distances(clearance: Floats, allowed: Bools, start: tuple[int, int], least: float) -> Floats:
    """How many cells' lengths of driving away each cell is; inf where there is no way."""
    costs, _ = _expand(clearance, allowed, np.zeros_like(allowed), start, (-1, -1), least, _NEVER_CROWDED)
    return costs.reshape(clearance.shape)


@kernel
def search(
    clearance: Floats,
    allowed: Bools,
    blind: Bools,
    start: tuple[int, int],
    goal: tuple[int, int],
    least: float,
    comfortable: float,
) -> Floats:
    """The centres of the cells from start to goal; empty if there is no way."""
    cost, parent = _expand(clearance, allowed, blind, start, goal, least, comfortable)
    columns = clearance.shape[1]
    first, last = start[1] * columns + start[0], goal[1] * columns + goal[0]
    if cost[last] == np.inf:
        return np.empty((0, 2))
    cells = [last]
    while cells[-1] != first:
        cells.append(parent[cells[-1]])
    path = np.empty((len(cells), 2))
    for number, cell in enumerate(cells[::-1]):
        path[number] = cell % columns + 0.5, cell // columns + 0.5
    return path


@inlined
def _line_is_open(clearance: Floats, allowed: Bools, start: Floats, end: Floats, needed: float) -> bool:
    dx, dy = end[0] - start[0], end[1] - start[1]
    samples = int(math.hypot(dx, dy)) + 1
    for sample in range(1, samples):
        column, row = int(start[0] + dx * sample / samples), int(start[1] + dy * sample / samples)
        if clearance[row, column] < needed or not allowed[row, column]:
            return False
    return True


@kernel
def smooth(path: Floats, clearance: Floats, allowed: Bools, comfortable: float) -> Floats:
    """Pull the path straight across open floor and round its corners, with points at most a cell apart."""
    points = [(path[0, 0], path[0, 1])]
    here = 0
    while here < len(path) - 1:
        there = here + 1
        for reach in (16, 4, 1):
            while there + reach < len(path) and _line_is_open(
                clearance, allowed, path[here], path[there + reach], 0.9 * comfortable
            ):
                there += reach
        dx, dy = path[there, 0] - path[here, 0], path[there, 1] - path[here, 1]
        pieces = max(math.ceil(math.hypot(dx, dy)), 1)
        for piece in range(1, pieces + 1):
            points.append((path[here, 0] + dx * piece / pieces, path[here, 1] + dy * piece / pieces))
        here = there
    smoothed = np.array(points)
    for _ in range(_SMOOTHING_PASSES):
        for number in range(1, len(smoothed) - 1):
            x = (smoothed[number - 1, 0] + 2 * smoothed[number, 0] + smoothed[number + 1, 0]) / 4
            y = (smoothed[number - 1, 1] + 2 * smoothed[number, 1] + smoothed[number + 1, 1]) / 4
            before = clearance[int(points[number][1]), int(points[number][0])]
            if clearance[int(y), int(x)] >= min(before, 0.8 * comfortable):
                smoothed[number] = x, y
    return smoothed


@kernel
def with_obstacles(clearance: Floats, marked: Bools, reach: int, resolution: float) -> Floats:
    """A copy of `clearance` that also keeps its distance from the marked cells."""
    lowered = clearance.copy()
    rows, columns = marked.shape
    for row in range(rows):
        for column in range(columns):
            if marked[row, column]:
                for y in range(max(row - reach, 0), min(row + reach + 1, rows)):
                    for x in range(max(column - reach, 0), min(column + reach + 1, columns)):
                        distance = math.sqrt((x - column) ** 2 + (y - row) ** 2) * resolution
                        lowered[y, x] = min(lowered[y, x], distance)
    return lowered
