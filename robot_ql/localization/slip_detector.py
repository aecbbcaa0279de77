"""Noticing wheels that spin without moving the robot, by a sequential likelihood ratio test."""

import math
from dataclasses import dataclass
from itertools import islice

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Pose, wrap
from robot_ql.localization.beam_model import FLOORS, FLOORS_AMID_CLUTTER, beam_model
from robot_ql.localization.belief import Belief

# In log-likelihood: what each comparison must show to count at all, and the totals that settle it either way.
_ALLOWANCE, _SILL_ALLOWANCE, _PROOF, _DISPROOF = 0.3, 0.1, 6.0, -1.5
# A claim of arrival rests on having left the sill, so one stray reading must not settle that.
_MOST_AGAINST_SILL = -0.7
_WORTH_COMPARING_METRES, _WORTH_COMPARING_RADIANS = 0.05, 0.15
_MOST_ONSETS = 8
_DOORWAY_SLACK = 0.15


@dataclass
class _Onset:
    """A moment since which the robot may not have moved."""

    belief: Belief
    pose: Pose
    on_sill: bool
    evidence: float = 0.0


class SlipDetector:
    """Adds up how much better the readings fit a robot that has stayed where it was than one that has moved."""

    def __init__(self, plan: Plan, belief: Belief, pose: Pose) -> None:
        self._plan, self._ranges = plan, beam_model(plan)
        self._onsets = [_Onset(belief.copy(), pose, self._in_doorway(pose))]

    @property
    def suspicious(self) -> bool:
        return any(onset.evidence > _PROOF / 3 for onset in self._onsets)

    @property
    def on_sills(self) -> list[Belief]:
        """Where the robot was, at moments in a doorway that the readings have not yet shown it to have left."""
        return [onset.belief for onset in self._onsets if onset.on_sill]

    def check(self, belief: Belief, pose: Pose, beams: Floats) -> Belief | None:
        """The belief from before the wheels began to spin, if beams that were placed from `pose` prove that they do."""
        last = self._onsets[-1].pose
        metres, radians = math.dist(pose.point, last.point), abs(wrap(pose.heading - last.heading))
        if metres < _WORTH_COMPARING_METRES and radians < _WORTH_COMPARING_RADIANS:
            return None
        leads = self._leads(belief, pose, beams, FLOORS)
        # Passing clutter reads like standing beside a wall. That is evidence only in a doorway, where sills are.
        cautious = self._leads(belief, pose, beams, FLOORS_AMID_CLUTTER) if max(leads) > _ALLOWANCE else leads
        for onset, lead, amid_clutter in zip(self._onsets, leads, cautious, strict=True):
            if onset.on_sill:
                onset.evidence += max(lead - _SILL_ALLOWANCE, _MOST_AGAINST_SILL)
            else:
                onset.evidence += min(lead, amid_clutter) - _ALLOWANCE
        best = max(self._onsets, key=lambda onset: onset.evidence)
        if best.evidence > _PROOF:
            best.evidence, self._onsets = _PROOF / 2, [best]
            return best.belief.copy()
        self._onsets = [onset for onset in self._onsets if onset.evidence > _DISPROOF][: _MOST_ONSETS - 1]
        self._onsets.append(_Onset(belief.copy(), pose, self._in_doorway(pose)))
        return None

    def _leads(self, belief: Belief, pose: Pose, beams: Floats, floors: Floats) -> list[float]:
        """For each onset, the log-likelihood by which its best pose beats the best of those that have moved on."""
        parts = [belief.means, *(onset.belief.means for onset in self._onsets)]
        fits = iter(
            self._ranges.log_likelihoods(
                np.concatenate(parts), beams, pose[:], floors=floors, doors_may_shut=False
            ).tolist()
        )
        moved, *stayed = (max(islice(fits, len(part))) for part in parts)
        return [fit - moved for fit in stayed]

    def _in_doorway(self, pose: Pose) -> bool:
        for number in self._plan.doors_of[self._plan.room_at(*pose.point)]:
            door = self._plan.doors[number]
            ahead, aside = door.centre.offset_of(*pose.point)
            if abs(ahead) < door.depth / 2 + _DOORWAY_SLACK and abs(aside) < door.width / 2:
                return True
        return False
