import numpy as np
import pytest
from PIL import Image

import robot_ql
from robot_ql import Recipe
from robot_ql.views.rollout import rollout_figure
from robot_ql.views.table import table_figure, world_figure
from robot_ql.views.training import _Stage

TEXTBOOK = {"goal": "3", "reward": "textbook"}


def legend_of(figure):
    (legend,) = figure.legends
    return {text.get_text() for text in legend.get_texts()}


def test_the_animation_goes_from_wandering_on_zeros_to_the_stored_table():
    animation = robot_ql.TrainingAnimation()
    table = robot_ql.train("four_rooms", Recipe(**TEXTBOOK, algorithm="q-learning"), trips=20, watch=animation)
    frames = _Stage(animation._trips, animation._seconds).frames
    (first, _, zeros, _), (last, _, values, _) = frames[0], frames[-1]
    assert not np.nan_to_num(zeros).any()
    moves = [sum(each.state != each.action for each in trip.updates) for trip in (first, last)]
    assert moves[0] > 2 >= moves[1]
    assert values[2, 3] == pytest.approx(
        next(each.after for each in table.updates() if each.trip == last.number and each.reward)
    )


@pytest.mark.parametrize(
    "options",
    [
        "--algorithm dyna-q",
        "--jobs 2",
        "--algorithm sarsa --cells 1.25 --goal b",
        "--task collect",
        "--task collect --algorithm q-learning",
    ],
)
def test_every_kind_of_training_can_be_saved_as_a_gif(cli, ring, tmp_path, options):
    world = ring("charger: {at: [0.3, 1.2], facing_deg: 180}\nrobot: {battery_minutes: 2}")
    result = cli("train", world, "-o", tmp_path / "t.npz", "--trips", 1, "--gif", tmp_path / "t.gif", *options.split())
    assert result.status == 0, result.err
    with Image.open(tmp_path / "t.gif") as gif:
        assert gif.n_frames > 3


def test_the_plan_shows_each_q_value():
    figure = table_figure(robot_ql.train("four_rooms", Recipe(**TEXTBOOK), trips=12))
    texts = [text.get_text() for text in figure.axes[0].texts]
    assert sorted(text for text in texts if len(text) > 1) == [*["320"] * 4, *["400"] * 3, "500", "stay 500"]
    assert {"goal", "best move", "wall"} <= legend_of(figure)


def test_legends_name_what_is_drawn_and_nothing_else(ring):
    world = robot_ql.load_world(ring("keep_out: [{rect: [4.4, 4.4, 5, 5]}]\nsimulation: {doors_open: {a-b: 0}}"))
    assert legend_of(world_figure(world)) == {"start spot", "wall", "keep-out zone", "a door's odds"}
    rollout = robot_ql.run(robot_ql.train(world, trips=0), "a", "d", record=True)
    assert legend_of(rollout_figure(rollout)) == {
        "start spot",
        "wall",
        "keep-out zone",
        "shut door",
        "true path",
        "robot",
    }
