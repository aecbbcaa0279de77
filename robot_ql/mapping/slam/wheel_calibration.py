"""Calibrating the odometry while driving. It alone measures a bare corridor, and it de-skews every scan."""

import math

from robot_ql.arrays import Floats
from robot_ql.geometry import Pose, wrap
from robot_ql.mapping.slam.constraints import grip
from robot_ql.mapping.slam.frames import ORIGIN, between

_STRETCH_METRES, _STRETCH_RADIANS, _FIRM_INFORMATION = 0.2, 0.4, 3000.0
_PRIOR_METRES, _MEMORY, _WORST_ERROR = 3.0, 0.999, 0.25
_TURN_VARIANCE, _VEER_VARIANCE, _NOISE_VARIANCE, _FORGETTING, _GATE = 0.1**2, 0.3**2, 0.015**2, 1e-7, 2.0


class WheelCalibration:
    """By what factors the wheels misjudge distances and turns, and how they veer, in radians a metre."""

    def __init__(self) -> None:
        self._true_metres = self._reported_metres = _PRIOR_METRES
        self._turn_scale, self._veer = 1.0, 0.0
        self._covariance = _TURN_VARIANCE, 0.0, _VEER_VARIANCE
        self._reported = ORIGIN
        self._since: Pose | None = None
        self._firm = False

    def corrected(self, motion: Pose) -> Pose:
        self._reported, scale = self._reported.ahead(*motion), self._true_metres / self._reported_metres
        return Pose(motion.x * scale, motion.y * scale, motion.heading * self._turn_scale + motion.x * self._veer)

    def compare(self, pose: Pose, information: Floats) -> None:
        """Learn from a matched pose, once the wheels have reported enough motion since the last."""
        reported = self._reported
        if self._since and abs(reported.x) < _STRETCH_METRES and abs(reported.heading) < _STRETCH_RADIANS:
            return
        firm = grip(information) > _FIRM_INFORMATION
        if self._since:
            true = between(self._since, pose)
            if true.x * reported.x > 0 or abs(reported.x) < _STRETCH_METRES / 4:
                self._learn_turn(true.heading, reported.heading, reported.x)
            if firm and self._firm and abs(true.x - reported.x) < _WORST_ERROR * abs(reported.x):
                self._true_metres = _MEMORY * self._true_metres + abs(true.x)
                self._reported_metres = _MEMORY * self._reported_metres + abs(reported.x)
        self._since, self._reported, self._firm = pose, ORIGIN, firm

    def _learn_turn(self, true: float, turn: float, metres: float) -> None:
        """Recursive least squares, which passes over a slip."""
        tt, tv, vv = self._covariance
        error = wrap(true - turn * self._turn_scale - metres * self._veer)
        gain_turn, gain_veer = tt * turn + tv * metres, tv * turn + vv * metres
        variance = gain_turn * turn + gain_veer * metres + _NOISE_VARIANCE
        # Huber's weight, so that an early slip cannot shut out the evidence that would correct it.
        variance *= max(1.0, abs(error) / (_GATE * math.sqrt(variance)))
        self._turn_scale += gain_turn * error / variance
        self._veer += gain_veer * error / variance
        self._covariance = (
            tt - gain_turn**2 / variance + _FORGETTING,
            tv - gain_turn * gain_veer / variance,
            vv - gain_veer**2 / variance + _FORGETTING,
        )
