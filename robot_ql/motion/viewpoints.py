"""Active localisation: where to drive so that the sensors settle what is in doubt."""

import math
from collections.abc import Sequence

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Point, Pose, bearing
from robot_ql.localization.beam_model import AGREES, LONG, WALL_TOLD_FROM_BOX_METRES, Blur, beam_model
from robot_ql.localization.global_localization import covariance
from robot_ql.motion.planner import Surroundings

_ORIGIN = (0.0, 0.0, 0.0)
_DIRECTIONS = np.linspace(0, math.tau, 32, endpoint=False)
_FAN = np.column_stack([np.cos(_DIRECTIONS), np.sin(_DIRECTIONS), _DIRECTIONS, _DIRECTIONS])
_RIVALS_COMPARED, _MOST_CANDIDATES = 8, 3000
# Shares of the beams that tell two poses apart: enough to be sure, and enough to be worth a try.
_TELLING, _FAINTLY_TELLING = 0.12, 0.03
_FAR_ECHO_COUNTS = 0.1
_EFFORT_METRES, _TURNING_BACK, _IF_RIVAL_IS_RIGHT = 2.5, 0.3, 0.1
# A look covers the floor within so many metres, or if the robot is hemmed in, within this share of its room to move.
_TRIED_WITHIN, _TRIED_SHARE, _LEAST_STEP = 0.7, 0.35, 0.15
_GOOD_FIX, _USEFUL_SHARE_OF_RANGE = 0.13, 0.9
_PATH_STRIDE, _LONG_STRETCH_POINTS = 6, 100
_SIDE_STEPS = (0.0, 0.2, -0.2, 0.4, -0.4, 0.6, -0.6)


def telling_viewpoint(
    plan: Plan, around: Surroundings, pose: Pose, rivals: Floats, tried: Sequence[Point]
) -> Point | None:
    """The point whose view differs most, for the driving that it takes, between the pose and its rivals."""
    rivals = rivals[np.linspace(0, len(rivals) - 1, min(len(rivals), _RIVALS_COMPARED)).astype(int)]
    best, most = None, 0.0
    for point, metres in _candidates(around, tried):
        if 1 / (metres + _EFFORT_METRES) < most:
            break
        forward, left = pose.offset_of(*point)
        # An error in a rival's heading counts for more, the further off the point is.
        blur = Blur(0.04 + 0.02 * math.hypot(forward, left), 0.03)
        here = np.array([*point, pose.heading])
        view = _view(plan, here)
        gain = 0.0
        for rival in rivals.tolist():
            there = np.array(Pose(*rival).ahead(forward, left))
            against_rival, against_pose = (
                _telling(plan, view, there, blur),
                _telling(plan, _view(plan, there), here, blur),
            )
            gain += (against_rival + _IF_RIVAL_IS_RIGHT * against_pose) / (1 + _IF_RIVAL_IS_RIGHT) / len(rivals)
        worth = gain / (metres * (1 + _TURNING_BACK * (forward < 0)) + _EFFORT_METRES)
        best, most = (point, worth) if worth > most else (best, most)
    return best


def landmark_viewpoint(plan: Plan, around: Surroundings, tried: Sequence[Point]) -> Point | None:
    """The nearest point from which the view fixes the position."""
    return next((point for point, _ in _candidates(around, tried) if _gives_fix(plan, point)), None)


def last_landmark(plan: Plan, path: Floats) -> Point | None:
    """The last point by a path from which the view fixes the position, before a long stretch where it does not."""
    last, blind_points = None, 0
    for number in range(0, len(path) - 1, _PATH_STRIDE) if len(path) > _LONG_STRETCH_POINTS else ():
        # Beside a wall, a sonar's cone strikes that first, so the most open point abreast of the path is taken.
        here = Pose(path[number, 0], path[number, 1], bearing(path[number], path[number + 1]))
        abreast = [here.ahead(0, side).point for side in _SIDE_STEPS]
        point = max(
            (each for each in abreast if plan.room_at(*each) == plan.room_at(*here.point)),
            key=lambda each: plan.clearance_at(*each),
        )
        last, blind_points = (point, 0) if _gives_fix(plan, point) else (last, blind_points + _PATH_STRIDE)
        if blind_points > _LONG_STRETCH_POINTS:
            return last
    return None


def _gives_fix(plan: Plan, point: Point) -> bool:
    pose = np.array([*point, 0.0])
    view = _view(plan, pose)
    view = view[view[:, 3] < _USEFUL_SHARE_OF_RANGE * (plan.robot.lidar or plan.robot.sonars).max_range]
    return bool(np.linalg.eigvalsh(covariance(beam_model(plan), pose, view, _ORIGIN)[:2, :2])[1] < _GOOD_FIX**2)


def _candidates(around: Surroundings, tried: Sequence[Point]) -> list[tuple[Point, float]]:
    points, metres = around.stopping_places
    apart = min(_TRIED_WITHIN, max(_TRIED_SHARE * np.ptp(points, axis=0).max(), _LEAST_STEP)) if len(points) else 0.0
    for point in tried:
        untried = np.hypot(*(points - point).T) > apart
        points, metres = points[untried], metres[untried]
    order = np.argsort(metres)[:_MOST_CANDIDATES]
    return list(zip(map(tuple, points[order].tolist()), metres[order].tolist(), strict=True))


def _view(plan: Plan, pose: Floats) -> Floats:
    """The beams of a look all round from a pose, placed as if the robot stood at the origin."""
    rim = 0.0 if plan.robot.lidar else plan.robot.radius
    beams: Floats = _FAN * (rim, rim, 1.0, 0.0)
    beams[:, 3] = beam_model(plan).expected(pose, beams, _ORIGIN)[:, 0]
    return beams


def _telling(plan: Plan, view: Floats, pose: Floats, blur: Blur) -> float:
    """How surely a view rules a pose out, from 0 to 1. A beam that clutter could explain counts half or less."""
    verdicts = beam_model(plan).verdicts(pose, view, _ORIGIN, blur)
    far = (view[:, 3] > WALL_TOLD_FROM_BOX_METRES) & (plan.robot.lidar is None)
    share = float(np.where(verdicts == LONG, 1.0, (verdicts != AGREES) * np.where(far, _FAR_ECHO_COUNTS, 0.5)).mean())
    return min(share / _TELLING, 1.0) ** 2 if share >= _FAINTLY_TELLING else 0.0
