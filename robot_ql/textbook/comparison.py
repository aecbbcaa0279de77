"""Comparing ways to learn on one problem, over many seeds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.learning._kernels.dispatch import method_of
from robot_ql.learning.algorithms import PLANNERS, algorithm_named
from robot_ql.learning.problem import Problem
from robot_ql.learning.settings import Settings, check_range
from robot_ql.learning.trainer import train

MAX_LOGGED_EPISODES = 10_000_000
CONFIDENCE = 0.95

_GREEDY_EPISODES = 20
_SETTLED_WITHIN = 0.25


class Interval(NamedTuple):
    """A mean over seeds, and the half-width of its 95 % Student's t interval."""

    mean: Floats
    margin: Floats


@dataclass(frozen=True, repr=False)
class Curves:
    """Learning curves. A row for each seed."""

    returns: Floats
    """A column for each episode: its undiscounted sum of rewards, exploration included."""
    steps: Floats
    greedy_returns: Floats
    """What the final table earns without exploring or learning."""
    greedy_steps: Floats
    unfinished: int
    """The seeds whose final table does not always reach an ending, in a problem that has one."""

    def __repr__(self) -> str:
        seeds, episodes = self.returns.shape
        return f"<Curves: {seeds:,} seeds of {episodes:,} episodes, mean return {self.returns.mean():.4g}>"

    def measured(self, measure: str) -> Floats:
        return self.steps if measure == "steps" else self.returns

    def greedy(self, measure: str) -> Floats:
        return self.greedy_steps if measure == "steps" else self.greedy_returns

    def as_json(self, measure: str) -> dict[str, Any]:
        samples = {
            "online_return": self.returns.mean(axis=1),
            "online_steps": self.steps.mean(axis=1),
            "greedy_return": self.greedy_returns,
            "greedy_steps": self.greedy_steps,
            "curve": self.measured(measure),
        }
        intervals = {
            name: {**interval(figures)._asdict(), "median": np.median(figures, axis=0)}
            for name, figures in samples.items()
        }
        plain = {name: {key: array.tolist() for key, array in each.items()} for name, each in intervals.items()}
        return {**plain, "settled_by": self.settled_by(measure), "unfinished": self.unfinished}

    def settled_by(self, measure: str) -> int:
        """The first episode whose mean is within 25 % of the mean over the last fifth of the episodes."""
        curve = self.measured(measure).mean(axis=0)
        level = curve[-max(1, len(curve) // 5) :].mean()
        distance = np.abs(curve - level)
        return int(np.argmax(distance <= max(_SETTLED_WITHIN * abs(level), distance.min()))) + 1


def interval(samples: Floats) -> Interval:
    """Over the first axis."""
    count = len(samples)
    spread = samples.std(axis=0, ddof=1) / np.sqrt(count)
    return Interval(samples.mean(axis=0), stdtrit(count - 1, (1 + CONFIDENCE) / 2) * spread)


def contestants(
    base: Settings,
    algorithms: Sequence[str],
    *,
    alphas: Sequence[float] = (),
    epsilons: Sequence[float] = (),
    trace_decays: Sequence[float] = (),
    planning_steps: Sequence[int] = (),
) -> dict[str, Settings]:
    """Every combination that makes a difference, labelled by what varies."""
    labelled = {}
    for algorithm in map(algorithm_named, algorithms):
        options: dict[tuple[str, str], Sequence[float]] = {
            ("alpha", "α {:g}"): alphas if algorithm != "prioritized-sweeping" else (),
            ("epsilon", "ε {:g}"): epsilons,
            ("trace_decay", "λ {:g}"): trace_decays if algorithm == "q-lambda" else (),
            ("planning_steps", "{:g} planning steps"): planning_steps if algorithm in PLANNERS else (),
        }
        given = {option: values for option, values in options.items() if values}
        for chosen in product(*given.values()):
            label, settings = algorithm, replace(base, algorithm=algorithm)
            for ((name, wording), values), value in zip(given.items(), chosen, strict=True):
                settings = settings.starting_with(name, value)
                label += f", {wording.format(value)}" if len(values) > 1 else ""
            labelled[label] = settings
    return labelled


def compare(
    problem: Problem | Mapping[str, Problem],
    settings: Mapping[str, Settings],
    *,
    episodes: int,
    seeds: int = 30,
    seed: int = 0,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Curves]:
    """Train each of the labelled settings from zeros, on the same `seeds` seeds, which follow from `seed`.

    Given several labelled problems, such as one for each γ, each of the settings is trained on each.
    """
    problems = {"": problem} if isinstance(problem, Problem) else problem
    entries = {
        label if len(problems) == 1 else f"{label}, {variant}": (world, each)
        for label, each in settings.items()
        for variant, world in problems.items()
    }
    check_range("seeds", seeds, 2, 100_000)
    check_range("episodes", episodes, 1, MAX_LOGGED_EPISODES)
    if len(entries) * seeds * episodes > MAX_LOGGED_EPISODES:
        raise InputError(f"That is over {MAX_LOGGED_EPISODES:,} episodes in all. Lower `seeds=` or `episodes=`.")
    if not all(np.diff(world.first_action)[world.starts].any() for world in problems.values()):
        raise InputError("No move leads out of the start, so there is nothing to learn. Give another `start=`.")
    for each in settings.values():
        method_of(each.algorithm)
    results: dict[str, Curves] = {}
    for label, (world, each) in entries.items():
        greedy = Settings(alpha=0, epsilon=0, max_steps=each.max_steps)
        runs, unfinished = [], 0
        for run_seed in np.random.SeedSequence(seed).generate_state(seeds).tolist():
            learned = train(world, each, episodes=episodes, seed=run_seed)
            tested = train(world, greedy, episodes=_GREEDY_EPISODES, seed=run_seed, q=learned.q)
            runs.append((learned.returns, learned.lengths, tested.returns.mean(), tested.lengths.mean()))
            unfinished += bool(world.ends.any() and tested.lengths.max() == each.max_steps)
            report(len(results) * seeds + len(runs), len(entries) * seeds)
        returns, steps, greedy_returns, greedy_steps = (np.array(one, float) for one in zip(*runs, strict=True))
        results[label] = Curves(returns, steps, greedy_returns, greedy_steps, unfinished)
    return results
