"""The yardstick: optimal values by value iteration, and how far a table is from them."""

from dataclasses import dataclass, replace

import numpy as np

from robot_ql.arrays import Bools, Floats
from robot_ql.learning.problem import Problem
from robot_ql.learning.sweeps import expected_sweeps

_LEAST_BUDGET = 500_000_000
_SWEEPS_BUDGET = 5_000
_UPDATES_PER_CHECK = 1 << 22
_ROUNDING = 4 * np.finfo(np.float64).eps
_TINY = np.finfo(np.float64).tiny


@dataclass(frozen=True)
class Exact:
    """The result of value iteration."""

    q: Floats
    updates: int
    residual: float
    """The largest Bellman error. With discounts up to γ < 1, no value is off by more than this / (1 − γ)."""
    converged: bool


def value_iteration(problem: Problem, *, q: Floats | None = None, max_updates: int | None = None) -> Exact:
    """Sweep a copy of `q`, or zeros, until only rounding error is left or `max_updates` are spent."""
    outcomes = len(problem.next_state)
    budget = max(_LEAST_BUDGET, _SWEEPS_BUDGET * outcomes) if max_updates is None else max_updates
    values: Floats = np.zeros(problem.action_count) if q is None else np.array(q, np.float64)
    updates = 0
    if q is None and (problem.discount == 1).any() and problem.reward.min() < 0 < problem.reward.max():
        # An undiscounted loop that pays nothing would keep any overestimate for ever, so come from below.
        costs = replace(problem, reward=np.minimum(problem.reward, 0))
        floor = value_iteration(costs, max_updates=budget // 2)
        values, updates = floor.q, floor.updates
    batch = 2 * outcomes
    while True:
        updates += expected_sweeps(problem, values, 0.0, max_sweeps=batch, max_updates=min(batch, budget - updates))
        errors = np.abs(bellman_errors(problem, values))
        rounding = _ROUNDING * np.diff(problem.first_outcome) * _target_sizes(problem, values) + _TINY
        converged = bool((errors <= rounding).all())
        if converged or updates >= budget:
            return Exact(values, updates, float(errors.max(initial=0.0)), converged)
        # Whole pairs of sweeps, in batches that grow, so that checking stays cheap.
        batch *= 2 if batch < _UPDATES_PER_CHECK else 1


def state_values(problem: Problem, q: Floats) -> Floats:
    """Each state's best action value, or 0 where there is no action."""
    values = np.zeros(problem.state_count)
    can_move = np.diff(problem.first_action) > 0
    values[can_move] = np.maximum.reduceat(q, problem.first_action[:-1][can_move])
    return values


def bellman_errors(problem: Problem, q: Floats) -> Floats:
    """Each action's expected target less its value, worked out apart from the update rules to check them."""
    targets = problem.reward + problem.discount * state_values(problem, q)[problem.next_state]
    return problem.expectation(targets) - q


def best_actions(problem: Problem, q: Floats, tolerance: float = 0.0) -> Bools:
    """Which actions are their state's best, to within a share of the size of their targets."""
    best = state_values(problem, q)[problem.state_of_actions()]
    return q >= best - tolerance * _target_sizes(problem, q)


def _target_sizes(problem: Problem, q: Floats) -> Floats:
    """A scale for each action, since values far from any reward are tiny and still decide the way."""
    next_values = state_values(problem, q)[problem.next_state]
    return problem.expectation(np.abs(problem.reward) + problem.discount * np.abs(next_values))
