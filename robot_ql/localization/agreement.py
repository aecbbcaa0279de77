"""How well the last readings bear out the pose."""

import numpy as np

from robot_ql.arrays import Floats, Ints
from robot_ql.compiled import kernel
from robot_ql.localization.beam_model import AGREES, FAINT, LONG, SHORT
from robot_ql.robot.spec import RobotSpec

# What a beam that disagrees with the plan counts against the pose. Short ones are often just clutter.
_DOUBTS = np.zeros(4)
_DOUBTS[[SHORT, FAINT, LONG]] = 0.55, 0.55, 1.0
# One sofa can fill most of the view from close by.
_NEARBY_METRES, _NEARBY_DOUBT = 1.0, 0.3
_RECENT_LIMIT, _LASTING_LIMIT = 0.27, 0.4
_PLAINLY_RIGHT, _CLUTTERED = 0.8, 0.3


class Agreement:
    """Running means over the beams: of their doubt, and of those that would have passed through a wall."""

    def __init__(self, robot: RobotSpec) -> None:
        self._recent_beams, self._lasting_beams = (36, 140) if robot.lidar else (12, 45)
        # More than outliers account for.
        self._stray = 0.05 if robot.lidar else 0.11
        self.clear()

    def clear(self) -> None:
        self._recent = self._lasting = self._long = 0.0

    def give_up(self) -> None:
        """Count as lost, for a reason that the running means cannot show."""
        self._lasting = 1.0

    def add(self, verdicts: Ints, beams: Floats) -> None:
        means, lengths = (self._recent, self._lasting, self._long), (self._recent_beams, self._lasting_beams)
        self._recent, self._lasting, self._long = _running_means(*means, *lengths, verdicts, beams)

    @property
    def lost(self) -> bool:
        """The sensors have disagreed with the plan for too long to drive on."""
        return self._lasting > _LASTING_LIMIT or self._long > 2.5 * self._stray

    @property
    def sure(self) -> bool:
        return self._recent < _RECENT_LIMIT and self._lasting < _LASTING_LIMIT / 2 and self._long < self._stray

    def plainly_right(self, verdicts: Ints) -> bool:
        """Whether a look all round leaves no reason to search the plan."""
        return bool(np.mean(verdicts == AGREES) > _PLAINLY_RIGHT and np.mean(verdicts == LONG) < 0.7 * self._stray)

    def merely_cluttered(self, verdicts: Ints) -> bool:
        """Whether furniture, which can only shorten readings, could account for all that disagrees."""
        return bool(np.mean(verdicts == AGREES) > _CLUTTERED and np.mean(verdicts == LONG) < self._stray)


@kernel
def _running_means(
    recent: float, lasting: float, long: float, recent_beams: int, lasting_beams: int, verdicts: Ints, beams: Floats
) -> tuple[float, float, float]:
    for beam, verdict in enumerate(verdicts):
        doubt = _NEARBY_DOUBT if verdict == SHORT and beams[beam, 3] < _NEARBY_METRES else _DOUBTS[verdict]
        recent += (doubt - recent) / recent_beams
        lasting += (doubt - lasting) / lasting_beams
        long += ((verdict == LONG) - long) / lasting_beams
    return recent, lasting, long
