"""Finding a world or robot file by its path, or by the name under which it ships."""

from importlib import resources
from pathlib import Path
from typing import Literal

from robot_ql.errors import InputError, suggest
from robot_ql.inputs import Role, note_input

Kind = Literal["world", "robot"]


def shipped_folder() -> Path:
    return Path(str(resources.files("robot_ql.worlds")))


def shipped(kind: Kind) -> dict[str, Path]:
    folder = shipped_folder() / ("robots" if kind == "robot" else "")
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def locate(kind: Kind, name: str | Path, beside: Path = Path()) -> Path:
    """The file to read, which is noted as an input."""
    path = beside / name
    if not path.is_file():
        known = shipped(kind)
        if str(name) not in known:
            raise InputError(f"{path}: no such file, and no shipped {kind} has this name. {suggest(str(name), known)}")
        path = known[str(name)]
    note_input(path, Role[kind.upper()])
    return path
