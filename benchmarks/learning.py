"""Updates per CPU second: every algorithm, beside the NumPy loop that tutorials teach and other libraries.

The work is a square grid with four moves, -1 a step, ε 0.1, α 0.1, γ 0.99 and a random restart at the goal.
Our figures are those of the compiled trainer on a known problem, with no robot, as `solve` uses it. They
include setting the trainer up, but not compiling it.

Run it with `make bench`, which installs the other libraries.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import peers
from common import add_scale, scaled
from peers import ALPHA, EPSILON, GAMMA

from robot_ql.learning.algorithms import ALGORITHMS
from robot_ql.learning.problem import Problem
from robot_ql.learning.settings import Settings
from robot_ql.learning.trainer import train

SIDES = (10, 100, 1000)
REPEATS = 3
TUTORIAL_UPDATES = 200_000
# Each one's name, function, updates in a run, and how many of the sizes it can take.
PEERS = (
    ("pymdptoolbox", peers.pymdptoolbox, 20_000, 1),
    ("table-rl", peers.table_rl, 20_000, 3),
    ("JAX scan", peers.jax_scan, 10_000_000, 3),
)


def grid(side: int) -> Problem:
    states = side * side
    row, column = np.divmod(np.arange(states)[:, None], side)
    next_row = np.clip(row + np.array([-1, 1, 0, 0]), 0, side - 1)
    next_column = np.clip(column + np.array([0, 0, -1, 1]), 0, side - 1)
    next_state = (next_row * side + next_column).ravel()
    ends = next_state == states - 1
    return Problem(
        first_action=np.arange(states + 1) * 4,
        first_outcome=np.arange(4 * states + 1),
        next_state=next_state,
        probability=np.ones(4 * states),
        reward=np.full(4 * states, -1.0),
        discount=np.where(ends, 0.0, GAMMA),
        ends=ends,
        starts=np.arange(states - 1),
    )


def tutorial_loop(problem: Problem, updates: int) -> int:
    moves, goal = problem.next_state.reshape(-1, 4), problem.state_count - 1
    rng = np.random.default_rng(0)
    q = np.zeros(moves.shape)
    state = rng.integers(goal)
    for _ in range(updates):
        action = rng.integers(4) if rng.random() < EPSILON else q[state].argmax()
        next_state = moves[state, action]
        target = -1.0 if next_state == goal else -1.0 + GAMMA * q[next_state].max()
        q[state, action] += ALPHA * (target - q[state, action])
        state = rng.integers(goal) if next_state == goal else next_state
    return updates


def ours(problem: Problem, algorithm: str, updates: int) -> int:
    """The updates made, real and planned."""
    training = train(problem, Settings(algorithm, ALPHA, EPSILON, max_steps=10**15), updates=updates)
    return training.updates + training.planning_updates


def per_second(work: Callable[[], int]) -> float:
    """The median of a few runs."""
    rates = []
    for _ in range(REPEATS):
        began = time.process_time()
        rates.append(work() / (time.process_time() - began))
    return float(np.median(rates))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--updates", type=int, default=10_000_000, help="Q-learning's updates in each run")
    parser.add_argument("--algorithm", action="append", choices=ALGORITHMS)
    add_scale(parser)
    options = parser.parse_args()
    problems = [grid(side) for side in SIDES]
    tutorial_updates = scaled(TUTORIAL_UPDATES, options.scale)
    baselines = [per_second(partial(tutorial_loop, problem, tutorial_updates)) for problem in problems]
    print("| million updates per CPU second |", *(f"{side * side:,} states |" for side in SIDES))
    print("|---" * (len(SIDES) + 1) + "|")
    print("| NumPy tutorial loop |", *(f"{rate / 1e6:.2f} |" for rate in baselines))
    for name, peer, updates, sizes in PEERS:
        rates = []
        for problem in problems[:sizes]:
            peer(problem, updates)
            rates.append(per_second(partial(peer, problem, updates)))
        print(f"| {name} |", *(f"{rate / 1e6:.2f} |" for rate in rates), flush=True)
    for algorithm in options.algorithm or ALGORITHMS:
        # These do several times the work for each step.
        slow = algorithm in ("q-lambda", "dyna-q", "dyna-q+", "prioritized-sweeping")
        ours(problems[0], algorithm, 1)
        updates = scaled(options.updates // 10 if slow else options.updates, options.scale)
        rates = [per_second(partial(ours, problem, algorithm, updates)) for problem in problems]
        cells = (f"{rate / 1e6:.1f} ({rate / base:.0f}×) |" for rate, base in zip(rates, baselines, strict=True))
        print(f"| {algorithm} |", *cells, flush=True)


if __name__ == "__main__":
    main()
