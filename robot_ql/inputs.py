"""The files that were read, which no output may replace.

Every reader notes its file here, and every writer asks here first. A command has a ledger of its own. Outside one,
the ledger is the whole program's, so Python callers are covered too.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from robot_ql.errors import InputError


class Role(Enum):
    """What a file is to the command that reads it."""

    WORLD = "the world file"
    ROBOT = "the robot file"
    MAP = "the map itself"
    IMAGE = "the map's image"
    ORIGINAL = "the original that the map was imported from"
    TABLE = "a table"
    OTHER = "a file that was read"


class Source(NamedTuple):
    """A file that something was made from."""

    path: Path
    role: Role


@dataclass
class _Ledger:
    """The files that this program or command has read and written."""

    in_command: bool = False
    inputs: dict[Path, Role] = field(default_factory=dict)
    announced: list[tuple[Path, Role | None]] = field(default_factory=list)
    written: list[Path] = field(default_factory=list)


_PROGRAM = _Ledger()
_current: ContextVar[_Ledger] = ContextVar("ledger", default=_PROGRAM)


def real_path(path: Path) -> Path:
    """As `Path.resolve`, which would raise on a loop of links."""
    return Path(os.path.realpath(path))


def same_file(first: Path, second: Path) -> bool:
    """Whether two names, through any links, lead to one file, or would once it is written."""
    try:
        return first.samefile(second)
    except OSError:
        return real_path(first) == real_path(second)


def ways_to(path: Path, folder: Path) -> list[str]:
    """How a file in `folder` can find `path` again: if both move together, and if only that file moves."""
    path, ways = real_path(path), []
    with suppress(ValueError):  # there is no relative way to another drive
        ways.append(Path(os.path.relpath(path, real_path(folder))).as_posix())
    return [*ways, str(path)]


@contextmanager
def one_command() -> Iterator[None]:
    """Within it, no two outputs are one file, and an input is refused if it was announced as an output."""
    with _using(_Ledger(in_command=True)):
        yield


@contextmanager
def set_aside() -> Iterator[list[Source]]:
    """What is read within it goes into the list, on leaving, and not into the ledger."""
    ledger = _Ledger()
    sources: list[Source] = []
    with _using(ledger):
        yield sources
    sources += map(Source._make, ledger.inputs.items())


def note_input(path: Path, role: Role = Role.OTHER) -> None:
    ledger, real = _current.get(), real_path(path)
    if role is Role.OTHER:
        role = ledger.inputs.get(real, role)
    ledger.inputs[real] = role
    for output, updates in ledger.announced:
        check_not_among(output, [Source(real, role)], updates)


def note_inputs(sources: Iterable[Source]) -> None:
    for source in sources:
        note_input(*source)


def announce_output(path: Path, updates: Role | None = None) -> None:
    """Refuse an output before the work for it is done. It may be a new version of an input whose role it `updates`."""
    ledger = _current.get()
    check_not_among(path, map(Source._make, ledger.inputs.copy().items()), updates)
    if ledger.in_command:
        check_distinct(path, (output for output, _ in ledger.announced))
        ledger.announced.append((path, updates))


def note_output(path: Path, updates: Role | None = None) -> None:
    """The same check at the moment of writing, which holds for an output that was never announced."""
    ledger = _current.get()
    check_not_among(path, map(Source._make, ledger.inputs.copy().items()), updates)
    if updates is None:
        ledger.inputs.pop(real_path(path), None)  # an input that was deleted has left its name free
        if ledger.in_command:
            check_distinct(path, ledger.written)
            ledger.written.append(path)


def check_not_among(path: Path, inputs: Iterable[Source], updates: Role | None = None) -> None:
    for source, role in inputs if os.path.exists(path) else ():  # noqa: PTH110 (it never raises)
        if role is not updates and same_file(path, source):
            named = "" if path.absolute() == source.absolute() else f", {source}"
            raise InputError(f"{path}: is {role.value}{named}. An output never replaces an input: choose another name.")


def check_distinct(path: Path, outputs: Iterable[Path]) -> None:
    if any(same_file(path, other) for other in outputs):
        raise InputError(f"{path}: is named for two of the outputs. Choose another name.")


@contextmanager
def _using(ledger: _Ledger) -> Iterator[None]:
    token = _current.set(ledger)
    try:
        yield
    finally:
        _current.reset(token)
