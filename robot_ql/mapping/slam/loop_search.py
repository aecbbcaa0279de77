"""Finding a loop after a long way round, and telling it from a place that only looks alike."""

import math
from typing import NamedTuple

import numpy as np

from robot_ql.geometry import Pose
from robot_ql.localization.scan_matcher import align, field_of_surfels
from robot_ql.mapping.slam import constraints
from robot_ql.mapping.slam.correlative import CELL, search
from robot_ql.mapping.slam.frames import between, carried, differ
from robot_ql.mapping.slam.front_end import SIGMA
from robot_ql.mapping.slam.places import BREAK_SEPARATION, NEAR_METRES, Closure, Places, Surroundings, Visit
from robot_ql.mapping.slam.pose_graph import PoseGraph
from robot_ql.mapping.slam.slicing import Sliced
from robot_ql.mapping.slam.submap import FIELD_REACH, FIELD_RESOLUTION

_WINDOW_METRES, _WINDOW_SHARE, _WIDEST_WINDOW = 1.5, 0.05, 20.0
_WINDOW_RADIANS, _WINDOW_RADIANS_PER_METRE, _WIDEST_TURN = 0.25, 0.005, 0.7
_SEARCHED_SEPARATION, _SEARCHES_AT_ONCE, _EVERY_METRES, _EVERY_SHARE = 25.0, 2, 1.0, 0.05
_DISTRICT_SEPARATION, _DISTRICT_METRES, _DISTRICT_SUBMAPS = 25.0, 20.0, 12
_MOST_SURFELS, _MOST_POINTS = 6000, 600
_LEAST_SCORE, _RIVAL_SHARE, _LEAST_INLIERS, _LEAST_GRIP = 0.4, 0.85, 0.35, 2 / SIGMA**2
_WITNESS_METRES, _AGREEING_METRES, _AGREEING_SHARE, _AGREEING_RADIANS = 80.0, 0.25, 0.02, 0.04
_LIKELY_METRES, _LIKELY_SHARE, _MOST_LIKELY_METRES, _METRES_PER_WITNESS = 1.2, 0.012, 7.0, 10.0
# One corner stays in view for nearly this far, so matches that are further apart rest on different things.
_INDEPENDENT_METRES = 55.0
_NARROW_SHARE, _NARROW_SCORE_SHARE, _FAINT_RIVAL_SHARE, _FAINT_SPAN, _MAJORITY = 0.4, 0.93, 0.975, 20.0, 0.6


class _Window(NamedTuple):
    """How far off the graph's pose may be."""

    metres: float
    radians: float
    likely_metres: float


class _Sighting(NamedTuple):
    """A match that awaits confirmation."""

    closure: Closure
    span: float
    """Over how many metres of travel other matches must agree with it."""

    @property
    def travelled(self) -> float:
        return self.closure.visit.travelled


