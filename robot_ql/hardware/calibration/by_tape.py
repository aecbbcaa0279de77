"""Measuring the wheels of a robot that has no range sensor, with a person and a tape measure."""

import math
from collections.abc import Callable

import numpy as np

from robot_ql.hardware.calibration.manoeuvres import Manoeuvres
from robot_ql.robot.spec import RobotSpec

Measure = Callable[[str, float, float], float]
"""Asks a question, and gives the answer, which lies between the two numbers."""
TAPE_ERROR = 0.005
_METRES, _TURNS = 1.0, 2


def calibrate_by_tape(moves: Manoeuvres, robot: RobotSpec, measure: Measure) -> tuple[float, float]:
    """The wheel radius and the track."""

    def wheel_radians(move: Callable[[], None]) -> list[float]:
        before = moves.readings[-1].counts
        move()
        counts = np.subtract(moves.readings[-1].counts, before)
        return [float(each) * math.tau / robot.counts_per_turn for each in counts]

    left, right = wheel_radians(lambda: moves.drive(_METRES, robot.wheel_radius, 0.0))
    metres = measure("How many metres did it go? Note which way it faces, too: it spins next.", 0.5, 2.0)
    radius = 2 * metres / (left + right)
    left, right = wheel_radians(lambda: moves.turn(_TURNS * math.tau, radius / robot.track))
    past = measure("By how many degrees did it overshoot two whole turns? Negative if it fell short.", -180, 180)
    return radius, radius * (right - left) / (_TURNS * math.tau + math.radians(past))
