"""An upper bound on the pieces that a collect mission brings home on average, by search on the true figures.

It is for a robot that sweeps and crosses rooms as ours does, and may break off only its last sweep. That robot is told
each room's mean rubbish, the mission's shut doors and its true charge, and docks with nothing left.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.experiments.expected_pieces import MissionResult, expected_pieces, rubbish_map
from robot_ql.experiments.metrics import mean_figures, paired_difference
from robot_ql.experiments.mission_search import MissionSearch
from robot_ql.experiments.sim_trial import Trial
from robot_ql.experiments.survey import survey
from robot_ql.floorplan.world import World

BOUND = "bound"
MOST_ROOMS, MOST_DOORS = 10, 13


def check_searchable(world: World) -> None:
    rooms, doors = len(world.plan.rooms), len(world.plan.doors)
    if rooms > MOST_ROOMS or doors > MOST_DOORS:
        raise InputError(
            f"`against=`: '{BOUND}' searches every order of the rooms, and takes at most {MOST_ROOMS} rooms and "
            f"{MOST_DOORS} doors. {world.plan.source} has {rooms} and {doors}. Leave it out, or use a smaller world."
        )


def score_bound(
    world: World, trials: Sequence[Trial], learned: Sequence[MissionResult]
) -> tuple[dict[str, Any], Floats]:
    """The bound's figures, and the pieces that its best missions would get from these missions' own rubbish."""
    legs, cells = survey(world), rubbish_map(world)
    reserve = float(np.mean([result.charge_left for result in learned]))
    search, keeping_reserve = MissionSearch(legs), MissionSearch(legs, 1 - reserve)
    best = {shut: search.best(shut) for shut in {trial.shut_doors for trial in trials}}
    with_reserve = {shut: keeping_reserve.best(shut).pieces for shut in best}
    missions = [best[trial.shut_doors] for trial in trials]
    counted = np.array([cells.count(ours.rubbish, each.cells) for ours, each in zip(learned, missions, strict=True)])
    expected, ours = np.array([each.pieces for each in missions]), expected_pieces(learned)
    usual = best[Counter(trial.shut_doors for trial in trials).most_common(1)[0][0]]
    figures = mean_figures("pieces", counted) | mean_figures("expected_pieces", expected)
    figures |= {
        "learned_minus_this_expected": paired_difference(ours, expected),
        "learned_share": float(ours.sum() / expected.sum()) if expected.any() else None,
        "learned_reserve": reserve,
        "mean_expected_pieces_with_reserve": float(np.mean([with_reserve[trial.shut_doors] for trial in trials])),
        "usual_sweeps": {world.plan.rooms[room]: round(share, 2) for room, share in usual.sweeps.items()},
    }
    return figures, counted.astype(float)
