"""The compiled trainer: whole episodes on a known problem."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.errors import InputError
from robot_ql.learning._kernels.dispatch import Method, method_of
from robot_ql.learning._kernels.jit import linked, part, unsigned
from robot_ql.learning._kernels.learner_state import (
    NONE,
    LearnerState,
    Parameters,
    Records,
    Transition,
    new_memory,
    parameters_of,
    rate_after,
)
from robot_ql.learning._kernels.rng import WORLD, new_stream, uniform
from robot_ql.learning.exact import value_iteration
from robot_ql.learning.model_free import act, actions_of
from robot_ql.learning.problem import Problem
from robot_ql.learning.settings import Settings, check_range

MAX_EPISODES = 10_000_000

# Compiled code cannot be interrupted, so it returns to Python this often.
_UPDATES_PER_CALL = 1 << 21
_EPISODE = np.dtype([("number", "i8"), ("state", "i8"), ("action", "i8"), ("steps", "i8"), ("earned", "f8")])


@dataclass(frozen=True, repr=False)
class Training:
    """A learned table, and how the learning went."""

    q: Floats
    updates: int
    """One for each real step."""
    planning_updates: int = 0
    returns: Floats = field(default_factory=lambda: np.zeros(0))
    """Each episode's undiscounted sum of rewards, if a number of episodes was asked for."""
    lengths: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    residual: float | None = None
    """Value iteration's largest remaining Bellman error."""

    def __repr__(self) -> str:
        return f"<Training: {len(self.q):,} values, {self.updates:,} updates, {len(self.returns):,} episodes logged>"


class _World(NamedTuple):
    """A problem's arrays and a random stream, laid out for compiled code."""

    first_outcome: Ints
    next_state: Ints
    probability: Floats
    reward: Floats
    discount: Floats
    ends: Bools
    starts: Ints
    stream: Ints


def train(
    problem: Problem,
    settings: Settings,
    *,
    updates: int | None = None,
    episodes: int | None = None,
    seed: int = 0,
    q: Floats | None = None,
) -> Training:
    """Learn from a copy of `q`, or from zeros, for so many updates or episodes, whichever ends first.

    Value iteration has no episodes: it runs until it converges, or for `updates`.
    """
    if settings.algorithm == "value-iteration":
        exact = value_iteration(problem, q=q, max_updates=updates)
        return Training(exact.q, exact.updates, residual=exact.residual)
    return Trainer(problem, settings, seed=seed, q=q).run(updates=updates, episodes=episodes)


class Trainer:
    """Training that can be continued. Several runs learn exactly what one run of their total length does."""

    def __init__(self, problem: Problem, settings: Settings, *, seed: int = 0, q: Floats | None = None) -> None:
        self._kernel = _training_kernel(method_of(settings.algorithm))
        self._parameters = parameters_of(settings)
        self._memory = new_memory(settings, problem.first_action, len(problem.next_state), seed, q)
        can_move = np.diff(problem.first_action) > 0
        self._world = _World(
            problem.first_outcome,
            problem.next_state,
            problem.probability,
            problem.reward,
            problem.discount,
            problem.ends,
            problem.starts[can_move[problem.starts]],
            new_stream(seed, WORLD),
        )
        self._episode = np.array([(0, NONE, NONE, 0, 0.0)], _EPISODE)

    def run(self, *, updates: int | None = None, episodes: int | None = None) -> Training:
        """Carry on for so many more updates or episodes. The result's `q` is the trainer's own array."""
        if updates is None and episodes is None:
            raise InputError("Say how long to train: give a number of updates or of episodes.")
        check_range("episodes", episodes or 0, 0, MAX_EPISODES)
        tally = self._memory.tally[0]
        last_update = np.inf if updates is None else tally["steps"] + updates
        per_call = _UPDATES_PER_CALL // (1 + self._parameters.planning_steps * bool(len(self._memory.entries)))
        returns, lengths = np.zeros(episodes or 0), np.zeros(episodes or 0, np.int64)
        logged = 0
        while len(self._world.starts) and tally["steps"] < last_update and logged != episodes:
            steps = int(min(per_call, last_update - tally["steps"]))
            logged += self._kernel(
                self._memory, self._parameters, self._world, self._episode, steps, returns[logged:], lengths[logged:]
            )
        return Training(self._memory.q, int(tally["steps"]), int(tally["planned"]), returns[:logged], lengths[:logged])


@cache
def _training_kernel(learn: Method) -> Callable[..., int]:
    """A loop for each method, so that none pays for the others, in speed or in time to compile."""

    def run(
        memory: LearnerState,
        parameters: Parameters,
        world: _World,
        episodes: Records,
        steps: int,
        returns: Floats,
        lengths: Ints,
    ) -> int:
        """Take `steps` steps, or fewer if a log that is not empty fills up. Returns the episodes logged."""
        episode, tally, logged = episodes[0], memory.tally[0], 0
        state, action = episode["state"], episode["action"]
        epsilon = rate_after(parameters.epsilon, episode["number"])
        for _ in range(steps):
            if state == NONE:
                state = world.starts[int(uniform(world.stream) * len(world.starts))]
                action = act(memory, state, 1.0) if parameters.exploring_starts else NONE
            if action == NONE:
                action = act(memory, state, epsilon)
            outcome = unsigned(_draw_outcome(world, action))
            reward, next_state = world.reward[outcome], world.next_state[outcome]
            step = Transition(state, action, reward, world.discount[outcome], next_state)
            state, action = next_state, learn(memory, parameters, step, epsilon)
            tally["steps"] += 1
            episode["steps"] += 1
            episode["earned"] += reward
            first, last = actions_of(memory, state)
            if world.ends[outcome] or first == last or episode["steps"] == parameters.max_steps:
                if len(returns):
                    returns[logged], lengths[logged] = episode["earned"], episode["steps"]
                    logged += 1
                state, episode["steps"], episode["earned"], tally["traces"] = NONE, 0, 0.0, 0
                episode["number"] += 1
                epsilon = rate_after(parameters.epsilon, episode["number"])
                if 0 < logged == len(returns):
                    break
        episode["state"], episode["action"] = state, action
        return logged

    return linked(run, learn.__name__)


@part
def _draw_outcome(world: _World, action: int) -> int:
    if len(world.next_state) + 1 == len(world.first_outcome):
        return action
    outcome, last = int(world.first_outcome[action]), world.first_outcome[action + 1] - 1
    left = uniform(world.stream)
    while outcome < last and left >= world.probability[outcome]:
        left -= world.probability[outcome]
        outcome += 1
    return outcome
