"""The submaps in the graph: which lie near a keyframe, and how far the robot may have drifted from each."""

from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.compiled import kernel
from robot_ql.geometry import Pose
from robot_ql.mapping.slam.constraints import Information
from robot_ql.mapping.slam.frames import ORIGIN, between, carried, placed
from robot_ql.mapping.slam.growing import Rows
from robot_ql.mapping.slam.pose_graph import MAP_FRAME, PoseGraph
from robot_ql.mapping.slam.prior import PriorMap
from robot_ql.mapping.slam.submap import Submap

NEAR_METRES = 3.0
"""A submap is near a pose if one of its keyframes is within this."""
BREAK_SEPARATION = 80.0
"""What is added across a break in the matching."""
_LOOP_SEPARATION = 3.0


class Place(NamedTuple):
    """A submap in the graph."""

    submap: Submap | PriorMap
    node: int
    travelled: float


class Visit(NamedTuple):
    """A keyframe in the graph."""

    pose: Pose
    """In the front end's frame."""
    points: Floats
    node: int
    place: int
    travelled: float


class Closure(NamedTuple):
    """A keyframe's pose as seen from an earlier submap."""

    visit: Visit
    place: int
    motion: Pose
    trust: Information


class Surroundings(NamedTuple):
    """From a keyframe to each submap that was finished before it."""

    distances: Floats
    separations: Floats


class Places:
    """Submaps by number. The separation of two is the shortest travel between them, with closed loops as shortcuts."""

    def __init__(self, graph: PoseGraph, prior: PriorMap | None) -> None:
        self._graph, self._prior = graph, prior
        self._places = [Place(prior, MAP_FRAME, 0.0)] if prior else []
        self.first_own = len(self._places)
        self._members, self._links = Rows(2), Rows(3)
        self._linked: set[tuple[int, int]] = set()
        self._separations: dict[int, Floats] = {}

    def __getitem__(self, number: int) -> Place:
        return self._places[number]

    def add(self, place: Place, broken: bool) -> int:
        number = len(self._places)
        if number:
            self.link(number - 1, number, place.travelled - self._places[-1].travelled + broken * BREAK_SEPARATION)
        self._places.append(place)
        return number

    def add_visit(self, visit: Visit) -> None:
        self._members.append((visit.place, visit.node))

    def link(self, first: int, second: int, metres: float = _LOOP_SEPARATION) -> None:
        if (first, second) not in self._linked:
            self._linked.add((first, second))
            self._links.append((first, second, metres))
            self._separations.clear()

    def pose(self, number: int) -> Pose:
        return self._graph.pose(self._places[number].node)

    def separations(self, source: int) -> Floats:
        if source not in self._separations:
            self._separations[source] = _shortest_paths(self._links.array, len(self._places), source)
        return self._separations[source]

    def surroundings(self, visit: Visit) -> Surroundings:
        earlier = max(visit.place - 1, self.first_own)
        distances = _distances(self._members.array, self._graph.poses, visit.node, len(self._places))[:earlier]
        if self._prior:
            distances[0] = self._prior.distance(self._graph.pose(visit.node).point)
        return Surroundings(distances, self.separations(visit.place)[:earlier])

    def surfels(self, numbers: list[int], seen_from: Pose = ORIGIN) -> Floats:
        """Those of some submaps, where the graph puts them."""
        parts = []
        for number in numbers:
            submap = self._places[number].submap
            frame = between(seen_from, carried(ORIGIN, submap.pose, self.pose(number)))
            parts.append(placed(submap.surfels, frame[:]))
        return np.concatenate(parts)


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
