"""Random numbers for kernels: SplitMix64, which costs a few instructions and whose state is one integer."""

import numpy as np

from robot_ql.arrays import Ints
from robot_ql.learning._kernels.jit import part

LEARNER, WORLD = 0, 1
"""The streams of one seed. They are apart so that a learner chooses alike in any copy of its world."""

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


def new_stream(seed: int, purpose: int) -> Ints:
    return np.random.SeedSequence([seed, purpose]).generate_state(1, np.uint64)


@part
def uniform(stream: Ints) -> float:
    """The next draw from [0, 1)."""
    stream[0] += _STRIDE
    bits = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIX
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIX
    bits ^= bits >> np.uint64(31)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53
