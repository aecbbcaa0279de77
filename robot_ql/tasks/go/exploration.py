"""Directed exploration: training trips begin with the moves that there is most to learn from."""

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.geometry import Pose
from robot_ql.navigation.actions import NO_DOOR
from robot_ql.routing.experience import Experience
from robot_ql.tasks.policies import Errand, GoPolicy

EPSILON = 0.1
# A look at a door whose odds are wholly unknown is worth about this long a detour.
_BONUS_METRES = 12.0
# Every goal learns from every trip, so in a large building short trips teach as much as long ones.
_NEAREST_GOALS = 12


def exploring_policy(experience: Experience, values: dict[int, Floats]) -> GoPolicy:
    routes = experience.routes
    bonus = experience.transitions.doubt() * _BONUS_METRES / experience.plan.robot.top_speed
    # A cell's random move teaches nothing that the room's pace does not.
    epsilon = EPSILON / 5 if routes.graph.kind == "cells" else EPSILON
    return GoPolicy(routes, values, epsilon, np.zeros_like(bonus) if routes.textbook else bonus)


def choose_errands(
    experience: Experience, values: dict[int, Floats], count: int, rng: np.random.Generator
) -> list[Errand]:
    """Empty if there is no move to make, as in a building of one room."""
    graph, plan, transitions = experience.graph, experience.plan, experience.transitions
    goals, moves = np.array(list(values)), graph.moves
    useful = ~np.isnan(np.array(list(values.values())))
    if graph.kind == "rooms":
        need = np.where(transitions.successes > 0, 0.0, 2.0) / (1 + transitions.failures) ** 0.5
        need += 1 / (2 + transitions.successes + transitions.failures)
    else:
        from_start = moves["door"] != NO_DOOR if graph.kind == "cells" else moves["source"] < len(plan.rooms)
        need = np.where(from_start, np.append(transitions.doubt(), 0)[moves["door"]], 0.0)
    need = need * useful.any(axis=0) * rng.uniform(1, 1.2, len(moves))
    spots = np.array([plan.start_spot(goal).point for goal in goals.tolist()])
    errands: list[Errand] = []
    while len(errands) < count and need.any():
        move = int(need.argmax())
        need[[move] if graph.kind == "rooms" else moves["door"] == moves["door"][move]] *= (
            0.6 if need[move] < 1 else 0.1
        )
        start = Pose(*graph.places[moves["source"][move]].tolist()[1:4])
        distances = np.where(useful[:, move], np.hypot(*(spots - start.point).T), np.inf)
        nearest = np.argsort(distances)[: min(_NEAREST_GOALS, useful[:, move].sum())]
        errands.append(Errand(start, int(goals[rng.choice(nearest)]), first_move=move))
    return errands
