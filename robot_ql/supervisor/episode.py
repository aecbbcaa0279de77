"""The one decision loop, for every agent and every executor."""

from collections.abc import Callable
from dataclasses import dataclass

from robot_ql.floorplan.plan import Plan
from robot_ql.navigation.actions import (
    Action,
    ActionResult,
    ActionStatus,
    Agent,
    Cross,
    Decision,
    Dock,
    Ending,
    Executor,
    Reach,
    Stay,
    Sweep,
)


@dataclass(frozen=True)
class Episode:
    ending: Ending
    steps: list[tuple[Decision, ActionResult]]

    @property
    def seconds(self) -> float:
        return sum(outcome.seconds for _, outcome in self.steps)

    @property
    def pieces(self) -> int:
        return sum(outcome.pieces for _, outcome in self.steps)

    def since_misplaced(self) -> list[tuple[Decision, ActionResult]]:
        """The steps after the last one at which the robot found that it was somewhere else than it thought."""
        moved = [number for number, (_, outcome) in enumerate(self.steps) if outcome.stop == ActionStatus.MOVED]
        return self.steps[moved[-1] + 1 if moved else 0 :]


def run_episode(agent: Agent, executor: Executor, announce: Callable[[Decision], None] | None = None) -> Episode:
    steps = []
    while not isinstance(decision := agent.decide(), Ending):
        if announce:
            announce(decision)
        outcome = executor.execute(decision.action, decision.interrupt)
        agent.observe(decision.action, outcome)
        steps.append((decision, outcome))
    return Episode(decision, steps)


def describe(action: Action, plan: Plan) -> str:
    match action:
        case Cross():
            return f"to {plan.rooms[action.into]} by {' or '.join(plan.doors[door].name for door in action.doors)}"
        case Reach():
            return f"to the cell at {action.point[0]:.2f}, {action.point[1]:.2f} in {plan.rooms[action.into]}"
        case Stay():
            return "stay"
        case Sweep():
            return "sweep"
        case Dock():
            return "dock"
    return {"never": "stop to replan", "always": "look all round"}.get(action.look, "stop")
