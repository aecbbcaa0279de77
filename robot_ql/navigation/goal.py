"""A goal: the room, spot, point or charger at which a trip is to end."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple, Self

from robot_ql.errors import InputError
from robot_ql.floorplan.plan import CHARGER, Plan
from robot_ql.geometry import Point
from robot_ql.motion.planner import check_dock

TOLERANCE_METRES, TOLERANCE_RADIANS = 0.25, 0.25
"""How far off a robot may be that says it is at a point. It aims for a tenth of that."""

GoalName = str | tuple[float, ...]
"""A room, a spot, `charger`, `x,y` or `x,y,deg`; or a point or a `Pose`."""


class Goal(NamedTuple):
    """Where a trip is to end. With no `point`, anywhere in the room will do."""

    name: str
    room: int
    point: Point | None = None
    heading: float | None = None
    dock: bool = False
    mission: bool = False
    """The trip also begins on the charger, with a charged battery."""

    @classmethod
    def in_room(cls, plan: Plan, room: int) -> Self:
        return cls(plan.rooms[room], room)

    @classmethod
    def of(cls, plan: Plan, name: GoalName) -> Self:
        """The goal that a user means, checked against the plan."""
        if name == CHARGER and (plan.charger or CHARGER not in plan.rooms):
            check_dock(plan)
            return cls(CHARGER, plan.charger_room, dock=True)
        if isinstance(name, str) and name in plan.rooms:
            return cls.in_room(plan, plan.rooms.index(name))
        point, heading = plan.locate(name, "`goal=`")
        if not isinstance(name, str):
            name = ",".join(f"{part:g}" for part in (*point, *([] if heading is None else [math.degrees(heading)])))
        room = plan.room_at(*point)
        if plan.clearance_at(*point) < plan.least_clearance:
            raise InputError(
                f"`goal=`: at {name} the robot would be too near a wall, an obstacle or a keep-out zone. Its centre "
                f"needs about {plan.least_clearance + 0.05:.2f} m of clear floor all round."
            )
        if not plan.on_main_floor(room, point):
            raise InputError(
                f"`goal=`: {name} is cut off from most of {plan.rooms[room]} by obstacles or keep-out zones. Move it, "
                "or list its part of the floor as a room of its own."
            )
        return cls(name, room, point, heading)


def goal_names(given: GoalName | Sequence[GoalName] | None) -> list[GoalName]:
    """One goal or several, as a list. A sequence of numbers is one point."""
    if given is None or isinstance(given, str):
        return [] if given is None else [given]
    parts: list[object] = list(given)
    if parts and all(isinstance(part, Real) for part in parts):
        return [tuple(parts)]  # type: ignore[arg-type]
    return [name for part in parts for name in goal_names(part)]  # type: ignore[arg-type]
