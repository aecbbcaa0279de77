"""A model of the world, learned by counting outcomes. The last one alone is wrong for chance events."""

from robot_ql.learning._kernels.jit import part
from robot_ql.learning._kernels.learner_state import NONE, LearnerState, Transition
from robot_ql.learning._kernels.rng import uniform


@part
def remember(memory: LearnerState, step: Transition, weight: float, forgetting: float) -> None:
    """Count a step. One with a tiny weight is believed only until its action is really tried."""
    modelled, match = memory.modelled[step.action], NONE
    index = modelled["first_entry"]
    while index != NONE:
        memory.entries[index]["count"] *= 1 - forgetting
        if memory.entries[index]["next_state"] == step.next_state:
            match = index
        index = memory.entries[index]["next_of_action"]
    if match == NONE:
        match = _add_entry(memory, step)
    entry = memory.entries[match]
    entry["count"] += weight
    entry["reward"] += (step.reward - entry["reward"]) * (weight / entry["count"])
    entry["discount"] += (step.discount - entry["discount"]) * (weight / entry["count"])
    modelled["count"] = modelled["count"] * (1 - forgetting) + weight


@part
def recall(memory: LearnerState) -> Transition:
    """A random action from the model, and one of its outcomes, drawn by their counts."""
    action = int(memory.tried[int(uniform(memory.stream) * memory.tally[0]["tried"])])
    modelled = memory.modelled[action]
    entry = memory.entries[modelled["first_entry"]]
    left = uniform(memory.stream) * modelled["count"]
    while left >= entry["count"] and entry["next_of_action"] != NONE:
        left -= entry["count"]
        entry = memory.entries[entry["next_of_action"]]
    return Transition(modelled["state"], action, entry["reward"], entry["discount"], entry["next_state"])


@part
def _add_entry(memory: LearnerState, step: Transition) -> int:
    tally, modelled = memory.tally[0], memory.modelled[step.action]
    if modelled["first_entry"] == NONE:
        modelled["state"] = step.state
        memory.tried[tally["tried"]] = step.action
        tally["tried"] += 1
    index: int = tally["entries"]
    tally["entries"] += 1
    entry = memory.entries[index]
    entry["action"], entry["next_state"] = step.action, step.next_state
    entry["next_of_action"], modelled["first_entry"] = modelled["first_entry"], index
    entry["next_of_arrival"] = memory.first_arrival[step.next_state]
    memory.first_arrival[step.next_state] = index
    return index
