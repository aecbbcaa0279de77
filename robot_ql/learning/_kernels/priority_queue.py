"""A priority queue that holds each action once. `heapq` cannot raise the priority of what it holds."""

from robot_ql.learning._kernels.jit import part
from robot_ql.learning._kernels.learner_state import NONE, LearnerState


@part
def push(memory: LearnerState, action: int, priority: float) -> None:
    """Queue an action, or raise its priority if that is lower."""
    queue, place = memory.queue, int(memory.place_in_queue[action])
    if place == NONE:
        place = memory.tally[0]["queued"]
        memory.tally[0]["queued"] += 1
    elif queue[place]["priority"] >= priority:
        return
    while place > 0 and queue[(place - 1) // 2]["priority"] < priority:
        parent = (place - 1) // 2
        _put(memory, place, queue[parent]["action"], queue[parent]["priority"])
        place = parent
    _put(memory, place, action, priority)


@part
def pop(memory: LearnerState) -> int:
    """Take the most urgent action from a queue that is not empty."""
    queue = memory.queue
    most_urgent: int = queue[0]["action"]
    memory.tally[0]["queued"] -= 1
    size = memory.tally[0]["queued"]
    action, priority = queue[size]["action"], queue[size]["priority"]
    place, child = 0, 1
    while child < size:
        if child + 1 < size and queue[child + 1]["priority"] > queue[child]["priority"]:
            child += 1
        if queue[child]["priority"] <= priority:
            break
        _put(memory, place, queue[child]["action"], queue[child]["priority"])
        place, child = child, 2 * child + 1
    _put(memory, place, action, priority)
    memory.place_in_queue[most_urgent] = NONE
    return most_urgent


@part
def _put(memory: LearnerState, place: int, action: int, priority: float) -> None:
    memory.queue[place]["action"], memory.queue[place]["priority"] = action, priority
    memory.place_in_queue[action] = place
