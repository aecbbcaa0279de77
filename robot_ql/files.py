"""Reading users' text files, and writing files so that a failure loses nothing."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from robot_ql.errors import InputError
from robot_ql.inputs import Role, note_input, note_output, real_path


def read_text(path: Path, max_bytes: int) -> str:
    """A UTF-8 file's text, with or without a byte-order mark."""
    note_input(path)
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path}: larger than the limit of {max_bytes / 1e6:g} MB for such a file.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None


def check_writable(path: Path) -> None:
    """Refuse an output path before the work that would fill it is done."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Give a file name.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist. Create it first.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: no permission to write in {path.parent}. Choose another folder.")


def free_name(path: Path) -> Path:
    """`path` if nothing is there, or else the same with the first number that is free."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return path if not path.exists() else next(each for each in numbered if not each.exists())


@contextmanager
def atomic_write(path: Path, updates: Role | None = None) -> Iterator[BinaryIO]:
    """A file that replaces `path` only once it is complete. It replaces no input, but one whose role it `updates`."""
    check_writable(path)
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is a device or a pipe. Give the name of an ordinary file.")
    note_output(path, updates)
    target = real_path(path)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def live_write(path: Path) -> Iterator[Callable[[bytes], None]]:
    """Each write goes straight to the file, so what is written survives whatever ends the program."""

    def cannot_write(error: OSError) -> InputError:
        return InputError(f"{path}: cannot be written: {error.strerror}. Give another file.")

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
