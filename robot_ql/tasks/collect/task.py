"""The `collect` task, behind the Task interface."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from robot_ql.arrays import Bools, Floats
from robot_ql.errors import InputError
from robot_ql.floorplan.plan import CHARGER, Plan
from robot_ql.geometry import Pose
from robot_ql.motion.coverage_planner import sweep_path
from robot_ql.motion.planner import check_dock
from robot_ql.navigation.goal import Goal, GoalName
from robot_ql.routing.graph import Graph
from robot_ql.routing.records import EpisodeRecord
from robot_ql.routing.route_mdp import DoorObservations, RouteMDP
from robot_ql.tasks.agent import Policy
from robot_ql.tasks.collect.baselines import GreedyPolicy, ThresholdPolicy
from robot_ql.tasks.collect.mdp import CollectTable, learn_collect_table
from robot_ql.tasks.collect.policy import CollectPolicy
from robot_ql.tasks.collect.return_energy import ReturnEnergy, charges_foreseen
from robot_ql.tasks.collect.reward import Costs
from robot_ql.tasks.collect.room_model import RoomModel, Yields
from robot_ql.tasks.collect.tuning import tune_threshold
from robot_ql.tasks.description import Description
from robot_ql.tasks.recipe import Recipe
from robot_ql.tasks.results import TrialResult
from robot_ql.tasks.task import AnyTrial, Task, TrainingTrip, ValueTable

_TRAINING_MISSIONS, _TRAINING_EPSILON = 40, 0.03
_HOPE = 2.0
"""In standard deviations of a door's odds."""


class RoomYield(NamedTuple):
    """What sweeping a room gives and takes, and the charges at which the robot turns home from it."""

    pieces: float
    sweep_energy: float
    moves_on_above: float
    """Having swept this room, the robot goes on to another only above this charge."""
    turns_home_at: float
    """At this charge it breaks off even a sweep of this room."""


