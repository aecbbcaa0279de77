"""Reading a table: its policy, its greedy path and its values scaled to 100."""

import numpy as np

from robot_ql.arrays import Bools, Floats
from robot_ql.learning.exact import best_actions
from robot_ql.learning.problem import Problem
from robot_ql.textbook.exercise import Exercise

_TIE = 1e-10


def normalized(q: Floats) -> Floats:
    """Scaled so that the highest value is 100, or, if none is positive, so that the lowest is −100."""
    scale = q.max() if q.max() > 0 else -q.min()
    return q / scale * 100 if scale else q.copy()


def greedy_policy(exercise: Exercise, q: Floats, *, exact: bool) -> dict[int, int]:
    """The best action of each state that has any; among equals, the first.

    In an `exact` table equals really are equal, and then the one with the fewest steps to the goal is taken.
    Otherwise that would lend the table knowledge that it has not learned.
    """
    problem = exercise.problem
    best = best_actions(problem, q, _TIE if exact else 0.0)
    steps_left: Floats = np.zeros(problem.action_count)
    if exact and exercise.goal is not None and problem.deterministic:
        steps_left = steps_to(problem, exercise.goal, best)[problem.next_state]
    return {
        state: min((action for action in actions if best[action]), key=lambda action: steps_left[action])
        for state in range(problem.state_count)
        if (actions := problem.actions(state))
    }


def greedy_path(exercise: Exercise, policy: dict[int, int], start: int) -> list[int]:
    """The states up to the goal, a dead end or the first one that is met twice, by the likeliest outcomes."""
    problem, path = exercise.problem, [start]
    while path[-1] != exercise.goal and path[-1] in policy and path[-1] not in path[:-1]:
        outcome = max(problem.outcomes(policy[path[-1]]), key=lambda outcome: problem.probability[outcome])
        path.append(int(problem.next_state[outcome]))
    return path


def steps_to(problem: Problem, goal: int, allowed: Bools | None = None) -> Floats:
    """The fewest steps from each state to the goal, by the allowed actions. Infinite if there is no way."""
    actions = problem.action_of_outcomes()
    usable = slice(None) if allowed is None else allowed[actions]
    state, next_state = problem.state_of_actions()[actions][usable], problem.next_state[usable]
    steps = np.full(problem.state_count, np.inf)
    frontier, distance = np.array([goal]), 0
    while len(frontier):
        steps[frontier] = distance
        frontier = state[(steps[next_state] == distance) & np.isinf(steps[state])]
        distance += 1
    return steps
