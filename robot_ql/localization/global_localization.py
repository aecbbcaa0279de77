"""Global localisation: every pose on the plan that fits one look all round."""

import math
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.compiled import kernel
from robot_ql.floorplan.plan import NO_ROOM, Plan
from robot_ql.geometry import Pose
from robot_ql.localization.beam_model import AGREES, LONG, BeamModel, Blur, SensorFrame, beam_model
from robot_ql.localization.belief import EVIDENCE_SHARE, RULED_OUT
from robot_ql.localization.correlative_search import matching_poses

_CELL_STRIDE, _HEADING_STEPS = 4, 32
_COARSE = Blur(0.12, 0.1)
# The wheels' errors bend a look that was made by turning.
_FINE = Blur(0.03, 0.03)
_CLIMB = ((0.1, _COARSE), (0.06, Blur(0.08, 0.06)), (0.04, Blur(0.05, 0.04)), (0.02, _FINE), (0.01, _FINE))
_STEPS = np.array([(0, 0, 0), *np.eye(3), *-np.eye(3)])
_NUDGES = _STEPS * (0.06, 0.06, 0.04)
_CLIMBING_BEAMS, _MOST_BEAMS, _SCAN_BEAMS = 48, 120, 360
_CLEAN_FIT, _MOST_MISSED_METRES = 0.88, 0.6
_COARSE_MARGIN, _CLIMBED_MARGIN = 14.0, 30.0
_APART_METRES, _APART_RADIANS = 0.29, 0.3
MOST_HYPOTHESES = 1200
_LEAST_AGREEING, _MOST_LONG, _LEAST_RETURNS = 0.45, 0.16, 0.5
# What a pose of the lattice stands for, before the look narrows it.
_CELL_SIGMAS = np.array([0.17, 0.17, 0.12])
_LEAST_SIGMAS = np.array([0.025, 0.025, 0.03])
# The steps that the grid gives a slanting wall seem to tell this share as much along it as across it.
_FALSE_INFORMATION = 0.04


class Fits(NamedTuple):
    """Poses that fit a look round. Each array has an entry for each pose, with the best first."""

    poses: Floats
    covariances: Floats
    log_weights: Floats
    complete: bool = True
    """False if too many poses fit to be listed."""


def find_poses(plan: Plan, beams: Floats, seen_from: SensorFrame, also: Floats | None = None) -> Fits:
    """The poses that explain beams which were placed as if the robot stood at `seen_from`.

    The poses in `also` are tried whatever the coarse search makes of them.
    """
    ranges = beam_model(plan)
    poses: Floats = np.empty((0, 3))
    many, complete = _thin(beams, _MOST_BEAMS), True
    matchable = plan.robot.lidar is not None and np.isfinite(beams[:, 3]).sum() > _LEAST_RETURNS * len(beams)
    # The lattice of the beam model is too coarse for a map's clutter. On a drawn plan, it also uses what was not seen.
    if not matchable or plan.map_walls is None:
        poses, complete = _climbed(plan, ranges, beams, seen_from, also)
    if matchable:
        places = standing_room(plan, beams, seen_from)
        matched, all_matched = matching_poses(plan, beams, Pose(*seen_from), places, also)
        complete &= all_matched or plan.map_walls is None
        poses = np.concatenate([poses, matched[_distinct(matched, 0.1, 0.05)]])
    scores = ranges.log_likelihoods(poses, many, seen_from, _FINE)
    weights = EVIDENCE_SHARE * (scores - scores.max(initial=-1e9))
    on_floor = plan.room_grid[plan.grid.indices(poses[:, :2])] != NO_ROOM
    order = np.array(
        [each for each in np.argsort(-weights) if on_floor[each] and weights[each] > -RULED_OUT], dtype=int
    )
    order = order[_distinct(poses[order], 0.1, 0.15)]
    if not any(_tenable(ranges.verdicts(pose, many, seen_from, _FINE)) for pose in poses[order[:1]]):
        order = order[:0]
    elif plan.robot.lidar:
        order = order[_explain_as_much(ranges, poses[order], _thin(beams, _SCAN_BEAMS), seen_from)]
    complete &= len(order) <= MOST_HYPOTHESES
    order = order[:MOST_HYPOTHESES]
    covariances = np.array([covariance(ranges, pose, many, seen_from) for pose in poses[order]]).reshape(-1, 3, 3)
    return Fits(poses[order], covariances, weights[order], complete)


