"""Everything that a learner knows, laid out for compiled code."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robot_ql.arrays import Floats, Ints
from robot_ql.errors import InputError
from robot_ql.learning._kernels.jit import part
from robot_ql.learning._kernels.rng import LEARNER, new_stream
from robot_ql.learning.algorithms import PLANNERS
from robot_ql.learning.settings import Decay, Settings

Records = NDArray[Any]

NONE = -1
"""No action, or the end of a linked list."""

_DYNA_PLUS_FORGETTING = 0.1


def _record(ints: str, floats: str = "") -> np.dtype[Any]:
    return np.dtype([(name, "i8") for name in ints.split()] + [(name, "f8") for name in floats.split()])


_TALLY = _record("steps planned traces tried entries queued")
_TRACE = _record("action", "weight")
_MODELLED = _record("state first_entry last_tried", "count")
_ENTRY = _record("action next_state next_of_action next_of_arrival", "count reward discount")
_QUEUED = _record("action", "priority")


class Transition(NamedTuple):
    """One step of experience: state, action, reward, discount and next state."""

    state: int
    action: int
    reward: float
    discount: float
    next_state: int


class Rate(NamedTuple):
    """A `Decay`, or a constant as one whose `fall` is 0."""

    end: float
    fall: float
    half_life: float


class Parameters(NamedTuple):
    """The `Settings` that kernels read."""

    alpha: Rate
    epsilon: Rate
    trace_decay: float
    planning_steps: int
    bonus: float
    forgetting: float
    priority_threshold: float
    exploring_starts: bool
    max_steps: int


class LearnerState(NamedTuple):
    """A learner's table, traces and model. Arrays that an algorithm does not use are empty."""

    first_action: Ints
    q: Floats
    stream: Ints
    tally: Records
    """One record: the real steps and planning updates so far, and the filled lengths of the lists below."""
    visits: Floats
    """How often each action was updated, if α decays."""
    halves: Floats
    """Double Q-learning's two estimates of each action. `q` is their mean."""
    traces: Records
    modelled: Records
    """For each action: its state, the head of its list of entries, and their total count."""
    tried: Ints
    """The actions that have entries."""
    entries: Records
    """For each action and next state that were seen together: a count, and the mean reward and discount."""
    first_arrival: Ints
    """For each state, the head of the list of entries that lead to it."""
    queue: Records
    """A binary heap of actions, the most urgent first."""
    place_in_queue: Ints


@part
def rate_after(rate: Rate, count: float) -> float:
    return rate.end + rate.fall * rate.half_life / (rate.half_life + count)


def parameters_of(settings: Settings) -> Parameters:
    usual_forgetting = _DYNA_PLUS_FORGETTING if settings.algorithm == "dyna-q+" else 0.0
    return Parameters(
        alpha=_rate_of(settings.alpha),
        epsilon=_rate_of(settings.epsilon),
        trace_decay=float(settings.trace_decay),
        planning_steps=int(settings.planning_steps),
        bonus=float(settings.bonus),
        forgetting=float(usual_forgetting if settings.forgetting is None else settings.forgetting),
        priority_threshold=float(settings.priority_threshold),
        exploring_starts=bool(settings.exploring_starts),
        max_steps=int(settings.max_steps),
    )


def new_memory(settings: Settings, first_action: Ints, entries: int, seed: int, q: Floats | None) -> LearnerState:
    """A memory with room for `entries` in its model. It starts from a copy of `q`, or from zeros."""
    states, actions = len(first_action) - 1, int(first_action[-1])
    values = np.zeros(actions) if q is None else np.array(q, np.float64)
    if values.shape != (actions,) or not np.isfinite(values).all():
        raise InputError(f"q must hold one finite value for each of the {actions} legal actions.")
    algorithm = settings.algorithm
    plans, queues = algorithm in PLANNERS, algorithm == "prioritized-sweeping"
    modelled = np.zeros(actions * plans, _MODELLED)
    modelled["first_entry"] = NONE
    return LearnerState(
        first_action=first_action,
        q=values,
        stream=new_stream(seed, LEARNER),
        tally=np.zeros(1, _TALLY),
        visits=np.zeros(actions * isinstance(settings.alpha, Decay)),
        halves=np.column_stack([values[: actions * (algorithm == "double-q")]] * 2),
        traces=np.zeros(actions * (algorithm == "q-lambda"), _TRACE),
        modelled=modelled,
        tried=np.zeros(actions * plans, np.int32),
        # Dyna-Q+ imagines an entry for each action that it has not tried.
        entries=np.zeros((entries + actions) * plans, _ENTRY),
        first_arrival=np.full(states * plans, NONE, np.int32),
        queue=np.zeros(actions * queues, _QUEUED),
        place_in_queue=np.full(actions * queues, NONE, np.int32),
    )


def enlarged(memory: LearnerState, settings: Settings, states: int, actions: int, entries: int) -> LearnerState:
    """The same state, with room for this much."""
    larger = new_memory(settings, np.full(states + 1, actions, np.int64), entries, 0, None)
    for old, new in zip(memory, larger, strict=True):
        new[: len(old)] = old
    return larger


def _rate_of(rate: float | Decay) -> Rate:
    if isinstance(rate, Decay):
        return Rate(float(rate.end), float(rate.start - rate.end), float(rate.half_life))
    return Rate(float(rate), 0.0, 1.0)
