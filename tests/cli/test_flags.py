import ast
import re
from pathlib import Path

import pytest
import typer

import robot_ql
from robot_ql.cli.app import app
from robot_ql.cli.flags import with_flags

ROOT = Path(robot_ql.__file__).parent
# Arguments of the environments, of `Simulation` and of `policy=`, which no command reaches.
PYTHON_ONLY = [
    "behaviour",
    "lidar-beams",
    "observation",
    "options",
    "policy",
    "seconds",
    "stranded-cost",
    "table",
    "watch",
]


def library_texts():
    for path in ROOT.rglob("*.py"):
        if "cli" not in path.relative_to(ROOT).parts:
            nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            yield from (ast.unparse(node) for node in nodes if isinstance(node, ast.JoinedStr | ast.Constant))


def test_only_the_command_line_names_a_flag():
    """But for whole commands to type, and PyBullet's own options."""
    texts = [text for text in library_texts() if "`robot-ql " not in text and "--width" not in text]
    assert [text for text in texts if re.search(r"[\s('\"]--[a-z]", text) and not text.endswith("--resume`'")] == []


def test_each_setting_that_the_library_names_becomes_a_real_flag(cli):
    cli("--help")
    commands = typer.main.get_command(app).commands.values()
    flags = {
        flag for command in commands for option in command.params for flag in (*option.opts, *option.secondary_opts)
    }
    named = {
        flag for text in library_texts() if "--" not in text for flag in re.findall(r"--[a-z-]+", with_flags(text))
    }
    assert len(named) > 20
    assert named - flags == {f"--{name}" for name in PYTHON_ONLY}


def test_python_callers_read_pythons_names_and_typists_their_flags(cli, tmp_path):
    with pytest.raises(robot_ql.InputError, match="`stay=False` goes with `reward=textbook`"):
        robot_ql.train("four_rooms", robot_ql.Recipe(stay=False))
    assert (
        "--no-stay goes with --reward textbook" in cli("train", "four_rooms", "-o", tmp_path / "t.npz", "--no-stay").err
    )
