"""Directed exploration: training trips begin with the moves that there is most to learn from."""

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.geometry import Pose
from robot_ql.navigation.actions import NO_DOOR
from robot_ql.navigation.goal import Goal
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.routing.transition_model import TransitionModel
from robot_ql.tasks.go.agent import Exploration, GoPolicy
from robot_ql.tasks.task import TrainingTrip

# A look at a door whose odds are wholly unknown is worth about this long a detour.
_BONUS_METRES = 12.0
# Every goal learns from every trip, so in a large building short trips teach as much as long ones.
_NEAREST_GOALS = 12


def exploring_trips(
    routes: RouteMDP,
    transitions: TransitionModel,
    values: dict[int, Floats],
    epsilon: float,
    count: int,
    rng: np.random.Generator,
) -> list[TrainingTrip]:
    """Empty if there is no move to make, as in a building of one room."""
    graph, plan = routes.graph, routes.plan
    bonus = transitions.doubt() * -routes.reward.per_second * _BONUS_METRES / plan.robot.top_speed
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
    trips: list[TrainingTrip] = []
    while len(trips) < count and need.any():
        move = int(need.argmax())
        need[[move] if graph.kind == "rooms" else moves["door"] == moves["door"][move]] *= (
            0.6 if need[move] < 1 else 0.1
        )
        start = Pose(*graph.places[moves["source"][move]].tolist()[1:4])
        distances = np.where(useful[:, move], np.hypot(*(spots - start.point).T), np.inf)
        nearest = np.argsort(distances)[: min(_NEAREST_GOALS, useful[:, move].sum())]
        goal = int(goals[rng.choice(nearest)])
        policy = GoPolicy(routes, {goal: values[goal]}, Exploration(epsilon, bonus, move))
        trips.append(TrainingTrip(policy, start, Goal.in_room(plan, goal)))
    return trips
