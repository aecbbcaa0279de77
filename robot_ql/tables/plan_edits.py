"""Carrying a table over to an edited plan, with all of its experience that still applies."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from robot_ql.errors import InputError
from robot_ql.floorplan.matching import Matching, match_plans
from robot_ql.floorplan.plan import Plan
from robot_ql.floorplan.world import World
from robot_ql.routing.graph_builders import door_graph
from robot_ql.routing.history_translation import Translation
from robot_ql.routing.records import History
from robot_ql.tables.table import Table

_LOSSES = {
    "sighting": "{count} of the door {name}, which is gone",
    "timing": "{count} in {name}, of moves that the plan no longer has",
    "sweep": "{count} of {name}, which is gone or has changed in size",
}


class CarriedOver(NamedTuple):
    """A table in its new world, with sentences that say what has changed and what was dropped."""

    table: Table
    changes: list[str]
    dropped: list[str]


def carry_over(table: Table, world: World) -> CarriedOver:
    """Refuses a world that is another building, since nearly all of the experience would be lost."""
    old, new, world = table.world.plan, world.plan, world.with_sources(table.world.sources)
    if old.same_building(new):
        return CarriedOver(replace(table, world=world), [], [])
    matching = match_plans(old, new)
    if 2 * len(matching.rooms) < len(old.rooms):
        raise InputError(
            f"{new.source}: only {len(matching.rooms)} of the {len(old.rooms)} rooms that the table was trained on "
            "are in this plan, so it is taken for another building. Check the file, or train a new table for it."
        )
    recipe = table.recipe
    if recipe.goal is not None:
        if (goal := matching.rooms.get(old.rooms.index(recipe.goal))) is None:
            raise InputError(f"{new.source}: {recipe.goal}, the table's only goal, is gone. Train a new table.")
        recipe = recipe.model_copy(update={"goal": new.rooms[goal]})
    blank = Table.prepare(world, recipe)
    history, dropped = translate(table.history, table, blank)
    carried = replace(blank, curve=table.curve, bases=dict(table.bases)).with_history(history)
    return CarriedOver(carried, _changes(old, new, matching), dropped)


def translate(history: History, old: Table, new: Table) -> tuple[History, list[str]]:
    """Trips from the plan of one table in the names of another's, and what had to be dropped."""
    before, after = old.world.plan, new.world.plan
    if before.same_building(after):
        return history, []
    graphs = [(old.graph, new.graph)]
    if old.graph.kind != "doors" and any(record.task != old.recipe.task for record in history):
        graphs.append((door_graph(before), door_graph(after)))
    translation = Translation(before, after, match_plans(before, after), graphs)
    return translation(history), _losses(translation.dropped)


def _changes(old: Plan, new: Plan, matching: Matching) -> list[str]:
    changes = []
    doors = [door.name for door in old.doors], [door.name for door in new.doors]
    for kind, before, after, matched in (
        ("room", old.rooms, new.rooms, matching.rooms),
        ("door", *doors, matching.doors),
    ):
        for number, name in enumerate(before):
            if number not in matched:
                changes.append(f"The {kind} {name} is gone.")
            elif after[matched[number]] != name:
                changes.append(f"The {kind} {name} is now called {after[matched[number]]}.")
        kept = set(matched.values())
        changes += [f"The {kind} {name} is new." for number, name in enumerate(after) if number not in kept]
    others = [key for key, value in old.layout if getattr(new.layout, key) != value]
    others += ["map"] * (old.map_walls != new.map_walls)
    if others := [key for key in others if not (changes and key in ("rooms", "doors"))]:
        changes.append(f"Changed in the plan: {', '.join(others)}.")
    return changes or ["The rooms are in another order."]


def _losses(dropped: Counter[tuple[str, str, bool]]) -> list[str]:
    sentences = []
    for kind, name in dict.fromkeys(key[:2] for key in dropped):
        real = dropped[kind, name, True]
        total = real + dropped[kind, name, False]
        count = f"{total} {kind}{'s' * (total > 1)}" + (f" ({real} by a real robot)" if real else "")
        sentences.append(f"Dropped {_LOSSES[kind].format(count=count, name=name)}.")
    return sentences
