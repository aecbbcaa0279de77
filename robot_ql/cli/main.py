"""The `robot-ql` entry point."""

import importlib
import io
import logging
import pkgutil
import sys
from collections.abc import Sequence

from robot_ql.cli import commands
from robot_ql.cli.app import INTERRUPTED_STATUS, app, err
from robot_ql.cli.flags import with_flags
from robot_ql.errors import RobotQLError
from robot_ql.inputs import one_command


class _Log(logging.Handler):
    """Prints what the library logs on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        err.print("warning: " * (record.levelno >= logging.WARNING) + with_flags(record.getMessage()))


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has every room's letters
    logger, handler = logging.getLogger("robot_ql"), _Log()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        for module in pkgutil.iter_modules(commands.__path__):
            importlib.import_module(f"{commands.__name__}.{module.name}")
        with one_command():
            app(arguments, prog_name="robot-ql")
    except RobotQLError as error:
        err.print(f"error: {with_flags(str(error))}")
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED_STATUS)
    finally:
        logger.removeHandler(handler)