class LoopSearch:
    """Looks for the latest submaps in each district that the drift may have hidden. A district is a run of submaps."""

    def __init__(self, graph: PoseGraph, places: Places) -> None:
        self._graph, self._places = graph, places
        self._due, self._searches = 0.0, 0
        self._sightings: list[_Sighting] = []

    def look(self, visit: Visit, around: Surroundings, tracking: bool) -> Sliced[list[Closure]]:
        """Matches that agree on a loop, or none. `tracking` tells whether the keyframe fitted a submap near by."""
        if visit.travelled < self._due:
            return []
        distances, separations = around
        reaches = np.minimum(_WINDOW_METRES + _WINDOW_SHARE * separations, _WIDEST_WINDOW)
        wanted = (separations > _SEARCHED_SEPARATION) & (distances < NEAR_METRES + reaches)
        if not tracking:  # what is near and yet does not fit may show that the front end slipped
            wanted |= distances < NEAR_METRES
        for _ in range(_SEARCHES_AT_ONCE):
            if not wanted.any():
                break
            seed = int(np.where(wanted, distances, np.inf).argmin())
            metres, separation = float(reaches[seed]), float(separations[seed])
            radians = min(_WINDOW_RADIANS + _WINDOW_RADIANS_PER_METRE * separation, _WIDEST_TURN)
            window = _Window(metres, radians, min(_LIKELY_METRES + _LIKELY_SHARE * separation, _MOST_LIKELY_METRES))
            self._due = visit.travelled + _EVERY_METRES + _EVERY_SHARE * metres
            from_seed = self._places.separations(seed)[: len(distances)]
            together = from_seed <= min(_DISTRICT_SEPARATION + metres, separation / 2)
            district = np.flatnonzero(together & (distances < metres + _DISTRICT_METRES))
            district = district[np.argsort(distances[district], kind="stable")][:_DISTRICT_SUBMAPS]
            sighting = yield from self._search(visit, district.tolist(), window)
            if sighting and (agreed := self._confirmed(sighting)):
                return agreed
            wanted &= ~together
        return []

    def _search(self, visit: Visit, district: list[int], window: _Window) -> Sliced[_Sighting | None]:
        places, here = self._places, self._graph.pose(visit.node)
        target, query = places.surfels(district), places.surfels(self._latest(visit), here)
        yield 200
        peak, faint = (yield from search(target, query, here, window.metres, window.radians)), False
        if peak.score < _LEAST_SCORE:
            return None
        if peak.rival > _RIVAL_SHARE * peak.score:
            # Of places that look alike, the one where the robot was expected will do, if it keeps on fitting best.
            narrow = yield from search(target, query, here, _NARROW_SHARE * window.likely_metres + 1, window.radians)
            if narrow.score < _NARROW_SCORE_SHARE * peak.score or narrow.rival > _FAINT_RIVAL_SHARE * narrow.score:
                return None
            peak, faint = narrow, True
        target = target[np.abs(target[:, :2] - peak.pose.point).max(axis=1) < _DISTRICT_METRES]
        field = field_of_surfels(target[:: len(target) // _MOST_SURFELS + 1], FIELD_RESOLUTION, FIELD_REACH)
        yield 1000
        points = np.ascontiguousarray(query[:: len(query) // _MOST_POINTS + 1, :2])
        whole = align(field, points, peak.pose, sigma=SIGMA)
        scan = align(field, visit.points, whole.pose, sigma=SIGMA)
        yield 400
        if min(whole.inliers, scan.inliers) < _LEAST_INLIERS:
            return None
        if differ(whole.pose, scan.pose, _AGREEING_METRES, _AGREEING_RADIANS):
            return None
        faint |= constraints.grip(whole.information) < _LEAST_GRIP
        place = min(district, key=lambda each: math.dist(places.pose(each).point, whole.pose.point))
        anchor, information = places.pose(place), whole.information * len(visit.points) / len(points)
        trust = constraints.of_match(information, anchor.heading, loosest_metres=2 * CELL)
        surprise = min(math.dist(here.point, whole.pose.point) / window.likely_metres - 1, 1)
        span = max(faint * _FAINT_SPAN, surprise * _INDEPENDENT_METRES)
        return _Sighting(Closure(visit, place, between(anchor, whole.pose), trust), span)

    def _latest(self, visit: Visit) -> list[int]:
        """One submap and two by turns: the short view overlaps sooner, and the long one is less ambiguous."""
        self._searches += 1
        behind = visit.place - 2
        joined = behind >= self._places.first_own and self._places.separations(visit.place)[behind] < BREAK_SEPARATION
        return [visit.place, behind] if joined and self._searches % 2 else [visit.place]

    def _confirmed(self, sighting: _Sighting) -> list[Closure]:
        """Matches from several places must agree. The less likely the drift that they claim, the further apart."""
        closure, visit = sighting.closure, sighting.closure.visit
        self._sightings = [each for each in self._sightings if visit.travelled - each.travelled < _WITNESS_METRES]
        self._sightings.append(sighting)
        witnesses = [each.closure for each in self._sightings if self._agree(each.closure, closure)]
        since = witnesses[0].visit.travelled
        agreeing = {each.visit.node for each in witnesses}
        voting = {each.closure.visit.node for each in self._sightings if each.travelled >= since}
        needed = max(2 + int(sighting.span / _METRES_PER_WITNESS), _MAJORITY * len(voting))
        if len(agreeing) < needed or visit.travelled - since < sighting.span:
            return []
        self._sightings = []
        return witnesses

    def _claim(self, closure: Closure) -> Pose:
        return self._places.pose(closure.place).ahead(*closure.motion)

    def _agree(self, first: Closure, second: Closure) -> bool:
        foretold = carried(second.visit.pose, first.visit.pose, self._claim(first))
        metres = _AGREEING_METRES + _AGREEING_SHARE * (second.visit.travelled - first.visit.travelled)
        return not differ(foretold, self._claim(second), metres, _AGREEING_RADIANS)
