"""The Task interface: all that differs between one job for the robot and another."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.errors import InputError
from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Pose
from robot_ql.navigation.goal import Goal, GoalName
from robot_ql.routing.experience import Experience
from robot_ql.routing.graph import Graph
from robot_ql.routing.graph_builders import door_graph
from robot_ql.routing.records import EpisodeRecord
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.tasks.agent import Policy
from robot_ql.tasks.description import Description, QByName, Update
from robot_ql.tasks.recipe import Recipe
from robot_ql.tasks.results import TrialResult

_TRIPS_FOR_EACH_DOOR, _FEWEST_TRIPS = 6, 24

AnyTrial = TypeVar("AnyTrial")


class ValueTable(NamedTuple):
    """The arrays that a task learns and a table stores. What they mean is up to the task."""

    rooms: Ints = np.empty(0, dtype=int)
    values: Floats = np.empty(0)
    rewards: Floats = np.empty(0)
    """What a user's reward function pays, since a file cannot hold the function."""


class TrainingTrip(NamedTuple):
    """A trip to drive in the simulator, and the policy to drive it by."""

    policy: Policy
    start: Pose
    goal: Goal


class Task(ABC):
    """One task, with the experience so far and the values that were learned from it.

    Only `name` and `policy` must be given. The defaults suit a task that routes by doors, ends at a goal and is scored
    by its time. Door odds and travel times are in the experience, which all tasks share.
    """

    name: ClassVar[str]
    unit: ClassVar[str] = "trips"
    start: ClassVar[str | None] = None
    """Where every trip begins, if that is fixed."""
    sensors: ClassVar[Mapping[str, str]] = {}
    """What a driver must sense besides ranges, each with the words for it."""
    options: ClassVar[frozenset[str]] = frozenset()
    """The fields of a recipe that it honours. Any other that is set is refused."""
    evaluation_trips: ClassVar[int] = 100
    score: ClassVar[str] = "seconds"
    score_label: ClassVar[str] = "seconds a trip"
    counts: ClassVar[Mapping[str, str]] = {"arrived": "arrived"}
    """The `figures` that `eval` prints, each with its heading."""

    def __init__(self, recipe: Recipe, experience: Experience, learned: ValueTable | None = None) -> None:
        self.recipe, self.experience, self.plan = recipe, experience, experience.plan
        self.routes, self.learned = experience.routes, learned or ValueTable()

    # Preparing and solving

    @classmethod
    def standard(cls, recipe: Recipe, plan: Plan) -> Recipe:
        """The recipe in its standard spelling. One that the task cannot honour is refused."""
        others = Recipe.model_fields.keys() - cls.options - {"task", "own_robot"}
        recipe.refuse(
            others & {"goal", "cells", "reward", "rewards", "stay"},
            f"`task={cls.name}` has its own states and reward. Leave it out.",
        )
        recipe.refuse(others, f"`task={cls.name}` with {recipe.algorithm} has no use for it. Leave it out.")
        return recipe

    @classmethod
    def graph(cls, recipe: Recipe, plan: Plan) -> Graph:
        return door_graph(plan)

    def check(self) -> None:  # noqa: B027
        """Refuse a world in which the task cannot be done, before any trip is driven."""

    def solve(self, seed: int) -> ValueTable:
        """The values that the experience leads to. It may carry on from those that were `learned` before."""
        return ValueTable()

    def start_value(self) -> float:
        """For the learning curve."""
        return 0.0

    @classmethod
    def fits(cls, learned: ValueTable, graph: Graph) -> bool:
        """Whether values that were read from a file have the right shape."""
        return True

    # Driving

    @property
    def goals(self) -> list[str]:
        """The rooms from which a goal is drawn when none is given."""
        return list(self.plan.rooms)

    def goal(self, name: GoalName | None) -> Goal:
        if name is None and len(self.goals) > 1:
            raise InputError(f"This table has learned every room as a goal. Give one: `goal={self.goals[-1]}`")
        return Goal.of(self.plan, self.goals[0] if name is None else name)

    def check_trip(self, start: Pose, goal: Goal) -> None:  # noqa: B027
        """Refuse a trip that cannot be made."""

    @abstractmethod
    def policy(self, explain: bool = False, guarded: bool = True) -> Policy:
        """With `explain` its decisions give their reasons. `guarded` is for a task that has a battery guard."""

    def learning_policy(self, explain: bool = False) -> Policy:
        """For a real robot's trips that are to be added to the table."""
        return self.policy(explain)

    def warm_up(self) -> None:  # noqa: B027
        """Do once whatever only this task needs compiled or planned, so that a real robot does not wait for it."""

    # Training

    def warnings(self) -> list[str]:
        """What a user should know of the values, once training has ended."""
        return []

    def check_can_learn(self) -> None:  # noqa: B027
        """Refuse to add trips, if they could not be learned as the earlier ones were."""

    @property
    def training_trips(self) -> int:
        return max(_FEWEST_TRIPS, _TRIPS_FOR_EACH_DOOR * len(self.plan.doors))

    def training_round(self, size: int, rng: np.random.Generator) -> list[TrainingTrip]:
        """At most `size` trips. None at all ends the training."""
        draw, policy = self.trip_sampler(self.plan.rooms), self.policy()
        drawn = [draw(rng) for _ in range(size)]
        return [TrainingTrip(policy, self.plan.start_pose(start), goal) for start, goal in drawn]

    # Evaluating

    def trip_sampler(self, rooms: Collection[str]) -> Callable[[np.random.Generator], tuple[str, Goal]]:
        """Draws a start and a goal from among these rooms."""
        names, shared = self.plan.rooms, set(rooms)
        goals = [names.index(name) for name in self.goals if name in shared]

        @cache
        def origins(goal: int) -> list[int]:
            return [room for room in self.routes.origins(goal) if names[room] in shared]

        if not shared >= set(names):
            goals = [goal for goal in goals if origins(goal)]
        if not goals:
            raise InputError(
                "`world=`: has no two of the table's rooms between which to make a trip. Rooms are matched by name."
            )

        def draw(rng: np.random.Generator) -> tuple[str, Goal]:
            goal = goals[rng.integers(len(goals))]
            starts = origins(goal) or [goal]
            return names[starts[rng.integers(len(starts))]], Goal.in_room(self.plan, goal)

        return draw

    def baselines(self, oracle: Callable[[], RouteMDP]) -> Mapping[str, Callable[[], Policy]]:
        """How to make each rival. The `oracle` gives the routes with the true door odds and floor speeds."""
        return {}

    def drive_trials(
        self,
        policy: Policy,
        trials: Sequence[AnyTrial],
        drive: Callable[[Policy, Sequence[AnyTrial]], list[TrialResult]],
        others: Callable[[int], Sequence[AnyTrial]],
    ) -> tuple[list[TrialResult], dict[str, Any]]:
        """A policy's results, with any settings that were tuned for it. `others` draws so many trials to tune on."""
        return drive(policy, trials), {}

    def samples(self, results: Mapping[str, Sequence[TrialResult]], possible: Bools) -> dict[str, Floats]:
        """Each policy's `score` on the trips that could be made.

        A failed trip counts as twice the longest that any policy took, so that failing never improves a mean.
        """
        seconds = {name: np.array([each.report.record.seconds for each in trips]) for name, trips in results.items()}
        across = math.dist(self.plan.bounds[:2], self.plan.bounds[2:]) / self.plan.robot.top_speed
        penalty = 2 * max(across, *(each[possible].max(initial=0) for each in seconds.values()))
        return {
            name: np.where([result.success for result in results[name]], each, penalty)[possible]
            for name, each in seconds.items()
        }

    def figures(self, results: Sequence[TrialResult], possible: Bools) -> dict[str, Any]:
        """One policy's figures, besides its mean score and those that every task has."""
        return {"arrived": sum(result.success for result in results), "impossible": int((~possible).sum())}

    @staticmethod
    def score_of(record: EpisodeRecord) -> float:
        return record.seconds

    # Showing

    def q(self, goal: str | None) -> QByName:
        raise InputError(f"A {self.name} table has no Q by room and move. See `findings`, or use `for_task('go')`.")

    def updates(self, after_trip: int = 0) -> Iterator[Update]:
        raise InputError(
            f"`log=`: {self.recipe.algorithm} solves all of its values after each round of trips, and makes no update "
            "for a move. Train with `algorithm=q-learning` or another that does."
        )

    def learning_from(self, record: EpisodeRecord, goal: str) -> tuple[QByName, list[Update]]:
        """To watch a training trip that is about to be added: the values that it set off with, and its updates."""
        return {}, []

    def room_figures(self) -> Mapping[str, Any]:
        """What the task has learned of each room, besides its pace."""
        return {}

    def describe(self, goal: str | None) -> Description:
        return Description(self.name)
