"""Adding a real robot's trips to a table file, as it drives them."""

from collections.abc import Callable
from pathlib import Path

from robot_ql.errors import InputError
from robot_ql.routing.records import EpisodeRecord
from robot_ql.tables.store import add_trip, save_beside
from robot_ql.tables.table import Table


class OnlineLearner:
    """Each trip is added to the file as it is by then, so that no other writer's trips are lost."""

    def __init__(self, path: Path, table: Table, warn: Callable[[str], None]) -> None:
        self.path, self._table, self._warn = path, table, warn

    def add(self, record: EpisodeRecord) -> Table:
        """Returns the table to go on driving by, whose plan stays as it was even if the file's has been edited.

        If the file has gone, or become a table in which the trip has no place, the trip goes into a new file beside it.
        """
        try:
            stored = add_trip(self._table, record, self.path)
        except InputError as error:
            self._table = self._table.with_history((*self._table.history, record))
            self.path = save_beside(self._table, self.path)
            self._warn(f"{error} The table that drove, with this trip, goes to {self.path}.")
            return self._table
        same_plan = stored.world.plan.same_building(self._table.world.plan)
        self._table = self._table.with_history(stored.history if same_plan else (*self._table.history, record))
        return self._table
