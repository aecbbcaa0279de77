"""The front end: matches every scan to the latest submap, in a frame that drifts but never jumps."""

import math
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.geometry import Pose
from robot_ql.localization.odometry import Odometer
from robot_ql.localization.scan_matcher import Match, align
from robot_ql.mapping.slam.constraints import along
from robot_ql.mapping.slam.correlative import search
from robot_ql.mapping.slam.frames import ORIGIN, between, differ, placed
from robot_ql.mapping.slam.scans import ScanAssembler, surfels_of
from robot_ql.mapping.slam.slicing import complete
from robot_ql.mapping.slam.submap import Submap
from robot_ql.mapping.slam.wheel_calibration import WheelCalibration
from robot_ql.robot.interface import Reading
from robot_ql.robot.sensors import Lidar
from robot_ql.robot.spec import RobotSpec

SIGMA = 0.03
"""Metres by which a point may miss its surface."""

_LEAST_POINTS, _SWEEP_TRIALS = 15, 100
_KEYFRAME_METRES, _KEYFRAME_RADIANS = 0.35, 0.35
_FIRST_KEYFRAMES, _RESTING_SCANS, _RESTING_KEYFRAMES = 3, 20, 2
_SHARP_RADIANS, _WAITING_METRES, _WAITING_INLIERS = 0.03, 0.7, 0.7
_SUBMAP_KEYFRAMES, _SUBMAP_METRES, _LEAST_SUBMAP_KEYFRAMES = 15, 6.0, 4
_ODOMETRY_METRES, _ODOMETRY_SHARE, _ODOMETRY_RADIANS, _ODOMETRY_TURN_SHARE = 0.02, 0.2, 0.03, 0.3
_DOUBTED_SHARE, _POOR_INLIERS, _OVERRULING_COST = 0.8, 0.2, 6.0
_OVERRULING_SHARE, _OVERRULING_POINTS = 1.2, 4
_SURPRISE_METRES, _SURPRISE_RADIANS = 0.06, 0.06
_SEARCH_METRES, _SEARCH_RADIANS, _RESCUE_GAIN = 0.6, 0.6, 1.6
_LOST_SCANS, _RESTART_METRES, _RESTART_RADIANS = 5, 1.0, 1.5


class Keyframe(NamedTuple):
    """A scan that is kept."""

    pose: Pose
    points: Floats
    surfels: Floats
    openings: Floats
    information: Floats | None
    """Of its match. None if it could not be matched, and so begins a submap afresh."""
    submaps: tuple[Submap, ...]
    """Those that it went into, the older first."""


