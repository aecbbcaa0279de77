"""What a table says about an exercise, by name."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.learning.exact import state_values
from robot_ql.textbook.exercise import Exercise
from robot_ql.textbook.policies import greedy_path, greedy_policy, normalized, steps_to

# Learning stops at 12 digits, so these are all right and 500 reads as 500.
_DIGITS = 10
_MOST_NAMES_LISTED = 10


@dataclass(frozen=True, repr=False)
class Summary:
    """A table's values, policy and greedy path, by name."""

    gamma: float
    goal: str | None
    q: dict[str, dict[str, float]]
    normalized: dict[str, dict[str, float]]
    values: dict[str, float]
    policy: dict[str, str]
    path: list[str] | None
    """The greedy path, if there is a start. It stops at the goal, a dead end or the end of a loop."""
    arrives: bool | None
    """Whether that path reaches the goal, if there is both."""
    notes: list[str]

    def __repr__(self) -> str:
        path = "" if self.path is None else f", a greedy path of {len(self.path) - 1:,} steps"
        return f"<Summary: {len(self.q):,} states, goal {self.goal}{path}>"

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None or name == "goal"}


def summarize(exercise: Exercise, q: Floats, *, exact: bool) -> Summary:
    """`exact` says that the table has converged."""
    states, goal = exercise.states, exercise.goal
    policy = greedy_policy(exercise, q, exact=exact)
    path = None if exercise.start is None else greedy_path(exercise, policy, exercise.start)
    arrives = None if path is None or goal is None else path[-1] == goal
    notes = []
    if goal is not None:
        cut_off = np.flatnonzero(np.isinf(steps_to(exercise.problem, goal))).tolist()
        if cut_off:
            names = ", ".join(states[state] for state in cut_off[:_MOST_NAMES_LISTED])
            more = f" and {len(cut_off) - _MOST_NAMES_LISTED} more" if len(cut_off) > _MOST_NAMES_LISTED else ""
            notes.append(f"No doors lead to {states[goal]} from {names}{more}. Rows are from and columns are to.")
        if arrives is False and exercise.start not in cut_off:
            reason = "at this γ, another way pays as much or more" if exact else "the table has not learned the way"
            notes.append(f"The greedy path does not reach {states[goal]}: {reason}.")
    return Summary(
        gamma=exercise.gamma,
        goal=None if goal is None else states[goal],
        q=exercise.table(_rounded(q)),
        normalized=exercise.table(_rounded(normalized(q))),
        values=dict(zip(states, _rounded(state_values(exercise.problem, q)).tolist(), strict=True)),
        policy={states[state]: exercise.moves[action] for state, action in policy.items()},
        path=None if path is None else [states[state] for state in path],
        arrives=arrives,
        notes=notes,
    )


def _rounded(values: Floats) -> Floats:
    return np.array([float(f"{value:.{_DIGITS}g}") for value in values])
