"""A problem with names for its states and moves."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError, suggest
from robot_ql.learning.problem import Problem
from robot_ql.learning.settings import check_range
from robot_ql.textbook.matrix import RewardMatrix

MATRIX_GAMMA = 0.8


@dataclass(frozen=True)
class Lesson:
    """The comparison that a problem is known for, which `compare` runs unless told otherwise."""

    algorithms: tuple[str, ...] = ("q-learning", "sarsa", "dyna-q")
    alpha: float = 0.1
    epsilon: float = 0.1
    planning_steps: tuple[int, ...] = (10,)
    episodes: int = 100
    max_steps: int = 10_000
    measure: Literal["return", "steps"] = "return"


@dataclass(frozen=True, eq=False, repr=False)
class Exercise:
    """A decision problem for `solve` and `compare`."""

    name: str
    problem: Problem
    states: tuple[str, ...]
    moves: tuple[str, ...]
    """A name for each action. In a matrix it is that of the next state."""
    gamma: float
    goal: int | None = None
    start: int | None = None
    grid: tuple[str, ...] = ()
    """A grid world's map, a character for each cell."""
    lesson: Lesson = field(default_factory=Lesson)

    def __repr__(self) -> str:
        goal = "no goal" if self.goal is None else f"goal {self.states[self.goal]}"
        return (
            f"<Exercise {self.name}: {len(self.states):,} states, {len(self.moves):,} moves, {goal}, γ {self.gamma:g}>"
        )

    def state(self, name: str, option: str) -> int:
        return state_named(self.states, name, f"{self.name}: {option}")

    def starting_at(self, name: str) -> "Exercise":
        start = self.state(name, "`start=`")
        return replace(self, start=start, problem=replace(self.problem, starts=np.array([start])))

    def table(self, q: Floats) -> dict[str, dict[str, float]]:
        """State to move to value, for the legal moves."""
        return {
            name: {self.moves[action]: float(q[action]) for action in self.problem.actions(state)}
            for state, name in enumerate(self.states)
        }


def state_named(states: tuple[str, ...], name: str, where: str) -> int:
    """The state with this name, in any case if that leaves no doubt."""
    if name in states:
        return states.index(name)
    alike = [state for state, each in enumerate(states) if each.casefold() == name.strip().casefold()]
    if len(alike) != 1:
        raise InputError(f"{where}: there is no state '{name}'. {suggest(name, states)}")
    return alike[0]


def matrix_exercise(
    matrix: RewardMatrix,
    name: str = "matrix",
    *,
    goal: str | None = None,
    gamma: float = MATRIX_GAMMA,
    terminal_goal: bool = False,
) -> Exercise:
    """Episodes end on entering the goal, which by default is the one state that it pays most to enter.

    Values bootstrap through the goal, unless `terminal_goal` makes it worth 0.
    """
    check_range("gamma", gamma, 0, 1)
    state, next_state = np.nonzero(~np.isnan(matrix.rewards))
    reward = matrix.rewards[state, next_state]
    best_paid = np.unique(next_state[reward == reward.max()])
    goal_state = int(best_paid[0]) if len(best_paid) == 1 and reward.max() > 0 else None
    if goal is not None:
        goal_state = state_named(matrix.states, goal, f"{name}: `goal=`")
    if terminal_goal and goal_state is None:
        raise InputError(f"{name}: no one state pays most to enter, so `terminal_goal=True` needs `goal=`.")
    count = len(matrix.states)
    leaves, enters = (np.equal(ends, -1 if goal_state is None else goal_state) for ends in (state, next_state))
    problem = Problem(
        first_action=np.searchsorted(state, np.arange(count + 1)),
        first_outcome=np.arange(len(state) + 1),
        next_state=next_state,
        probability=np.ones(len(state)),
        reward=np.where(terminal_goal & leaves, 0.0, reward),
        discount=np.where(terminal_goal & (leaves | enters), 0.0, gamma),
        ends=enters | (terminal_goal & leaves),
        starts=np.array([each for each in range(count) if each != goal_state or count == 1]),
    )
    moves = tuple(matrix.states[each] for each in next_state)
    lesson = Lesson(max_steps=100) if goal_state is None else Lesson(max_steps=100 * count, measure="steps")
    return Exercise(name, problem, matrix.states, moves, gamma, goal_state, lesson=lesson)
