"""A path that brings every reachable part of a room's floor within the robot's pickup radius."""

import math
from functools import lru_cache
from itertools import pairwise

import numpy as np
import shapely
from scipy import ndimage

from robot_ql.arrays import Floats
from robot_ql.floorplan.grid import RESOLUTION
from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Point
from robot_ql.motion.planner import Destination, find_path, segment_lengths

SWEEPING_GAP = 0.12
"""Metres between the robot and a wall or furniture while sweeping."""
_FIRST_ENDS_TRIED = 24
_ENOUGH_COVERED, _SMALLEST_PATCH_AREA = 0.96, 0.06


def sweep_path(plan: Plan, room: int, start: Point) -> Floats:
    """The room's lanes, joined into one path."""
    lanes, here, pieces = lanes_of(plan, room), start, [np.array([start])]
    ends = np.array([(lane[0], lane[-1]) for lane in lanes]).reshape(-1, 2)
    distances = np.linalg.norm(ends - start, axis=1)
    tours = [_tour(ends, first, distances[first]) for first in np.argsort(distances)[:_FIRST_ENDS_TRIED].tolist()]
    for end in min(tours)[1]:
        lane = lanes[end // 2][:: -1 if end % 2 else 1]
        link = find_path(plan, here, room, Destination(tuple(lane[0].tolist()), 0.2, gap=SWEEPING_GAP))
        if link is not None:
            pieces += [link[1:-1], lane]
            here = tuple(lane[-1].tolist())
    return np.concatenate(pieces)


def _tour(ends: Floats, first: int, metres: float) -> tuple[float, list[int]]:
    """The ends by which to enter the lanes, always taking the nearest next, and the driving between lanes.

    Lane n has the ends 2n and 2n + 1.
    """
    order, done = [first], np.zeros(len(ends), dtype=bool)
    while len(order) < len(ends) // 2:
        done[[order[-1], order[-1] ^ 1]] = True
        gaps = np.where(done, np.inf, np.hypot(*(ends - ends[order[-1] ^ 1]).T))
        order.append(int(gaps.argmin()))
        metres += gaps[order[-1]]
    return metres, order


@lru_cache(maxsize=512)
def sweep_metres(plan: Plan, room: int) -> float:
    return float(segment_lengths(sweep_path(plan, room, plan.start_spot(room).point)).sum())


@lru_cache(maxsize=512)
def lanes_of(plan: Plan, room: int) -> tuple[Floats, ...]:
    """Straight lanes along the room's long side, and single spots for the patches that they miss."""
    window, floor = plan.main_floor(room)
    # Doorways are left out, as if every door were shut.
    to_border = ndimage.distance_transform_edt(np.pad(plan.room_grid[window] == room, 1))[1:-1, 1:-1] - 0.5
    half_wall = plan.layout.wall_thickness / 2 if plan.map_walls is None else 0.0
    clearance = np.minimum(plan.clearance[window], to_border * RESOLUTION - half_wall + 1e-4)
    wanted = plan.robot.radius + SWEEPING_GAP
    open_floor = floor & (clearance >= min(wanted, clearance[floor].max()))
    points, corner = plan.grid.points(window, open_floor), plan.grid.corner(window)
    along = _long_side(plan.floors[room])
    across = np.array([-along[1], along[0]])
    offsets, reach = points @ across, points @ along
    steps = np.arange(reach.min(), reach.max() + 1e-6, RESOLUTION)
    gaps = math.ceil(np.ptp(offsets) / (2 * plan.robot.pickup_radius) - 0.05)
    lanes = []
    driven = np.zeros_like(floor)
    for offset in np.linspace(offsets.min(), offsets.max(), gaps + 1):
        line = offset * across + steps[:, None] * along
        cells = ((line - corner) / RESOLUTION - 0.5)[:, ::-1].T
        usable = ndimage.map_coordinates(open_floor.astype(np.uint8), cells, order=0) > 0
        driven[tuple(cells[:, usable].round().astype(int))] = True
        lanes += [line[run] for (run,) in ndimage.find_objects(ndimage.label(usable)[0])]

    radius = plan.robot.pickup_radius / RESOLUTION
    reachable = (ndimage.distance_transform_edt(~floor) <= radius) & (plan.room_grid[window] == room) & (clearance > 0)
    missed = reachable & (ndimage.distance_transform_edt(~driven) > radius + 0.5) if driven.any() else reachable
    stops = floor & (clearance >= min(plan.robot.radius + SWEEPING_GAP / 2, clearance[floor].max()))
    rows, columns = np.indices(floor.shape)
    while missed.sum() > (1 - _ENOUGH_COVERED) * reachable.sum():
        side = int(1.4 * radius) | 1
        gain = ndimage.uniform_filter(missed.astype(np.float32), side, mode="constant") * stops * side**2
        row, column = np.unravel_index(gain.argmax(), gain.shape)
        if gain[row, column] * RESOLUTION**2 < _SMALLEST_PATCH_AREA * (plan.robot.pickup_radius / 0.25) ** 2:
            break
        missed &= np.hypot(rows - row, columns - column) > radius
        lanes.append(np.array([(column + 0.5, row + 0.5)]) * RESOLUTION + corner)
    return tuple(lanes)


def _long_side(floor: shapely.Geometry) -> Floats:
    corners = shapely.get_coordinates(shapely.oriented_envelope(floor))
    side = max((end - start for start, end in pairwise(corners[:3])), key=np.linalg.norm)
    return np.asarray(side / np.linalg.norm(side))
