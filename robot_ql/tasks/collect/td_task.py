"""The `collect` task on a small state, learned from each action by Q-learning or one of its kin."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from robot_ql.floorplan.plan import Plan
from robot_ql.routing.graph import Graph
from robot_ql.tasks.collect.task import CollectTask
from robot_ql.tasks.collect.td_agent import ACTIONS, SWEEP_HERE, TDCollectPolicy
from robot_ql.tasks.description import Description, QByName
from robot_ql.tasks.recipe import STEP_OPTIONS, Recipe
from robot_ql.tasks.task import TrainingTrip, ValueTable
from robot_ql.tasks.td_table import StateSpace
from robot_ql.tasks.td_task import TDTask

_TRAINING_MISSIONS = 120
_NEVER_THERE = "·"


class TDCollectTask(TDTask, CollectTask):
    """The state is the room, the charge level and whether this room is swept. The values have a row for each pair of
    the last two, from a full battery down, and a column for each room's three actions."""

    options = STEP_OPTIONS | {"algorithm", "gamma", "epsilon", "levels", "costs"}

    @classmethod
    def standard(cls, recipe: Recipe, plan: Plan) -> Recipe:
        recipe = super().standard(recipe, plan).for_its_algorithm(alpha=0.3)
        return recipe.with_defaults(gamma=1.0, epsilon=0.1, levels=5)

    @cached_property
    def _levels(self) -> list[str]:
        edges = np.linspace(100, 0, (self.recipe.levels or 1) + 1)
        return [f"{low:.0f}-{high:.0f} %" for high, low in zip(edges, edges[1:], strict=False)]  # noqa: RUF007

    @cached_property
    def space(self) -> StateSpace:
        rooms, contexts = self.plan.rooms, [f"{level}{swept}" for level in self._levels for swept in ("", ", swept")]
        names = list(ACTIONS) * len(rooms)
        legal = np.ones((len(contexts), len(names)), bool)
        legal[1::2] = np.array(names) != SWEEP_HERE
        return StateSpace(contexts, rooms, np.arange(len(rooms)).repeat(len(ACTIONS)), names, legal, by_goal=False)

    def solve(self, seed: int) -> ValueTable:
        return ValueTable(values=self.td_table.values)

    def start_value(self) -> float:
        return float(self.learned.values[0].reshape(-1, len(ACTIONS))[self.plan.charger_room].max())

    @classmethod
    def fits(cls, learned: ValueTable, graph: Graph) -> bool:
        return learned.values.shape[1:] == (len(ACTIONS) * (graph.places["room"].max() + 1),)

    def policy(self, explain: bool = False, guarded: bool = True) -> TDCollectPolicy:  # type: ignore[override]
        return TDCollectPolicy(self.routes, self.yields, self.td_table, self.costs, self.recipe.gamma or 0.0, guarded)

    def learning_policy(self, explain: bool = False) -> TDCollectPolicy:
        return replace(self.policy(), explores=True)

    def warm_up(self) -> None:
        CollectTask.warm_up(self)
        super().warm_up()

    @property
    def training_trips(self) -> int:
        return _TRAINING_MISSIONS

    def training_round(self, size: int, rng: np.random.Generator) -> list[TrainingTrip]:
        policy = replace(self.learning_policy(), training=self.experience.history)
        return [TrainingTrip(policy, self.plan.require_charger(), self.goal(None))] * size

    def q(self, goal: str | None) -> QByName:
        self.goal(goal)
        return self.td_table.q()

    def room_figures(self) -> dict[str, dict[str, str]]:  # type: ignore[override]
        """For each room, the best action at each charge level that the robot has met there."""
        q, rooms = self.q(None), {}
        for room in self.plan.rooms:
            rows = {context: q[f"{room}, {context}"] for context in self.space.contexts}
            rooms[room] = {context: max(row, key=row.__getitem__) for context, row in rows.items() if any(row.values())}
        return rooms

    def describe(self, goal: str | None) -> Description:
        q, best = self.q(goal), self.room_figures()
        rows = [
            (f"{room}{swept}", *(best[room].get(f"{level}{swept}", _NEVER_THERE) for level in self._levels))
            for room in best
            for swept in ("", ", swept")
        ]
        notes = [
            "\n".join(f"{context}: {action} ({q[f'{room}, {context}'][action]:.1f})" for context, action in row.items())
            for room, row in best.items()
        ]
        return Description(
            "the best action at each charge, with its Q value",
            {"q": q, "best": best},
            q={
                state: {action: round(value, 2) for action, value in row.items()}
                for state, row in q.items()
                if any(row.values())
            },
            q_title="\nQ, in pieces, for the states that it has been in",
            rows=[("best action", *self._levels), *rows],
            room_notes=dict(enumerate(notes)),
            value_label="Q of a mission's start, in pieces",
        )
