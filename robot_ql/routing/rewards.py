"""The reward for a move between rooms. A collect mission's is in `tasks.collect.reward`."""

from dataclasses import dataclass

import numpy as np

from robot_ql.arrays import Bools, Floats


@dataclass(frozen=True)
class Reward:
    """What a move pays, and how later pay is discounted."""

    per_second: float
    at_goal: float
    discount: float
    ends_at_goal: bool
    """Otherwise values bootstrap through the goal."""

    def __call__(self, seconds: Floats, arrives: Bools | bool) -> Floats:
        return np.asarray(self.per_second * seconds + self.at_goal * arrives)

    def discounts(self, arrives: Bools) -> Floats:
        return np.where(arrives & self.ends_at_goal, 0.0, self.discount)


TIME_REWARD = Reward(per_second=-1.0, at_goal=0.0, discount=1.0, ends_at_goal=True)
TEXTBOOK_REWARD = Reward(per_second=0.0, at_goal=100.0, discount=0.8, ends_at_goal=False)
