"""Acting, and the methods that learn from each real step alone.

Every method takes the same arguments and returns the action that it has promised to take next, or NONE.
"""

from robot_ql.learning._kernels.jit import part, unsigned
from robot_ql.learning._kernels.learner_state import NONE, LearnerState, Parameters, Transition, rate_after
from robot_ql.learning._kernels.rng import uniform
from robot_ql.learning.update_rules import best_value, choose, expected_sarsa_update, q_learning_update, td_update

_FAINTEST_TRACE = 1e-6


@part
def actions_of(memory: LearnerState, state: int) -> tuple[int, int]:
    return memory.first_action[unsigned(state)], memory.first_action[unsigned(state + 1)]


@part
def act(memory: LearnerState, state: int, epsilon: float) -> int:
    first, last = actions_of(memory, state)
    return choose(memory.q, first, last, epsilon, uniform(memory.stream), uniform(memory.stream))


@part
def next_alpha(memory: LearnerState, parameters: Parameters, action: int) -> float:
    """The step size for an update of this action, which it counts."""
    if parameters.alpha.fall == 0:
        return parameters.alpha.end
    memory.visits[action] += 1
    return rate_after(parameters.alpha, memory.visits[action] - 1)


@part
def q_learning(memory: LearnerState, parameters: Parameters, step: Transition, epsilon: float) -> int:
    q, alpha = memory.q, next_alpha(memory, parameters, step.action)
    first, last = actions_of(memory, step.next_state)
    action = unsigned(step.action)
    q[action] = q_learning_update(q[action], step.reward, step.discount, q, first, last, alpha)
    return NONE


@part
def sarsa(memory: LearnerState, parameters: Parameters, step: Transition, epsilon: float) -> int:
    """Bootstrap from the action that will really be taken next."""
    first, last = actions_of(memory, step.next_state)
    return sarsa_with(memory, parameters, step, act(memory, step.next_state, epsilon) if first < last else NONE)


@part
def sarsa_with(memory: LearnerState, parameters: Parameters, step: Transition, next_action: int) -> int:
    q, alpha = memory.q, next_alpha(memory, parameters, step.action)
    next_value = q[next_action] if next_action != NONE else 0.0
    q[step.action] = td_update(q[step.action], step.reward, step.discount, next_value, alpha)
    return next_action


@part
def expected_sarsa(memory: LearnerState, parameters: Parameters, step: Transition, epsilon: float) -> int:
    q, alpha = memory.q, next_alpha(memory, parameters, step.action)
    first, last = actions_of(memory, step.next_state)
    value = q[step.action]
    q[step.action] = expected_sarsa_update(value, step.reward, step.discount, q, first, last, alpha, epsilon)
    return NONE


@part
def double_q(memory: LearnerState, parameters: Parameters, step: Transition, epsilon: float) -> int:
    """One estimate picks the next action and the other values it, so lucky noise is not taken for value."""
    side = int(2 * uniform(memory.stream))
    picker, judge = memory.halves[:, side], memory.halves[:, 1 - side]
    first, last = actions_of(memory, step.next_state)
    next_value = judge[choose(picker, first, last, 0.0, 0.0, uniform(memory.stream))] if first < last else 0.0
    alpha = next_alpha(memory, parameters, step.action)
    picker[step.action] = td_update(picker[step.action], step.reward, step.discount, next_value, alpha)
    memory.q[step.action] = (picker[step.action] + judge[step.action]) / 2
    return NONE


@part
def q_lambda(memory: LearnerState, parameters: Parameters, step: Transition, epsilon: float) -> int:
    """Watkins's Q(λ) with replacing traces: the error also reaches the greedy moves that led here."""
    q, tally, traces = memory.q, memory.tally[0], memory.traces
    first, last = actions_of(memory, step.state)
    if q[step.action] < best_value(q, first, last):
        tally["traces"] = 0
    first, last = actions_of(memory, step.next_state)
    value = q[step.action]
    error = q_learning_update(value, step.reward, step.discount, q, first, last, 1.0) - value
    q[step.action] += next_alpha(memory, parameters, step.action) * error

    fading, kept = step.discount * parameters.trace_decay, 0
    for index in range(tally["traces"]):
        action, weight = traces[index]["action"], traces[index]["weight"]
        if action != step.action and weight > _FAINTEST_TRACE:
            visits = memory.visits[action] if parameters.alpha.fall else 0.0
            q[action] += rate_after(parameters.alpha, visits) * weight * error
            traces[kept]["action"], traces[kept]["weight"] = action, weight * fading
            kept += 1
    traces[kept]["action"], traces[kept]["weight"] = step.action, fading
    tally["traces"] = kept + 1
    return NONE
