import numpy as np
import pytest

from robot_ql.errors import InputError
from robot_ql.textbook.cells import MAX_STATES
from robot_ql.textbook.matrix import parse_matrix, read_matrix

X = np.nan
REWARDS = [[X, 0.5, X], [-2, X, 100], [X, 0, X]]


@pytest.mark.parametrize(
    ("text", "states"),
    [
        (",A,B,C\nA,-1,0.5,-1\nB,-2,-1,100\nC,-1,0,-1\n", "ABC"),
        ("\ufeffMy rooms;;;\r\n;;;\r\nfrom;A;B;C\r\nA;;0,5;\r\nB;-2;;100\r\nC;;0;\r\n;;;\r\nBy me;;;\r\n", "ABC"),
        ("\tA\tB\tC\nA\t-\t0,5\t-\nB\t−2\t–\t100\nC\t-\t0\t-", "ABC"),
        ("Three rooms\n   A   B   C\nA  -  0.5  -\nB -2    - 100\nC  -    0  -  \n", "ABC"),
        (",C,A,B\nA,-1,-1,0.5\nB,100,-2,-1\nC,-1,-1,0\n", "ABC"),
        (",,,,\n,,A,B,C,\n,A,,0.5,,\n,B,-2,,100,\n,C,,0,,\n", "ABC"),
        ("| | A | B | C |\n|---|---|---|---|\n| A | - | 0.5 | - |\n|B|-2|-|100|\n|C|-|0|-|", "ABC"),
        (",A,B,C,Remarks\nA,－１,0.5,-1,the hall\nB,-2,-1,100,\nC,-1,0,-1,ok\n", "ABC"),  # noqa: RUF001
        ("C,B,A,\n-1,0.5,-1,A\n100,-1,-2,B\n-1,0,-1,C\n", "ABC"),
        ("[[-1, 0.5, -1]\n [-2, -1, 100]\n [-1, 0, -1]]", "012"),
        ("TO,a,b,c\nA,-1,0.5,-1\nB,-2,-1,100\nC,-1,0,-1\n", "ABC"),
        ("A,B,C\n-1,0.5,-1\n-2,-1,100\n-1,0,-1\n", "ABC"),
        ("A,-1,0.5,-1\nB,-2,-1,100\nC,-1,0,-1\n", "ABC"),
        (",1,2,3\n1,,0.5,\n2,-2,,100\n3,,0,\n", "123"),
        (",7,9,8\n7,-1,0.5,-1\n9,-2,-1,100\n8,-1,0,-1\n", "798"),
        ("0,1,2\n-1,0.5,-1\n-2,-1,100\n-1,0,-1\n", "012"),
        ("Rewards, by room\n,0.5,\n-2,,100\n,0,\n", "012"),
        ("-1,0.5,-1,\n\n-2,-1,100,\n\n-1,0,-1,\n", "012"),
        ("-1 0,5 -1\n-2,0 -1 100\n-1 0 -1,0\n", "012"),
        ("sep=;\n-1,000;0,500;-1,000\n-2,000;-1,000;100,000\n-1,000;0,000;-1,000\n", "012"),
        ("# saved by NumPy\n-1.0e+00 5.0e-01 nan\n-2.0e+00 -inf 1.0e+02\n-1.0e+00 0.0e+00 -1.0e+00\n", "012"),
        ("R = np.array([[-1, 0.5, -1],\n   [-2, -1, 100],\n   [-1, 0, -1]])\n", "012"),
        ("[[ -1.   0.5  -1. ]\n [ -2.  -1.  100. ]\n [ -1.   0.   -1. ]]", "012"),
    ],
)
def test_a_matrix_reads_the_same_however_it_was_saved(tmp_path, text, states):
    (tmp_path / "r.csv").write_bytes(text.encode())
    matrix = read_matrix(tmp_path / "r.csv")
    assert matrix.states == tuple(states)
    np.testing.assert_array_equal(matrix.rewards, REWARDS)


@pytest.mark.parametrize(
    ("text", "states", "rewards"),
    [
        (",5\n,\n", ("0", "1"), [[X, 5], [X, X]]),
        (",A,B\nA,,5\nB,,\n", ("A", "B"), [[X, 5], [X, X]]),
        (",0.0,1.0\n0.0,,5\n1.0,0,0\n", ("0.0", "1.0"), [[X, 5], [0, 0]]),
        ("-1,0\n0,100\n", ("0", "1"), [[X, 0], [0, 100]]),
        (",-2,-5\n-2,,-3\n-5,-3,\n", ("0", "1", "2"), [[X, -2, -5], [-2, X, -3], [-5, -3, X]]),
        (',"Kök, big",NA\n"Kök, big",0,1\nNA,2,3\n', ("Kök, big", "NA"), [[0, 1], [2, 3]]),
        ("0,5;1.000\n1 000;1.000,5\n", ("0", "1"), [[0.5, 1000], [1000, 1000.5]]),
    ],
)
def test_dead_ends_symmetry_odd_names_and_thousands(text, states, rewards):
    matrix = parse_matrix(text)
    assert matrix.states == states
    np.testing.assert_array_equal(matrix.rewards, rewards)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no rewards"),
        (",A,B\nA,0,1OO\nB,0,0\n", "line 2, column 'B': '1OO' is not a number"),
        ("1OO,0,0\n0,0,0\n0,0,0\n", "line 1, column '0': '1OO' is not a number"),
        (",A,B\nA,0\nB,0,0\n", "line 2 has 1 cells for 2 states"),
        (",A,B\nA,0,0,5\nB,0,0\n", "line 2 has 3 cells for 2 states"),
        (",Hall,Den\nHall,0,0\nDem,0,0\n", "line 3: the row 'Dem' has no column.*Did you mean 'Den'"),
        (",A,B,C\nA,0,0,0\nB,0,0,0\n", "the column 'C' has no row"),
        (",A,B\nA,0,0\nB,0,0\nC,0,0\n", "line 4: the row 'C' has no column"),
        (",A,A\nA,0,0\nA,0,0\n", "2 states are called 'A'"),
        ("0,0,5\n0,0,5\n", "2 rows of 3 cells"),
        ("0;1.000\n0;0\n", "'1.000' is ambiguous"),
        (",2,5\n2,,3\n5,3,\n", "could be rewards or the states' names"),
        (",0,1,9\n0,0,0,0\n1,0,0,0\n2,0,0,0\n", "could be rewards or the states' names"),
        ("-1,-1\n-1,-1\n", "0 legal moves"),
        ("0,1e99\n0,0\n", "beyond the limit"),
        pytest.param("0,0\n" * 2 * MAX_STATES, "The limit is 2,000 states", id="too many states"),
        pytest.param(("0," * 400 + "\n") * 400, "160,000 legal moves", id="too many moves"),
    ],
)
def test_a_bad_matrix_is_refused_with_its_place(tmp_path, text, message):
    (tmp_path / "r.csv").write_text(text)
    with pytest.raises(InputError, match=rf"r\.csv: .*{message}"):
        read_matrix(tmp_path / "r.csv")
