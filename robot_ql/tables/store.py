"""Saving to a table file that other programs may be writing too. Each save locks it, and merges what they added."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from robot_ql.errors import InputError
from robot_ql.files import check_writable, free_name
from robot_ql.inputs import real_path, set_aside
from robot_ql.routing.records import EpisodeRecord, History
from robot_ql.tables.file import load_table, real_trips_in, write_table
from robot_ql.tables.plan_edits import translation_between
from robot_ql.tables.table import Table

_BY_NAME = {"goal", "rewards", "own_robot"}

logger = logging.getLogger(__name__)


class ConflictError(InputError):
    """The file holds trips that would be lost, since they cannot be merged into this table."""


class Saved(NamedTuple):
    """The result of a save."""

    table: Table
    """As the file has it now, with the trips of other writers."""
    repeats: int = 0
    """Simulated trips that were left out, since another writer with the same seed had added the very same."""


def save_table(table: Table, path: str | Path, *, force: bool = False) -> Saved:
    """Trips that the file has gained since this table was loaded from it, or last saved to it, are kept.

    Any other table there is replaced, but for a real robot's trips. With `force`, nothing is kept.
    """
    path = Path(path)
    with _locked(path):
        saved = Saved(table) if force else _merge(table, path)
        _write(saved.table, path)
    table.bases[real_path(path)] = table.history
    return saved


def history_in(path: Path) -> History:
    stored = _table_in(path)
    return stored.history if stored else ()


def superseding(table: Table, path: Path, history: History) -> Table:
    """A new table whose save to `path` replaces the trips of `history`, and keeps any that have come since."""
    return replace(table, bases={real_path(path): history})


def save_beside(table: Table, path: Path) -> Path:
    """Save under the first name like `path` that is free."""
    with _locked(path):
        spare = free_name(path)
        _write(table, spare)
    return spare


def save_or_spare(table: Table, path: Path) -> tuple[Saved, Path]:
    """As `save_table`, but a file that cannot be merged is left alone, and the table goes beside it."""
    try:
        return save_table(table, path), path
    except ConflictError as error:
        spare = save_beside(table, path)
        logger.warning("%s It is left alone, and this table goes to %s.", error, spare)
        return Saved(table), spare


def add_trip(table: Table, record: EpisodeRecord, path: Path) -> Table:
    """Add a trip that `table` drove to the file as it is by now."""
    with _locked(path):
        stored = load_table(path)
        # Its updates were made with this table's rewards and rates.
        same_rule = table.recipe.model_dump(exclude=_BY_NAME) == stored.recipe.model_dump(exclude=_BY_NAME)
        trips: History = (record if same_rule else record._replace(steps=()),)
        if not table.world.plan.same_building(stored.world.plan):
            try:
                trips = translation_between(table, stored)(trips)
            except InputError:
                raise ConflictError(f"{path}: was replaced by a table for another building during the trip.") from None
        stored = stored.with_history(stored.history + trips)
        _write(stored, path)
    return stored


def _merge(table: Table, path: Path) -> Saved:
    """A three-way merge: what this table has added to its base, or dropped from it, is done to the file's trips."""
    base, stored = table.bases.get(real_path(path)), _table_in(path)
    conflict = f"{path}: has become another kind of table meanwhile."
    if base is None:
        conflict = f"{path}: holds a real robot's trips for another kind of table. Choose another name, or force it."
        if stored is None and real_trips_in(path):
            raise ConflictError(conflict)
    if stored is None:
        return Saved(table)
    if base is None:
        base = _without(stored.history, _without((trip for trip in stored.history if trip.real), table.history))
    if any(map(stored.world.plan.same_building, table.earlier_plans)):
        stored, base = _on_edited_plan(stored, base, table, path)
    if stored.history == base:
        return Saved(table)
    if not table.world.plan.same_building(stored.world.plan) or not _same_states(table, stored):
        raise ConflictError(conflict)
    kept, added = _without(stored.history, _without(base, table.history)), _without(table.history, base)
    new = _without(added, (trip for trip in kept if trip.draw))
    table = replace(table, world=table.world.with_sources(stored.world.sources))
    return Saved(table.with_history(kept + new), len(added) - len(new))


def _without(history: Iterable[EpisodeRecord], others: Iterable[EpisodeRecord]) -> History:
    """Trips can be alike, so each of the `others` takes away one."""
    counts, left = Counter(others), []
    for trip in history:
        counts[trip] -= 1
        if counts[trip] < 0:
            left.append(trip)
    return tuple(left)


def _on_edited_plan(stored: Table, base: History, table: Table, path: Path) -> tuple[Table, History]:
    """The file's trips and the base, in the names of the table's plan.

    Training cannot make a real robot's experience again, so if the edit drops any, the file as it was is kept too.
    """
    translation = translation_between(stored, table)
    history = translation(stored.history)
    if any(real for _, _, real in translation.dropped):
        spare = free_name(path.with_stem(f"{path.stem}-before"))
        write_table(stored, spare)
        logger.warning("The edit drops some of a real robot's experience, so the table as it was is kept as %s.", spare)
    recipe = stored.recipe.model_copy(update={"goal": table.recipe.goal, "rewards": table.recipe.rewards})
    return replace(stored, world=table.world, recipe=recipe, history=history), translation(base)


def _same_states(table: Table, stored: Table) -> bool:
    """Tasks that plan share their trips, and a change of task lets go of the first one's options."""
    if table.recipe.task != stored.recipe.task:
        return table.recipe.plans and stored.recipe.plans and table.graph.kind == stored.graph.kind == "doors"
    return table.recipe.model_dump(exclude={"own_robot"}) == stored.recipe.model_dump(exclude={"own_robot"})


def _table_in(path: Path) -> Table | None:
    with suppress(InputError), set_aside():
        return load_table(path) if path.is_file() else None
    return None


def _write(table: Table, path: Path) -> None:
    write_table(table, path)
    table.bases[real_path(path)] = table.history


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The lock is a file of its own, since saving replaces the table's. It is freed if its holder dies."""
    check_writable(path)
    target = real_path(path)
    lock = target.parent / f".{target.name}.lock"
    with ExitStack() as stack:
        try:
            # Writers may be different users, such as a robot's service and its owner.
            stack.enter_context(FileLock(lock, mode=0o666))
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror}.") from None
        try:
            yield
        finally:
            # Only the holder may remove it. A waiter that then gets the removed file tries again.
            with suppress(OSError):
                lock.unlink()
