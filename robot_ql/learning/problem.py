"""A finite decision problem, as ragged arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.errors import InputError

_PROBABILITY_SLACK = 1e-6
_DTYPES = {
    "first_action": np.int64,
    "first_outcome": np.int32,
    "next_state": np.int64,
    "probability": np.float64,
    "reward": np.float64,
    "discount": np.float64,
    "ends": np.bool_,
    "starts": np.int32,
}


class Outcome(NamedTuple):
    """One thing that an action can lead to."""

    next_state: int
    reward: float
    discount: float
    probability: float = 1.0
    ends: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem:
    """A finite Markov decision process.

    States own runs of legal actions, and actions own runs of outcomes.

    State `s` owns the actions `first_action[s]:first_action[s + 1]`; a state with none is worth 0. Action `a`
    owns the outcomes `first_outcome[a]:first_outcome[a + 1]`. A Q table is one float for each action.
    """

    first_action: Ints
    first_outcome: Ints
    next_state: Ints
    probability: Floats
    reward: Floats
    discount: Floats
    """The weight of the next state's value in the target; 0 is no bootstrapping."""
    ends: Bools
    """The episode stops here. Values still bootstrap through it unless the discount is 0."""
    starts: Ints
    """The states in which episodes start, drawn uniformly."""

    def __post_init__(self) -> None:
        # One layout means one compilation of each kernel.
        for name, dtype in _DTYPES.items():
            object.__setattr__(self, name, np.require(getattr(self, name), dtype, ["C", "W"]))
        self._check()

    @classmethod
    def from_outcomes(cls, states: Sequence[Sequence[Sequence[Outcome]]], starts: Sequence[int]) -> Self:
        """From nested lists: `states[state][action]` lists that action's outcomes."""
        actions = [action for state in states for action in state]
        outcomes = [outcome for action in actions for outcome in action]
        return cls(
            first_action=np.cumsum([0, *map(len, states)]),
            first_outcome=np.cumsum([0, *map(len, actions)]),
            starts=np.array(starts),
            **{name: np.array([getattr(each, name) for each in outcomes]) for name in Outcome._fields},
        )

    @property
    def state_count(self) -> int:
        return len(self.first_action) - 1

    @property
    def action_count(self) -> int:
        return len(self.first_outcome) - 1

    @property
    def deterministic(self) -> bool:
        return len(self.next_state) == self.action_count

    def actions(self, state: int) -> range:
        return range(self.first_action[state], self.first_action[state + 1])

    def outcomes(self, action: int) -> range:
        return range(self.first_outcome[action], self.first_outcome[action + 1])

    def state_of_actions(self) -> Ints:
        return np.repeat(np.arange(self.state_count), np.diff(self.first_action))

    def action_of_outcomes(self) -> Ints:
        return np.repeat(np.arange(self.action_count), np.diff(self.first_outcome))

    def expectation(self, of_outcomes: Floats) -> Floats:
        """For each action, the mean of a figure over its outcomes."""
        means: Floats = np.add.reduceat(self.probability * of_outcomes, self.first_outcome[:-1])
        return means

    def _check(self) -> None:
        """Compiled code does not check indices, so nothing malformed may reach it."""
        outcomes = len(self.next_state)
        for name, total, least in (("first_action", self.action_count, 0), ("first_outcome", outcomes, 1)):
            first = getattr(self, name)
            if not len(first) or first[0] != 0 or first[-1] != total or (np.diff(first) < least).any():
                raise InputError(f"Problem: {name} must rise from 0 to {total} in steps of {least} or more.")
        for name in Outcome._fields:
            if getattr(self, name).shape != (outcomes,):
                raise InputError(f"Problem: {name} must have one entry for each of the {outcomes} outcomes.")
        last_state = self.state_count - 1
        for name, most in (("next_state", last_state), ("starts", last_state), ("discount", 1)):
            values = getattr(self, name)
            if not ((values >= 0) & (values <= most)).all():
                raise InputError(f"Problem: every {name} entry must be from 0 to {most}.")
        if not np.isfinite(self.reward).all():
            raise InputError("Problem: every reward must be finite. Leave an illegal action out instead.")
        totals = self.expectation(np.ones(outcomes))
        if (self.probability < 0).any() or not (abs(totals - 1) <= _PROBABILITY_SLACK).all():
            raise InputError("Problem: each action's probabilities must be 0 or more and add up to 1.")
