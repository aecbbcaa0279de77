"""The back end: puts keyframes and submaps in the pose graph, closes loops, and optimises."""

import math
from collections import deque
from functools import lru_cache

import numpy as np

from robot_ql.geometry import Pose
from robot_ql.localization.scan_matcher import DistanceField, align, field_of_surfels
from robot_ql.mapping.slam import constraints
from robot_ql.mapping.slam.frames import ORIGIN, between, carried
from robot_ql.mapping.slam.front_end import SIGMA, Keyframe
from robot_ql.mapping.slam.loop_search import LoopSearch
from robot_ql.mapping.slam.places import NEAR_METRES, Closure, Place, Places, Surroundings, Visit
from robot_ql.mapping.slam.pose_graph import MAP_FRAME, PoseGraph
from robot_ql.mapping.slam.prior import PriorMap
from robot_ql.mapping.slam.slicing import Sliced
from robot_ql.mapping.slam.submap import FIELD_REACH, FIELD_RESOLUTION, Submap

_TRACKED_SEPARATION, _MATCHES_PER_KEYFRAME = 60.0, 2
_TRACKING_PRIOR = np.diag([0.15**-2, 0.15**-2, 0.1**-2])
_LOOP_INLIERS, _LINK_INLIERS, _LINK_GRIP = 0.4, 0.5, 2 / SIGMA**2
_STRAINED_METRES, _METRES_PER_RADIAN, _LEAST_PAUSE, _PAUSE_SHARE = 0.04, 4.0, 3, 0.05
_LONGEST_QUEUE, _CACHED_FIELDS = 30, 16


