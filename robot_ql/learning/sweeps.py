"""Q-value iteration: sweeps of expected updates over a model, without sampling."""

import sys

import numpy as np

from robot_ql.arrays import Floats, Ints
from robot_ql.errors import InputError
from robot_ql.learning._kernels.jit import linked
from robot_ql.learning.problem import Problem
from robot_ql.learning.update_rules import best_value, choose, q_learning_update


def expected_sweeps(
    problem: Problem, q: Floats, tolerance: float = 1e-6, max_sweeps: int = 10_000, max_updates: int = sys.maxsize
) -> int:
    """Sweep expected updates over every state and action, in place, until no value moves by `tolerance`.

    Returns the number of updates. Values that have no limit, such as those of states that pay for ever at a
    discount of 1, keep it going for all of `max_sweeps`.
    """
    if q.shape != (problem.action_count,) or q.dtype != np.float64:
        raise InputError(f"q must be a float64 array with one entry for each of {problem.action_count} actions.")
    return _sweep(
        problem.first_action,
        problem.first_outcome,
        problem.next_state,
        problem.probability,
        problem.reward,
        problem.discount,
        q,
        float(tolerance),
        max_sweeps,
        max_updates,
    )


def epsilon_greedy(values: Floats, epsilon: float, rng: np.random.Generator) -> int:
    """An index into the values of the legal actions: any with chance ε, else one of the best."""
    if not len(values):
        raise InputError("There is no legal action to choose from.")
    return int(choose(values, 0, len(values), epsilon, rng.random(), rng.random()))


@linked
def _sweep(
    first_action: Ints,
    first_outcome: Ints,
    next_state: Ints,
    probability: Floats,
    reward: Floats,
    discount: Floats,
    q: Floats,
    tolerance: float,
    max_sweeps: int,
    max_updates: int,
) -> int:
    # Each state's best action stands for all of them in the targets, which saves finding it again and again.
    states = len(first_action) - 1
    best = np.empty(states)
    for state in range(states):
        best[state] = best_value(q, first_action[state], first_action[state + 1])
    updates = 0
    for sweep in range(max_sweeps):
        largest_change = 0.0
        for turn in range(states):
            # Alternate sweeps run backwards, so values travel fast whichever way the states are numbered.
            state = states - 1 - turn if sweep % 2 else turn
            for action in range(first_action[state], first_action[state + 1]):
                if updates >= max_updates:
                    return updates
                # Step sizes of p / (p so far) make this the exact mean of the outcomes' targets.
                value, weight = 0.0, 0.0
                for outcome in range(first_outcome[action], first_outcome[action + 1]):
                    if probability[outcome] > 0:
                        weight += probability[outcome]
                        ahead, alpha = next_state[outcome], probability[outcome] / weight
                        value = q_learning_update(
                            value, reward[outcome], discount[outcome], best, ahead, ahead + 1, alpha
                        )
                        updates += 1
                largest_change = max(largest_change, abs(value - q[action]))
                q[action] = value
            best[state] = best_value(q, first_action[state], first_action[state + 1])
        if largest_change < tolerance or largest_change == 0:
            break
    return updates
