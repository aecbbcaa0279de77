"""A table: the learned values, with the world, the robot and the experience that they came from."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from robot_ql.arrays import Floats, Ints
from robot_ql.floorplan.plan import Plan
from robot_ql.floorplan.world import World
from robot_ql.notebook import Displayed
from robot_ql.robot.spec import RobotSpec
from robot_ql.routing.experience import Experience
from robot_ql.routing.graph import Graph
from robot_ql.routing.records import History
from robot_ql.tables.reward_matrix import best_paid_room, room_rewards
from robot_ql.tasks import task_for
from robot_ql.tasks.agent import Policy
from robot_ql.tasks.description import QByName, Update
from robot_ql.tasks.recipe import Recipe
from robot_ql.tasks.task import Task, ValueTable


@dataclass(frozen=True, eq=False)
class Table(Displayed):
    """The values are those of the recipe's task. The history serves any task."""

    world: World
    recipe: Recipe
    graph: Graph
    history: History = ()
    rooms: Ints = field(default_factory=lambda: ValueTable().rooms)
    values: Floats = field(default_factory=lambda: ValueTable().values)
    rewards: Floats = field(default_factory=lambda: ValueTable().rewards)
    """These three are the task's `ValueTable`."""
    curve: Floats = field(default_factory=lambda: np.empty((0, 2)))
    """A row for each round of training: the trips so far, and the mean value of a start."""
    bases: dict[Path, History] = field(default_factory=dict)
    """For each file that it was read from or saved to, its history at that time. A later save merges from there."""
    earlier_plans: tuple[Plan, ...] = ()
    """Those that it has been carried over from. Trips that a file has gained on one of them can be merged too."""

    @classmethod
    def prepare(cls, world: World, recipe: Recipe, history: History = (), seed: int = 0) -> "Table":
        """The table that a history leads to, after checking that the recipe can be learned in this world."""
        recipe = standard_recipe(recipe, world)
        table = cls(world, recipe, task_for(recipe).graph(recipe, world.plan), history)
        table.task.check()
        return table.solved(table.experience, seed)

    def __repr__(self) -> str:
        return f"<Table of {self.world.name}, task {self.recipe.task}: {self.recipe.summary}, {self.trips} trips>"

    @cached_property
    def experience(self) -> Experience:
        return Experience(self.graph, self.world.plan, self.history)

    @cached_property
    def task(self) -> Task:
        return self.task_with(self.experience)

    @property
    def trips(self) -> int:
        return len(self.history)

    @property
    def simulated_seconds(self) -> float:
        return sum(record.seconds for record in self.history if not record.real)

    @property
    def real_trips(self) -> int:
        return sum(record.real for record in self.history)

    @property
    def goals(self) -> list[str]:
        return self.task.goals

    def q(self, goal: str | None = None) -> QByName:
        """State to action to value, for the legal actions. A table with one goal need not be told it."""
        return self.task.q(goal)

    def updates(self, after_trip: int = 0) -> Iterator[Update]:
        """Each update that has made the values, in order, for an algorithm that learns from each move."""
        return self.task.updates(after_trip)

    def policy(self, explain: bool = False, guarded: bool = True) -> Policy:
        return self.task.policy(explain, guarded)

    def task_with(self, experience: Experience) -> Task:
        """Its task and values, with an experience that a caller is adding to."""
        return task_for(self.recipe)(self.recipe, experience, ValueTable(self.rooms, self.values, self.rewards))

    def solved(self, experience: Experience, seed: int = 0) -> "Table":
        """The table that `experience` leads to, carrying on from this one's values."""
        task, history = self.task_with(experience), tuple(experience.history)
        task.learned = task.solve(seed)
        curve = np.array([*(row for row in self.curve if row[0] < len(history)), (len(history), task.start_value())])
        return replace(self, history=history, curve=curve, bases=dict(self.bases), **task.learned._asdict())

    def with_history(self, history: History) -> "Table":
        return self.solved(Experience(self.graph, self.world.plan, history))

    def with_robot(self, robot: RobotSpec) -> "Table":
        """The same table for another robot, which must fit the doors."""
        return replace(self, world=self.world.with_robot(robot))

    def for_task(self, task: str | None) -> "Table":
        """The same experience, with the values of another task in its usual states."""
        if task is None or task == self.recipe.task:
            return self
        table = Table.prepare(self.world, self.recipe.for_task(task), self.history)
        return replace(table, bases=dict(self.bases), earlier_plans=self.earlier_plans)


def standard_recipe(recipe: Recipe, world: World) -> Recipe:
    """In its standard spelling, with the usual values filled in and any reward matrix read."""
    if recipe.rewards is not None and "rewards" in task_for(recipe).options:
        rewards = room_rewards(recipe.rewards, world.plan)
        recipe = recipe.model_copy(update={"rewards": rewards, "goal": recipe.goal or best_paid_room(rewards)})
    return task_for(recipe).standard(recipe, world.plan)
