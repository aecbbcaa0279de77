"""The manual's `sh` and `python` examples run as written, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

import robot_ql

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/commands.md",
        "docs/going.md",
        "docs/q-learning.md",
        "docs/explore.md",
        "docs/collect.md",
        "docs/gymnasium.md",
    ],
)
def test_a_pages_examples_run(cli, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for world in blocks(page, "yaml"):
        Path("flat.yaml").write_text(world)
    commands, programs = "".join(blocks(page, "sh")).splitlines(), blocks(page, "python")
    assert commands or programs
    for command in commands:
        result = cli(*shlex.split(command, comments=True)[1:])
        assert result.status == 0, (command, result.err)
        if page == "README.md" and "--against planner" in command:
            assert "learned against planner: -" in result.out
    for program in programs:
        exec(program, {})


def test_the_example_world_and_robot_can_be_driven(write_world):
    world, robot = blocks("docs/worlds.md", "yaml")
    loaded = robot_ql.load_world(write_world(world)).with_robot(robot_ql.load_robot(write_world(robot, "robot.yaml")))
    assert robot_ql.run(robot_ql.train(loaded, trips=0), "living room", "charger").outcome == "docked"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
