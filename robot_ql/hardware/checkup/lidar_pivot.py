"""Which wheel is turning, and which way, told from the lidar.

Placed by the right motion, scans that were taken a moment apart lie on top of each other.
"""

import itertools

import numpy as np
from scipy.spatial import KDTree

from robot_ql.arrays import Floats
from robot_ql.hardware.checkup.sonar_pivot import LEFT, RIGHT, TURN_RATES, Pivot
from robot_ql.robot.spec import RobotSpec

# Seconds from the first glimpse. The closer spacing fits between the pauses of a host that keeps pausing.
_SPACINGS = (0.0, 0.35, 0.9), (0.0, 0.25, 0.5)
_GLIMPSE_SECONDS, _POINTS = 0.2, 120
_BEGINNINGS = np.linspace(0.1, 0.8, 29)
_MOST_DISAGREEMENT, _STILL_METRES = 0.15, 0.04
_CLEAR_LEAD = 1.2


def scan_changed(points: Floats) -> bool:
    """`points` are rows of x and y on the robot, and time."""
    glimpses = _glimpses(points)
    return bool(glimpses) and _disagreement(glimpses, 0.0, 0.0) > _STILL_METRES


def find_scan_pivot(points: Floats, robot: RobotSpec) -> Pivot | None:
    """None unless one of the four ways to pivot explains the points clearly best."""
    if not scan_changed(points):
        return None
    glimpses, fits = _glimpses(points), []
    for wheel, forwards in itertools.product((LEFT, RIGHT), (True, False)):
        anticlockwise = 1 if (wheel == RIGHT) == forwards else -1
        pivot_y = robot.track / 2 * (1 if wheel == RIGHT else -1)
        costs = [_disagreement(glimpses, pivot_y, anticlockwise * rate) for rate in TURN_RATES]
        fits.append((min(costs), Pivot(wheel, forwards, float(TURN_RATES[np.argmin(costs)]))))
    (best, pivot), (second, _) = sorted(fits)[:2]
    return pivot if second > _CLEAR_LEAD * best else None


def _glimpses(points: Floats) -> list[Floats]:
    """From the part of the swing in which the lidar missed least. None if it missed one even there."""
    if not len(points):
        return []

    def from_time(time: float, spacing: tuple[float, ...]) -> list[Floats]:
        since = points[:, 2] - time
        timed = np.column_stack([points[:, :2], since])
        return [timed[(since >= start) & (since < start + _GLIMPSE_SECONDS)] for start in spacing]

    for spacing in _SPACINGS:
        choices = (from_time(time, spacing) for time in np.quantile(points[:, 2], _BEGINNINGS))
        first, *later = max(choices, key=lambda glimpses: min(map(len, glimpses)))
        if min(map(len, [first, *later])) >= _POINTS / 2:
            return [first, *(each[:: max(len(each) // _POINTS, 1)] for each in later)]
    return []


def _disagreement(glimpses: list[Floats], pivot_y: float, turn_rate: float) -> float:
    def placed(points: Floats) -> Floats:
        turned = (points[:, 0] + 1j * (points[:, 1] - pivot_y)) * np.exp(1j * turn_rate * points[:, 2])
        return np.column_stack([turned.real, turned.imag])

    gaps, _ = KDTree(placed(glimpses[0])).query(
        placed(np.concatenate(glimpses[1:])), distance_upper_bound=_MOST_DISAGREEMENT
    )
    return float(np.minimum(gaps, _MOST_DISAGREEMENT).mean())
