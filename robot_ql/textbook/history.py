"""Keeping the table as it fills in."""

from dataclasses import dataclass, field

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.learning.problem import Problem
from robot_ql.learning.settings import Settings
from robot_ql.learning.trainer import Trainer, Training

# Every episode is kept at first, and later ones this share apart: 10 million episodes make under 200 copies.
_SPACING = 1 / 12
_EVERY_ONE_UNTIL = 40
_MOST_EPISODES_A_RUN = 1_000_000


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The table after so many episodes."""

    episodes: int
    updates: int
    q: Floats = field(repr=False)


class RecordingTrainer:
    """A trainer that counts its episodes, and can keep copies of its table. Keeping them changes nothing else."""

    def __init__(self, problem: Problem, settings: Settings, *, seed: int, record: bool) -> None:
        self._trainer = Trainer(problem, settings, seed=seed)
        self._max_steps = settings.max_steps
        self._can_move = bool(np.diff(problem.first_action)[problem.starts].any())
        self.q = self._trainer.run(updates=0).q
        self.updates = self.planning_updates = self.episodes = self.cut_short = 0
        self._kept = [self._snapshot()] if record else []

    def run_updates(self, count: int) -> None:
        last = self.updates + count
        while self._can_move and self.updates < last:
            self._run(min(last - self.updates, _MOST_EPISODES_A_RUN), last - self.updates)

    def run_episodes(self, count: int) -> None:
        last = self.episodes + count
        while self._can_move and self.episodes < last:
            self.cut_short += int(np.count_nonzero(self._run(last - self.episodes).lengths == self._max_steps))

    def history(self) -> tuple[Snapshot, ...]:
        """From the table of zeros to the present one. Empty unless it was recorded."""
        if self._kept and self._kept[-1].updates < self.updates:
            return (*self._kept, self._snapshot())
        return tuple(self._kept)

    def _run(self, episodes: int, updates: int | None = None) -> Training:
        due = None
        if self._kept:
            latest = self._kept[-1].episodes
            due = latest + (1 if latest < _EVERY_ONE_UNTIL else int(latest * _SPACING))
            episodes = min(episodes, due - self.episodes)
        training = self._trainer.run(updates=updates, episodes=episodes)
        self.q, self.updates, self.planning_updates = training.q, training.updates, training.planning_updates
        self.episodes += len(training.lengths)
        if self.episodes == due:
            self._kept.append(self._snapshot())
        return training

    def _snapshot(self) -> Snapshot:
        return Snapshot(self.episodes, self.updates, self.q.copy())
