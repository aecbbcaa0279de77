"""The options of `train` that choose the algorithm, its rates and its rewards."""

from pathlib import Path
from typing import Annotated, Any

import typer

from robot_ql.learning.algorithms import ALGORITHMS, Q_PLANNING


def _option(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Learning", **settings)


Algorithm = Annotated[
    str | None,
    _option(
        metavar="NAME",
        help=f"{Q_PLANNING}, the default, solves a model of the trips. These make an update with each move: "
        f"{', '.join(ALGORITHMS[:-1])}.",
    ),
]
Alpha = Annotated[float | None, _option(min=0, max=1, help="Step size α. By default 0.5, or 1 for the textbook.")]
Gamma = Annotated[float | None, _option(min=0, max=1, help="Discount γ. By default 1, or 0.8 for the textbook.")]
Epsilon = Annotated[float | None, _option(min=0, max=1, help="Share ε of random moves. By default 0.1.")]
AlphaHalfLife = Annotated[float | None, _option(help="Let α decay: it has halved after this many updates of a move.")]
EpsilonHalfLife = Annotated[float | None, _option(help="Let ε decay: it has halved after this many trips.")]
ExploringStarts = Annotated[
    bool | None, _option(help="Begin trips with each move in turn. On for the textbook, unless --epsilon is given.")
]
TraceDecay = Annotated[float | None, _option("--lambda", "--trace-decay", min=0, max=1, help="λ, for q-lambda.")]
PlanningSteps = Annotated[int | None, _option(min=0, help="Dyna's updates from its model after each move.")]
Levels = Annotated[int | None, _option(min=1, help="Collect, learned move by move: the charge levels. By default 5.")]
Rewards = Annotated[Path | None, _option(metavar="MATRIX", help="A reward matrix whose states are the rooms.")]
