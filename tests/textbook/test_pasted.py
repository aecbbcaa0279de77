import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robot_ql.errors import InputError
from robot_ql.textbook.matrix import parse_matrix

X = np.nan
REWARDS = [[X, 0.5, X], [-2, X, 100], [X, 0, X]]
ROWS = "[[-1, 0.5, -1],\n [-2, -1, 100],\n [-1, 0, -1]]"
FLAT, BY_COLUMN = "-1, 0.5, -1,\n -2, -1, 100,\n -1, 0, -1", "-1, -2, NA, 0.5, -Inf, 0, -1, 100, -1"
BRACES = ROWS.replace("[", "{").replace("]", "}")
PRINTED = str(np.array([[-1, 0.5, -1], [-2, -1, 100], [-1, 0, -np.inf]]))
FORMS = [
    f"import numpy as np\n# it's [the] matrix\nR = np.matrix({ROWS})\nQ = np.matrix(np.zeros([3, 3]))\nprint Q\n",
    f'"""Rooms\n[[1, 2]]"""\nclass A:\n    def f(self):\n        self.r = np.asarray({ROWS}, float).copy()\n',
    f"def rewards():\n    return torch.tensor({ROWS}, dtype=torch.float32)\n",
    f"Here's mine (from class):\n```python\nm: list[list[float]] = {ROWS}\nedges = [(0, 1), (1, 2), (2, 1)]\n```",
    f"Q = [[0, 0], [0, 0]]; R = {ROWS}\nR = np.array(R)\nfor s in range(3):\n    r = R[s, 0]\n    Q[s][0] = R[s].max()",
    f"R = \\\n{ROWS}",
    f"np.array({ROWS}, dtype=float)",
    ROWS.replace("[", "(").replace("]", ")"),
    ROWS.replace("-", "−").replace(" ", "\u00a0"),
    ROWS.replace("-1", "null"),
    ">>> m = np.array(" + ROWS.replace("\n", "\n... ") + f")\n>>> m\narray({ROWS})\n>>> print(m * 1)\n",
    "In [1]: R = " + ROWS.replace("\n", "\n   ...: ") + f"\n\nIn [2]: R\nOut[2]: \nmatrix({ROWS})",
    "W, GOAL = 0, 0\nX = -1\nGOAL = 1e2\nR = [[X, .5, X], [-2, X, +GOAL], [X, 0, X],]",
    "[[float('-inf'), 0.5, -math.inf], [-2, np.nan, np.float64(100)], [-float(\"inf\"), 0, np.NINF]]",
    "[np.array([-1, 0.5, '-']), np.array([-2, None, 100]), np.array([-inf, 0, nan])]",
    f"R = np.array([{FLAT}]).reshape(3, -1)",
    "R = np.array([[-1, -2, -1], [0.5, -1, 0], [-1, 100, -1]]).T",
    "R = np.matrix('-1 0.5 -1; -2 -1 100; -1 0 -1')",
    PRINTED,
    f"Reward matrix:\n{PRINTED}\nDone",
    "[[-1 0.5\n  -1]\n [-2 -1\n  100]\n [-1 0\n  -1]]",
    "[-1, 0.5, -1],\n[-2, -1, 100],\n[-1, 0, -1]",
    "clear;\nR = [-Inf 0.5 NaN % porch, [a]\n -2 -1 ...\n 100\n -1 0 -1]; % done\nq = zeros(size(R));",
    "clc; R = [-1 0.5 -1; -2 -1 100; -1 0 -1];",
    ">> R = [-1 -2 -1; 0.5 -1 0; -1 100 -1]'",
    "R =\n\n  -1.0000  0.5000  -Inf\n  -2.0000  -1.0000  100.0000\n  -1.0000  0  -1.0000\n",
    f"R <- matrix(c({BY_COLUMN}), nrow = 3)",
    f"R <- matrix(data = c({BY_COLUMN}), ncol = 3, byrow = FALSE)",
    "> R <- matrix(c(" + FLAT.replace("\n", "\n+ ") + "), 3, 3, T)",
    f"R <- t(matrix(c({FLAT}), 3))",
    "R <- rbind(c(-1, 0.5, -1), c(-2, -1, 100), c(-1, 0, -1))",
    f"class Q {{\n  // it's R\n  static final double R[][] = new double[][]\n  {BRACES};\n  void f() {{ g(); }}\n}}",
    f"#include <math.h>\nfloat R[3][3] = /* rooms */ {BRACES.replace('0.5', '0.5f').replace('-1,', '-INFINITY,')};",
    "const R = " + ROWS.replace(",\n", ", // room\n") + ";",
]


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parent / "matrices/pasted").iterdir()), ids=lambda path: path.stem
)
def test_a_pasted_corridor_is_walked(cli, path):
    assert cli("solve", path, "--start", 0, "--json").json["path"] == list("0123")


