"""What the robot is told of where it is."""

import math
from typing import NamedTuple, Self

import numpy as np

from robot_ql.arrays import Floats, Ints
from robot_ql.floorplan.plan import NO_ROOM, Plan
from robot_ql.geometry import Pose, wrap

_SAME_METRES, _SAME_RADIANS = 0.5, 0.6
ELSEWHERE, IN_ROOM, AT_POSE = range(3)


class Hint(NamedTuple):
    """A room, and perhaps a pose in it. It may be wrong."""

    room: int = NO_ROOM
    pose: Pose | None = None

    @classmethod
    def of(cls, plan: Plan, start: str | Pose | None) -> Self:
        """From a room's name, a spot's, `charger`, `x,y,deg` or nothing."""
        if start is None:
            return cls()
        if start in plan.rooms:
            return cls(plan.rooms.index(start))
        pose = plan.start_pose(start)
        spot = plan.layout.spots.get(start) if isinstance(start, str) else None
        return cls(plan.room_at(*pose.point), None if spot and spot.facing_deg is None else pose)

    def first_guess(self, plan: Plan) -> Pose:
        """The estimate to show until there is a real one."""
        return self.pose or plan.start_spot(max(self.room, 0))

    def matches(self, plan: Plan, poses: Floats) -> Ints:
        """ELSEWHERE, IN_ROOM or AT_POSE for each pose."""
        in_room = (plan.room_grid[plan.grid.indices(poses[:, :2])] == self.room) & (self.room != NO_ROOM)
        at_pose = [self.pose is not None and same_pose(self.pose, Pose(*pose)) for pose in poses.tolist()]
        return np.where(at_pose, AT_POSE, in_room * IN_ROOM)


def same_pose(first: Pose, second: Pose) -> bool:
    near = math.dist(first.point, second.point) < _SAME_METRES
    return near and abs(wrap(first.heading - second.heading)) < _SAME_RADIANS
