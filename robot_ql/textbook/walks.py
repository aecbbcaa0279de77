"""Replaying given walks by hand, as a book does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError, suggest
from robot_ql.learning.settings import check_range
from robot_ql.learning.update_rules import best_value, q_learning_update
from robot_ql.textbook.exercise import Exercise
from robot_ql.textbook.history import Snapshot


@dataclass(frozen=True)
class WorkedUpdate:
    """after = before + alpha × (reward + gamma × next_best − before)"""

    walk: int
    state: str
    move: str
    next_state: str
    before: float
    alpha: float
    reward: float
    gamma: float
    next_values: tuple[float, ...]
    """Those of the next state's legal moves; none if it is terminal."""
    next_best: float
    after: float


def replay_walks(
    exercise: Exercise, walks: Sequence[Sequence[str]], alpha: float = 1.0
) -> tuple[Floats, list[WorkedUpdate]]:
    """Q-learning from a zero table. A walk is a state, then next states or the moves to them."""
    check_range("alpha", alpha, 0, 1)
    problem = exercise.problem
    if not problem.deterministic:
        raise InputError(f"{exercise.name}: a move can end in several ways, so `steps=` cannot replay it.")
    q, worked = np.zeros(problem.action_count), []
    for number, walk in enumerate(walks, 1):
        where = f"`steps={','.join(walk)}`"
        if len(walk) < 2:
            raise InputError(f"{where}: a walk needs two states or more, with commas between them.")
        state = exercise.state(walk[0], where)
        for name in walk[1:]:
            action = _action(exercise, state, name, where)
            next_state = int(problem.next_state[action])
            reward, discount = float(problem.reward[action]), float(problem.discount[action])
            ahead = problem.actions(next_state) if discount else range(0)
            update = WorkedUpdate(
                walk=number,
                state=exercise.states[state],
                move=exercise.moves[action],
                next_state=exercise.states[next_state],
                before=float(q[action]),
                alpha=alpha,
                reward=reward,
                gamma=exercise.gamma,
                next_values=tuple(q[ahead.start : ahead.stop].tolist()),
                next_best=float(best_value(q, ahead.start, ahead.stop)),
                after=float(q_learning_update(q[action], reward, discount, q, ahead.start, ahead.stop, alpha)),
            )
            worked.append(update)
            q[action], state = update.after, next_state
    return q, worked


def history_of(exercise: Exercise, worked: Sequence[WorkedUpdate]) -> tuple[Snapshot, ...]:
    """The table at first and after each walk, which is an episode."""
    q = np.zeros(exercise.problem.action_count)
    history = [Snapshot(0, 0, q.copy())]
    for done, update in enumerate(worked, 1):
        q[_action(exercise, exercise.states.index(update.state), update.move, "")] = update.after
        if done == len(worked) or worked[done].walk != update.walk:
            history.append(Snapshot(update.walk, done, q.copy()))
    return tuple(history)


def _action(exercise: Exercise, state: int, name: str, where: str) -> int:
    problem = exercise.problem
    moves = {exercise.moves[action]: action for action in problem.actions(state)}
    if name in moves:
        return moves[name]
    next_state = exercise.state(name, where)
    leading = [action for action in moves.values() if problem.next_state[action] == next_state]
    if len(leading) != 1:
        trouble = "several moves lead" if leading else "no door leads"
        raise InputError(f"{where}: {trouble} from {exercise.states[state]} to {name}. {suggest('', moves)}")
    return leading[0]
