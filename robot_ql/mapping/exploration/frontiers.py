"""Frontiers, after Yamauchi: known floor that borders on the unknown, and the nearest place to look at some from."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from robot_ql.arrays import Bools, Floats
from robot_ql.floorplan.grid import RESOLUTION
from robot_ql.geometry import Point
from robot_ql.mapping.exploration.costmap import Costmap, grid_of
from robot_ql.mapping.slam import Occupancy
from robot_ql.motion.planner import COMFORT_MARGIN

_FEWEST_CELLS = 4
_LOOK_FROM_METRES, _CRAMPED_COST = (0.45, 0.2), 8.0
_SIDES = ndimage.generate_binary_structure(2, 1)
_ALL_ROUND = ndimage.generate_binary_structure(2, 2)


class Frontier(NamedTuple):
    """A stretch of frontier, and where to see past it from."""

    viewpoint: Point
    points: Floats
    second_look: bool

    def remains(self, occupancy: Occupancy) -> bool:
        """Whether there is still enough of it to be worth the drive."""
        rows, columns = grid_of(occupancy).indices(self.points)
        window = np.s_[max(rows.min() - 4, 0) : rows.max() + 5, max(columns.min() - 4, 0) : columns.max() + 5]
        return bool(_frontier_cells(occupancy.free[window], occupancy.occupied[window]).sum() >= _FEWEST_CELLS)


class FrontierSearch:
    """Finds the frontier with the shortest drive. One that outlasts a look gets a second from closer, and no third."""

    def __init__(self) -> None:
        self._looked_at = self._given_up = np.empty((0, 2))

    def nearest(self, occupancy: Occupancy, costmap: Costmap) -> Frontier | None:
        cells = _frontier_cells(occupancy.free, occupancy.occupied) & ~_round(self._given_up, costmap)
        stretches, _ = ndimage.label(cells, _ALL_ROUND)
        cells &= (np.bincount(stretches.ravel()) >= _FEWEST_CELLS)[stretches]
        looked_at, radius = _round(self._looked_at, costmap), costmap.robot.radius
        cramped = (radius + COMFORT_MARGIN - costmap.clearance).clip(min=0)
        options = []
        for second_look, metres in enumerate(_LOOK_FROM_METRES):
            these, steps = cells & (looked_at == second_look), round((radius + metres) / RESOLUTION)
            costs = np.where(_within(these, occupancy.free, steps), costmap.metres + _CRAMPED_COST * cramped, np.inf)
            options.append((costs.min(), second_look, costs.argmin(), these, steps))
        cost, second_look, cell, these, steps = min(options, key=lambda option: option[:2])
        if not np.isfinite(cost):
            return None
        viewpoint = np.zeros_like(cells)
        viewpoint.flat[cell] = True
        x, y = costmap.points(viewpoint)[0].tolist()
        return Frontier(
            (x, y), costmap.points(these & _within(viewpoint, occupancy.free, 2 * steps)), bool(second_look)
        )

    def looked_at(self, frontier: Frontier) -> None:
        if frontier.second_look:
            self.give_up(frontier)
        else:
            self._looked_at = np.vstack([self._looked_at, frontier.points])

    def give_up(self, frontier: Frontier) -> None:
        self._given_up = np.vstack([self._given_up, frontier.points])


def _round(points: Floats, costmap: Costmap) -> Bools:
    """The cells at these points, and as far from them as the map may have shifted since."""
    cells = np.zeros(costmap.grid.shape, bool)
    cells[costmap.grid.indices(points)] = True
    return np.asarray(ndimage.maximum_filter(cells, 5))


def _frontier_cells(free: Bools, occupied: Bools) -> Bools:
    """The unknown counts only where it is clear of walls, whose insides can never be seen."""
    unknown = ~free & ~ndimage.binary_dilation(occupied, _SIDES)
    return np.asarray(free & ndimage.binary_dilation(unknown, _SIDES))


def _within(cells: Bools, floor: Bools, steps: int) -> Bools:
    """Over the floor, and so never through a wall."""
    return np.asarray(ndimage.binary_dilation(cells, _SIDES, iterations=steps, mask=floor))
