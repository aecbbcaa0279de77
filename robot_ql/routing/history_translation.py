"""Rewriting a log of trips in the names of an edited plan."""

from collections import Counter
from collections.abc import Hashable, Iterable

from robot_ql.floorplan.discretizer import cell_at
from robot_ql.floorplan.matching import Matching
from robot_ql.floorplan.plan import Plan
from robot_ql.navigation.actions import NO_DOOR
from robot_ql.routing.graph import Graph
from robot_ql.routing.records import EpisodeRecord, History, Step, SweepRecord, Traversal

# A room whose floor has changed by more than this share no longer yields what it did.
_SAME_AREA_WITHIN = 0.25


class Translation:
    """The mapping of a log from one plan to another.

    Keeps whatever still applies, and counts what does not. A move may be gone while its door's sighting stays.
    """

    def __init__(self, old: Plan, new: Plan, matching: Matching, graphs: Iterable[tuple[Graph, Graph]]) -> None:
        """`graphs` has the old and the new version of each graph that the trips were driven by."""
        self._moved = matching.moved
        self._rooms = {old.rooms[before]: new.rooms[after] for before, after in matching.rooms.items()}
        self._doors = {old.doors[before].name: new.doors[after].name for before, after in matching.doors.items()}
        self._same_floors = {
            old.rooms[before]
            for before, after in matching.rooms.items()
            if abs(new.floors[after].area / old.floors[before].area - 1) < _SAME_AREA_WITHIN
        }
        self._moves: dict[tuple[str, str], tuple[str, str]] = {}
        self._places: dict[str, str | None] = {}
        self._old_rooms, self._old_moves = set(old.rooms), set[tuple[str, str]]()
        for before, after in graphs:
            self._places = dict.fromkeys(before.place_names) | self._places
            self._old_moves.update(map(before.names_of, range(len(before.moves))))
            moves = {key: move for move, key in enumerate(_move_keys(after, Matching.of_itself(new)))}
            for move, key in enumerate(_move_keys(before, matching)):
                if key in moves:
                    self._moves[before.names_of(move)] = after.names_of(moves[key])
                    for end in ("source", "target", "shut"):
                        place, now = before.moves[end][move], after.moves[end][moves[key]]
                        self._places[before.place_names[place]] = after.place_names[now]
        self._places |= self._rooms
        self.dropped: Counter[tuple[str, str, bool]] = Counter()
        """By what it was, the door or room that it was of, and whether a real robot met it."""

    def __call__(self, history: Iterable[EpisodeRecord]) -> History:
        return tuple(
            record._replace(
                traversals=tuple(filter(None, (self._traversal(each, record.real) for each in record.traversals))),
                sweeps=tuple(filter(None, (self._sweep(each, record.real) for each in record.sweeps))),
                steps=tuple(filter(None, (self._step(each, record.real) for each in record.steps))),
            )
            for record in history
        )

    def _traversal(self, old: Traversal, real: bool) -> Traversal | None:
        door, (state, action) = self._doors.get(old.door, ""), self._moves.get((old.state, old.action), ("", ""))
        if old.door and not door:
            self.dropped["sighting", old.door, real] += 1
            return None
        if old.state and not state:
            self.dropped["timing", old.room, real] += 1
        if not door and not state:
            return None
        room, start, end = (
            self._rooms.get(old.room, ""),
            self._moved(old.start),
            self._moved(old.end),
        )
        return old._replace(room=room, state=state, action=action, door=door, start=start, end=end)

    def _step(self, old: Step, real: bool) -> Step | None:
        """Names that the plan did not give, such as a charge level or `go home`, stay as they are."""

        def context(name: str) -> str | None:
            return self._rooms.get(name) if name in self._old_rooms else name

        def action(place: str, name: str) -> str | None:
            return self._moves.get((place, name), (None, None))[1] if (place, name) in self._old_moves else name

        names = (
            *(context(old.context), self._places.get(old.place, old.place), action(old.place, old.action)),
            *(context(old.next_context), self._places.get(old.next_place, old.next_place)),
        )
        if None in names:
            self.dropped["update", "", real] += 1
            return None
        return Step._make((*names, action(old.next_place, old.next_action) or "", *old[6:]))

    def _sweep(self, old: SweepRecord, real: bool) -> SweepRecord | None:
        if old.room not in self._same_floors:
            self.dropped["sweep", old.room, real] += 1
            return None
        return old._replace(room=self._rooms[old.room])


def _move_keys(graph: Graph, matching: Matching) -> list[Hashable]:
    """For each move, what it is in the terms of the matched plan: the states that it joins, and its door."""
    rooms = [matching.rooms.get(room) for room in graph.places["room"].tolist()]
    doors = [NO_DOOR if door == NO_DOOR else matching.doors.get(door) for door in graph.moves["door"].tolist()]
    ends = graph.moves[["source", "target", "shut"]].tolist()
    places: list[Hashable] = list(rooms)
    if graph.kind == "cells":
        cells = (cell_at(*matching.moved(graph.point(place)), graph.cell_size) for place in range(len(rooms)))
        places = list(zip(rooms, cells, strict=True))
    elif graph.kind == "doors":
        # A state that no move leads to is no start spot, unless it is one of the first.
        starts = len(set(graph.places["room"].tolist()))
        places[starts:] = [object() for _ in places[starts:]]
        for (_, target, shut), door in zip(ends, doors, strict=True):
            places[target], places[shut] = (rooms[target], door, "entered"), (rooms[shut], door, "found shut")
    else:
        doors = [NO_DOOR] * len(doors)  # a textbook move names only the next room
    # A door keeps its moves even if the room beyond it is new.
    by_door = graph.kind == "doors"
    return [
        (places[source], door, by_door or places[target]) for (source, target, _), door in zip(ends, doors, strict=True)
    ]
