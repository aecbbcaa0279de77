"""The names of the algorithms. Importing this does not load Numba."""

import re

from robot_ql.errors import InputError, suggest

ALGORITHMS = (
    "q-learning",
    "sarsa",
    "expected-sarsa",
    "double-q",
    "q-lambda",
    "dyna-q",
    "dyna-q+",
    "prioritized-sweeping",
    "value-iteration",
)
Q_PLANNING = "q-planning"
"""The robot's default: expected updates on a model of its trips. The others need no model, or make their own."""
ON_POLICY = ("sarsa", "expected-sarsa")
PLANNERS = ("dyna-q", "dyna-q+", "prioritized-sweeping")

_SYNONYMS = {"λ": "lambda", "+": "plus", "prioritised": "prioritized", "learning": "", "watkinss": "watkins"}
_SHORT_FORMS = {"dyna": "dyna-q", "dynaplus": "dyna-q+", "watkinsq": "q-lambda", "watkinsqlambda": "q-lambda"}


def algorithm_named(name: str) -> str:
    """The entry of `ALGORITHMS` that a spelling such as `Q(λ)` or `dyna_q_plus` means."""
    known = {_essence(each): each for each in ALGORITHMS} | _SHORT_FORMS
    if _essence(name) not in known:
        raise InputError(f"There is no algorithm '{name}'. {suggest(name, ALGORITHMS)}")
    return known[_essence(name)]


def robot_algorithm_named(name: str) -> str:
    """The same for a robot's table. On a learned model, Q-planning's sweeps are value iteration's."""
    if _essence(name) in map(_essence, (Q_PLANNING, "value-iteration")):
        return Q_PLANNING
    try:
        return algorithm_named(name)
    except InputError:
        raise InputError(f"There is no algorithm '{name}'. {suggest(name, (Q_PLANNING, *ALGORITHMS[:-1]))}") from None


def _essence(name: str) -> str:
    letters = re.sub(r"[^\w+]|_", "", name.casefold())
    for word, replacement in _SYNONYMS.items():
        letters = letters.replace(word, replacement)
    return letters