class FrontEnd:
    """Scan-to-submap matching. Two submaps overlap by half, so that the one in use is never new."""

    def __init__(self, robot: RobotSpec, lidar: Lidar, start: Pose) -> None:
        self.pose, self.scans, self._robot = start, ScanAssembler(lidar), robot
        self._odometer: Odometer | None = None
        self._other_scans, self._sweep_trials, self._sweep_lead = ScanAssembler(lidar, backwards=True), 0, 0.0
        self._wheels = WheelCalibration()
        self._active: list[Submap] = []
        self._last_keyframe, self._last_motion, self._surprised = start, ORIGIN, False
        self._usual_inliers, self._prior = 0.8, np.zeros((3, 3))
        self._failures = self._keyframes = self._scans_since = self._rests = 0

    @property
    def lost(self) -> bool:
        return self._failures >= _LOST_SCANS

    def update(self, reading: Reading) -> Keyframe | None:
        if self._odometer is None:
            self._odometer = Odometer(self._robot, reading)
        motion = self._wheels.corrected(self._odometer.step(reading))
        points = self.scans.add(reading, motion, self._odometer.seconds)
        before, self.pose = self.pose, self.pose.ahead(*motion)
        if len(points) < _LEAST_POINTS:
            self._failures += bool(self._active)
            return None
        if not self._active:
            return self._keep(points, None)
        match = self._match(points, before, motion) if len(reading.scan) else None
        if match is None or match.inliers < _POOR_INLIERS:
            self._failures += 1
            stale = differ(self.pose, self._last_keyframe, _RESTART_METRES, _RESTART_RADIANS)
            return self._keep(points, None) if stale or self._keyframes < _FIRST_KEYFRAMES else None
        if self._keyframes < _FIRST_KEYFRAMES and motion == ORIGIN and not reading.odometry:
            match = match._replace(pose=self.pose)  # still encoders fix the map's frame better than a first scan can
        if reading.odometry and self._sweep_trials < _SWEEP_TRIALS and self.scans.smear > _SHARP_RADIANS:
            points, match = self._try_other_sweep(reading, motion, self._odometer.seconds, points, match)
        self._surprised = differ(match.pose, self.pose, _SURPRISE_METRES, _SURPRISE_RADIANS)
        self.pose, self._failures = match.pose, 0
        self._wheels.compare(match.pose, match.information)
        if self._surprised:
            self._last_motion = between(before, match.pose)
        self._usual_inliers += 0.3 * (match.inliers - self._usual_inliers)
        return self._keep(points, match.information) if self._wants_keyframe(match.inliers) else None

    def _match(self, points: Floats, before: Pose, motion: Pose) -> Match:
        """From the odometry's guess, and from others if it fits badly or the wheels were wrong a moment ago."""
        field, prior, expected = self._active[0].field, self._prior, self.pose
        metres = math.hypot(motion.x, motion.y)
        prior[0, 0] = prior[1, 1] = (_ODOMETRY_METRES + _ODOMETRY_SHARE * metres) ** -2
        prior[2, 2] = (_ODOMETRY_RADIANS + _ODOMETRY_TURN_SHARE * (abs(motion.heading) + metres / 3)) ** -2
        best = align(field, points, expected, prior, sigma=SIGMA)
        doubted = _DOUBTED_SHARE * self._usual_inliers
        if best.inliers >= doubted and not self._surprised:
            return best

        def better(best: Match, guess: Pose, least_inliers: float = 0.0) -> Match:
            other = align(field, points, guess, prior, sigma=SIGMA)
            # The wheels' errors have a heavy tail, but a larger one still needs more evidence.
            off = np.array(between(expected, other.pose))
            other = other._replace(cost=other.cost + _OVERRULING_COST * math.log(2 + off @ prior @ off))
            return other if other.inliers >= least_inliers and _overrules(other, best) else best

        if self._surprised:
            best = better(best, before.ahead(*self._last_motion))
        peak = None
        if best.inliers < doubted:
            surfels = surfels_of(points, self.scans.origin)
            peak = complete(search(self._active[0].surfels, surfels, expected, _SEARCH_METRES, _SEARCH_RADIANS)).pose
            best = better(best, expected._replace(heading=peak.heading))  # wheels are most often wrong about the turn
        if metres > _SURPRISE_METRES / 2:  # some odometry reports reversing as driving forward
            best = better(best, before.ahead(-motion.x, -motion.y)._replace(heading=best.pose.heading))
        if peak and best.inliers < doubted:
            best = better(best, peak, min(doubted, _RESCUE_GAIN * best.inliers))
        return best

    def _try_other_sweep(
        self, reading: Reading, motion: Pose, seconds: float, points: Floats, match: Match
    ) -> tuple[Floats, Match]:
        """Some ROS drivers time a clockwise lidar's points anticlockwise. The first turns show which way fits."""
        other_points = self._other_scans.add(reading, motion, seconds)
        other = align(self._active[0].field, other_points, match.pose, self._prior, sigma=SIGMA)
        self._sweep_trials += 1
        self._sweep_lead += match.inliers - other.inliers
        if self._sweep_lead >= 0:
            return points, match
        self.scans, self._other_scans, self._sweep_lead = self._other_scans, self.scans, -self._sweep_lead
        return other_points, other

    def _wants_keyframe(self, inliers: float) -> bool:
        """On moving, and a few times at rest, since a cell of the map needs more than one sighting."""
        self._scans_since += 1
        moved = differ(self.pose, self._last_keyframe, _KEYFRAME_METRES, _KEYFRAME_RADIANS)
        resting = self._scans_since >= _RESTING_SCANS and self._rests < _RESTING_KEYFRAMES
        if not (moved or resting or self._keyframes < _FIRST_KEYFRAMES):
            return False
        # A smeared scan would bend the submap, so a sharp one is worth a short wait.
        can_wait = inliers > _WAITING_INLIERS and not differ(self.pose, self._last_keyframe, _WAITING_METRES, math.pi)
        if can_wait and self.scans.smear > _SHARP_RADIANS:
            return False
        self._rests = 0 if moved else self._rests + resting
        return True

    def _keep(self, points: Floats, information: Floats | None) -> Keyframe:
        active, spare = self._active, None
        if information is None:
            while active:
                spare = active.pop().finish()
        elif (newest := active[-1]).keyframes >= _LEAST_SUBMAP_KEYFRAMES and (
            newest.keyframes >= _SUBMAP_KEYFRAMES or newest.metres >= _SUBMAP_METRES
        ):
            spare = active.pop(0).finish() if len(active) == 2 else None
            active.append(Submap(self.pose, self.scans.reach, spare))
        if not active:
            active.append(Submap(self.pose, self.scans.reach, spare))
        surfels = surfels_of(points, self.scans.origin)
        in_frame = placed(surfels, self.pose[:])
        for submap in active:
            submap.insert(in_frame)
            submap.metres += math.dist(self.pose.point, self._last_keyframe.point)
        self._last_keyframe, self._scans_since, self._keyframes = self.pose, 0, self._keyframes + 1
        return Keyframe(self.pose, points, surfels, self.scans.openings(), information, tuple(active))


def _overrules(other: Match, best: Match) -> bool:
    shifted = math.dist(best.pose.point, other.pose.point) > _SURPRISE_METRES
    if shifted and not differ(best.pose, other.pose, math.inf, _SURPRISE_RADIANS):
        # Hanging back in a corridor always overlaps the submap more. Only surfaces that face the shift count.
        ours, theirs = (along(each.information, best.pose, other.pose) for each in (best, other))
        if theirs < _OVERRULING_SHARE * ours + _OVERRULING_POINTS / SIGMA**2:
            return False
    return other.cost < best.cost
