"""What a world holds and what a table has learned."""

from collections import Counter
from typing import Any

from rich.table import Table as Columns

from robot_ql.cli.app import counted, out
from robot_ql.cli.flags import with_flags
from robot_ql.floorplan.world import World
from robot_ql.tables.summary import findings
from robot_ql.tables.table import Table
from robot_ql.tasks import task_named, task_names
from robot_ql.views.q_table import print_q


def world_fields(world: World) -> dict[str, Any]:
    plan = world.plan
    doors = [
        {
            "name": door.name,
            "rooms": [plan.rooms[room] for room in door.rooms],
            "at": door.centre.point,
            "width": door.width,
        }
        for door in plan.doors
    ]
    spots = {name: plan.start_spot(room).point for room, name in enumerate(plan.rooms)}
    named = {name: spot.model_dump() for name, spot in plan.layout.spots.items()}
    return {"name": world.name, "rooms": plan.rooms, "doors": doors, "start_spots": spots, "spots": named}


def table_fields(table: Table, goal: str | None) -> dict[str, Any]:
    found, fields = findings(table), world_fields(table.world)
    for door in fields["doors"]:
        door.update(found.doors[door["name"]]._asdict())
    fields |= table.recipe.model_dump(mode="json") | {
        "trips": table.trips,
        "real_trips": table.real_trips,
        "paces": found.paces,
    }
    return fields | table.task.describe(goal).fields


def print_world(world: World) -> None:
    plan = world.plan
    left, bottom, right, top = plan.bounds
    counts = f"{counted(len(plan.rooms), 'room')} and {counted(len(plan.doors), 'door')}"
    out.print(f"{world.name}: {counts} in {right - left:.1f} by {top - bottom:.1f} m")
    columns = Columns("room", "area", "start spot", "doors", box=None)
    for room, name in enumerate(plan.rooms):
        spot, doors = plan.start_spot(room), ", ".join(plan.doors[door].name for door in plan.doors_of[room])
        columns.add_row(name, f"{plan.floors[room].area:.1f} m²", f"{spot.x:.2f}, {spot.y:.2f}", doors or "none")
    out.print(columns)
    for name, named in plan.layout.spots.items():
        out.print(f"The spot {name} is in {plan.rooms[plan.room_at(*named.at)]}.")
    if plan.charger:
        out.print(f"The charger is in {plan.rooms[plan.charger_room]}.")


def print_table(table: Table, goal: str | None) -> None:
    found, described = findings(table), table.task.describe(goal)
    real = f", {table.real_trips} of them on a serial robot" if table.real_trips else ""
    out.print(f"{table.world.name}: {table.recipe.summary}, from {trips_of(table)}{real}\n")
    if described.rows:
        columns = Columns(*described.rows[0], box=None)
        for row in described.rows[1:]:
            columns.add_row(*row)
        out.print(columns)
    if described.q is not None:
        print_q(out, described.q, described.q_title)
    lines = [
        f"The door {name} is open about {5 * round(20 * chance)} % of the time (on {times_open} of {tried} tries)."
        for name, (chance, times_open, tried) in found.unreliable_doors.items()
    ]
    lines += [
        f"{name} is slow: crossing it takes {pace:.1f} times as long as on the plan."
        for name, pace in found.slow_rooms.items()
    ]
    if untried := [name for name, odds in found.doors.items() if not odds.times_tried]:
        lines.append(f"Never tried: {', '.join(untried)}.")
    out.print("\n" + "\n".join(lines or ["Every door has proved reliably open."]))
    for footnote in described.footnotes:
        out.print(with_flags(footnote))


def trips_of(table: Table) -> str:
    """Such as "24 trips and 8 missions"."""
    units = Counter(task_named(each.task).unit if each.task in task_names() else "trips" for each in table.history)
    return " and ".join(
        counted(count, unit.removesuffix("s")) for unit, count in (units or {table.task.unit: 0}).items()
    )
