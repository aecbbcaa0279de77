"""The one decision loop, for every agent and every executor."""

from collections.abc import Callable
from dataclasses import dataclass

from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Point
from robot_ql.navigation.actions import (
    NO_DOOR,
    Action,
    ActionResult,
    ActionStatus,
    Cross,
    Decision,
    Dock,
    Ending,
    Executor,
    Park,
    Reach,
    Stay,
    Sweep,
)
from robot_ql.tasks.agent import Agent


@dataclass(frozen=True)
class Episode:
    """The decisions of one trip, each with its result."""

    ending: Ending
    steps: list[tuple[Decision, ActionResult]]

    @property
    def seconds(self) -> float:
        return sum(result.seconds for _, result in self.steps)

    @property
    def pieces(self) -> int:
        return sum(result.pieces for _, result in self.steps)

    def called_shut(self) -> dict[int, Point]:
        """The doors whose last try found them shut, with where it ended. Tries from a wrong pose do not count."""
        tries: dict[int, ActionResult] = {}
        for _, result in self.steps:
            if result.status == ActionStatus.MOVED:
                tries.clear()
            elif result.door != NO_DOOR:
                tries[result.door] = result
        return {door: result.position for door, result in tries.items() if result.status == ActionStatus.BLOCKED}


def run_episode(agent: Agent, executor: Executor, announce: Callable[[Decision], None] | None = None) -> Episode:
    steps = []
    while not isinstance(decision := agent.decide(), Ending):
        if announce:
            announce(decision)
        result = executor.execute(decision.action, decision.interrupt)
        agent.observe(decision.action, result)
        steps.append((decision, result))
    return Episode(decision, steps)


def describe(action: Action, plan: Plan) -> str:
    match action:
        case Cross():
            return f"to {plan.rooms[action.into]} by {' or '.join(plan.doors[door].name for door in action.doors)}"
        case Reach():
            return f"to the cell at {action.point[0]:.2f}, {action.point[1]:.2f} in {plan.rooms[action.into]}"
        case Park():
            return f"to {action.point[0]:.2f}, {action.point[1]:.2f}"
        case Stay():
            return "stay"
        case Sweep():
            return "sweep"
        case Dock():
            return "dock"
    return {"never": "stop to replan", "always": "look all round"}.get(action.look, "stop")
