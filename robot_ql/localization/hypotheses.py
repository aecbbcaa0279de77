"""The poses that a look round has left open, followed until one is left."""

import math
from itertools import groupby

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.floorplan.discretizer import room_discretizer
from robot_ql.floorplan.plan import NO_ROOM, Plan
from robot_ql.localization.belief import RULED_OUT, Belief
from robot_ql.localization.global_localization import Fits
from robot_ql.localization.hint import AT_POSE, ELSEWHERE, Hint
from robot_ql.localization.localizer import Localizer
from robot_ql.localization.symmetry import symmetries, turned

# Log-odds. A hint says which pose to try first, and rules nothing out.
_HINTED_ROOM, _IN_KEEP_OUT, _SLIGHT_LEAD = 2.5, -3.0, 2.0
_TRAIL_METRES = 0.1


class Hypotheses:
    """The poses that still fit.

    Hands the poses to the localizer as its hypotheses, and remembers where each has been.
    """

    def __init__(self, plan: Plan, localizer: Localizer, fits: Fits, hint: Hint, trust: float) -> None:
        """`trust` is the log-odds in favour of the hint's pose, over the rest of its room."""
        self._plan, self._localizer, self._hint = plan, localizer, hint
        self._matches = hint.matches(plan, fits.poses)
        weights = fits.log_weights + np.array([0.0, _HINTED_ROOM, _HINTED_ROOM + trust])[self._matches]
        weights += _IN_KEEP_OUT * np.array([plan.keep_out_gap(x, y) < 0 for x, y, _ in fits.poses.tolist()])
        belief = Belief.of(fits.poses, fits.covariances, weights - weights.max())
        localizer.adopt(belief.only(belief.log_weights > -RULED_OUT))
        localizer.twins = symmetries(plan)
        self._history, self._noted_at = [localizer.belief.copy()], localizer.pose.point

    def note(self) -> None:
        if math.dist(self._localizer.pose.point, self._noted_at) > _TRAIL_METRES:
            self._history.append(self._localizer.belief.copy())
            self._noted_at = self._localizer.pose.point

    def rivals(self, in_spite_of_hint: bool = True) -> Floats:
        """The leader's rivals. Unless `in_spite_of_hint`, only those that suit the hint as well as it does."""
        localizer = self._localizer
        matches = self._matches[localizer.belief.hypotheses]
        least = ELSEWHERE if in_spite_of_hint else self._matches[localizer.leader]
        return np.asarray(localizer.belief.means[localizer.rivals() & (matches >= least), :3])

    def pass_the_lead(self) -> None:
        """Give a turn to the likeliest rival that suits the hint as well. The leader's doors may all be walls."""
        localizer, belief = self._localizer, self._localizer.belief
        rivals = localizer.rivals() & (self._matches[belief.hypotheses] >= self._matches[localizer.leader])
        own = belief.hypotheses == localizer.leader
        if rivals.any() and (lead := belief.log_weights[own].max() - belief.log_weights[rivals].max()) < _SLIGHT_LEAD:
            belief.log_weights[own] -= lead + _SLIGHT_LEAD

    def settle(self) -> list[int] | None:
        """Keep the leader alone, and return the rooms that it has been in.

        Where the whole plan looks the same turned round, only the hint can choose between the leader and its twins.
        If it does not, the result is None.
        """
        localizer, trail = self._localizer, self._trail()
        turns = (0.0, *localizer.twins)
        matches = self._hint.matches(
            self._plan, np.concatenate([turned(self._plan, trail[:1], turn) for turn in turns])
        )
        if np.sum(matches == matches.max()) > 1:
            return None
        rooms = self.rooms(turns[matches.argmax()])
        localizer.settle(turns[matches.argmax()])
        # To be told a pose that fits and yet be at its twin would be a rare coincidence. A room is easily mistaken.
        localizer.twins = () if matches.max() == AT_POSE else localizer.twins
        return rooms

    def rooms(self, turn: float = 0.0) -> list[int]:
        """Those that the leader has been in, or its twin."""
        points = turned(self._plan, self._trail(), turn)[:, :2].tolist()
        rooms = room_discretizer(self._plan, points[0])
        return [room for room, _ in groupby(rooms.update(*point) for point in points) if room != NO_ROOM]

    def _trail(self) -> Floats:
        leader = self._localizer.leader
        return np.array([*(belief.summary(leader)[:3] for belief in self._history), self._localizer.pose])