def _climbed(
    plan: Plan, ranges: BeamModel, beams: Floats, seen_from: SensorFrame, also: Floats | None
) -> tuple[Floats, bool]:
    """The peaks of the beam model's likelihood, and whether they are all there."""
    poses = _coarse(plan, ranges, beams, seen_from)
    complete = len(poses) <= 3 * MOST_HYPOTHESES
    poses = poses[: 3 * MOST_HYPOTHESES] if also is None else np.concatenate([also, poses[: 3 * MOST_HYPOTHESES]])
    poses, scores = _climb(ranges, poses, _thin(beams, _CLIMBING_BEAMS), seen_from, _CLIMB[:3])
    promising = poses[scores > scores.max(initial=-1e9) - _CLIMBED_MARGIN]
    return _climb(ranges, promising, _thin(beams, _MOST_BEAMS), seen_from, _CLIMB[2:])[0], complete


def covariance(ranges: BeamModel, pose: Floats, beams: Floats, seen_from: SensorFrame) -> Floats:
    """How far from `pose` the robot could be and still read these beams, up to the size of the search's cells."""
    agreeing = beams[ranges.verdicts(pose, beams, seen_from, _FINE) == AGREES]
    slopes = ranges.expected(pose, agreeing, seen_from, _FINE)[:, 1:]
    information = EVIDENCE_SHARE * slopes.T @ slopes
    strengths, axes = np.linalg.eigh(information[:2, :2])
    kept = np.eye(3)
    if strengths[0] < _FALSE_INFORMATION * strengths[1]:
        kept[:2, :2] -= np.outer(axes[:, 0], axes[:, 0])
    return np.asarray(np.linalg.inv(kept @ information @ kept + np.diag(_CELL_SIGMAS**-2)) + np.diag(_LEAST_SIGMAS**2))


def standing_room(plan: Plan, beams: Floats, seen_from: SensorFrame) -> Floats:
    """Points of a lattice that between them cover all the floor from which the nearest echoes are as they were."""
    reach = (plan.robot.lidar or plan.robot.sonars).max_range
    metres = _panorama(beams, seen_from)[1][:, 3]
    # A lidar that looks only ahead may have a wall just behind it.
    all_round = len(metres) == _HEADING_STEPS or not plan.robot.lidar
    nearest = np.sort(metres.clip(max=reach))[min(1, len(metres) - 1)] if all_round else 0.0
    lattice = np.zeros(plan.grid.shape, dtype=bool)
    lattice[::_CELL_STRIDE, ::_CELL_STRIDE] = True
    lattice &= plan.room_grid != NO_ROOM
    # Clutter can make an echo nearer than the plan does, but nothing makes it further.
    mount = plan.robot.radius if plan.robot.lidar else 0.0
    lattice &= plan.surface_distance > max(0.85 * nearest - mount - 0.25, 0.0)
    return plan.grid.points(plan.grid.window(plan.bounds, margin=1e3), lattice)


def _tenable(verdicts: Ints) -> bool:
    """Whether clutter and outliers could account for what disagrees."""
    return bool(np.mean(verdicts == AGREES) > _LEAST_AGREEING and np.mean(verdicts == LONG) < _MOST_LONG)


def _explain_as_much(ranges: BeamModel, poses: Floats, scan: Floats, seen_from: SensorFrame) -> Bools:
    """If the first pose explains a whole scan, which of the poses miss no more of its walls than a chair could hide.

    A far wall is only a few beams, so the likelihood alone would keep every pose in a corridor whose end is in view.
    """
    walls = ranges.verdicts(poses[0], scan, seen_from, _FINE) == AGREES
    if walls.mean() < _CLEAN_FIT:
        return np.ones(len(poses), dtype=bool)
    scan = scan[walls & np.isfinite(scan[:, 3])]
    widths, missed = scan[:, 3] * math.tau / len(walls), []
    for pose in poses:
        # A beam that grazes a corner goes either way with the slightest error, so it must miss from all round the pose.
        verdicts = np.array([ranges.verdicts(pose + step, scan, seen_from, _FINE) for step in _NUDGES])
        # No clutter explains a beam that passes through a wall, so that counts twice.
        missed.append(widths @ ((verdicts != AGREES).all(axis=0) + 1.0 * (verdicts == LONG).all(axis=0)))
    return np.asarray(np.array(missed) < _MOST_MISSED_METRES)


