"""A trace that is on disk line by line, and so survives whatever ends the program."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from robot_ql.errors import InputError
from robot_ql.inputs import note_output


@contextmanager
def live_trace(path: Path) -> Iterator[Callable[[bytes], None]]:
    def cannot_write(error: OSError) -> InputError:
        return InputError(f"{path}: cannot be written: {error.strerror}. Give --trace another file.")

    def write(line: bytes) -> None:
        try:
            file.write(line)
        except OSError as error:
            raise cannot_write(error) from None

    note_output(path)
    try:
        file = path.open("wb", buffering=0)
    except OSError as error:
        raise cannot_write(error) from None
    with file:
        yield write
