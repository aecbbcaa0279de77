"""The `robot-ql` entry point."""

import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence

from robot_ql.cli import commands
from robot_ql.cli.app import INTERRUPTED_STATUS, app, err
from robot_ql.errors import RobotQLError
from robot_ql.inputs import one_command


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has every room's letters
    try:
        for module in pkgutil.iter_modules(commands.__path__):
            importlib.import_module(f"{commands.__name__}.{module.name}")
        with one_command():
            app(arguments, prog_name="robot-ql")
    except RobotQLError as error:
        err.print(f"error: {error}")
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED_STATUS)