class CollectTask(Task):
    """Leave the charger, sweep the rooms that are worth it and dock again. Its values are a `CollectTable`'s."""

    name, unit, start = "collect", "missions", CHARGER
    sensors: ClassVar = {
        "battery": "the battery's voltage",
        "dock": "the dock's contact",
        "pickups": "a pickup counter",
    }
    options = frozenset({"costs"})
    evaluation_trips = 20
    score, score_label = "pieces", "pieces brought home"
    counts: ClassVar = {"docked": "docked", "stranded": "stranded", "guard_interventions": "by\nguard"}

    @classmethod
    def graph(cls, recipe: Recipe, plan: Plan) -> Graph:
        check_dock(plan)
        return super().graph(recipe, plan)

    @cached_property
    def room_model(self) -> RoomModel:
        return RoomModel(self.experience)

    @cached_property
    def yields(self) -> Yields:
        return self.room_model.yields()

    @property
    def costs(self) -> Costs:
        return self.recipe.costs or Costs()

    @property
    def table(self) -> CollectTable:
        return CollectTable(self.learned.rooms, self.learned.values)

    def check(self) -> None:
        plan, count = self.plan, len(self.plan.rooms)
        check_dock(plan)
        way = ReturnEnergy(self.routes, self.yields.drain)
        cheapest = (way.energies[:count] + self.yields.sweep_energy + way.charges_needed()[:count]).min()
        if cheapest > 1:
            raise InputError(
                f"{plan.source}: robot.battery_minutes: {plan.robot.battery_minutes:g} is too small to sweep any room "
                f"and get back, which takes at least {cheapest * plan.robot.battery_minutes:.1f} minutes. "
                "Raise it, or split a large room."
            )

    def solve(self, seed: int) -> ValueTable:
        table = learn_collect_table(self.routes, self.yields, costs=self.costs)
        return ValueTable(table.rooms, table.values)

    def start_value(self) -> float:
        return float(self.table.options(self.routes, self.plan.charger_room, 1.0, ())[1].max())

    @classmethod
    def fits(cls, learned: ValueTable, graph: Graph) -> bool:
        return learned.values.shape[1:] == (2 ** len(learned.rooms), len(graph.moves) + 2 * len(graph.places))

    @property
    def goals(self) -> list[str]:
        return []

    def goal(self, name: GoalName | None) -> Goal:
        if name not in (None, CHARGER):
            raise InputError("`goal=`: a collect mission has no goal but its charger. Leave it out, or give `task=go`.")
        return Goal.of(self.plan, CHARGER)._replace(mission=True)

    def check_trip(self, start: Pose, goal: Goal) -> None:
        if start != self.plan.charger:
            raise InputError("`start=`: a collect mission starts on the charger. Give `start=charger`.")

    def policy(self, explain: bool = False, guarded: bool = True) -> CollectPolicy:
        return CollectPolicy(self.routes, self.yields, self.table, self.costs, guarded=guarded)

    def warm_up(self) -> None:
        learn_collect_table(self.routes, self.yields, charge=0.0, costs=self.costs)
        for room in range(len(self.plan.rooms)):
            sweep_path(self.plan, room, self.plan.start_spot(room).point)

    @property
    def training_trips(self) -> int:
        return _TRAINING_MISSIONS

    def training_round(self, size: int, rng: np.random.Generator) -> list[TrainingTrip]:
        """Each mission acts on its own draw of the rooms' yields, so a doubtful room gets its turn.

        It is hopeful about doubtful doors, or one that was shut at its first try would never get a second.
        """
        known = self.routes.estimates
        hoped = (known.open_chance + _HOPE * self.experience.transitions.doubt()).clip(max=1)
        routes = replace(self.routes, estimates=replace(known, open_chance=hoped))
        start, goal = self.plan.require_charger(), self.goal(None)
        draws = [self.room_model.yields(rng) for _ in range(size)]
        return [
            TrainingTrip(CollectPolicy(routes, each, None, self.costs, _TRAINING_EPSILON), start, goal)
            for each in draws
        ]

    def trip_sampler(self, rooms: Collection[str]) -> Callable[[np.random.Generator], tuple[str, Goal]]:
        return lambda _: (CHARGER, self.goal(None))

    def baselines(self, oracle: Callable[[], RouteMDP]) -> Mapping[str, Callable[[], Policy]]:
        return {
            "threshold": lambda: ThresholdPolicy(self.routes, self.yields),
            "greedy": lambda: GreedyPolicy(self.routes, self.yields),
        }

    def drive_trials(
        self,
        policy: Policy,
        trials: Sequence[AnyTrial],
        drive: Callable[[Policy, Sequence[AnyTrial]], list[TrialResult]],
        others: Callable[[int], Sequence[AnyTrial]],
    ) -> tuple[list[TrialResult], dict[str, Any]]:
        if not isinstance(policy, ThresholdPolicy):
            return super().drive_trials(policy, trials, drive, others)
        level = tune_threshold(lambda level, count: drive(replace(policy, level=level), others(count)))
        return drive(replace(policy, level=level), trials), {"level": level}

    def samples(self, results: Mapping[str, Sequence[TrialResult]], possible: Bools) -> dict[str, Floats]:
        return {name: np.array([each.pieces_brought_home for each in trips], float) for name, trips in results.items()}

    def figures(self, results: Sequence[TrialResult], possible: Bools) -> dict[str, Any]:
        return {
            "docked": sum(result.success for result in results),
            "stranded": sum(result.stranded for result in results),
            "guard_interventions": sum(result.report.details.get("guard_intervened", 0) for result in results),
            "docked_at_first_try": sum(result.report.docking_tries.count(1) for result in results),
            "mean_seconds": float(np.mean([result.report.record.seconds for result in results])),
            "least_charge_left": min(result.charge_left for result in results),
        }

    @staticmethod
    def score_of(record: EpisodeRecord) -> float:
        return record.pieces

    def room_figures(self) -> dict[str, RoomYield]:
        routes, yields, rooms = self.routes, self.yields, {}
        needed = charges_foreseen(routes, yields.drain, DoorObservations(), self.plan.charger_room).clip(max=1)
        for room, name in enumerate(self.plan.rooms):
            moves_on = max(self.table.turns_home_below(routes, room), needed[room])
            rooms[name] = RoomYield(
                *map(float, (yields.pieces[room], yields.sweep_energy[room], moves_on, needed[room]))
            )
        return rooms

    def describe(self, goal: str | None) -> Description:
        self.goal(goal)
        rooms = self.room_figures()
        rows = [
            (name, f"{pieces:.1f}", *(f"{100 * charge:.0f} %" for charge in charges))
            for name, (pieces, *charges) in rooms.items()
        ]
        notes = [
            f"{room.pieces:.1f} pieces\nmoves on above {room.moves_on_above:.0%}\nhome at {room.turns_home_at:.0%}"
            for room in rooms.values()
        ]
        return Description(
            "each room's rubbish, and the charge at which the robot turns home",
            {"collecting": {name: room._asdict() for name, room in rooms.items()}},
            rows=[("room", "pieces", "a sweep takes", "moves on above", "turns home at"), *rows],
            room_notes=dict(enumerate(notes)),
            value_label="pieces expected",
        )
