"""Adding a real robot's trips to a table file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from robot_ql.errors import InputError
from robot_ql.robot.spec import RobotSpec
from robot_ql.routing.experience import EpisodeRecord
from robot_ql.tables.store import add_trip, save_beside, with_history
from robot_ql.tables.table import Table


def at_tables_speed(record: EpisodeRecord, table: Table, driven: RobotSpec) -> EpisodeRecord:
    """A trip as the table's own robot would have timed it. A slower robot would make every floor look slow."""
    own, theirs = (table.graph.plan_seconds(robot) for robot in (table.world.plan.robot, driven))
    shares = np.divide(own, theirs, out=np.ones_like(own), where=theirs > 0).tolist()
    traversals = (
        traversal._replace(seconds=traversal.seconds * shares[traversal.move]) for traversal in record.traversals
    )
    return record._replace(traversals=tuple(traversals))


class Logbook:
    """Each trip is added to the file as it is by then, so that no other writer's trips are lost."""

    def __init__(self, path: Path, table: Table, warn: Callable[[str], None]) -> None:
        self.path, self._table, self._warn = path, table, warn

    def add(self, record: EpisodeRecord) -> Table:
        """If the file has gone, or become another table, the trip goes into a new file beside it."""
        try:
            self._table = add_trip(self._table, record, self.path)
        except InputError as error:
            self._table = with_history(self._table, (*self._table.history, record))
            self.path = save_beside(self._table, self.path)
            self._warn(f"{error} The table that drove, with this trip, goes to {self.path}.")
        return self._table
