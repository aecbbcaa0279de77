"""Adding a real trip to a table file that other programs may be writing too."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from robot_ql.errors import InputError
from robot_ql.files import free_name
from robot_ql.floorplan.robot_file import RobotSpec
from robot_ql.runtime.learning import learn
from robot_ql.runtime.table import Table, check_same_plan
from robot_ql.runtime.table_file import load_table, save_table
from robot_ql.tasks.knowledge import Knowledge, Record


def at_tables_speed(record: Record, table: Table, driven: RobotSpec) -> Record:
    """A trip as the table's own robot would have timed it. A slower robot would make every floor look slow."""
    own, theirs = (table.graph.plan_seconds(robot) for robot in (table.world.plan.robot, driven))
    shares = np.divide(own, theirs, out=np.ones_like(own), where=theirs > 0).tolist()
    legs = (leg._replace(seconds=leg.seconds * shares[leg.move]) for leg in record.legs)
    return record._replace(legs=tuple(legs))


class Logbook:
    """Each trip is added to the file as it is by then, so that no other writer's trips are lost."""

    def __init__(self, path: Path, table: Table, warn: Callable[[str], None]) -> None:
        self.path, self._table, self._warn = path, table, warn

    def add(self, record: Record) -> Table:
        """If the file has gone, or become another table, the trip goes into a new file beside it."""
        with _locked(self.path.resolve().parent):
            try:
                table = self._add_to_file(record)
            except InputError as error:
                self.path, table = free_name(self.path), _with_trip(self._table, record)
                self._warn(f"{error} The table that drove, with this trip, goes to {self.path}.")
            save_table(table, self.path)
        self._table = table
        return table

    def _add_to_file(self, record: Record) -> Table:
        while True:
            version = _version(self.path)
            stored = load_table(self.path)
            if not _same_problem(stored, self._table):
                raise InputError(f"{self.path}: was replaced by another kind of table during the trip.")
            table = _with_trip(stored, record)
            if _version(self.path) == version:  # a writer that takes no lock may have come in between
                return table


def _with_trip(table: Table, record: Record) -> Table:
    knowledge = Knowledge(table.graph, table.world.plan, (*table.history, record))
    return learn(table.world, table.recipe, knowledge, table)


def _same_problem(first: Table, second: Table) -> bool:
    try:
        check_same_plan(first, second.world)
    except InputError:
        return False
    same_moves = all(
        np.array_equal(first.graph.moves[field], second.graph.moves[field]) for field in ("source", "target", "door")
    )
    return first.recipe == second.recipe and same_moves


def _version(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_mtime_ns
    return None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The folder is locked, since saving replaces the file. Where that cannot be done, `_version` must do."""
    descriptor = None
    try:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        if descriptor is not None:
            os.close(descriptor)
