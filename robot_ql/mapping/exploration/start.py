"""Finding where a robot stands on the earlier map that it is to extend, without moving it."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage

from robot_ql.floorplan.grid import RESOLUTION
from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Pose
from robot_ql.localization.odometry import lidar_mount, place_beams
from robot_ql.localization.passive import locate
from robot_ql.mapping.exploration.costmap import grid_of
from robot_ql.mapping.slam import Occupancy
from robot_ql.robot.interface import Reading

READINGS_NEEDED = 20
_CLEAR_LEAD = 1.5
# Shares of the returns: of all of them, and of those that the map bears out or belies.
_LEAST_ON_WALLS, _LEAST_OF_THE_KNOWN = 0.5, 0.75
_THROUGH_BY = 0.2


def pose_on_map(
    plan: Plan, occupancy: Occupancy, readings: Sequence[Reading], hint: Pose | None, world: Plan | None
) -> Pose | None:
    """`plan` and `occupancy` are one map, the second on SLAM's grid. `world` is what was made of it, if anything."""

    def candidates() -> Iterator[Pose | None]:
        yield locate(plan, readings, hint)
        # A half-made map leaves many poses open. With no zones to stray into, a clear favourite will do.
        if world and (world.keep_out or world.obstacles):
            return
        yield locate(plan, readings, hint, _CLEAR_LEAD)
        # On a bare scrap of map there is nothing to get the wrong way round, so it may be where the first run began.
        if not world or not (len(world.rooms) > 1 or world.charger or world.layout.spots):
            yield locate(plan, readings, Pose(0.0, 0.0, 0.0))

    return next((pose for pose in candidates() if pose and _on_its_walls(plan, occupancy, readings, pose)), None)


def _on_its_walls(plan: Plan, occupancy: Occupancy, readings: Sequence[Reading], pose: Pose) -> bool:
    """The localiser forgives short ranges as furniture, and so would take a small room for part of a large one."""
    assert plan.robot.lidar
    scan, grid = np.concatenate([reading.scan for reading in readings[-3:]]), grid_of(occupancy)
    beams = place_beams(scan[np.isfinite(scan[:, 1])], lidar_mount(plan.robot.lidar), pose[:], 0.0, 0.0, 0.0, True)
    ways, metres = np.column_stack([np.cos(beams[:, 2]), np.sin(beams[:, 2])]), beams[:, 3:]
    ends = grid.indices(beams[:, :2] + metres * ways)
    on_walls, belied = ndimage.maximum_filter(occupancy.occupied, 5)[ends], occupancy.free[ends]
    for along in np.arange(0, metres.max(initial=0), RESOLUTION / 2):
        belied |= occupancy.occupied[grid.indices(beams[:, :2] + along * ways)] & (along < metres[:, 0] - _THROUGH_BY)
    return bool(on_walls.sum() > max(_LEAST_ON_WALLS * len(beams), _LEAST_OF_THE_KNOWN * np.sum(on_walls | belied)))
