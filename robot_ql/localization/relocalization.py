"""Checking a pose against a look round, and searching for a better one. Driving between looks is the caller's part."""

import math
from enum import Enum, auto

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Pose, wrap
from robot_ql.localization.beam_model import AGREES, FAINT, Blur, beam_model
from robot_ql.localization.global_localization import Fits, find_poses
from robot_ql.localization.hint import Hint
from robot_ql.localization.localizer import Localizer

TOLD, TRACKED = 1.0, 5.0
"""Log-odds in favour of a pose that the robot was told, and of one that it has been tracking."""
_AS_GOOD_WITHIN, _VERY_NEAR, _MOSTLY_KNOWN = 1.5, 0.2, 0.6


class Look(Enum):
    """What a look round makes of the pose."""

    RIGHT = auto()
    CLUTTERED = auto()
    """Furniture could account for what disagrees, so the pose stands unless a search finds another."""
    WRONG = auto()


def judge(plan: Plan, localizer: Localizer, beams: Floats, seen_from: Pose | None = None) -> Look:
    """The beams were placed as if the robot stood at `seen_from`, or else at its pose."""
    if localizer.vague:
        return Look.WRONG
    pose, agreement = localizer.pose, localizer.agreement
    blur = Blur(min(localizer.spread, 0.1), 0.04)
    verdicts = beam_model(plan).verdicts(np.array(pose), beams, (seen_from or pose)[:], blur)
    # What ends in a map's unknown space says nothing either way, so long as most of the look is known.
    partly_known = plan.map_walls is not None and np.mean(verdicts == AGREES) > _MOSTLY_KNOWN
    if agreement.plainly_right(verdicts[verdicts != FAINT] if partly_known else verdicts):
        return Look.RIGHT
    return Look.CLUTTERED if agreement.merely_cluttered(verdicts) else Look.WRONG


def search(plan: Plan, beams: Floats, seen_from: Pose, hint: Hint, trust: float) -> Fits:
    """The poses on the whole plan that fit a look, with the hint's among those that are tried."""
    fits = find_poses(plan, beams, seen_from[:], np.array([hint.pose]) if hint.pose else None)
    return _unless_borne_out(fits, hint.pose) if trust == TRACKED and hint.pose else fits


def _unless_borne_out(fits: Fits, tracked: Pose) -> Fits:
    """A tracked pose that fits as well as any stays alone: a robot is hardly ever carried to the very same view."""
    for number in np.flatnonzero(fits.log_weights > -_AS_GOOD_WITHIN).tolist() if fits.complete else ():
        pose = Pose(*fits.poses[number].tolist())
        near = max(math.dist(pose.point, tracked.point), abs(wrap(pose.heading - tracked.heading))) < _VERY_NEAR
        if near and np.trace(fits.covariances[number]) < _VERY_NEAR**2 / 2:
            return Fits(fits.poses[[number]], fits.covariances[[number]], fits.log_weights[[number]])
    return fits