@pytest.mark.parametrize("text", FORMS, ids=range(len(FORMS)))
def test_a_matrix_reads_the_same_in_any_language(text):
    matrix = parse_matrix(text)
    assert (matrix.states, matrix.named) == (tuple("012"), False)
    np.testing.assert_array_equal(matrix.rewards, REWARDS)


@pytest.mark.parametrize(
    "text",
    [
        "R = {'A': {'B': 0.5},\n 'B': {'A': -2, 'C': 100}, 'C': {'B': 0, 'C': -1}}",
        '{\n "A": {"B": 0.5},\n "B": {"A": -2, "C": 100},\n "C": {"B": 0}\n}',
        f"rooms = ['A', 'B', 'C']\nR = pd.DataFrame({ROWS}, index=rooms, columns=rooms)",
        f'R <- matrix(c({BY_COLUMN}), 3, dimnames = list(c("A", "B", "C"), NULL))',
        "Rewards [points] (see ((notes))\n,A,B,C\nA,-1,0.5,-1\nB,-2,-1,100\nC,-1,0,-1\n",
    ],
)
def test_names_are_kept(text):
    matrix = parse_matrix(text)
    assert (matrix.states, matrix.named) == (tuple("ABC"), True)
    np.testing.assert_array_equal(matrix.rewards, REWARDS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("R = [[-1, 0],\n [0, goal]]", "line 2: 'goal' is not a plain value"),
        ("R = [[-1, 0],\r [0, prize]]", "line 2: 'prize' is not a plain value"),
        (f"R = np.array({ROWS}) * 10", "is not a plain value"),
        (f"R = {ROWS}\nR[1][2] = 5", "line 4 changes R"),
        (f"R = {ROWS}\nR[R == 0] = 5\nR = np.array(R)", "line 4 changes R"),
        (f"R = {ROWS}\nR *= 2", "line 4 changes R"),
        (f"doors = {ROWS}\nR = np.where(doors, 0, -1)", "line 4: .* is not a plain value"),
        ("R = [-1 0; 0 -1];\nR(1, 2) = 100;", "line 2 changes R"),
        (f"a = {ROWS}\nb = [[0, 1], [1, 0]]", "lines 1 and 4 each hold a matrix"),
        (f"R = {ROWS}\nR = [[0, 1], [1, 0]]", "each hold a matrix"),
        ("R = [[-1, 0],\n [0, 100]", "line 1 cannot be read"),
        ("R = [[-1, 0],\n [0]]", "row 1 has 1 cells for 2 states"),
        ("R = [[-1, 0], [0, 5], [0, 0]]", "columns must be next states"),
        ("R = {'a': {'up': 0, 'down': 1}, 'b': {'up': 0}}", "columns must be next states"),
        ("[[[0, 1]]]", "a list is not a number"),
        ("[[-1, np.inf], [0, 0]]", "no_door=inf"),
        ("[[-1, 1" + "0" * 400 + "], [0, 0]]", "too large"),
        (str(np.zeros((99, 99))), "printing left out"),
        (repr(np.zeros((99, 99))), "printing left out"),
    ],
    ids=lambda text: text[:30],
)
def test_what_cannot_be_known_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_matrix(text)


def test_code_is_never_run(tmp_path):
    touch = f"open({str(tmp_path / 'ran')!r}, 'w')"
    assert parse_matrix(f"{touch}\nfile = {touch}\nR = {ROWS}").rewards[1, 2] == 100
    with pytest.raises(InputError, match="never run"):
        parse_matrix(f"R = [[0, {touch}], [0, 0]]")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("count", [5_000, 100_000, 1_000_000])
@pytest.mark.parametrize(
    "piece", ["[", "{", "(", "-", "1+", "[1],", "a.", "[ ", " ", "a ", "\n", "/*", "{1},", "[1 1]"]
)
def test_absurd_code_is_refused_quickly(piece, count):
    began = time.process_time()
    with pytest.raises(InputError):
        parse_matrix(f"R = [[{piece * count}1, x]]")
    assert time.process_time() - began < 10


def test_a_large_array_of_plain_numbers_is_read():
    rewards = np.eye(500, k=1, dtype=int) * 6 - 1
    matrix = parse_matrix(f"R = np.array({rewards.tolist()})")
    np.testing.assert_array_equal(np.nan_to_num(matrix.rewards, nan=-1), rewards)


@given(st.sampled_from(FORMS), st.integers(0, 200), st.integers(0, 4), st.text("[](){},;:=-'\"\n .1T\0é", max_size=3))
def test_damaged_code_is_read_or_refused(text, at, lost, added):
    try:
        matrix = parse_matrix(text[: at % len(text)] + added + text[at % len(text) + lost :])
    except InputError:
        return
    assert matrix.rewards.shape == (len(matrix.states),) * 2
