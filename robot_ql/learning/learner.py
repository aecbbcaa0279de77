"""Learning one step at a time, in a world that the caller runs."""

import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.learning._kernels.dispatch import Method, method_of
from robot_ql.learning._kernels.jit import linked
from robot_ql.learning._kernels.learner_state import (
    NONE,
    LearnerState,
    Parameters,
    Transition,
    enlarged,
    new_memory,
    parameters_of,
    rate_after,
)
from robot_ql.learning.model_free import act, sarsa_with
from robot_ql.learning.settings import Settings, check_range


class Learner:
    """A step-by-step learner.

    Call `act` and `learn` in turn, and `end_episode` however an episode ends.

    States are numbered from 0, and so are each state's legal actions. Given the same seed and the same
    outcomes, it makes the same choices and learns the same values as the compiled trainer.
    """

    def __init__(
        self, settings: Settings, action_counts: Iterable[int] = (), *, seed: int = 0, q: Floats | None = None
    ) -> None:
        """`action_counts` has the number of legal actions in each state. More states can be added later."""
        first_action = np.cumsum([0, *action_counts], dtype=np.int64)
        check_range("a number of actions", np.diff(first_action).min(initial=0), 0, math.inf)
        self._settings = settings
        self._parameters = parameters_of(settings)
        method_of(settings.algorithm)
        self._state_count = len(first_action) - 1
        self._entry_room = int(first_action[-1]) + 1
        self._memory = new_memory(settings, first_action, self._entry_room, seed, q)
        self._episodes = 0
        self._at_start = True
        self._promised = NONE

    @property
    def q(self) -> Floats:
        """The values of all legal actions, state after state."""
        return self._memory.q[: self._memory.first_action[self._state_count]]

    @property
    def updates(self) -> int:
        return int(self._memory.tally[0]["steps"])

    @property
    def planning_updates(self) -> int:
        return int(self._memory.tally[0]["planned"])

    @property
    def epsilon(self) -> float:
        return rate_after(self._parameters.epsilon, self._episodes)

    def values(self, state: int) -> Floats:
        """The values of a state's legal actions."""
        actions = self._actions(state)
        return self._memory.q[actions.start : actions.stop]

    def add_state(self, action_count: int) -> int:
        """Make room for a newly met state, and return its number."""
        check_range("a number of actions", action_count, 0, math.inf)
        state, last = self._state_count, len(self.q) + action_count
        state_room, action_room = len(self._memory.first_action) - 1, len(self._memory.q)
        if state == state_room or last > action_room:
            self._enlarge(max(state_room, 2 * state + 1), max(action_room, 2 * last))
        self._memory.first_action[state + 1] = last
        self._state_count += 1
        return state

    def act(self, state: int) -> int:
        """An ε-greedy choice among the state's legal actions."""
        actions = self._actions(state)
        if not actions:
            raise InputError(f"State {state} has no legal action, so the episode is over.")
        action, self._promised = self._promised, NONE
        if action not in actions:
            explores = self._at_start and self._settings.exploring_starts
            action = _act(self._memory, int(state), 1.0 if explores else self.epsilon)
        self._at_start = False
        return action - actions.start

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        discount: float,
        next_state: int,
        *,
        next_action: int | None = None,
        epsilon: float | None = None,
    ) -> None:
        """Learn from a step. The discount is 0 into a terminal state, but not when time merely runs out.

        A caller that chooses the actions itself gives SARSA the `next_action`, and Expected SARSA its `epsilon`.
        """
        actions, next_actions = self._actions(state), self._actions(next_state)
        if not 0 <= action < len(actions):
            raise InputError(f"There is no action {action}: state {state} has {len(actions)} legal actions.")
        if not math.isfinite(reward):
            raise InputError(f"The reward is {reward}. It must be finite.")
        check_range("discount", discount, 0, 1)
        if self._memory.tally[0]["entries"] >= self._entry_room:
            self._entry_room = 2 * int(self._memory.tally[0]["entries"])
            self._enlarge(len(self._memory.first_action) - 1, len(self._memory.q))
        step = Transition(int(state), actions[action], float(reward), float(discount), int(next_state))
        if next_action is not None and self._settings.algorithm == "sarsa":
            self._promised = sarsa_with(self._memory, self._parameters, step, next_actions[next_action])
            self._memory.tally[0]["steps"] += 1
        else:
            kernel = _learning_kernel(method_of(self._settings.algorithm))
            self._promised = kernel(self._memory, self._parameters, step, self.epsilon if epsilon is None else epsilon)

    def reseed(self, seed: int) -> None:
        """Make the next draws those of this seed, so that an update can be repeated exactly."""
        self._memory.stream[0] = seed

    def compile(self) -> None:
        """Do now what would hold up the first update."""
        Learner(self._settings, [1]).learn(0, 0, 0.0, 0.0, 0)

    def end_episode(self) -> None:
        """Drop the traces and any action that SARSA had chosen, and move ε along its decay."""
        self._memory.tally[0]["traces"] = 0
        self._episodes += 1
        self._at_start = True
        self._promised = NONE

    def _actions(self, state: int) -> range:
        if not 0 <= state < self._state_count:
            raise InputError(f"There is no state {state}: the learner has {self._state_count} states.")
        return range(self._memory.first_action[state], self._memory.first_action[state + 1])

    def _enlarge(self, states: int, actions: int) -> None:
        self._memory = enlarged(self._memory, self._settings, states, actions, self._entry_room)


@linked
def _act(memory: LearnerState, state: int, epsilon: float) -> int:
    return act(memory, state, epsilon)


@cache
def _learning_kernel(learn: Method) -> Method:
    def learn_once(memory: LearnerState, parameters: Parameters, step: Transition, epsilon: float) -> int:
        promised = learn(memory, parameters, step, epsilon)
        memory.tally[0]["steps"] += 1
        return promised

    return linked(learn_once, learn.__name__)
