"""The back end: puts keyframes and submaps in the pose graph, closes loops, and optimises."""

import math
from collections import deque
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.geometry import Pose
from robot_ql.localization.scan_matcher import DistanceField, align, field_of_surfels
from robot_ql.mapping.slam import constraints
from robot_ql.mapping.slam.correlative import search
from robot_ql.mapping.slam.frames import ORIGIN, between, carried, differ, placed
from robot_ql.mapping.slam.front_end import SIGMA, Keyframe
from robot_ql.mapping.slam.places import Places
from robot_ql.mapping.slam.pose_graph import MAP_FRAME, PoseGraph
from robot_ql.mapping.slam.prior import PriorMap
from robot_ql.mapping.slam.slicing import Sliced
from robot_ql.mapping.slam.submap import FIELD_REACH, FIELD_RESOLUTION, Submap

_NEAR_METRES, _TRACKED_SEPARATION, _BREAK_SEPARATION, _LOOP_SEPARATION = 3.0, 60.0, 80.0, 3.0
_MATCHES_PER_KEYFRAME, _LOOP_INLIERS, _LINK_INLIERS, _LINK_GRIP = 2, 0.4, 0.5, 2 / SIGMA**2
_WINDOW_METRES, _WINDOW_SHARE, _WIDEST_WINDOW = 1.5, 0.05, 20.0
_WINDOW_RADIANS, _WINDOW_RADIANS_PER_METRE, _WIDEST_TURN = 0.25, 0.005, 0.7
_SEARCHED_SEPARATION, _SEARCH_EVERY_METRES, _SEARCHES_AT_ONCE = 25.0, 1.0, 2
_SEARCH_EVERY_SHARE, _DISTRICT_SEPARATION, _DISTRICT_METRES, _DISTRICT_SUBMAPS = 0.05, 25.0, 20.0, 12
_LEAST_SCORE, _RIVAL_SHARE, _SEARCH_INLIERS, _SEARCH_GRIP = 0.4, 0.85, 0.35, 2 / SIGMA**2
_WITNESS_METRES, _AGREEING_METRES, _AGREEING_SHARE, _AGREEING_RADIANS = 20.0, 0.25, 0.02, 0.04
_STRAINED_METRES, _STRAINED_RADIANS, _LEAST_PAUSE, _PAUSE_SHARE = 0.04, 0.01, 3, 0.01
_TRACKING_PRIOR = np.diag([0.15**-2, 0.15**-2, 0.1**-2])
_LONGEST_QUEUE, _CACHED_FIELDS = 30, 16


class _Place(NamedTuple):
    """A submap in the graph."""

    submap: Submap | PriorMap
    node: int
    travelled: float


class _Visit(NamedTuple):
    """A keyframe that awaits loop closure."""

    pose: Pose
    points: Floats
    node: int
    place: int
    travelled: float


class _Closure(NamedTuple):
    """A match of a keyframe to an earlier submap."""

    visit: _Visit
    place: int
    motion: Pose
    trust: constraints.Information


