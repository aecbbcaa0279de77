import io
import re

import pytest
from PIL import Image

import robot_ql
from robot_ql import Recipe


@pytest.fixture
def world(ring, write_world):
    text = ring("charger: {at: [0.3, 1.2], facing_deg: 180}\nrobot: {battery_minutes: 2}").read_text()
    return robot_ql.load_world(write_world(text.replace("  d: ", '  "<b>$x$": ')))


def check_display(shown, *words):
    html = shown._repr_html_()
    assert len(repr(shown)) < 200
    assert len(html) < 70_000
    assert Image.open(io.BytesIO(shown._repr_png_())).width > 400
    text = re.sub(r'src="[^"]*"', "", html)
    assert "<b>" not in text
    assert [word for word in words if word not in text] == []


def test_a_world_a_rollout_and_an_evaluation_show_as_a_short_table_and_a_picture(world):
    table = robot_ql.train(world, trips=0)
    check_display(world, "4 rooms", "&lt;b&gt;$x$")
    check_display(robot_ql.run(table, "a", "b"), "arrived", "to b by a-b")
    check_display(robot_ql.evaluate(table, trips=2, against=["planner"]), "planner", "mean seconds")


@pytest.mark.parametrize(
    ("recipe", "word"),
    [
        ({}, "minus the seconds"),
        ({"goal": "b", "reward": "textbook"}, "<th>Q</th>"),
        ({"cells": 0.5, "goal": "b"}, "more rows"),
        ({"task": "collect"}, "turns home at"),
        ({"task": "collect", "algorithm": "q-learning"}, "best action"),
    ],
)
def test_so_does_every_kind_of_table(world, recipe, word):
    check_display(robot_ql.train(world, Recipe(**recipe), trips=1), word)
