"""The back end: puts keyframes and submaps in the pose graph, closes loops, and optimises."""

import math
from collections import deque
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.geometry import Pose
from robot_ql.localization.scan_matcher import DistanceField, Match, align, field_of_surfels
from robot_ql.mapping.slam import constraints
from robot_ql.mapping.slam.correlative import search
from robot_ql.mapping.slam.frames import ORIGIN, between, carried, differ, placed
from robot_ql.mapping.slam.front_end import SIGMA, Keyframe
from robot_ql.mapping.slam.places import Places
from robot_ql.mapping.slam.pose_graph import MAP_FRAME, PoseGraph
from robot_ql.mapping.slam.prior import PriorMap
from robot_ql.mapping.slam.slicing import Sliced
from robot_ql.mapping.slam.submap import FIELD_REACH, FIELD_RESOLUTION, Submap

_NEAR_METRES, _TRACKED_SEPARATION, _BREAK_SEPARATION, _LOOP_SEPARATION = 3.0, 25.0, 60.0, 3.0
_MATCHES_PER_KEYFRAME, _LOOP_INLIERS, _LINK_INLIERS, _LINK_GRIP = 2, 0.4, 0.55, 0.05
_WINDOW_METRES, _WINDOW_SHARE, _WIDEST_WINDOW = 1.0, 0.04, 20.0
_WINDOW_RADIANS, _WINDOW_RADIANS_PER_METRE, _WIDEST_TURN = 0.1, 0.002, 0.6
_SEARCH_EVERY_METRES, _SEARCHES_AT_ONCE = 1.0, 2
_LEAST_SCORE, _RIVAL_SHARE, _SEARCH_INLIERS, _SEARCH_GRIP = 0.4, 0.85, 0.35, 0.02
_WITNESS_METRES, _AGREEING_METRES, _AGREEING_SHARE, _AGREEING_RADIANS = 20.0, 0.25, 0.02, 0.04
_STRAINED_METRES, _STRAINED_RADIANS, _LEAST_PAUSE, _PAUSE_SHARE = 0.04, 0.01, 3, 0.01
_LONGEST_QUEUE, _CACHED_FIELDS = 30, 16


class _Place(NamedTuple):
    """A submap in the graph."""

    submap: Submap | PriorMap
    node: int
    travelled: float


class _Visit(NamedTuple):
    """A keyframe that awaits loop closure."""

    keyframe: Keyframe
    node: int
    place: int
    travelled: float


class _Closure(NamedTuple):
    """A match of a keyframe to an earlier submap."""

    visit: _Visit
    place: int
    match: Match


