"""Carrying a table over to an edited plan, with all of its experience that still applies."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from shapely.affinity import translate

from robot_ql.errors import InputError
from robot_ql.floorplan.matching import Matching, match_plans
from robot_ql.floorplan.plan import Plan
from robot_ql.floorplan.world import World
from robot_ql.routing.graph_builders import door_graph, room_graph
from robot_ql.routing.history_translation import Translation
from robot_ql.tables.reward_matrix import RoomRewards
from robot_ql.tables.table import Table

_SAME_SHAPE_METRES = 0.25
_LOSSES = {
    "sighting": "{count} of the door {name}, which is gone",
    "timing": "{count} in {name}, of moves that the plan no longer has",
    "sweep": "{count} of {name}, which is gone or has changed in size",
    "update": "{count} of states or moves that the plan no longer has. The values are those of the rest",
}


class CarriedOver(NamedTuple):
    """A table in its new world, with sentences that say what has changed and what was dropped."""

    table: Table
    changes: list[str]
    dropped: list[str]


def carry_over(table: Table, world: World, task: str | None = None) -> CarriedOver:
    """With a `task`, the table also takes that up."""
    old, new, world = table.world.plan, world.plan, world.with_sources(table.world.sources)
    if old.same_building(new):
        return CarriedOver(replace(table, world=world).for_task(task), [], [])
    matching = _match(old, new)
    recipe, curve = table.recipe, table.curve
    if task is not None and task != recipe.task:
        recipe, curve = recipe.for_task(task), curve[:0]
    if recipe.goal is not None:
        if (goal := matching.rooms.get(old.rooms.index(recipe.goal))) is None:
            raise InputError(f"{new.source}: {recipe.goal}, the table's only goal, is gone. Train a new table.")
        recipe = recipe.model_copy(update={"goal": new.rooms[goal]})
    if recipe.rewards is not None:
        recipe = recipe.model_copy(update={"rewards": _on_new_plan(recipe.rewards, old, new, matching)})
    blank = Table.prepare(world, recipe)
    translation = translation_between(table, blank)
    history = translation(table.history)
    blank = replace(blank, curve=curve, bases=dict(table.bases), earlier_plans=(*table.earlier_plans, old))
    return CarriedOver(blank.with_history(history), _changes(old, new, matching), _losses(translation.dropped))


def translation_between(old: Table, new: Table) -> Translation:
    """From the plan of one table to that of another, which must be of the same building."""
    before, after = old.world.plan, new.world.plan
    graphs = [(old.graph, new.graph)]
    if old.graph.kind != "doors":  # another task's trips were driven by doors
        graphs.append((door_graph(before), door_graph(after)))
    return Translation(before, after, _match(before, after), graphs)


def _on_new_plan(rewards: RoomRewards, old: Plan, new: Plan, matching: Matching) -> RoomRewards:
    """Less the moves that the plan has lost. A matrix cannot say what a new room pays."""
    names = {old.rooms[before]: new.rooms[after] for before, after in matching.rooms.items()}
    if unknown := [room for room in new.rooms if room not in names.values()]:
        raise InputError(f"{new.source}: the table's reward matrix has no row for {unknown[0]}. Train a new table.")
    graph = room_graph(new, stay=True)
    moves = set(map(graph.names_of, range(len(graph.moves))))
    return {
        names[room]: {names[to]: reward for to, reward in row.items() if (names[room], names.get(to)) in moves}
        for room, row in rewards.items()
        if room in names
    }


def _match(old: Plan, new: Plan) -> Matching:
    matching = match_plans(old, new)
    # Rooms of any two houses overlap somewhat, so a room must keep its name or its very shape to count.
    kept = sum(
        old.rooms[before] == new.rooms[after]
        or translate(old.floors[before], *matching.shift).hausdorff_distance(new.floors[after]) < _SAME_SHAPE_METRES
        for before, after in matching.rooms.items()
    )
    if 2 * kept < len(old.rooms):
        raise InputError(
            f"{new.source}: only {kept} of the {len(old.rooms)} rooms that the table was trained on "
            "are in this plan, so it is taken for another building. Check the file, or train a new table for it."
        )
    return matching


def _changes(old: Plan, new: Plan, matching: Matching) -> list[str]:
    changes = ["The whole plan has moved by {:g}, {:g}.".format(*matching.shift)] * any(matching.shift)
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
