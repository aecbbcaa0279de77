"""The `collect` task on a small state, learned from each action by Q-learning or one of its kin."""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from robot_ql.floorplan.plan import Plan
from robot_ql.routing.graph import Graph
from robot_ql.tasks.collect.task import CollectTask
from robot_ql.tasks.collect.td_agent import ACTIONS, AT_THE_START, TDCollectPolicy
from robot_ql.tasks.description import Description, QByName
from robot_ql.tasks.recipe import STEP_OPTIONS, Recipe
from robot_ql.tasks.task import TrainingTrip, ValueTable
from robot_ql.tasks.td_table import StateSpace
from robot_ql.tasks.td_task import TDTask

_TRAINING_MISSIONS = 150
_IN_SHORT = dict(zip((*ACTIONS, None), ("sweep", "skip", "home", "·"), strict=True))


class TDCollectTask(TDTask, CollectTask):
    """The state is the room that was last swept or skipped, and the charge level.

    The values have a row for each level, from a full battery down, and a column for each place's three actions.
    """

    options = STEP_OPTIONS | {"algorithm", "gamma", "epsilon", "levels", "costs"}

    @classmethod
    def standard(cls, recipe: Recipe, plan: Plan) -> Recipe:
        recipe = super().standard(recipe, plan).for_its_algorithm(alpha=0.3)
        return recipe.with_defaults(gamma=1.0, epsilon=0.3, levels=5)

    @cached_property
    def space(self) -> StateSpace:
        edges = np.linspace(100, 0, (self.recipe.levels or 1) + 1)
        levels, places = [f"{low:.0f}-{high:.0f} %" for high, low in pairwise(edges)], [*self.plan.rooms, AT_THE_START]
        action_places, names = np.arange(len(places)).repeat(len(ACTIONS)), ACTIONS * len(places)
        return StateSpace(levels, places, action_places, names, np.ones((len(levels), len(names)), bool), by_goal=False)

    def solve(self, seed: int) -> ValueTable:
        return ValueTable(values=self.td_table.values)

    def start_value(self) -> float:
        return float(self.learned.values[:, -len(ACTIONS) :].max())

    @classmethod
    def fits(cls, learned: ValueTable, graph: Graph) -> bool:
        return learned.values.shape[1:] == (len(ACTIONS) * (graph.places["room"].max() + 2),)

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
        """For each place, the best action at each charge level that the robot has met there."""
        q, places = self.q(None), {}
        for place in (AT_THE_START, *self.plan.rooms):
            rows = {level: q[f"{place}, {level}"] for level in self.space.contexts}
            places[place] = {level: max(row, key=row.__getitem__) for level, row in rows.items() if any(row.values())}
        return places

    def describe(self, goal: str | None) -> Description:
        q, best = self.q(goal), self.room_figures()
        levels = [level for level in self.space.contexts if any(level in row for row in best.values())]
        met = {f"{place}, {level}": q[f"{place}, {level}"] for place in best for level in best[place]}
        rows = [(place, *(_IN_SHORT[row.get(level)] for level in levels)) for place, row in best.items() if row]
        notes = [
            "\n".join(
                f"{level.split('-')[0]} %: {_IN_SHORT[action]} {q[f'{room}, {level}'][action]:z.0f}"
                for level, action in best[room].items()
            )
            for room in self.plan.rooms
        ]
        return Description(
            "from each charge up, what to do about the next room, and its Q",
            {"q": q, "best": best},
            q={state: {action: round(value, 2) for action, value in row.items()} for state, row in met.items()},
            q_title="\nQ, in pieces, for the states that it has been in",
            rows=[("best action after", *levels), *rows] if rows else (),
            room_notes=dict(enumerate(notes)),
            value_label="Q at the start, in pieces",
        )
