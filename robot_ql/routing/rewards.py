"""The reward for a move between rooms. A collect mission's is in `tasks.collect.reward`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Bools, Floats


class Move(NamedTuple):
    """One move, as a user's reward function is told of it."""

    room: str
    next_room: str
    door: str | None
    """The door that was tried, if any."""
    goal: str
    seconds: float
    blocked: bool
    """The door was shut, or the robot could not get on."""
    arrived: bool


RewardFunction = Callable[[Move], float]


@dataclass(frozen=True, eq=False)
class Reward:
    """What a move pays, and how later pay is discounted."""

    per_second: float
    at_goal: float
    discount: float
    ends_at_goal: bool
    """Otherwise values bootstrap through the goal."""
    by_move: Mapping[int, Floats] | None = None
    """The user's own, on top of those. For each goal room, a row for moves that succeed and one for blocked ones."""

    def __call__(self, seconds: Floats, arrives: Bools | bool) -> Floats:
        return np.asarray(self.per_second * seconds + self.at_goal * arrives)

    def of_moves(
        self, goal: int, moves: Bools | int, seconds: Floats | float, arrives: Bools | bool, blocked: bool
    ) -> Floats:
        pay = self(np.asarray(seconds), arrives)
        return pay if self.by_move is None else pay + self.by_move[goal][int(blocked), moves]

    def discounts(self, arrives: Bools | bool) -> Floats:
        return np.where(arrives & self.ends_at_goal, 0.0, self.discount)

    @property
    def in_seconds(self) -> bool:
        """A value is minus the seconds that are left."""
        return self.per_second == -1 and self.discount == 1


TIME_REWARD = Reward(per_second=-1.0, at_goal=0.0, discount=1.0, ends_at_goal=True)
TEXTBOOK_REWARD = Reward(per_second=0.0, at_goal=100.0, discount=0.8, ends_at_goal=False)
