"""Learning an exercise until the table is right, which value iteration decides."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.learning.algorithms import ON_POLICY, PLANNERS, algorithm_named
from robot_ql.learning.exact import Exact, bellman_errors, best_actions, value_iteration
from robot_ql.learning.problem import Problem
from robot_ql.learning.settings import Decay, Settings, check_range
from robot_ql.learning.trainer import MAX_EPISODES
from robot_ql.textbook.exercise import Exercise
from robot_ql.textbook.history import RecordingTrainer, Snapshot

# Shares of the largest value. Sampling noise shrinks only with the root of the number of updates.
_TOLERANCE = 1e-12
_SAMPLED_TOLERANCE = 1e-3
_ROUNDING = 1e-15
# Work is counted in values read, since an update reads all of the next state's. This takes about 20 s.
_LEARNING_WORK = 3e10
_WORK_OF_AN_UPDATE = 20
_EXACT_UPDATES = 1_000_000_000
_UNDISCOUNTED_SWEEPS = 100_000
_TRIES_IF_HOPELESS = 20_000
# Short episodes from random starts try every move about equally often, however the doors lead.
# The goal's moves are tried only at a start, so a large problem needs its starts closer together.
_EPISODE_STEPS, _EPISODE_STEPS_IF_LARGE = 20, 2
_LARGE = 1_000
_TOO_SLOW = "Learning is too slow here. Try a lower `gamma=`, or `algorithm=value-iteration`."
# A random walk down a corridor of n states takes about n² steps.
_STEPS_PER_SQUARED_STATE, _MOST_STEPS = 100, 1_000_000


@dataclass(frozen=True, repr=False)
class Solution:
    """A learned table, and how near it came to the exact one."""

    q: Floats
    updates: int
    planning_updates: int
    residual: float
    """The largest Bellman error."""
    gap: float | None
    """The largest difference from value iteration's answer, if there is one."""
    converged: bool
    obstacle: str | None = None
    """Why it did not converge, and the remedy."""
    episodes: int = 0
    """Those that have ended."""
    cut_short: int = 0
    """Of the `episodes=` asked for, those that took all of `max_steps`."""
    history: tuple[Snapshot, ...] = ()
    """The table as it filled in, if `record=` asked for it."""

    def __repr__(self) -> str:
        verdict = "converged" if self.converged else "not converged"
        return f"<Solution: {len(self.q):,} values, {verdict} after {self.updates:,} updates>"

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("q", "history")}


def exact_settings(exercise: Exercise, algorithm: str = "q-learning", epsilon: float | Decay | None = None) -> Settings:
    """Settings under which an algorithm reaches the optimal values, if it can.

    Off-policy methods move at random, as in the books. On-policy ones learn the value of what they do, so
    they explore only in an episode's first move. α is 1 unless the targets are noisy, and then it decays.
    """
    algorithm = algorithm_named(algorithm)
    if epsilon is None:
        epsilon = 0.0 if algorithm in ON_POLICY else 1.0
    noisy = not exercise.problem.deterministic or (algorithm == "sarsa" and epsilon != 0)
    alpha = Decay(1.0, half_life=2 * _horizon(exercise)) if noisy else 1.0
    steps = _EPISODE_STEPS_IF_LARGE if exercise.problem.action_count > _LARGE else _EPISODE_STEPS
    return Settings(algorithm, alpha, epsilon, exploring_starts=True, max_steps=steps)


def episode_settings(
    exercise: Exercise, algorithm: str = "q-learning", epsilon: float | Decay | None = None
) -> Settings:
    """The same for `episodes=`, which run on to the goal. Only a SARSA with no ε makes a random first move."""
    settings = exact_settings(exercise, algorithm, epsilon)
    steps = min(_STEPS_PER_SQUARED_STATE * len(exercise.states) ** 2, _MOST_STEPS)
    return replace(settings, exploring_starts=settings.algorithm in ON_POLICY and epsilon is None, max_steps=steps)


