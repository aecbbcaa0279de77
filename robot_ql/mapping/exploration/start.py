"""Finding where a robot stands on the earlier map that it is to extend, without moving it."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage

from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Pose
from robot_ql.localization.odometry import lidar_mount, place_beams
from robot_ql.localization.passive import locate
from robot_ql.mapping.exploration.costmap import grid_of
from robot_ql.mapping.slam import Occupancy
from robot_ql.robot.interface import Reading

READINGS_NEEDED = 20
_CLEAR_LEAD = 1.5
# Shares of the returns: of all of them, and of those that end where the map knows what there is.
_LEAST_ON_WALLS, _LEAST_OF_THE_KNOWN = 0.5, 0.8


def pose_on_map(
    plan: Plan, occupancy: Occupancy, readings: Sequence[Reading], hint: Pose | None, has_zones: bool
) -> Pose | None:
    """`plan` and `occupancy` are the same map, the second on SLAM's grid."""

    def candidates() -> Iterator[Pose | None]:
        yield locate(plan, readings, hint)
        # A half-made map leaves many poses open. With no zones to stray into, the likeliest will do, or else the
        # origin, where the first run began and came back to.
        if not has_zones:
            yield locate(plan, readings, hint, _CLEAR_LEAD)
            yield locate(plan, readings, Pose(0.0, 0.0, 0.0))

    return next((pose for pose in candidates() if pose and _on_its_walls(plan, occupancy, readings, pose)), None)


def _on_its_walls(plan: Plan, occupancy: Occupancy, readings: Sequence[Reading], pose: Pose) -> bool:
    """The localiser forgives short ranges as furniture, and so would take a small room for part of a large one."""
    assert plan.robot.lidar
    scan = np.concatenate([reading.scan for reading in readings])
    x, y, angle, metres = place_beams(
        scan[np.isfinite(scan[:, 1])], lidar_mount(plan.robot.lidar), pose[:], 0.0, 0.0, 0.0, True
    ).T
    cells = grid_of(occupancy).indices(np.column_stack([x + metres * np.cos(angle), y + metres * np.sin(angle)]))
    on_walls = ndimage.maximum_filter(occupancy.occupied, 5)[cells]
    known = on_walls | occupancy.free[cells]
    return bool(on_walls.mean() >= _LEAST_ON_WALLS and on_walls.sum() >= _LEAST_OF_THE_KNOWN * known.sum())
