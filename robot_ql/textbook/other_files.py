"""Recognising the files that get taken for a reward matrix, to say what they are."""

import re
from contextlib import suppress
from pathlib import Path

from robot_ql.errors import InputError

IS_A_WORLD = "this is a world, not a reward matrix. A robot learns a world with `robot-ql train`."

_SPREADSHEET = "is a spreadsheet in its program's own format. Open it there and export as CSV (UTF-8)."
_SIGNATURES = {
    rb"(?s)PK\x03\x04.{26}[\w/]+\.npy": "is a trained table or a NumPy archive. `robot-ql show` prints a table.",
    rb"(?s)PK\x03\x04.*(Content_Types|xl/|_rels|docProps|opendocument|Index/)|\xd0\xcf\x11\xe0": _SPREADSHEET,
    rb"(?s)<\?xml.*office:spreadsheet": _SPREADSHEET,
    rb"\x93NUMPY": "is a binary NumPy array. Save it as text, with numpy.savetxt.",
    rb"MATLAB \d\.\d MAT": "is a binary MATLAB file. Export as CSV, with writematrix.",
    rb"\x89PNG|\xff\xd8\xff|%PDF": "is a picture or a PDF. Type the matrix into a CSV file.",
}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")
_WORLD = re.compile(r"""(?mi)^["']?rooms["']?:[ \t]*+(?:[{#]|$)(?!\s*+[-\d\[,])|[{,]\s*+"rooms"\s*+:\s*+\{""")
_HEAD_BYTES = 4096


def check_not_binary(path: Path) -> None:
    head = b""
    with suppress(OSError):  # reading the text reports it
        if path.is_file():  # a pipe can be read only once
            with path.open("rb") as file:
                head = file.read(_HEAD_BYTES)
    if path.suffix.lower() in _WORKBOOKS and (head.startswith(b"PK") or b"\0" in head):
        raise InputError(f"{path}: {_SPREADSHEET}")
    for signature, what in _SIGNATURES.items():
        if re.match(signature, head):
            raise InputError(f"{path}: {what}")


def check_not_a_world(text: str) -> None:
    if _WORLD.search(text) and re.search(r"\b(rect|polygon|circle|at|map)[\"']?:", text):
        raise InputError(IS_A_WORLD)