def solve(
    exercise: Exercise,
    settings: Settings | None = None,
    *,
    updates: int | None = None,
    episodes: int | None = None,
    record: bool = False,
    seed: int = 0,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Solution:
    """Learn from zeros until converged, or for exactly so many `updates` or `episodes`.

    Episodes start anywhere, except that on a grid those counted by `episodes` begin at its start.
    """
    settings = settings or (exact_settings(exercise) if episodes is None else episode_settings(exercise))
    if settings.algorithm == "value-iteration" and (record or episodes is not None):
        raise InputError("value-iteration has no episodes to count or record. Give another `algorithm=`.")
    if episodes is None:
        problem = replace(exercise.problem, starts=np.arange(exercise.problem.state_count))
    elif updates is None:
        check_range("episodes", episodes, 0, MAX_EPISODES)
        problem = _with_episode_starts(exercise)
    else:
        raise InputError("`episodes=` and `updates=` each say when to stop. Leave out one of them.")
    until_converged = updates is None and episodes is None
    exact = _exact_answer(exercise)
    if until_converged and not exact.converged:
        raise InputError(_why_no_answer(exercise, exact))
    tolerance = _tolerance(exercise, settings)
    obstacle = _obstacle(problem, settings)

    def judged(q: Floats, done: int, planned: int) -> Solution:
        converged = _agrees(problem, q, exact, tolerance)
        return Solution(
            q,
            done,
            planned,
            residual=float(np.abs(bellman_errors(problem, q)).max()),
            gap=float(np.abs(q - exact.q).max()) if exact.converged else None,
            converged=converged,
            obstacle=None if converged else obstacle or (_TOO_SLOW if until_converged else None),
        )

    if settings.algorithm == "value-iteration":
        swept = exact if updates is None else value_iteration(problem, max_updates=updates)
        return judged(swept.q, swept.updates, 0)
    trainer = RecordingTrainer(problem, settings, seed=seed, record=record)
    if episodes is None:
        budget = _learning_budget(problem, settings, hopeless=bool(obstacle)) if updates is None else updates
        while trainer.updates < budget and (updates or not _agrees(problem, trainer.q, exact, tolerance)):
            trainer.run_updates(min(max(problem.action_count, trainer.updates // 8), budget - trainer.updates))
            report(trainer.updates, budget)
    else:
        while trainer.episodes < episodes:
            trainer.run_episodes(min(1 + episodes // 100, episodes - trainer.episodes))
            report(trainer.episodes, episodes)
    solution = judged(trainer.q, trainer.updates, trainer.planning_updates)
    return replace(solution, episodes=trainer.episodes, cut_short=trainer.cut_short, history=trainer.history())


def _with_episode_starts(exercise: Exercise) -> Problem:
    """As in the books. A matrix's goal is a start too, unless it is worth 0, or its row would never be learned."""
    problem = exercise.problem
    if exercise.goal is None:
        remedy = "Give `goal=`, or" if problem.deterministic else "It works for ever, so"
        raise InputError(
            f"{exercise.name}: there is no goal to end the `episodes=`. {remedy} count `updates=` instead."
        )
    starts = problem.starts if exercise.grid else np.arange(problem.state_count)
    from_goal = problem.actions(exercise.goal)
    if not (problem.discount[from_goal].any() or problem.reward[from_goal].any()):
        starts = starts[starts != exercise.goal]
    if not np.diff(problem.first_action)[starts].any():
        raise InputError(f"{exercise.name}: no move leads out of the start, so `episodes=` has nothing to learn.")
    return replace(problem, starts=starts)


def _agrees(problem: Problem, q: Floats, exact: Exact, tolerance: float) -> bool:
    """Whether the values are right, and so is the choice of move where they are too small to tell by."""
    if not exact.converged or not np.abs(q - exact.q).max() <= tolerance * np.abs(exact.q).max():
        return False
    return bool(best_actions(problem, exact.q, tolerance)[best_actions(problem, q)].all())


def _exact_answer(exercise: Exercise) -> Exact:
    problem = exercise.problem
    budget = _EXACT_UPDATES
    if exercise.gamma == 1:
        # No best route visits a state twice, so values that still move after this long never stop.
        sweeps = 4 * problem.state_count + 8 if problem.deterministic else _UNDISCOUNTED_SWEEPS
        budget = min(budget, sweeps * len(problem.next_state))
    return value_iteration(problem, max_updates=budget)


def _why_no_answer(exercise: Exercise, exact: Exact) -> str:
    if exercise.gamma < 1:
        return f"{exercise.name}: gamma {exercise.gamma} is too close to 1 for the values to settle. Lower it."
    errors = bellman_errors(exercise.problem, exact.q)
    action = int(np.abs(errors).argmax())
    state = exercise.states[exercise.problem.state_of_actions()[action]]
    trend = "a loop pays for ever" if errors[action] > 0 else "there is no end to the penalties"
    remedy = (
        " or end the episodes with `terminal_goal=True`"
        if exercise.problem.discount.all() and exercise.goal is not None
        else ""
    )
    return (
        f"{exercise.name}: with gamma 1 the values have no limit, because from {state} {trend}. "
        f"Give a `gamma=` below 1{remedy}."
    )


def _obstacle(problem: Problem, settings: Settings) -> str | None:
    """What in these settings keeps the values from the optimal ones, however long they are learned."""
    algorithm, epsilon = settings.algorithm, settings.epsilon
    steps_by_alpha = algorithm not in ("prioritized-sweeping", "value-iteration")
    if steps_by_alpha and settings.alpha == 0:
        return "With `alpha=0` nothing is learned."
    if algorithm in ON_POLICY and epsilon != 0:
        return (
            f"{algorithm} is on-policy: these are the values of a policy that keeps exploring, "
            "not of the best one. Leave out `epsilon=` for those."
        )
    if algorithm == "dyna-q+" and settings.bonus:
        return "dyna-q+ adds its exploration bonus to the values. `bonus=0` takes it out."
    if steps_by_alpha and not problem.deterministic and not isinstance(settings.alpha, Decay):
        return "A constant α follows the luck of the last few outcomes. Leave out `alpha=`, and it decays."
    return None


def _tolerance(exercise: Exercise, settings: Settings) -> float:
    if settings.algorithm == "value-iteration":
        return _TOLERANCE
    if isinstance(settings.alpha, Decay) or not exercise.problem.deterministic:
        return _SAMPLED_TOLERANCE
    # Small steps round away sooner, and a long horizon adds the rounding up.
    return _TOLERANCE + _ROUNDING * _horizon(exercise) / max(settings.alpha, 1e-6)


def _horizon(exercise: Exercise) -> float:
    """About how many steps ahead a value looks."""
    return 1 / (1 - exercise.gamma) if exercise.gamma < 1 else exercise.problem.state_count


def _learning_budget(problem: Problem, settings: Settings, *, hopeless: bool) -> int:
    updates_per_step = 1 + settings.planning_steps * (settings.algorithm in PLANNERS)
    work_per_update = _WORK_OF_AN_UPDATE + np.diff(problem.first_action)[problem.next_state].mean()
    budget = int(_LEARNING_WORK / work_per_update / updates_per_step)
    return min(budget // 4, _TRIES_IF_HOPELESS * problem.action_count) if hopeless else budget
