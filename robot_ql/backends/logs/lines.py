"""The text of a log file, plain or compressed, in blocks of whole lines."""

import bz2
import gzip
import io
import logging
import zlib
from collections.abc import Iterator
from pathlib import Path

from robot_ql.errors import InputError

MAX_BYTES, MAX_UNPACKED_BYTES, MAX_LINE_BYTES = 1_000_000_000, 300_000_000, 1_000_000
_log = logging.getLogger(__name__)


def blocks_of(path: Path) -> Iterator[bytes]:
    """Only the last block may end without a newline. A compressed file that was cut short gives what it has."""
    try:
        check_bytes(path, path.stat().st_size)
        with path.open("rb") as raw, _unpacked(raw) as file:
            total, rest = 0, b""
            while block := _next_block(path, file):
                total += len(block)
                check_bytes(path, total, MAX_BYTES if file is raw else MAX_UNPACKED_BYTES)
                text = rest + block
                end = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
                if text.endswith(b"\r"):  # its line feed may be in the next block
                    end = max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
                rest = text[end:]
                if len(rest) > MAX_LINE_BYTES:
                    raise InputError(f"{path}: has a line of over {MAX_LINE_BYTES // 10**6} MB, so it is not a log.")
                if end:
                    yield text[:end]
            if rest:
                yield rest
    except (OSError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or f"{error}. Copy or compress it again"
        raise InputError(f"{path}: cannot be read: {reason}.") from None


def _unpacked(raw: io.BufferedReader) -> io.BufferedIOBase:
    """By the first bytes and not the name, since a browser may unpack a download and keep its name."""
    magic = raw.peek(3)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=raw)
    return bz2.BZ2File(raw) if magic.startswith(b"BZh") else raw


def _next_block(path: Path, file: io.BufferedIOBase) -> bytes:
    try:
        return file.read1(MAX_LINE_BYTES)
    except EOFError:
        _log.warning("%s: is cut short. Only what comes before the cut is used.", path)
        return b""


def check_bytes(path: Path, size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise InputError(f"{path}: holds more than the limit of {limit / 1e6:,g} MB. Cut it into shorter logs.")
