"""The update rules and the choice of action, each written once as a pure function.

A state's legal actions are the run `first:last` of the flat table `q`, so an illegal action can reach neither
a choice nor a target. Updates return the new value of an action that was worth `value`.
"""

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.learning._kernels.jit import part, unsigned

# Among few actions, ties are looked up by the best ones' bits and a draw. 12 divides evenly among 1 to 4.
_FEW, _DRAWS = 4, 12
_TIED = [[bit for bit in reversed(range(_FEW)) if bits >> bit & 1] or [0] for bits in range(2**_FEW)]
_WINNING_BIT = np.array([np.repeat(tied, _DRAWS // len(tied)) for tied in _TIED])


@part
def best_value(q: Floats, first: int, last: int) -> float:
    """The value of a state: that of its best action, or 0 if it has none."""
    if first == last:
        return 0.0
    best: float = q[unsigned(first)]
    for action in range(first + 1, last):
        value = q[unsigned(action)]
        best = value if value > best else best  # One instruction, which `max` is not.
    return best


@part
def choose(q: Floats, first: int, last: int, epsilon: float, chance: float, pick: float) -> int:
    """An ε-greedy action, with ties broken at random. `chance` and `pick` are uniform draws from [0, 1)."""
    if chance < epsilon:
        return first + int(pick * (last - first))
    # Arithmetic, not branches: ties are common, and the processor cannot predict which one wins.
    best = best_value(q, first, last)
    if last - first <= _FEW:
        bits = 0
        for action in range(first, last):
            bits = 2 * bits + (q[unsigned(action)] == best)
        return last - 1 - int(_WINNING_BIT[unsigned(bits), unsigned(int(pick * _DRAWS))])
    ties = 0
    for action in range(first, last):
        ties += q[unsigned(action)] == best
    ties_to_pass, chosen = (int(pick * 2.0**32) * ties) >> 32, first
    for action in range(first, last - 1):
        ties_to_pass -= q[unsigned(action)] == best
        chosen += ties_to_pass >= 0
    return chosen


@part
def td_update(value: float, reward: float, discount: float, next_value: float, alpha: float) -> float:
    """Move a share α of the way to the target. The methods differ only in what they take as `next_value`."""
    return value + alpha * (reward + discount * next_value - value)


@part
def q_learning_update(
    value: float, reward: float, discount: float, q: Floats, first: int, last: int, alpha: float
) -> float:
    """Bootstrap from the best action of the next state, whose actions are `first:last`."""
    return td_update(value, reward, discount, best_value(q, first, last), alpha)


@part
def expected_sarsa_update(
    value: float, reward: float, discount: float, q: Floats, first: int, last: int, alpha: float, epsilon: float
) -> float:
    """Bootstrap from the mean value of the next state's actions under the ε-greedy policy."""
    mean = 0.0
    for action in range(first, last):
        mean += q[action] / (last - first)
    next_value = (1 - epsilon) * best_value(q, first, last) + epsilon * mean
    return td_update(value, reward, discount, next_value, alpha)
