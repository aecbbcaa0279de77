"""Telling what a world holds and what a table has learned."""

from typing import Any

from rich.table import Table as Columns

from robot_ql.cli.app import counted, out
from robot_ql.floorplan.world import World
from robot_ql.tables.summary import findings
from robot_ql.tables.table import Table
from robot_ql.views.q_table import print_q

_MOST_STATES_PRINTED = 150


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
    return {"name": world.name, "rooms": plan.rooms, "doors": doors, "start_spots": spots}


def table_fields(table: Table, goal: str | None) -> dict[str, Any]:
    found, fields = findings(table), world_fields(table.world)
    for door in fields["doors"]:
        door.update(found.doors[door["name"]]._asdict())
    fields |= table.recipe.model_dump() | {"trips": table.trips, "real_trips": table.real_trips, "paces": found.paces}
    if table.recipe.task == "collect":
        return fields | {"collecting": {name: room._asdict() for name, room in found.collecting.items()}}
    return fields | {"goals": table.goals, "goal": goal, "q": table.q(goal)}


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
    if plan.charger:
        out.print(f"The charger is in {plan.rooms[plan.charger_room]}.")


def print_table(table: Table, goal: str | None) -> None:
    recipe, found = table.recipe, findings(table)
    real = f", {table.real_trips} of them on a serial robot" if table.real_trips else ""
    unit = "missions" if recipe.task == "collect" else "trips"
    out.print(f"{table.world.name}: {recipe.algorithm}, from {table.trips} {unit}{real}\n")
    if recipe.task == "collect":
        columns = Columns("room", "pieces", "a sweep takes", "moves on above", "turns home at", box=None)
        for name, (pieces, *charges) in found.collecting.items():
            columns.add_row(name, f"{pieces:.1f}", *(f"{100 * charge:.0f} %" for charge in charges))
        out.print(columns)
    elif recipe.reward == "textbook":
        print_q(out, table.q(goal), f"Q for the goal {goal}: rows are rooms, and columns are next rooms")
    else:
        _print_times(table, goal)
    lines = [
        f"The door {name} is open about {5 * round(20 * chance)} % of the time (on {times_open} of {tried} tries)."
        for name, (chance, times_open, tried) in found.unreliable_doors.items()
    ]
    lines += [
        f"{name} is slow: crossing it takes {pace:.1f} times as long as on the plan."
        for name, pace in found.slow_rooms.items()
    ]
    if untried := [name for name, habit in found.doors.items() if not habit.times_tried]:
        lines.append(f"Never tried: {', '.join(untried)}.")
    out.print("\n" + "\n".join(lines or ["Every door has proved reliably open."]))
    if len(table.goals) > 1:
        out.print("Every room is a goal: see another's values with --goal ROOM.")


def _print_times(table: Table, goal: str | None) -> None:
    """The states of having found a door shut are many and dull, so they are left to --json."""
    graph, q = table.graph, table.q(goal)
    hidden = {graph.place_names[place] for place in graph.moves["shut"]} if graph.kind == "doors" else set()
    by_room = [graph.place_names[place] for place in graph.places["room"].argsort(kind="stable")]
    states = [state for state in by_room if state in q and state not in hidden]
    shown = {
        state: {move: round(value, 1) for move, value in sorted(q[state].items(), key=lambda pair: -pair[1])}
        for state in states[:_MOST_STATES_PRINTED]
    }
    print_q(out, shown, f"Q for the goal {goal}: minus the seconds to get there, for each state and move")
    if len(states) > len(shown):
        out.print(f"... and {len(states) - len(shown)} more states, which --json lists.")
