"""What every command shares: the application, common options and output."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from robot_ql.errors import InputError

app = typer.Typer(
    help="Teach a small wheeled robot its way between rooms with tabular Q-learning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

# Markup and emoji codes are off so that users' names are printed as they were typed.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

INTERRUPTED_STATUS = 130

Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Jobs = Annotated[int, typer.Option(min=1, max=256, help="Processes to spread the work over.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use the workers of this Dask scheduler.")]
Force = Annotated[bool, typer.Option("--force", help="Replace a file that is otherwise protected, but never an input.")]
WorldName = Annotated[str, typer.Argument(metavar="WORLD", help="A world file, or a shipped world's name.")]
TablePath = Annotated[Path, typer.Argument(metavar="TABLE", help="A table file made by `train`.")]
RobotName = Annotated[
    str | None,
    typer.Option("--robot", metavar="FILE", help="A robot file, or `default`, `harsh` or `lidar`, to use instead."),
]


def check_outputs(*paths: Path | None) -> None:
    """Refuse, before any work is done, to write a picture or a trace where it cannot go or would do harm."""
    from robot_ql.tables.file import check_replaceable

    for path in filter(None, paths):
        check_replaceable(path, by_table=False)


def check_gif(path: Path | None) -> None:
    if path and path.suffix.lower() not in (".gif", ""):
        raise InputError(f"{path}: --gif writes a GIF. End the name with .gif.")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A `report(done, total)` function that draws a bar on standard error, if that is a terminal."""
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@app.callback()
def _group() -> None:
    """Keeps `robot-ql` a group of commands, however many are registered."""
