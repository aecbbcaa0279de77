"""The function behind each algorithm's name, for the compiled trainer and the step-by-step learner alike."""

from collections.abc import Callable

from robot_ql.errors import InputError
from robot_ql.learning import model_free, planning
from robot_ql.learning._kernels.learner_state import LearnerState, Parameters, Transition

Method = Callable[[LearnerState, Parameters, Transition, float], int]

_METHODS: dict[str, Method] = {
    "q-learning": model_free.q_learning,
    "sarsa": model_free.sarsa,
    "expected-sarsa": model_free.expected_sarsa,
    "double-q": model_free.double_q,
    "q-lambda": model_free.q_lambda,
    "dyna-q": planning.dyna_q,
    "dyna-q+": planning.dyna_q_plus,
    "prioritized-sweeping": planning.prioritized_sweeping,
}


def method_of(algorithm: str) -> Method:
    if algorithm not in _METHODS:
        raise InputError(f"{algorithm} sweeps a known problem and takes no steps. Choose from: {', '.join(_METHODS)}.")
    return _METHODS[algorithm]
