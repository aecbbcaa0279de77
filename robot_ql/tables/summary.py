"""What a table has learned about its building, in a person's terms."""

from dataclasses import dataclass
from typing import NamedTuple

from robot_ql.routing.explanations import SLOW_PACE, USUALLY_OPEN
from robot_ql.routing.route_mdp import DoorObservations
from robot_ql.tables.table import Table
from robot_ql.tasks.collect.return_energy import charges_foreseen


class DoorOdds(NamedTuple):
    open_chance: float
    times_open: int
    times_tried: int


class RoomYield(NamedTuple):
    pieces: float
    sweep_energy: float
    moves_on_above: float
    """Having swept this room, the robot goes on to another only above this charge."""
    turns_home_at: float
    """At this charge it breaks off even a sweep of this room."""


@dataclass(frozen=True)
class Findings:
    doors: dict[str, DoorOdds]
    paces: dict[str, float]
    """For each room, the time that crossing it takes over the time on the plan."""
    collecting: dict[str, RoomYield]

    @property
    def unreliable_doors(self) -> dict[str, DoorOdds]:
        return {
            name: habit
            for name, habit in self.doors.items()
            if habit.open_chance < USUALLY_OPEN and habit.times_open < habit.times_tried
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
    collecting = {}
    if table.recipe.task == "collect":
        yields = experience.yields()
        needed = charges_foreseen(routes, yields.drain, DoorObservations(), routes.plan.charger_room).clip(max=1)
        for room, name in enumerate(plan.rooms):
            moves_on = max(table.collect_table().turns_home_below(routes, room), needed[room])
            figures = yields.pieces[room], yields.sweep_energy[room], moves_on, needed[room]
            collecting[name] = RoomYield(*map(float, figures))
    # A textbook state does not say where in the room a move began, so its times cannot be set against the plan's.
    paces = {} if routes.textbook else dict(zip(plan.rooms, routes.estimates.pace.tolist(), strict=True))
    return Findings(doors, paces, collecting)
