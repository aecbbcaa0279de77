"""What a table has learned about its building, in a person's terms."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from robot_ql.routing.explanations import SLOW_PACE, USUALLY_OPEN
from robot_ql.tables.table import Table


class DoorOdds(NamedTuple):
    """A door's chance of being open, and the tries behind it."""

    open_chance: float
    times_open: int
    times_tried: int


@dataclass(frozen=True)
class Findings:
    """What has been learned of each door and room."""

    doors: dict[str, DoorOdds]
    paces: dict[str, float]
    """For each room, the time that crossing it takes over the time on the plan."""
    collecting: Mapping[str, Any]
    """For each room, the task's own figures. For `collect`, that is a `RoomYield`."""

    @property
    def unreliable_doors(self) -> dict[str, DoorOdds]:
        return {
            name: odds
            for name, odds in self.doors.items()
            if odds.open_chance < USUALLY_OPEN and odds.times_open < odds.times_tried
        }

    @property
    def slow_rooms(self) -> dict[str, float]:
        return {name: pace for name, pace in self.paces.items() if pace > SLOW_PACE}


def findings(table: Table) -> Findings:
    experience, plan = table.experience, table.world.plan
    routes = experience.routes
    sightings = zip(
        plan.doors, routes.estimates.open_chance.tolist(), experience.transitions.sightings.tolist(), strict=True
    )
    doors = {door.name: DoorOdds(chance, is_open, shut + is_open) for door, chance, (shut, is_open) in sightings}
    # A textbook state does not say where in the room a move began, so its times cannot be set against the plan's.
    paces = {} if routes.textbook else dict(zip(plan.rooms, routes.estimates.pace.tolist(), strict=True))
    return Findings(doors, paces, table.task.room_figures())
