"""What counts as a wall, and what is no reward matrix at all."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

from robot_ql.errors import InputError
from robot_ql.textbook.matrix import matrix_of, parse_matrix, read_matrix

MATRICES = Path(__file__).parent / "matrices"
X = np.nan


def test_zeros_that_may_be_walls_must_be_explained(cli):
    warehouse = MATRICES / "zero_wall.txt"
    for command in ("solve", "compare"):
        refused = cli(command, warehouse)
        assert refused.status == 2
        assert "--no-door 0" in refused.err
    assert cli("solve", warehouse, "--no-door", 0, "--start", 0, "--json").json["path"] == list("01234")
    assert cli("solve", warehouse, "--no-door", -1, "--start", 0, "--json").json["path"] == list("04")
    compared = cli("compare", warehouse, "--no-door", 0, "--start", 0, "--seeds", 2, "--max-steps", 4, "--json").json
    assert compared["methods"]["sarsa"]["online_steps"]["mean"] == 4


@pytest.mark.parametrize(
    "text", ["0,1,0\n0,0,100\n0,0,0", "0,1,1,1\n1,0,0,0\n1,0,0,0\n1,0,0,9", "0,-2,0\n-2,0,5\n0,-2,0"]
)
def test_other_patterns_of_zeros_are_ambiguous(text):
    with pytest.raises(InputError, match="no_door=0"):
        parse_matrix(text)


@pytest.mark.parametrize("text", ["0,0,100\n0,0,100\n0,0,100", "0,-5,9\n0,0,9\n0,-5,0", "0,0,0\n0,0,9\n0,0,0"])
def test_pay_for_entering_a_state_is_not_ambiguous(text):
    assert not np.isnan(parse_matrix(text).rewards).any()


@pytest.mark.parametrize(
    ("wall", "no_door"),
    [("0", 0), ("0.0", "0"), ("-999", -999), ("inf", "inf"), ("-1e99", -1e99), ("X", "X"), ("nan", "none")],
)
@pytest.mark.parametrize("form", ["{0},-1\n5,{0}\n", "[[{0}, -1], [5, {0}]]"])
def test_with_another_mark_minus_one_is_a_penalty(form, wall, no_door):
    np.testing.assert_array_equal(parse_matrix(form.format(wall), no_door).rewards, [[X, -1], [5, X]])


def test_doubtful_marks_are_warned_of(cli, tmp_path):
    (tmp_path / "r.txt").write_text("[[-np.inf, -1], [0, 5]]")
    assert "--no-door none" in cli("solve", tmp_path / "r.txt").err
    assert "No cell of the matrix is 7" in cli("solve", tmp_path / "r.txt", "--no-door", 7).err


@pytest.mark.parametrize("kind", [list, np.array, lambda rows: np.array(rows, float)])
def test_a_matrix_from_python(kind):
    matrix = matrix_of(kind([[None, 0, -1], [-np.inf, X, 100], [-2, 0, 0]]))
    np.testing.assert_array_equal(matrix.rewards, [[X, 0, X], [X, X, 100], [-2, 0, 0]])
    assert (matrix.states, matrix.named) == (tuple("012"), False)


@pytest.mark.parametrize(
    "rows",
    [5, [], [1, 2], "ab", [[1, 2]], [[1, "a"], [1, 1]], [[1j]], np.zeros((2, 2, 2)), np.array(1), [[-1]], {1: 2}],
)
def test_bad_values_from_python(rows):
    with pytest.raises(InputError, match="The reward matrix: "):
        matrix_of(rows)


def test_it_is_known_whether_a_file_names_its_states():
    assert read_matrix(MATRICES / "four_nodes.csv").named
    assert not parse_matrix("-1,0\n0,5").named


@pytest.mark.parametrize(
    "text",
    [
        (MATRICES / "state_action.csv").read_text(),
        "state,go,wait\na,0,1\nb,0,1\n",
        "state,go,wait\n0,0,1\n1,0,1\n2,0,1\n",
        ",go,wait\n0,0,1\n1,0,1\n2,0,1\n3,0,1\n",
        "up,down,left,right\n" + "0,-1,0,5\n" * 4,
        "a,0,1\nb,0,1\nc,0,1\n",
        "0,-1\n0,1\n0,1\n",
    ],
)
def test_a_table_of_actions_is_refused(text):
    with pytest.raises(InputError, match="columns must be next states"):
        parse_matrix(text)


@pytest.mark.parametrize(("name", "part"), [("r.xlsx", "a"), ("r.ods", "mimetype"), ("r.csv", "[Content_Types].xml")])
def test_a_workbook_is_to_be_exported(cli, tmp_path, name, part):
    with zipfile.ZipFile(tmp_path / name, "w") as workbook:
        workbook.writestr(part, "")
    (tmp_path / "old.xls").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
    for path in (tmp_path / name, tmp_path / "old.xls"):
        result = cli("solve", path)
        assert result.status == 2
        assert "export as CSV" in result.err


def test_a_world_is_called_one(cli, ring, write_world):
    as_json = write_world('{"rooms": {"a": {"rect": [0, 0, 2, 2]}}}', "a.json")
    for world in (ring(), as_json, "four_rooms"):
        result = cli("solve", world)
        assert result.status == 2
        assert "this is a world" in result.err