class BackEnd:
    """Keyframes join the graph at once. Closing loops and optimising wait for `work`."""

    def __init__(self, prior: PriorMap | None) -> None:
        self.graph, self.closures = PoseGraph(), 0
        self._index, self._places = Places(), list[_Place]()
        self._numbers: dict[Submap, int] = {}
        self._visits: list[_Visit] = []
        self._matched: dict[int, list[int]] = {}
        self._queue: deque[_Visit] = deque(maxlen=_LONGEST_QUEUE)
        self._last_node, self._last_pose = MAP_FRAME, ORIGIN
        self._travelled, self._next_search, self._optimised_at, self._searches = 0.0, 0.0, 0, 0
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
        self._visits.append(_Visit(pose, keyframe.points, node, self._numbers[keyframe.submaps[0]], self._travelled))
        self._queue.append(self._visits[-1])
        return node

    def work(self) -> Sliced[None]:
        while self._queue:
            yield from self._close_loops(self._queue.popleft())

    def finish(self) -> Sliced[None]:
        yield from self.work()
        yield from self.graph.optimise(10, 0.02, coarse=False)
        # What was passed before a loop closed can be matched now.
        for visit in self._visits:
            if len(self._matched.get(visit.node, ())) < _MATCHES_PER_KEYFRAME:
                self._track_near(visit, *self._surroundings(visit))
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

    def _surroundings(self, visit: _Visit) -> tuple[Floats, Floats]:
        """The distance and the separation from a keyframe to each submap that was finished before it."""
        earlier = max(visit.place - 1, int(bool(self._prior)))
        distances = self._index.distances(self.graph.poses, visit.node)[:earlier]
        if self._prior:
            distances[0] = self._prior.distance(self.graph.pose(visit.node).point)
        return distances, self._index.separations(visit.place)[:earlier]

    def _track_near(self, visit: _Visit, distances: Floats, separations: Floats) -> int:
        """Returns how many submaps were tried."""
        near = np.flatnonzero((separations <= _TRACKED_SEPARATION) & (distances < _NEAR_METRES)).tolist()
        done = self._matched.setdefault(visit.node, [])
        near = [place for place in near if place not in done]
        # The oldest holds the map together, and the others take turns.
        chosen = (near[:1] + near[1:][visit.node % max(len(near) - 1, 1) :])[
            : max(_MATCHES_PER_KEYFRAME - len(done), 0)
        ]
        done += [place for place in chosen if self._track(visit, place)]
        return len(chosen)

    def _close_loops(self, visit: _Visit) -> Sliced[None]:
        distances, separations = self._surroundings(visit)
        earlier = len(distances)
        yield 50 + len(self.graph.poses) / 200 + 300 * self._track_near(visit, distances, separations)
        if visit.travelled >= self._next_search:
            windows = np.minimum(_WINDOW_METRES + _WINDOW_SHARE * separations, _WIDEST_WINDOW)
            wanted = (separations > _SEARCHED_SEPARATION) & (distances < _NEAR_METRES + windows)
            if not self._matched[visit.node]:  # what is near and yet does not fit may show that the front end slipped
                wanted |= distances < _NEAR_METRES
            far = np.flatnonzero(wanted)
            far = far[np.argsort(distances[far], kind="stable")]
            for _ in range(_SEARCHES_AT_ONCE):
                if not len(far):
                    break
                seed = int(far[0])
                window, separation = float(windows[seed]), float(separations[seed])
                self._next_search = visit.travelled + _SEARCH_EVERY_METRES + _SEARCH_EVERY_SHARE * window
                together = self._index.separations_once(seed)[:earlier] <= min(
                    _DISTRICT_SEPARATION + window, separation / 2
                )
                district = np.flatnonzero(together & (distances < window + _DISTRICT_METRES))
                district = district[np.argsort(distances[district], kind="stable")][:_DISTRICT_SUBMAPS]
                closure = yield from self._search(visit, district.tolist(), window, separation)
                if closure and (yield from self._confirm(closure)):
                    return
                far = far[~together[far]]
        pause = max(_LEAST_PAUSE, _PAUSE_SHARE * visit.node)
        if self._strained and visit.node - self._optimised_at >= pause:
            yield from self._optimise(visit, 2)

    def _search(self, visit: _Visit, district: list[int], metres: float, separation: float) -> Sliced[_Closure | None]:
        """Look for the last few submaps among some earlier ones, as far off as the drift may have put them."""
        here = self.graph.pose(visit.node)
        target = self._surfels(district, ORIGIN)
        self._searches += 1
        behind = visit.place - 2
        joined = behind >= bool(self._prior) and self._index.separations(visit.place)[behind] < _BREAK_SEPARATION
        query = self._surfels([visit.place, behind] if joined and self._searches % 2 else [visit.place], here)
        yield 200
        radians = min(_WINDOW_RADIANS + _WINDOW_RADIANS_PER_METRE * separation, _WIDEST_TURN)
        peak = yield from search(target, query, here, metres, radians)
        if peak.score < _LEAST_SCORE or peak.rival > _RIVAL_SHARE * peak.score:
            return None
        target = target[np.abs(target[:, :2] - peak.pose.point).max(axis=1) < _DISTRICT_METRES]
        field = field_of_surfels(target[:: len(target) // 6000 + 1], FIELD_RESOLUTION, FIELD_REACH)
        yield 1000
        points: Floats = np.ascontiguousarray(query[:: len(query) // 600 + 1, :2])
        whole = align(field, points, peak.pose, sigma=SIGMA)
        match = align(field, visit.points, whole.pose, sigma=SIGMA)
        yield 400
        if min(whole.inliers, match.inliers) < _SEARCH_INLIERS or constraints.grip(whole.information) < _SEARCH_GRIP:
            return None
        if differ(whole.pose, match.pose, _AGREEING_METRES, _AGREEING_RADIANS):
            return None
        place = min(
            district, key=lambda each: math.dist(self.graph.pose(self._places[each].node).point, whole.pose.point)
        )
        anchor = self.graph.pose(self._places[place].node)
        information = whole.information * len(visit.points) / len(points)
        return _Closure(visit, place, between(anchor, whole.pose), constraints.of_match(information, anchor.heading))

    def _surfels(self, places: list[int], seen_from: Pose) -> Floats:
        """Those of some submaps, where the graph puts them."""
        parts = []
        for submap, node, _ in (self._places[place] for place in places):
            frame = between(seen_from, carried(ORIGIN, submap.pose, self.graph.pose(node)))
            parts.append(placed(submap.surfels, frame[:]))
        return np.concatenate(parts)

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
            return self.graph.pose(self._places[closure.place].node).ahead(*closure.motion)

        foretold = carried(second.visit.pose, first.visit.pose, claim(first))
        metres = _AGREEING_METRES + _AGREEING_SHARE * (second.visit.travelled - first.visit.travelled)
        return not differ(foretold, claim(second), metres, _AGREEING_RADIANS)

    def _accept(self, closure: _Closure, robust: bool) -> int:
        self.closures += 1
        return self.graph.add_edge(
            self._places[closure.place].node, closure.visit.node, closure.motion, closure.trust, robust
        )

    def _track(self, visit: _Visit, place: int) -> bool:
        """Match a keyframe to a submap from which it cannot have drifted far."""
        submap, node, _ = self._places[place]
        expected = carried(self.graph.pose(visit.node), self.graph.pose(node), submap.pose)
        match = align(self._field(place), visit.points, expected, _TRACKING_PRIOR, sigma=SIGMA)
        if match.inliers < _LOOP_INLIERS:
            return False
        self._strained |= differ(match.pose, expected, _STRAINED_METRES, _STRAINED_RADIANS)
        if match.inliers >= _LINK_INLIERS and constraints.grip(match.information) >= _LINK_GRIP:
            self._index.link(visit.place, place, _LOOP_SEPARATION)
        trust = constraints.of_match(match.information, submap.pose.heading)
        self._accept(_Closure(visit, place, between(submap.pose, match.pose), trust), robust=True)
        return True

    def _optimise(self, visit: _Visit, iterations: int) -> Sliced[None]:
        self._strained, self._optimised_at = False, visit.node
        yield from self.graph.optimise(iterations, 0.1, coarse=True)
