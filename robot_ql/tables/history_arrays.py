"""A table's history as the plain arrays of its file, in the current format and in the first."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from robot_ql.floorplan.plan import Plan
from robot_ql.navigation.actions import NO_DOOR, ActionStatus
from robot_ql.routing.graph import Graph
from robot_ql.routing.records import EpisodeRecord, History, Step, SweepRecord, Traversal

_NAME, _POINT = "<i4", "<2f8"
"""A name is stored as its place in a list of names."""
_TRIP = np.dtype(
    [
        *(("seconds", "<f8"), ("success", "?"), ("pieces", "<i4"), ("real", "?")),
        *(("traversals", "<i4"), ("sweeps", "<i4"), ("task", _NAME), ("doors", "<i4")),
        *(("top_speed", "<f8"), ("top_turn_rate_deg", "<f8"), ("began", "<f8"), ("draw", "<u8")),
    ]
)
_TRAVERSAL = np.dtype(
    [
        *(("room", _NAME), ("state", _NAME), ("action", _NAME), ("door", _NAME), ("start", _POINT), ("end", _POINT)),
        *(("status", "<i4"), ("at", "<f8"), ("seconds", "<f8"), ("energy", "<f8"), ("metres", "<f8")),
    ]
)
_SWEEP = np.dtype(
    [("room", _NAME), ("share", "<f8"), ("at", "<f8"), ("seconds", "<f8"), ("energy", "<f8"), ("pieces", "<i4")]
)
_STEP = np.dtype(
    [
        *(("trip", "<i4"), *((name, _NAME) for name in Step._fields[:6])),
        *(*((name, "<f8") for name in Step._fields[6:10]), ("seed", "<u8")),
    ]
)


def to_arrays(history: History) -> tuple[dict[str, Any], list[str]]:
    """The arrays, and the names that they refer to."""
    numbers: dict[str, int] = {}

    def row(fields: Sequence[object]) -> tuple[object, ...]:
        return tuple(numbers.setdefault(each, len(numbers)) if isinstance(each, str) else each for each in fields)

    trips = [
        (*each[:4], len(each.traversals), len(each.sweeps), *each[6:10], each.began or 0.0, each.draw)
        for each in history
    ]
    arrays = {
        "trips": np.array([row(trip) for trip in trips], _TRIP),
        "traversals": np.array([row(each) for record in history for each in record.traversals], _TRAVERSAL),
        "sweeps": np.array([row(each) for record in history for each in record.sweeps], _SWEEP),
        "steps": np.array([row((trip, *each)) for trip, record in enumerate(history) for each in record.steps], _STEP),
    }
    return arrays, list(numbers)


def from_arrays(archive: Mapping[str, Any], names: Sequence[str], plan: Plan) -> History:
    """Raises ValueError, LookupError or TypeError if they are damaged."""
    trips, traversals, sweeps = (
        archive[name].astype(kind, casting="equiv")
        for name, kind in (("trips", _TRIP), ("traversals", _TRAVERSAL), ("sweeps", _SWEEP))
    )
    amounts = [traversals[key] for key in ("seconds", "metres")] + [sweeps["seconds"]]
    amounts += [trips[key] for key in ("doors", "top_speed", "top_turn_rate_deg")]
    check_ranges(*((each, 0, math.inf) for each in amounts))
    columns = [[names[each] for each in traversals[key].tolist()] for key in Traversal._fields[:4]]
    columns += [list(map(tuple, traversals[key].tolist())) for key in Traversal._fields[4:6]]
    moves = list(map(Traversal, *columns, *(traversals[key].tolist() for key in Traversal._fields[6:])))
    swept = [SweepRecord(names[room], *rest) for room, *rest in sweeps.tolist()]
    known = {each.room for each in swept} <= set(plan.rooms) and set(columns[0]) <= {"", *plan.rooms}
    if not known or (trips["traversals"].sum(), trips["sweeps"].sum()) != (len(moves), len(swept)):
        raise ValueError
    next_moves, next_swept = iter(moves), iter(swept)
    history = []
    for *figures, move_count, sweep_count, task, doors, speed, turn_rate, began, draw in trips.tolist():
        actions = tuple(islice(next_moves, move_count)), tuple(islice(next_swept, sweep_count))
        history.append(
            EpisodeRecord._make((*figures, *actions, names[task], doors, speed, turn_rate, began or None, draw, ()))
        )
    return (
        _with_steps(history, archive["steps"].astype(_STEP, casting="equiv"), names)
        if "steps" in archive
        else tuple(history)
    )


def _with_steps(history: Sequence[EpisodeRecord], rows: Any, names: Sequence[str]) -> History:
    shares = ((rows[key], 0, math.nextafter(1, 2)) for key in ("discount", "epsilon"))
    check_ranges((rows["trip"], 0, len(history)), (np.abs(rows["reward"]), 0, math.inf), *shares)
    steps: list[list[Step]] = [[] for _ in history]
    for trip, *fields in rows.tolist():
        steps[trip].append(Step._make((*(names[each] for each in fields[:6]), *fields[6:])))
    return tuple(record._replace(steps=tuple(each)) for record, each in zip(history, steps, strict=True))


def from_format_1(archive: Mapping[str, Any], plan: Plan, graph: Graph, task: str) -> History:
    """Format 1 numbered its moves, and kept no dates or positions. The graph's own points stand in for those."""
    trips, legs, sweeps = archive["trips"], archive["legs"], archive["sweeps"]
    check_ranges(
        (legs["move"], 0, len(graph.moves)),
        (legs["door"], NO_DOOR, len(plan.doors)),
        (legs["stretch"], 1e-9, math.inf),
        (sweeps["room"], 0, len(plan.rooms)),
        *((each["seconds"], 0, math.inf) for each in (legs, sweeps)),
    )
    if (trips["legs"].sum(), trips["sweeps"].sum()) != (len(legs), len(sweeps)):
        raise ValueError
    draws = archive["draws"].astype("<u8", casting="equiv").tolist() if "draws" in archive else [0] * len(trips)
    circumstances = len(plan.doors), plan.robot.top_speed, plan.robot.top_turn_rate_deg
    next_legs, next_sweeps, history = iter(legs.tolist()), iter(sweeps.tolist()), []
    for (*figures, leg_count, sweep_count), draw in zip(trips.tolist(), draws, strict=True):
        traversals, at = [], 0.0
        for move, door, status, seconds, energy, stretch in islice(next_legs, leg_count):
            source, target, _, shut, metres, _ = graph.moves[move].tolist()
            names = plan.rooms[graph.move_rooms[move]], *graph.names_of(move), "" if door < 0 else plan.doors[door].name
            ends = graph.point(source), graph.point(target if status == ActionStatus.DONE else shut)
            traversals.append(Traversal(*names, *ends, status, at, seconds, energy, metres * stretch))
            at += seconds
        swept = [
            SweepRecord(plan.rooms[room], share, 0.0, *rest) for room, share, *rest in islice(next_sweeps, sweep_count)
        ]
        history.append(
            EpisodeRecord._make((*figures, tuple(traversals), tuple(swept), task, *circumstances, None, draw, ()))
        )
    return tuple(history)


def check_ranges(*ranges: tuple[Any, float, float]) -> None:
    """Each is an array, its least value, and a limit that it must stay under."""
    if not all(((least <= numbers) & (numbers < limit)).all() for numbers, least, limit in ranges):
        raise ValueError
