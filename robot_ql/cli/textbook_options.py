"""The options that `solve` and `compare` share."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from robot_ql.errors import InputError
from robot_ql.learning.algorithms import ALGORITHMS, PLANNERS, algorithm_named

if TYPE_CHECKING:
    from robot_ql.textbook.exercise import Exercise

Item = TypeVar("Item")

_STEPPING = tuple(each for each in ALGORITHMS if each != "value-iteration")
_WITH_ALPHA = tuple(each for each in _STEPPING if each != "prioritized-sweeping")
_USED_BY = {
    **dict.fromkeys(("--alpha", "--alpha-half-life"), _WITH_ALPHA),
    **dict.fromkeys(("--epsilon", "--epsilon-half-life", "--episodes", "--max-steps", "--png", "--gif"), _STEPPING),
    "--lambda": ("q-lambda",),
    "--planning-steps": PLANNERS,
    "--bonus": ("dyna-q+",),
}

Source = Annotated[
    str,
    typer.Argument(
        metavar="MATRIX|NAME",
        help="A reward matrix file, or six_rooms, four_nodes, recycling_robot, cliff or dyna_maze.",
    ),
]
Goal = Annotated[str | None, typer.Option(help="Where episodes end. By default, the state that pays most.")]
TerminalGoal = Annotated[
    bool, typer.Option("--terminal-goal", help="Make the goal worth 0, rather than bootstrap through it.")
]
AlphaHalfLife = Annotated[
    float | None, typer.Option(help="Let α decay: it has halved after this many updates of a move.")
]
EpsilonHalfLife = Annotated[float | None, typer.Option(help="Let ε decay: it has halved after this many episodes.")]
Bonus = Annotated[float | None, typer.Option(help="Exploration bonus κ, for dyna-q+. By default 0.001.")]
NoDoor = Annotated[
    str | None,
    typer.Option(metavar="VALUE", help="What marks a wall in the matrix, such as 0. Then -1 is an ordinary penalty."),
]
Recycling = Annotated[
    str | None,
    typer.Option(
        metavar="HIGH,LOW,WAIT",
        help="For recycling_robot: the stay-high and stay-low chances and the pay for waiting (0.8,0.4,1).",
    ),
]


def chosen_exercises(
    source: str,
    goal: str | None,
    start: str | None,
    gammas: Sequence[float],
    terminal_goal: bool,
    recycling: str | None,
    no_door: str | None,
) -> list["Exercise"]:
    """One for each γ, or one with the problem's own if none is given."""
    from robot_ql.textbook.named import load_exercises, recycling_robot

    exercises = load_exercises(source, gammas or [None], goal=goal, terminal_goal=terminal_goal, no_door=no_door)
    if recycling is not None:
        figures = listed([recycling], float, "--recycling")
        if exercises[0].name != "recycling_robot" or len(figures) != 3:
            raise InputError("--recycling is for recycling_robot, and takes three numbers such as 0.8,0.4,1.")
        stay_high, stay_low, wait_pay = figures
        exercises = [recycling_robot(stay_high, stay_low, wait_pay, each.gamma) for each in exercises]
    return [each if start is None else each.starting_at(start) for each in exercises]


def check_used(options: Mapping[str, object], algorithms: Sequence[str]) -> None:
    """Refuse an option that was given, if none of these algorithms has a use for it."""
    names = dict.fromkeys(map(algorithm_named, algorithms))
    for flag, value in options.items():
        if value is not None and names.keys().isdisjoint(_USED_BY[flag]):
            raise InputError(
                f"{flag} would have no effect on {' or '.join(names)}. "
                f"Leave it out, or give --algorithm one of: {', '.join(_USED_BY[flag])}."
            )


def listed(given: list[str] | None, convert: Callable[[str], Item], option: str) -> list[Item]:
    """The values of an option that may be repeated, or hold several with commas between them."""
    try:
        return [convert(item.strip()) for text in given or [] for item in text.split(",")]
    except ValueError:
        kind = "whole numbers" if convert is int else "numbers"
        raise InputError(f"{option} {' '.join(given or [])}: give {kind}, with commas between them.") from None
