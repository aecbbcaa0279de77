"""Localising a lidar robot that cannot be told where to drive: one in a log, or one that stands still."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Pose
from robot_ql.localization.hint import Hint, same_pose
from robot_ql.localization.hypotheses import Hypotheses
from robot_ql.localization.localizer import Localizer
from robot_ql.localization.relocalization import TOLD, TRACKED, Look, judge, search
from robot_ql.robot.interface import TICK_SECONDS, Reading

# A start that was read off a map is rough.
_TOLD_SIGMAS = (0.25, 0.25, 0.1)
_FEWEST_RETURNS = 20
# In readings: how long a pose that was found in a doubtful look stays on trial, and the waits between searches.
_ON_TRIAL, _FIRST_WAIT, _LONGEST_WAIT = 15, 5, 160


class PassiveLocalization:
    """The robot's localiser and its search, with the readings' own motion in place of driving to a better view."""

    def __init__(self, plan: Plan, first: Reading, start: Pose | None = None) -> None:
        assert plan.robot.lidar
        left, bottom, right, top = plan.bounds
        self.localizer = Localizer(plan, start or Pose((left + right) / 2, (bottom + top) / 2, 0.0), first)
        self.localizer.place(self.localizer.pose, _TOLD_SIGMAS)
        self.searches = 0
        self._plan, self._has_pose, self._checked = plan, start is not None, False
        self._look = deque[Floats](maxlen=math.ceil(1 / (plan.robot.lidar.turns_per_second * TICK_SECONDS)))
        self._hypotheses: Hypotheses | None = None
        self._ambiguous, self._on_trial, self._wait, self._next_wait = False, 0, 0, _FIRST_WAIT

    @property
    def lost(self) -> bool:
        """It has no pose, or several, or one that the readings do not bear out."""
        undecided = self._hypotheses is not None or self._ambiguous or self._on_trial > 0
        return undecided or not self._checked or self.localizer.lost

    def update(self, reading: Reading) -> None:
        localizer = self.localizer
        localizer.update(reading, self._has_pose)
        self._look.append(localizer.scan)
        self._wait -= 1
        if self._on_trial and localizer.sure:
            self._on_trial -= 1
        if self._checked and not localizer.lost:
            if self._wait < -_LONGEST_WAIT:
                self._next_wait = _FIRST_WAIT
        elif self._wait <= 0:
            self._check(np.concatenate(self._look))
        if self._hypotheses and not len(self._hypotheses.rivals()):
            self._ambiguous, self._hypotheses = self._hypotheses.settle() is None, None

    def _check(self, beams: Floats) -> None:
        """Keep the pose if the look bears it out, and otherwise search with it as the hint."""
        plan, localizer = self._plan, self.localizer
        if len(self._look) != self._look.maxlen or np.isfinite(beams[:, 3]).sum() < _FEWEST_RETURNS:
            return
        look = judge(plan, localizer, beams) if self._has_pose else Look.WRONG
        if look is not Look.RIGHT:
            self.searches += 1
            self._wait, self._next_wait = self._next_wait, min(2 * self._next_wait, _LONGEST_WAIT)
            hint = Hint(pose=localizer.pose if self._has_pose else None)
            trust = TRACKED if self._checked or look is Look.CLUTTERED else TOLD
            fits = search(plan, beams, localizer.pose, hint, trust)
            if len(fits.poses) and fits.complete:
                seen_from, self._hypotheses = localizer.pose, Hypotheses(plan, localizer, fits, hint, trust)
                confirmed = self._has_pose and same_pose(seen_from, localizer.pose)
                proven = confirmed or judge(plan, localizer, beams, seen_from) is Look.RIGHT
                self._has_pose, self._on_trial = True, 0 if proven else _ON_TRIAL
                self._look.clear()
            elif look is Look.WRONG:
                return
        self._checked = True
        localizer.agreement.clear()


def prepare(plan: Plan, reading: Reading) -> None:
    """Build the plan's fields and load the tracker's compiled code, so that the first scan need not."""
    passive = PassiveLocalization(plan, reading, Pose(0.0, 0.0, 0.0))
    for _ in range(_FIRST_WAIT):
        passive.localizer.update(reading)


def locate(plan: Plan, readings: Sequence[Reading], hint: Pose | None = None, lead: float = math.inf) -> Pose | None:
    """The pose at the last of some readings, or None if no pose fits them, or several do.

    Two seconds at rest are enough. A `hint`, of the pose at the first reading, stands if the readings bear it out.
    Where little is at stake, so does one of several that has this `lead` over the others, in log-odds.
    """
    passive = PassiveLocalization(plan, readings[0], hint)
    for reading in readings:
        passive.update(reading)
    localizer = passive.localizer
    weights, rivals = localizer.belief.log_weights, localizer.rivals()
    leads = rivals.any() and localizer.sure and weights[~rivals].max() - weights[rivals].max() >= lead
    return localizer.pose if leads or not passive.lost else None
