"""Finding the level at which the threshold baseline brings the most pieces home."""

from collections.abc import Callable, Sequence

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.tasks.results import TrialResult

TUNING_MISSIONS = 12
_FIRST_PERCENT, _PILOT_MISSIONS, _MOST_ROUNDS = 30, 4, 8
# A stranded mission does not show how far short it fell.
_SHORTFALL = 0.03
_LITTLE, _LEAST_SPREAD = 0.02, 0.002


def tune_threshold(drive: Callable[[float, int], Sequence[TrialResult]]) -> float:
    """The level, in whole per cent. `drive` makes so many tuning missions at a level.

    Rounds close in on the level that only just gets every mission home, since the gauge and the robot's whereabouts
    are different at any other. The lowest round that stranded none then gives the answer.
    """
    percent = _edge(_FIRST_PERCENT, drive(_FIRST_PERCENT / 100, _PILOT_MISSIONS))
    rounds: dict[int, Floats] = {}
    while len(rounds) < _MOST_ROUNDS and all(abs(percent - tried) > 1 for tried in rounds):
        results = drive(percent / 100, TUNING_MISSIONS)
        rounds[percent] = _charges_left(results)
        percent = _edge(percent, results)
    lowest = min((tried for tried, left in rounds.items() if left.min() >= 0), default=max(rounds))
    return _best_percent(lowest, rounds[lowest]) / 100


def _charges_left(results: Sequence[TrialResult]) -> Floats:
    return np.array([-_SHORTFALL if result.stranded else result.charge_left for result in results])


def _edge(driven: int, results: Sequence[TrialResult]) -> int:
    """The level at which the worst of these missions would come home with just a little left."""
    return min(max(driven - round(100 * (_charges_left(results).min() - _LITTLE)), 1), 99)


def _best_percent(driven: int, left: Floats) -> int:
    """The level with the most pieces expected on a new mission: those picked up, times the chance of getting home.

    Pieces go with the charge that is used, and a point off the level is a point off the charge that is left. The lowest
    level that stranded none of a few missions would strand too many others, so the chance comes from their spread.
    """
    from scipy.special import stdtr

    spread = max(left.std(ddof=1), _LEAST_SPREAD) * (1 + 1 / len(left)) ** 0.5
    percents = np.arange(1, 100)
    margins = left.mean() + (percents - driven) / 100
    return int(percents[((100 - percents) * stdtr(len(left) - 1, margins / spread)).argmax()])
