"""The learner that turns a model of experience into Q values, in training and in mid-trip alike."""

from dataclasses import dataclass

from robot_ql.arrays import Floats
from robot_ql.learning.algorithms import PLANNERS
from robot_ql.learning.problem import Problem
from robot_ql.learning.settings import Decay, Settings
from robot_ql.learning.sweeps import expected_sweeps

_SAMPLES_FOR_EACH_ACTION, _MOST_SAMPLES = 600, 20_000_000


@dataclass(frozen=True)
class Solver:
    """The default makes sweeps of expected updates. Any other algorithm runs on episodes drawn from the model."""

    algorithm: str = "q-learning"
    seed: int = 0
    sharers: int = 1
    """How many problems share the limit on samples."""

    @property
    def samples(self) -> bool:
        return self.algorithm != "q-learning"

    def __call__(self, problem: Problem, q: Floats, tolerance: float) -> Floats:
        """Carries on from `q`, which it may change."""
        if not self.samples:
            expected_sweeps(problem, q, tolerance)
            return q
        from robot_ql.learning.trainer import train

        settings = Settings(self.algorithm, alpha=Decay(0.5, 50), exploring_starts=True, max_steps=200)
        updates = min(_SAMPLES_FOR_EACH_ACTION * problem.action_count, _MOST_SAMPLES // self.sharers)
        updates //= 1 + settings.planning_steps * (self.algorithm in PLANNERS)
        return train(problem, settings, updates=updates, seed=self.seed, q=q).q if problem.action_count else q
