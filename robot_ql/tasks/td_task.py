"""What the tasks share whose table is learned one move at a time."""

from abc import abstractmethod
from collections.abc import Iterator

from robot_ql.routing.records import EpisodeRecord
from robot_ql.tasks.description import QByName, Update
from robot_ql.tasks.task import Task
from robot_ql.tasks.td_table import StateSpace, TDTable


class TDTask(Task):
    """A task whose values are those of a `TDTable`."""

    @property
    @abstractmethod
    def space(self) -> StateSpace: ...

    @property
    def td_table(self) -> TDTable:
        return TDTable.of(self.experience, self.space, self.recipe.settings)

    def updates(self, after_trip: int = 0) -> Iterator[Update]:
        history = self.experience.history
        table = TDTable(self.space, self.recipe.settings).catch_up(history[:after_trip])
        return (update for record in history[after_trip:] for update in table.replay(record, in_full=True))

    def learning_from(self, record: EpisodeRecord, goal: str) -> tuple[QByName, list[Update]]:
        return self.td_table.q(goal), self.td_table.copy().replay(record, in_full=True)

    def warm_up(self) -> None:
        self.td_table.learner.compile()
