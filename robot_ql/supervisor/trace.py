"""Trace files: JSON Lines, with a line for each control tick, or for each scan of a log."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.files import read_text
from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Pose
from robot_ql.navigation.control_loop import Tick

MAX_BYTES = 200_000_000


def trace_line(tick: Tick, plan: Plan | None, true: Pose | None = None) -> bytes:
    line = {
        "t": round(tick.time, 3),
        "estimate": [round(part, 4) for part in tick.estimate],
        "room": plan.rooms[tick.room] if plan else None,
        "wheels": [round(speed, 4) for speed in tick.wheels],
        "charge": round(tick.charge, 4),
        "spread": round(tick.spread, 4),
        "placed": tick.placed,
    }
    if true:
        line["true"] = [round(part, 4) for part in true]
    return json.dumps(line).encode() + b"\n"


def scan_line(time: float, estimate: Sequence[float], spread: float, lost: bool) -> bytes:
    """The time keeps all of its digits, since published references name a scan by it."""
    line = {"t": time, "estimate": [round(part, 4) for part in estimate], "spread": round(spread, 4), "lost": lost}
    return json.dumps(line).encode() + b"\n"


def read_trails(path: Path) -> dict[str, Floats]:
    """The x and y of a trace's `estimate` and `true` poses, whichever it has."""
    trails: dict[str, list[tuple[float, float]]] = {"true": [], "estimate": []}
    for number, line in enumerate(read_text(path, MAX_BYTES).splitlines(), start=1):
        try:
            fields = json.loads(line) if line.strip() else {}
            for name in trails.keys() & fields.keys():
                trails[name].append((float(fields[name][0]), float(fields[name][1])))
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            raise InputError(f"{path}, line {number}: not a line of a trace. Make one with `trace=`.") from None
    if not any(trails.values()):
        raise InputError(f"{path}: holds no poses. Make a trace with `trace=`.")
    return {name: np.array(points) for name, points in trails.items() if points}
