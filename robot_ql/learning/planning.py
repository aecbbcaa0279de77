"""The methods that also learn from a model. They take and return what those in `model_free` do."""

import math

from robot_ql.learning._kernels.jit import part
from robot_ql.learning._kernels.learner_state import NONE, LearnerState, Parameters, Transition
from robot_ql.learning._kernels.priority_queue import pop, push
from robot_ql.learning.model import recall, remember
from robot_ql.learning.model_free import actions_of, q_learning
from robot_ql.learning.update_rules import best_value, q_learning_update

_IMAGINED = 1e-30


@part
def dyna_q(memory: LearnerState, parameters: Parameters, step: Transition, epsilon: float) -> int:
    """Q-learning on the real step, then on steps drawn from the model."""
    _dyna(memory, parameters, step, 0.0)
    return NONE


@part
def dyna_q_plus(memory: LearnerState, parameters: Parameters, step: Transition, epsilon: float) -> int:
    """Dyna-Q with a bonus for what is long untried. An action never tried is imagined to stay put, unpaid."""
    if memory.modelled[step.action]["first_entry"] == NONE:
        first, last = actions_of(memory, step.state)
        for action in range(first, last):
            remember(memory, Transition(step.state, action, 0.0, step.discount, step.state), _IMAGINED, 0.0)
    memory.modelled[step.action]["last_tried"] = memory.tally[0]["steps"]
    _dyna(memory, parameters, step, parameters.bonus)
    return NONE


@part
def prioritized_sweeping(memory: LearnerState, parameters: Parameters, step: Transition, epsilon: float) -> int:
    """Work backwards from whatever changed most. Its updates are expected ones, which need no α."""
    remember(memory, step, 1.0, parameters.forgetting)
    _back_up(memory, parameters, step.action)
    for _ in range(parameters.planning_steps):
        if memory.tally[0]["queued"] == 0:
            break
        _back_up(memory, parameters, pop(memory))
        memory.tally[0]["planned"] += 1
    return NONE


@part
def _dyna(memory: LearnerState, parameters: Parameters, step: Transition, bonus: float) -> None:
    q_learning(memory, parameters, step, 0.0)
    remember(memory, step, 1.0, parameters.forgetting)
    for _ in range(parameters.planning_steps):
        state, action, reward, discount, next_state = recall(memory)
        if bonus:
            reward += bonus * math.sqrt(memory.tally[0]["steps"] - memory.modelled[action]["last_tried"])
        q_learning(memory, parameters, Transition(state, action, reward, discount, next_state), 0.0)
    memory.tally[0]["planned"] += parameters.planning_steps


@part
def _back_up(memory: LearnerState, parameters: Parameters, action: int) -> None:
    """Give an action its expected value, and queue the actions that lead to its state if that has changed."""
    state = memory.modelled[action]["state"]
    first, last = actions_of(memory, state)
    before = best_value(memory.q, first, last)
    memory.q[action] = _expected_target(memory, action)
    if best_value(memory.q, first, last) == before:
        return
    index = memory.first_arrival[state]
    while index != NONE:
        earlier = memory.entries[index]["action"]
        priority = abs(_expected_target(memory, earlier) - memory.q[earlier])
        if priority > parameters.priority_threshold:
            push(memory, earlier, priority)
        index = memory.entries[index]["next_of_arrival"]


@part
def _expected_target(memory: LearnerState, action: int) -> float:
    total, index = 0.0, memory.modelled[action]["first_entry"]
    while index != NONE:
        entry = memory.entries[index]
        first, last = actions_of(memory, entry["next_state"])
        target = q_learning_update(0.0, entry["reward"], entry["discount"], memory.q, first, last, 1.0)
        total += target * (entry["count"] / memory.modelled[action]["count"])
        index = entry["next_of_action"]
    return total
