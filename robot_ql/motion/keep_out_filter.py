"""The berth that keep-out zones get. No sensor sees them, so it must hold from every pose that the robot may have."""

import math
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.compiled import inlined, kernel
from robot_ql.floorplan.grid import RESOLUTION, Window
from robot_ql.floorplan.plan import Plan
from robot_ql.localization.localizer import Outline

# Each leaves the next some room, so that a path which was planned is kept, and one which is kept is driven.
_PLANNED_MARGIN, _KEPT_GAP, _DRIVEN_GAP = 0.01, 0.02, 0.005


class KeepOutFilter(NamedTuple):
    """Clearance from the keep-out zones, taken over all the poses that the robot may have."""

    plan: Plan
    outline: Outline
    horizon: float = math.inf
    """It is given only within so many metres, since the pose may be better known by the time that the rest comes."""

    def narrow(self, clearance: Floats, window: Window, comfortable: float) -> Floats:
        """A copy of a window's clearance that holds from all the poses, wherever it is less than `comfortable`."""
        left, bottom = np.subtract(self.plan.grid.corner(window), self.outline.estimate.point).tolist()
        return _narrow(clearance.copy(), left, bottom, *self._scene, comfortable, self.horizon)

    def breached_by(self, path: Floats) -> bool:
        """Whether a path leads too near a zone, and nearer than the robot is."""
        offsets = np.vstack([(0.0, 0.0), path - self.outline.estimate.point])
        distances = _distances(offsets, *self._scene)
        return bool(distances.min() < min(self.plan.robot.radius + _KEPT_GAP, distances[0] - RESOLUTION / 2))

    def room(self, horizon: float) -> float:
        """How far the robot may go straight on, or straight back if `horizon` is negative. It may always move away."""
        plan = self.plan
        least = plan.robot.radius + _DRIVEN_GAP
        return _room(plan.keep_out_distance, plan.grid.origin, self.outline.poses, least, horizon)

    @property
    def _scene(self) -> tuple[Floats, tuple[float, float], Floats, Floats]:
        return self.plan.keep_out_distance, self.plan.grid.origin, self.outline.poses, self.outline.turns


@inlined
def _distance(zones: Floats, origin: tuple[float, float], x: float, y: float) -> float:
    row, column = int((y - origin[1]) / RESOLUTION), int((x - origin[0]) / RESOLUTION)
    return float(zones[min(max(row, 0), zones.shape[0] - 1), min(max(column, 0), zones.shape[1] - 1)])


@kernel
def _narrow(
    clearance: Floats,
    left: float,
    bottom: float,
    zones: Floats,
    origin: tuple[float, float],
    poses: Floats,
    turns: Floats,
    comfortable: float,
    horizon: float,
) -> Floats:
    """`left` and `bottom` are the window's corner, from the estimate."""
    first = int(max((-horizon - left) / RESOLUTION, 0.0))
    last = int(min((horizon - left) / RESOLUTION + 1, clearance.shape[1]))
    for number in range(len(poses)):
        cos, sin = math.cos(turns[number]), math.sin(turns[number])
        for row in range(clearance.shape[0]):
            dy, column = bottom + (row + 0.5) * RESOLUTION, first
            while column < last and abs(dy) < horizon:
                dx = left + (column + 0.5) * RESOLUTION
                x, y = poses[number, 0] + dx * cos - dy * sin, poses[number, 1] + dx * sin + dy * cos
                distance = _distance(zones, origin, x, y) - _PLANNED_MARGIN
                if dx * dx + dy * dy < horizon * horizon:
                    clearance[row, column] = min(clearance[row, column], distance)
                column += max(int((distance - comfortable) / RESOLUTION) - 1, 1)
    return clearance


@kernel
def _distances(offsets: Floats, zones: Floats, origin: tuple[float, float], poses: Floats, turns: Floats) -> Floats:
    distances = np.full(len(offsets), np.inf)
    for number in range(len(poses)):
        cos, sin = math.cos(turns[number]), math.sin(turns[number])
        for point in range(len(offsets)):
            dx, dy = offsets[point, 0], offsets[point, 1]
            x, y = poses[number, 0] + dx * cos - dy * sin, poses[number, 1] + dx * sin + dy * cos
            distances[point] = min(distances[point], _distance(zones, origin, x, y))
    return distances


@kernel
def _room(zones: Floats, origin: tuple[float, float], poses: Floats, least: float, horizon: float) -> float:
    room, stride = math.inf, math.copysign(RESOLUTION / 2, horizon)
    for number in range(len(poses)):
        x, y, heading = poses[number, 0], poses[number, 1], poses[number, 2]
        here = _distance(zones, origin, x, y)
        if here < least + abs(horizon) + 2 * RESOLUTION:
            dx, dy = stride * math.cos(heading), stride * math.sin(heading)
            for step in range(1, int(horizon / stride) + 2):
                if _distance(zones, origin, x + step * dx, y + step * dy) < min(least, here - 1e-3):
                    room = min(room, (step - 1) * RESOLUTION / 2)
                    break
    return room
