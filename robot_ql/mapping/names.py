"""What an imported map's rooms are called: as their owner named them, or by number."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from itertools import count

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment

from robot_ql.floorplan.plan import CHARGER

LONGEST_NAME = 80
_LEAST_OVERLAP = 0.4


def one_line(text: str) -> str:
    """Text without line breaks, or characters that a YAML file or a terminal cannot hold."""
    letters = (" " if unicodedata.category(each) in ("Cc", "Cs") or each in "\ufffe\uffff" else each for each in text)
    return " ".join("".join(letters).split())


def room_names(wanted: Sequence[str], reserved: Collection[str]) -> list[str]:
    """Distinct names: each that is wanted, numbered if it repeats, and for an empty one, `room_N`.

    No name is made up that is `reserved`.
    """
    names, taken = list(wanted), {CHARGER, *wanted, *reserved}
    for index, name in enumerate(wanted):
        if name in ("", CHARGER) or name in wanted[:index]:
            stem, first = (name[: LONGEST_NAME - 5], 2) if name else ("room", index + 1)
            names[index] = next(new for number in count(first) if (new := f"{stem}_{number}") not in taken)
            taken.add(names[index])
    return names


def inherited_names(rooms: Sequence[shapely.Geometry], earlier: Mapping[str, shapely.Geometry]) -> list[str]:
    """For each room, the name of the earlier room that it mostly is, or an empty one. No name is given twice."""
    names, outlines = list(earlier), np.array(list(earlier.values()), dtype=object)
    # As in a world file, the first listed wins where they overlap.
    before = [outline.difference(shapely.union_all(outlines[:index])) for index, outline in enumerate(outlines)]
    common = np.zeros((len(rooms), len(before)))
    for new, old in shapely.STRtree(before).query(rooms, "intersects").T:
        area = rooms[new].intersection(before[old]).area
        common[new, old] = area * (area >= _LEAST_OVERLAP * min(rooms[new].area, before[old].area))
    pairs = dict(zip(*linear_sum_assignment(common, maximize=True), strict=True))
    return [names[pairs[new]] if new in pairs and common[new, pairs[new]] else "" for new in range(len(rooms))]
