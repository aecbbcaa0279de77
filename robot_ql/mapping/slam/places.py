"""Which submaps lie near a pose, and how far the robot may have drifted from each."""

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.compiled import kernel
from robot_ql.mapping.slam.growing import Rows


class Places:
    """Submaps by number. The separation of two is the shortest travel between them, with closed loops as shortcuts."""

    def __init__(self) -> None:
        self._members, self._links = Rows(2), Rows(3)
        self._linked: set[tuple[int, int]] = set()
        self._count, self._source = 0, -1
        self._separations: Floats = np.empty(0)

    def add(self) -> int:
        self._count, self._source = self._count + 1, -1
        return self._count - 1

    def add_member(self, place: int, node: int) -> None:
        """The node is a keyframe of that submap."""
        self._members.append((place, node))

    def link(self, first: int, second: int, metres: float) -> None:
        if (first, second) not in self._linked:
            self._linked.add((first, second))
            self._links.append((first, second, metres))
            self._source = -1

    def separations(self, source: int) -> Floats:
        if source != self._source:
            self._source, self._separations = source, _shortest_paths(self._links.array, self._count, source)
        return self._separations

    def separations_once(self, source: int) -> Floats:
        return _shortest_paths(self._links.array, self._count, source)

    def distances(self, poses: Floats, node: int) -> Floats:
        """From a node to the nearest keyframe of each submap."""
        return _distances(self._members.array, poses, node, self._count)


@kernel
def _shortest_paths(links: Floats, count: int, source: int) -> Floats:
    """Bellman-Ford. Links are in the order of travel, so sweeping both ways settles it in a few passes."""
    metres, changed = np.full(count, np.inf), True
    metres[source] = 0.0
    while changed:
        changed = False
        for step in range(-len(links) + 1, len(links)):
            first, second, length = int(links[abs(step), 0]), int(links[abs(step), 1]), links[abs(step), 2]
            for near, far in ((first, second), (second, first)):
                if metres[near] + length < metres[far]:
                    metres[far], changed = metres[near] + length, True
    return metres


@kernel
def _distances(members: Floats, poses: Floats, node: int, count: int) -> Floats:
    squared = np.full(count, np.inf)
    for row in range(len(members)):
        place, other = int(members[row, 0]), int(members[row, 1])
        apart = (poses[other, 0] - poses[node, 0]) ** 2 + (poses[other, 1] - poses[node, 1]) ** 2
        squared[place] = min(squared[place], apart)
    metres: Floats = np.sqrt(squared)
    return metres
