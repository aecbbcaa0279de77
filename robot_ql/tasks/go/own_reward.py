"""A user's reward function or matrix, in the terms of a graph's moves."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.navigation.actions import NO_DOOR
from robot_ql.routing.graph import Graph
from robot_ql.routing.rewards import Move, RewardFunction
from robot_ql.routing.route_mdp import RouteMDP


def ask(
    function: RewardFunction, routes: RouteMDP, goal: int, move: int, next_place: int, seconds: float, blocked: bool
) -> float:
    """What the function pays for a move that has ended in this way."""
    plan, graph = routes.plan, routes.graph
    door, (next_room, *_, inside) = int(graph.moves["door"][move]), graph.places[next_place].tolist()
    told = Move(
        plan.rooms[graph.move_rooms[move]],
        plan.rooms[next_room],
        None if door == NO_DOOR else plan.doors[door].name,
        plan.rooms[goal],
        float(seconds),
        blocked,
        next_room == goal and inside,
    )
    reward = function(told)
    if not isinstance(reward, Real | np.bool_) or not math.isfinite(reward):
        raise InputError(f"`reward=`: gave {reward!r} for {told}. It must return a finite number for every move.")
    return float(reward)


def tabulate(function: RewardFunction, routes: RouteMDP, goals: Sequence[int]) -> Floats:
    """By goal, whether the move is blocked, and move: what it pays if it takes its usual time."""
    moves, estimates = routes.graph.moves, routes.estimates
    rewards = np.zeros((len(goals), 2, len(moves)))
    for row, goal in enumerate(goals):
        for move in np.flatnonzero(routes.useful_moves(routes.graph.arrivals(goal))).tolist():
            rewards[row, :, move] = (
                ask(function, routes, goal, move, moves["target"][move], estimates.seconds[move], False),
                ask(function, routes, goal, move, moves["shut"][move], estimates.shut_seconds[move], True),
            )
    return rewards


def of_matrix(matrix: Mapping[str, Mapping[str, float]], graph: Graph) -> Floats:
    """By whether the move is blocked, and move. A blocked one pays the worst, or it could be the best to repeat."""
    paid = [matrix[room][next_room] for room, next_room in map(graph.names_of, range(len(graph.moves)))]
    return np.array([paid, np.full(len(paid), min([0.0, *paid]))])
