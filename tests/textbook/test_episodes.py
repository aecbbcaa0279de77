"""Learning by the book's episodes, and the pictures of it."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageSequence

from robot_ql.textbook.exercise import matrix_exercise
from robot_ql.textbook.matrix import matrix_of
from robot_ql.textbook.named import load_exercise
from robot_ql.textbook.solving import solve
from robot_ql.views import table_history
from robot_ql.views.q_grid import QGrid
from robot_ql.views.q_heatmap import QHeatmap


def test_enough_episodes_give_the_books_table(cli):
    result = cli("solve", "six_rooms", "--episodes", 5000, "--start", "C", "--json").json
    assert (result["episodes"], result["converged"], result["path"]) == (5000, True, list("CDBF"))
    assert result["q"]["D"] == {"B": 400, "C": 256, "E": 400}


@pytest.mark.parametrize("seed", range(5))
def test_an_episode_runs_until_it_first_enters_the_goal(cli, seed):
    q = cli("solve", "dyna_maze", "--episodes", 1, "--seed", seed, "--json").json["q"]
    assert {(state, move) for state in q for move in q[state] if q[state][move]} == {("r1c8", "up")}


def test_on_a_grid_episodes_begin_at_the_start(cli):
    result = cli("solve", "cliff", "--episodes", 50, "--max-steps", 1, "--json").json
    assert (result["updates"], result["cut_short"]) == (50, 50)
    assert [state for state, row in result["q"].items() if any(row.values())] == ["r3c0"]


def test_an_episode_that_cannot_end_is_cut_short(cli, tmp_path):
    (tmp_path / "r.csv").write_text(",A,B,C\nA,0,,\nB,0,,100\nC,,,\n")
    assert "of the episodes ran to the limit of 900 steps" in cli("solve", tmp_path / "r.csv", "--episodes", 9).out


def test_each_snapshot_is_the_table_after_its_episodes():
    exercise = load_exercise("six_rooms")
    history = solve(exercise, episodes=100_000, record=True).history
    assert [each.episodes for each in history[:40]] == list(range(40))
    assert (history[-1].episodes, len(history) < 200) == (100_000, True)
    for snapshot in history[:60:7]:
        np.testing.assert_array_equal(snapshot.q, solve(exercise, episodes=snapshot.episodes).q)


@pytest.mark.parametrize(
    "arguments",
    [
        ["six_rooms", "--episodes", 8],
        ["six_rooms", "--steps", "B,F", "--steps", "D,B,F"],
        ["recycling_robot", "--updates", 70],
        ["dyna_maze", "--episodes", 4],
    ],
)
def test_pictures_show_the_table_changing_and_change_nothing(cli, tmp_path, arguments):
    png, gif = tmp_path / "q.png", tmp_path / "q.gif"
    assert cli("solve", *arguments, "--png", png, "--gif", gif, "--json") == cli("solve", *arguments, "--json")
    with Image.open(png) as picture, Image.open(gif) as animation:
        assert (picture.format, animation.format) == ("PNG", "GIF")
        first, *_, last = (np.array(image.convert("RGB")) for image in ImageSequence.Iterator(animation))
    assert (first != last).any(axis=2).mean() > 0.01


def test_a_picture_never_replaces_the_matrix(cli, tmp_path):
    (tmp_path / "r.csv").write_text("-1,5\n0,-1\n")
    assert cli("solve", tmp_path / "r.csv", "--gif", tmp_path / "r.csv").status == 2
    assert (tmp_path / "r.csv").read_text() == "-1,5\n0,-1\n"


def test_a_long_run_is_drawn_in_six_stages_with_a_key(monkeypatch):
    drawn = []
    monkeypatch.setattr(table_history, "save_png", lambda figure, path: drawn.append(figure))
    exercise = matrix_exercise(matrix_of({"$a": {"b": 1}, "b": {"$a": 0}}))
    table_history.save_history_picture(exercise, solve(exercise, episodes=50_000, record=True).history, "", "")
    *panels, colour_bar = drawn[0].axes
    episodes = [int(axes.get_title().split()[1].replace(",", "")) for axes in panels]
    assert (len(set(episodes)), episodes[0], episodes[-1]) == (6, 1, 50_000)
    assert episodes[-2] < 100
    assert (colour_bar.get_ylabel(), len(drawn[0].legends)) == ("Q value", 1)


def test_a_grids_path_and_values_are_drawn_in_their_cells():
    exercise = load_exercise("cliff")
    axes = Figure().subplots()
    grid = QGrid(axes, exercise, (-14, 0))
    grid.show(solve(exercise).q)
    assert grid.image.get_array()[3, 0] == -13
    assert axes.lines[0].get_xydata().tolist() == [[0, 3], *([column, 2] for column in range(12)), [11, 3]]


def test_a_lone_value_still_shows_in_a_large_heat_map():
    names, values = list(map(str, range(900))), np.full((900, 900), np.nan)
    values[899, 1] = 7
    heatmap = QHeatmap(Figure().subplots(), names, names, (0, 7))
    heatmap.show(values, (899, 1))
    assert heatmap.image.get_array()[-1, 0] == 7
    assert heatmap.image.get_array().count() == 1
