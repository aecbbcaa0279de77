"""Putting a charger on an imported plan, whose walls are only as exact as the map's pixels."""

import math

import numpy as np
import shapely

from robot_ql.arrays import Floats
from robot_ql.floorplan.plan import NO_ROOM, Plan
from robot_ql.floorplan.world_file import Charger
from robot_ql.geometry import Point, Pose, wrap

_STEP, _COARSE_STEP = 0.01, 0.05
_MOST_BACKING = 0.12
"""As far as a robot drives on past the charger's pose, feeling for the contacts."""
_DOCK_DEPTH = 0.1
_WALL_SEARCH = 0.8
_HALF_DOCK = 0.15
_STAND_BACK = 0.2
_HEADINGS = np.radians(np.arange(0, 360, 5))
_HINT_WORTH = 0.15
_FURTHEST_MOVE = 0.5
_APPROACH = (0.1, 0.2, 0.3, 0.4, 0.5)


def docked_at(plan: Plan, pose: Pose) -> Charger | None:
    """A pose at which the robot was docked. The map shows the dock as wall, so it may have to back off a little."""
    entries = (_entry(pose.ahead(-back)) for back in np.arange(0, _MOST_BACKING, _STEP).tolist())
    return next((entry for entry in entries if _has_room(plan, entry)), None)


def docked_near(plan: Plan, point: Point, hint: float | None) -> Charger | None:
    """A pose that faces the wall behind a vacuum's dock, with a clear way in.

    Makers differ on whether the point is the dock or the docked vacuum, and on which way it faces. So `hint` only
    says which wall is meant in a corner.
    """
    walls = plan.walls.intersection(shapely.Point(point).buffer(2 * _WALL_SEARCH))
    poses = [Pose(*point, heading) for heading in _HEADINGS.tolist()]
    # From a little way back, since the point itself may be in the wall.
    depths = np.array([_depths(pose.ahead(-_STAND_BACK), walls) for pose in poses]) - _STAND_BACK
    # Best is a near wall, met squarely.
    doubt = np.abs(depths.mean(axis=1)) + 3 * np.ptp(depths, axis=1)
    if hint is not None:
        doubt += _HINT_WORTH * np.abs(np.sin(_HEADINGS - hint))
    least_backs = (plan.robot.radius + _DOCK_DEPTH - depths.min(axis=1)).clip(min=0)
    tries = sorted(
        (round(doubt[index] + back, 3), index, back)
        for index, least in enumerate(least_backs)
        for back in np.arange(least, _FURTHEST_MOVE, _COARSE_STEP).tolist()
    )
    entries = (_entry(poses[index].ahead(-back)) for _, index, back in tries)
    return next((entry for entry in entries if _can_be_approached(plan, entry) and _has_room(plan, entry)), None)


def _depths(pose: Pose, walls: shapely.Geometry) -> Floats:
    """How far ahead the wall is, along five lines across the dock's width."""
    starts = [pose.ahead(0, aside) for aside in np.linspace(-_HALF_DOCK, _HALF_DOCK, 5).tolist()]
    hits = shapely.intersection(shapely.linestrings([[at.point, at.ahead(_WALL_SEARCH).point] for at in starts]), walls)
    depths = shapely.distance(shapely.points([at.point for at in starts]), hits)
    return np.asarray(np.nan_to_num(depths, nan=_WALL_SEARCH))


def _entry(pose: Pose) -> Charger:
    return Charger(at=(round(pose.x, 2), round(pose.y, 2)), facing_deg=round(math.degrees(wrap(pose.heading)), 1))


def _has_room(plan: Plan, entry: Charger) -> bool:
    at = shapely.Point(entry.at)
    gap = shapely.distance(at, [plan.walls, *plan.obstacles, *plan.keep_out]).min()
    return bool(gap >= plan.robot.radius and shapely.intersects(at, plan.floors).any())


def _can_be_approached(plan: Plan, entry: Charger) -> bool:
    docked = Pose(*entry.at, math.radians(entry.facing_deg))
    room, way = plan.room_at(*entry.at), [docked.ahead(-back).point for back in _APPROACH]
    is_clear = all(plan.room_at(*at) == room and plan.clearance_at(*at) >= plan.least_clearance for at in way)
    return room != NO_ROOM and is_clear and plan.on_main_floor(room, way[-1])