class BackEnd:
    """Keyframes join the graph at once. Closing loops and optimising wait for `work`."""

    def __init__(self, prior: PriorMap | None) -> None:
        self.graph, self.closures = PoseGraph(), 0
        self._index, self._places = Places(), list[_Place]()
        self._numbers: dict[Submap, int] = {}
        self._queue: deque[_Visit] = deque(maxlen=_LONGEST_QUEUE)
        self._last_node, self._last_pose = MAP_FRAME, ORIGIN
        self._travelled, self._searched_at, self._optimised_at = 0.0, -math.inf, 0
        self._unconfirmed: list[_Closure] = []
        self._strained = False
        self._field = lru_cache(_CACHED_FIELDS)(self._make_field)
        self._prior = prior
        if prior:
            self._index.add()
            self._places.append(_Place(prior, MAP_FRAME, 0.0))

    @property
    def waiting(self) -> bool:
        return bool(self._queue)

    def in_map(self, pose: Pose) -> Pose:
        """A pose of the front end's, in the map's frame."""
        return carried(pose, self._last_pose, self.graph.pose(self._last_node))

    def add(self, keyframe: Keyframe) -> int:
        """Returns its node."""
        graph, pose, first = self.graph, keyframe.pose, self._last_node == MAP_FRAME
        motion, estimate = between(self._last_pose, pose), self.in_map(pose)
        self._travelled += 0 if first else math.hypot(motion.x, motion.y) + abs(motion.heading) / 2
        node = graph.add_node(estimate)
        trust = constraints.of_start(given=bool(self._prior)) if first else constraints.of_odometry(motion)
        graph.add_edge(self._last_node, node, motion, trust)
        for submap in keyframe.submaps:
            if submap not in self._numbers:
                self._add_place(submap, graph.add_node(estimate), broken=keyframe.information is None and not first)
            place = self._numbers[submap]
            trust = constraints.within(0.01, 0.003)
            if keyframe.information is not None:
                trust = constraints.of_match(keyframe.information, submap.pose.heading)
            graph.add_edge(self._places[place].node, node, between(submap.pose, pose), trust)
        self._index.add_member(self._numbers[keyframe.submaps[0]], node)
        self._last_node, self._last_pose = node, pose
        self._queue.append(_Visit(keyframe, node, self._numbers[keyframe.submaps[0]], self._travelled))
        return node

    def work(self) -> Sliced[None]:
        while self._queue:
            yield from self._close_loops(self._queue.popleft())

    def finish(self) -> Sliced[None]:
        yield from self.work()
        yield from self.graph.optimise(20, 0.002, coarse=False)

    def _add_place(self, submap: Submap, node: int, broken: bool) -> None:
        place = self._numbers[submap] = self._index.add()
        if self._places:
            metres = self._travelled - self._places[-1].travelled
            self._index.link(place - 1, place, metres + broken * _BREAK_SEPARATION)
        self._places.append(_Place(submap, node, self._travelled))

    def _make_field(self, place: int) -> DistanceField:
        submap = self._places[place].submap
        if isinstance(submap, PriorMap):
            return submap.field
        return field_of_surfels(submap.surfels, FIELD_RESOLUTION, FIELD_REACH)

    def _close_loops(self, visit: _Visit) -> Sliced[None]:
        earlier = max(visit.place - 1, int(bool(self._prior)))
        distances = self._index.distances(self.graph.poses, visit.node)[:earlier]
        if self._prior:
            distances[0] = self._prior.distance(self.graph.pose(visit.node).point)
        separations = self._index.separations(visit.place)[:earlier]
        tracked = separations <= _TRACKED_SEPARATION
        near = np.flatnonzero(tracked & (distances < _NEAR_METRES)).tolist()
        yield 50 + len(self.graph.poses) / 200
        # The oldest holds the map together, and the others take turns.
        for place in near[:1] + near[1:][visit.node % max(len(near) - 1, 1) :][: _MATCHES_PER_KEYFRAME - 1]:
            match = align(self._field(place), visit.keyframe.points, self._expected(visit, place), sigma=SIGMA)
            if match.inliers >= _LOOP_INLIERS:
                self._accept(_Closure(visit, place, match), robust=True)
            yield 300
        if visit.travelled - self._searched_at >= _SEARCH_EVERY_METRES:
            windows = np.minimum(_WINDOW_METRES + _WINDOW_SHARE * separations, _WIDEST_WINDOW)
            far = np.flatnonzero(~tracked & (distances < _NEAR_METRES + windows))
            for place in far[np.argsort(distances[far], kind="stable")][:_SEARCHES_AT_ONCE].tolist():
                self._searched_at = visit.travelled
                closure = yield from self._search(visit, place, float(windows[place]), float(separations[place]))
                if closure and (yield from self._confirm(closure)):
                    return
        pause = max(_LEAST_PAUSE, _PAUSE_SHARE * visit.node)
        if self._strained and visit.node - self._optimised_at >= pause:
            yield from self._optimise(visit, 2)

    def _expected(self, visit: _Visit, place: int) -> Pose:
        """Where the graph puts a keyframe, in the frame of a submap's surfels."""
        submap, node, _ = self._places[place]
        return carried(self.graph.pose(visit.node), self.graph.pose(node), submap.pose)

    def _search(self, visit: _Visit, place: int, metres: float, separation: float) -> Sliced[_Closure | None]:
        """Look for the keyframe's whole submap in an earlier one, as far off as the drift may have put it."""
        keyframe = visit.keyframe
        query = placed(keyframe.submaps[0].surfels, between(keyframe.pose, ORIGIN)[:])
        radians = min(_WINDOW_RADIANS + _WINDOW_RADIANS_PER_METRE * separation, _WIDEST_TURN)
        peak = yield from search(
            self._places[place].submap.surfels, query, self._expected(visit, place), metres, radians
        )
        if peak.score < _LEAST_SCORE or peak.rival > _RIVAL_SHARE * peak.score:
            return None
        points: Floats = np.ascontiguousarray(query[:: len(query) // 600 + 1, :2])
        whole = align(self._field(place), points, peak.pose, sigma=SIGMA)
        match = align(self._field(place), keyframe.points, whole.pose, sigma=SIGMA)
        yield 600
        if min(whole.inliers, match.inliers) < _SEARCH_INLIERS or constraints.grip(whole.information) < _SEARCH_GRIP:
            return None
        if differ(whole.pose, match.pose, _AGREEING_METRES, _AGREEING_RADIANS):
            return None
        return _Closure(
            visit, place, whole._replace(information=whole.information * len(keyframe.points) / len(points))
        )

    def _confirm(self, closure: _Closure) -> Sliced[bool]:
        """A loop is closed only when matches from two places agree on it."""
        visit = closure.visit
        self._unconfirmed = [
            each for each in self._unconfirmed if visit.travelled - each.visit.travelled < _WITNESS_METRES
        ]
        witnesses = [each for each in self._unconfirmed if each.visit is not visit and self._agree(each, closure)]
        if not witnesses:
            self._unconfirmed.append(closure)
            return False
        # A robust kernel would dismiss the very error that these are to correct.
        edges = [self._accept(each, robust=False) for each in (*witnesses, closure)]
        self._index.link(visit.place, closure.place, _LOOP_SEPARATION)
        self._unconfirmed.clear()
        yield from self._optimise(visit, 6)
        for edge in edges:
            self.graph.make_robust(edge)
        return True

    def _agree(self, first: _Closure, second: _Closure) -> bool:
        def claim(closure: _Closure) -> Pose:
            submap, node, _ = self._places[closure.place]
            return carried(closure.match.pose, submap.pose, self.graph.pose(node))

        foretold = carried(second.visit.keyframe.pose, first.visit.keyframe.pose, claim(first))
        metres = _AGREEING_METRES + _AGREEING_SHARE * (second.visit.travelled - first.visit.travelled)
        return not differ(foretold, claim(second), metres, _AGREEING_RADIANS)

    def _accept(self, closure: _Closure, robust: bool) -> int:
        visit, place, match = closure
        submap, node, _ = self._places[place]
        self.closures += 1
        self._strained |= differ(match.pose, self._expected(visit, place), _STRAINED_METRES, _STRAINED_RADIANS)
        if match.inliers >= _LINK_INLIERS and constraints.grip(match.information) >= _LINK_GRIP:
            self._index.link(visit.place, place, _LOOP_SEPARATION)
        trust = constraints.of_match(match.information, submap.pose.heading)
        return self.graph.add_edge(node, visit.node, between(submap.pose, match.pose), trust, robust)

    def _optimise(self, visit: _Visit, iterations: int) -> Sliced[None]:
        self._strained, self._optimised_at = False, visit.node
        yield from self.graph.optimise(iterations, 0.1, coarse=True)