def _thin(beams: Floats, most: int) -> Floats:
    """At most so many beams, spread evenly round the compass."""
    order = np.argsort(beams[:, 2] % math.tau)
    return np.asarray(beams[order[np.linspace(0, len(beams) - 1, min(most, len(beams))).astype(int)]])


def _panorama(beams: Floats, seen_from: SensorFrame) -> tuple[SensorFrame, Floats]:
    """The median range in each of the lattice's directions, as if from one point, and that point's frame.

    Turning it by a step of the lattice then needs no new cast.
    """
    x, y = beams[:, :2].mean(axis=0).tolist()
    metres = beams[:, 3] + (beams[:, 0] - x) * np.cos(beams[:, 2]) + (beams[:, 1] - y) * np.sin(beams[:, 2])
    steps = (beams[:, 2] - seen_from[2]) / math.tau * _HEADING_STEPS
    rows = []
    for step in range(_HEADING_STEPS):
        off = np.abs((steps - step + _HEADING_STEPS / 2) % _HEADING_STEPS - _HEADING_STEPS / 2)
        near = np.argsort(off)[:3]
        if off[near[0]] < 1:
            rows.append((x, y, seen_from[2] + step * math.tau / _HEADING_STEPS, np.sort(metres[near])[len(near) // 2]))
    return (x, y, seen_from[2]), np.array(rows)


def _coarse(plan: Plan, ranges: BeamModel, beams: Floats, seen_from: SensorFrame) -> Floats:
    """The distinct poses of a lattice over all the floor that come near the best, best first."""
    centre, panorama = _panorama(beams, seen_from)
    points = standing_room(plan, beams, seen_from)
    headings = np.linspace(-math.pi, math.pi, _HEADING_STEPS, endpoint=False)
    poses = np.column_stack([points.repeat(_HEADING_STEPS, axis=0), np.tile(headings, len(points))])
    scores = ranges.log_likelihoods(poses, panorama, centre, _COARSE)
    good = np.flatnonzero(scores > scores.max(initial=-1e9) - _COARSE_MARGIN)
    poses = poses[good[np.argsort(-scores[good])[: 40 * MOST_HYPOTHESES]]]
    poses = poses[_distinct(poses, _APART_METRES, _APART_RADIANS)]
    turn, (dx, dy) = poses[:, 2] - centre[2], np.subtract(seen_from[:2], centre[:2])
    poses[:, 0] += dx * np.cos(turn) - dy * np.sin(turn)
    poses[:, 1] += dx * np.sin(turn) + dy * np.cos(turn)
    return poses


def _climb(
    ranges: BeamModel, poses: Floats, beams: Floats, seen_from: SensorFrame, stages: tuple[tuple[float, Blur], ...]
) -> tuple[Floats, Floats]:
    """Each pose's best neighbour and its score, by hill climbing in ever smaller steps."""
    everyone, scores = np.arange(len(poses)), np.zeros(len(poses))
    for step, blur in stages:
        for _ in range(3):
            tried = (poses[:, None] + step * _STEPS).reshape(-1, 3)
            all_scores = ranges.log_likelihoods(tried, beams, seen_from, blur).reshape(-1, len(_STEPS))
            # Along a bare wall every pose fits, and they must stay spread out to stand for it.
            best = (all_scores - 4 * step * _STEPS.any(axis=1)).argmax(axis=1)
            poses, scores = poses + step * _STEPS[best], all_scores[everyone, best]
    return poses, scores


@kernel
def _distinct(poses: Floats, metres: float, radians: float) -> Bools:
    """Which poses are not near an earlier one that is kept. It gives up once there are too many to use."""
    keep, kept, count = np.zeros(len(poses), dtype=np.bool_), np.empty((len(poses), 3)), 0
    for number in range(len(poses)):
        x, y, heading = poses[number]
        keep[number] = count <= 3 * MOST_HYPOTHESES
        for other in range(count * keep[number]):
            if (
                abs(kept[other, 0] - x) < metres
                and abs(kept[other, 1] - y) < metres
                and abs((kept[other, 2] - heading + math.pi) % math.tau - math.pi) < radians
            ):
                keep[number] = False
                break
        if keep[number]:
            kept[count, 0], kept[count, 1], kept[count, 2], count = x, y, heading, count + 1
    return keep
