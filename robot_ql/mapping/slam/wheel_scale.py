"""Calibrating the odometry while driving, for the bare corridors where nothing else measures the distance."""

from robot_ql.geometry import Pose
from robot_ql.mapping.slam.frames import ORIGIN, between

_LEAST_STEP, _WORST_ERROR = 0.15, 0.25
_PRIOR_METRES, _PRIOR_RADIANS, _MEMORY = 3.0, 1.0, 0.998


class _Ratio:
    """True over reported motion, summed with a fading memory."""

    def __init__(self, prior: float) -> None:
        self._true = self._reported = prior
        self.value = 1.0

    def add(self, true: float, reported: float) -> None:
        if abs(reported) > _LEAST_STEP and abs(true / reported - 1) < _WORST_ERROR:
            self._true, self._reported = _MEMORY * self._true + abs(true), _MEMORY * self._reported + abs(reported)
            self.value = self._true / self._reported


class WheelScale:
    """The factors by which the wheels misjudge distances and turns."""

    def __init__(self) -> None:
        self._distance, self._turn = _Ratio(_PRIOR_METRES), _Ratio(_PRIOR_RADIANS)
        self._reported = ORIGIN
        self._since: Pose | None = None

    def corrected(self, motion: Pose) -> Pose:
        self._reported, scale = self._reported.ahead(*motion), self._distance.value
        return Pose(motion.x * scale, motion.y * scale, motion.heading * self._turn.value)

    def compare(self, pose: Pose, firm: bool) -> None:
        """Learn from the stretch that ends at this matched pose, if the scans pinned down both of its ends."""
        if firm and self._since:
            true = between(self._since, pose)
            self._distance.add(true.x, self._reported.x)
            self._turn.add(true.heading, self._reported.heading)
        self._since, self._reported = pose if firm else None, ORIGIN