class BackEnd:
    """Keyframes join the graph at once. Closing loops and optimising wait for `work`."""

    def __init__(self, prior: PriorMap | None) -> None:
        self.graph, self.closures = PoseGraph(), 0
        self._places = Places(self.graph, prior)
        self._loops = LoopSearch(self.graph, self._places)
        self._numbers: dict[Submap, int] = {}
        self._visits: list[tuple[Visit, list[int]]] = []
        """Each keyframe, with the earlier submaps that it has been matched to."""
        self._queue: deque[tuple[Visit, list[int]]] = deque(maxlen=_LONGEST_QUEUE)
        self._last_node, self._last_pose, self._travelled = MAP_FRAME, ORIGIN, 0.0
        self._strain, self._optimised_at = 0.0, 0
        self._field = lru_cache(_CACHED_FIELDS)(self._make_field)

    @property
    def waiting(self) -> bool:
        return bool(self._queue)

    def in_map(self, pose: Pose) -> Pose:
        """A pose of the front end's, in the map's frame."""
        return carried(pose, self._last_pose, self.graph.pose(self._last_node))

    def add(self, keyframe: Keyframe) -> int:
        """Returns its node."""
        graph, places, pose, first = self.graph, self._places, keyframe.pose, self._last_node == MAP_FRAME
        motion, estimate = between(self._last_pose, pose), self.in_map(pose)
        broken = keyframe.information is None and not first
        # Turning drifts too, so it counts as travel.
        self._travelled += 0 if first else math.hypot(motion.x, motion.y) + abs(motion.heading) / 2
        node = graph.add_node(estimate)
        trust = constraints.of_start(given=places.first_own > 0) if first else constraints.of_odometry(motion, broken)
        graph.add_edge(self._last_node, node, motion, trust)
        for submap in keyframe.submaps:
            if submap not in self._numbers:
                self._numbers[submap] = places.add(Place(submap, graph.add_node(estimate), self._travelled), broken)
            trust = constraints.FOUNDING
            if keyframe.information is not None:
                trust = constraints.of_match(keyframe.information, submap.pose.heading)
            graph.add_edge(places[self._numbers[submap]].node, node, between(submap.pose, pose), trust)
        visit = Visit(pose, keyframe.points, node, self._numbers[keyframe.submaps[0]], self._travelled)
        places.add_visit(visit)
        self._visits.append((visit, []))
        self._queue.append(self._visits[-1])
        self._last_node, self._last_pose = node, pose
        return node

    def work(self) -> Sliced[None]:
        while self._queue:
            visit, matched = self._queue.popleft()
            around = self._places.surroundings(visit)
            yield 50 + len(self.graph.poses) / 200 + 300 * self._track_near(visit, matched, around)
            if closures := (yield from self._loops.look(visit, around, tracking=bool(matched))):
                yield from self._close(closures)
            elif self._strain > 1:
                # Solves grow rarer as the graph grows, which keeps their cost in step with it, unless much is amiss.
                pause = max(_LEAST_PAUSE, _PAUSE_SHARE * visit.node / self._strain)
                if visit.node - self._optimised_at >= pause:
                    yield from self._optimise(visit, 2)

    def finish(self) -> Sliced[None]:
        yield from self.work()
        yield from self.graph.optimise(10, 0.05, coarse=False)
        # What was passed before a loop closed can be matched now.
        for visit, matched in self._visits:
            if len(matched) < _MATCHES_PER_KEYFRAME:
                self._track_near(visit, matched, self._places.surroundings(visit))
        yield from self.graph.optimise(20, 0.004, coarse=False)

    def _make_field(self, place: int) -> DistanceField:
        submap = self._places[place].submap
        if isinstance(submap, PriorMap):
            return submap.field
        return field_of_surfels(submap.surfels, FIELD_RESOLUTION, FIELD_REACH)

    def _track_near(self, visit: Visit, matched: list[int], around: Surroundings) -> int:
        """Match a keyframe to submaps from which it cannot have drifted far. Returns how many were tried."""
        within = (around.separations <= _TRACKED_SEPARATION) & (around.distances < NEAR_METRES)
        near = [place for place in within.nonzero()[0].tolist() if place not in matched]
        # The oldest holds the map together, and the others take turns.
        others = near[1 + visit.node % max(len(near) - 1, 1) :]
        chosen = (near[:1] + others)[: _MATCHES_PER_KEYFRAME - len(matched)]
        matched += [place for place in chosen if self._track(visit, place)]
        return len(chosen)

    def _track(self, visit: Visit, place: int) -> bool:
        frame = self._places[place].submap.pose
        expected = carried(self.graph.pose(visit.node), self._places.pose(place), frame)
        match = align(self._field(place), visit.points, expected, _TRACKING_PRIOR, sigma=SIGMA)
        if match.inliers < _LOOP_INLIERS:
            return False
        off = between(expected, match.pose)
        metres = max(math.hypot(off.x, off.y), abs(off.heading) * _METRES_PER_RADIAN)
        self._strain = max(self._strain, metres / _STRAINED_METRES)
        if match.inliers >= _LINK_INLIERS and constraints.grip(match.information) >= _LINK_GRIP:
            self._places.link(visit.place, place)
        trust = constraints.of_match(match.information, frame.heading)
        self._add_closure(Closure(visit, place, between(frame, match.pose), trust), robust=True)
        return True

    def _close(self, closures: list[Closure]) -> Sliced[None]:
        # A robust kernel would dismiss the very error that these are to correct, so it comes afterwards.
        edges = [self._add_closure(each, robust=False) for each in closures]
        self._places.link(closures[-1].visit.place, closures[-1].place)
        yield from self._optimise(closures[-1].visit, 6)
        for edge in edges:
            self.graph.make_robust(edge)

    def _add_closure(self, closure: Closure, robust: bool) -> int:
        visit, place, motion, trust = closure
        self.closures += 1
        return self.graph.add_edge(self._places[place].node, visit.node, motion, trust, robust)

    def _optimise(self, visit: Visit, iterations: int) -> Sliced[None]:
        self._strain, self._optimised_at = 0.0, visit.node
        yield from self.graph.optimise(iterations, 0.1, coarse=True)
