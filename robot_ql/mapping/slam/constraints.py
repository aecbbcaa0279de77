"""How far each kind of measurement is trusted in the pose graph."""

import math

from robot_ql.arrays import Floats
from robot_ql.geometry import Pose, bearing

Information = tuple[float, float, float, float, float, float]
"""The upper triangle of an inverse covariance of x, y and heading."""

# Noise in the normals makes a bare corridor seem to hold this share of its information along its length.
_SPURIOUS_SHARE = 0.005
# Neighbouring points share their errors, so a match knows less than their number suggests.
_INDEPENDENT_SHARE = 0.25
_LOOSEST_RADIANS = 1.0


def within(metres: float, radians: float) -> Information:
    return metres**-2, 0.0, 0.0, metres**-2, 0.0, radians**-2


FOUNDING = within(0.01, 0.003)
"""Between a submap that begins afresh and its first keyframe."""


def of_start(given: bool) -> Information:
    """A start that was `given` on an earlier map is a guess. Otherwise it defines the frame."""
    return within(0.2, 0.1) if given else within(0.001, 0.001)


def of_odometry(motion: Pose, broken: bool) -> Information:
    """Between keyframes. Where the matching is `broken`, the robot may have been pushed or lifted."""
    if broken:
        return within(0.3, 0.2)
    metres = math.hypot(motion.x, motion.y)
    return within(0.01 + 0.05 * metres, 0.01 + 0.05 * (abs(motion.heading) + metres))


def of_match(information: Floats, axes: float, loosest_metres: float = 2.0) -> Information:
    """A match's information, less what is spurious, in axes that are turned by `axes` radians."""
    (xx, xy, xt), (_, yy, yt), (_, _, tt) = information.tolist()
    strong, weak, angle = _principal(xx, xy, yy)
    cos, sin = math.cos(angle), math.sin(angle)
    kept = max(1 - _SPURIOUS_SHARE * strong / weak, 0.0) if weak > 0 else 0.0
    strong_t, weak_t, weak = cos * xt + sin * yt, (cos * yt - sin * xt) * kept, weak * kept**2
    cos, sin, share = math.cos(angle - axes), math.sin(angle - axes), _INDEPENDENT_SHARE
    return (
        share * (cos * cos * strong + sin * sin * weak) + loosest_metres**-2,
        share * cos * sin * (strong - weak),
        share * (cos * strong_t - sin * weak_t),
        share * (sin * sin * strong + cos * cos * weak) + loosest_metres**-2,
        share * (sin * strong_t + cos * weak_t),
        share * tt + _LOOSEST_RADIANS**-2,
    )


def grip(information: Floats) -> float:
    """The information in a match's least certain direction, less what is spurious. A bare corridor has none."""
    (xx, xy, _), (_, yy, _), _ = information.tolist()
    strong, weak, _ = _principal(xx, xy, yy)
    return weak - _SPURIOUS_SHARE * strong


def along(information: Floats, start: Pose, end: Pose) -> float:
    """The information in the direction from one pose to another."""
    (xx, xy, _), (_, yy, _), _ = information.tolist()
    angle = bearing(start.point, end.point)
    cos, sin = math.cos(angle), math.sin(angle)
    return float(xx * cos * cos + 2 * xy * cos * sin + yy * sin * sin)


def _principal(xx: float, xy: float, yy: float) -> tuple[float, float, float]:
    """A symmetric matrix's larger and smaller eigenvalues, and the direction of the larger."""
    mean, half = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
    return mean + half, max(mean - half, 0.0), math.atan2(2 * xy, xx - yy) / 2
