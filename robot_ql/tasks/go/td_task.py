"""The `go` task, learned from each driven move by Q-learning or one of its kin."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from robot_ql.errors import InputError
from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Pose
from robot_ql.learning.algorithms import ON_POLICY
from robot_ql.navigation.goal import Goal
from robot_ql.tasks.go.task import GoTask
from robot_ql.tasks.go.td_agent import TDGoPolicy
from robot_ql.tasks.recipe import Recipe
from robot_ql.tasks.task import TrainingTrip, ValueTable
from robot_ql.tasks.td_table import StateSpace
from robot_ql.tasks.td_task import TDTask

_ALPHA = 0.5
_TRIPS_A_START, _TRIPS_A_CELL, _MOST_USUAL_TRIPS = 10, 8, 2_000


class TDGoTask(TDTask, GoTask):
    """The goal is part of the state, so a trip teaches its own goal's values and no other's."""

    @classmethod
    def standard(cls, recipe: Recipe, plan: Plan) -> Recipe:
        textbook = recipe.reward == "textbook" or recipe.rewards is not None
        # With no chance in its targets, a step of 1 is the quickest. Only exploring starts reach every value soon.
        alpha = 1.0 if textbook and recipe.algorithm not in ON_POLICY else _ALPHA
        recipe = recipe.with_defaults(exploring_starts=textbook and recipe.epsilon is None)
        return super().standard(recipe.for_its_algorithm(alpha).with_defaults(epsilon=0.1), plan)

    @cached_property
    def space(self) -> StateSpace:
        graph = self.routes.graph
        legal = np.array([self.routes.useful_moves(graph.arrivals(room)) for room in self._goal_rooms])
        return StateSpace(self.goals, graph.place_names, graph.moves["source"], graph.move_names, legal, by_goal=True)

    def solve(self, seed: int) -> ValueTable:
        return ValueTable(np.array(self._goal_rooms), self.td_table.values, self._function_rewards())

    def check_trip(self, start: Pose, goal: Goal) -> None:
        """A table that knows no way yet may still set off, since it learns as it goes."""
        plan, first = self.plan, self.plan.room_at(*start.point)
        if first != goal.room and first not in self.routes.origins(goal.room):
            raise InputError(
                f"{plan.source}: the goal cannot be reached: no doors lead from {plan.rooms[first]} to "
                f"{plan.rooms[goal.room]}."
            )

    def policy(self, explain: bool = False, guarded: bool = True) -> TDGoPolicy:  # type: ignore[override]
        reward = self.recipe.reward
        return TDGoPolicy(self._rewarded(), self.td_table, reward if callable(reward) else None)

    def learning_policy(self, explain: bool = False) -> TDGoPolicy:
        return replace(self.policy(), explores=True)

    @property
    def training_trips(self) -> int:
        each = _TRIPS_A_CELL if self.routes.graph.kind == "cells" else _TRIPS_A_START
        starts = self.routes.graph.places if self.routes.graph.kind == "cells" else self.plan.rooms
        return min(each * len(starts) * len(self._goal_rooms), _MOST_USUAL_TRIPS)

    def training_round(self, size: int, rng: np.random.Generator) -> list[TrainingTrip]:
        """Every start comes up once, in a shuffled order, before any comes up again."""
        graph, history, exploring = self.routes.graph, self.experience.history, self.recipe.exploring_starts
        rows, moves = np.nonzero(self.space.legal)
        if not exploring:
            first_of_state = self.space.first_value[:-1][np.diff(self.space.first_value) > 0]
            rows, moves = rows[first_of_state], moves[first_of_state]
        if graph.kind == "doors":  # the other states are those of having come to a door
            at_start_spot = graph.moves["source"][moves] < len(self.plan.rooms)
            rows, moves = rows[at_start_spot], moves[at_start_spot]
        policy, trips = replace(self.learning_policy(), training=history), []
        for number in range(len(history), len(history) + size * bool(len(moves))):
            cycle, turn = divmod(number, len(moves))
            start = np.random.default_rng(cycle).permutation(len(moves))[turn]
            move, goal = int(moves[start]), Goal.in_room(self.plan, self._goal_rooms[rows[start]])
            pose = Pose(*graph.places[graph.moves["source"][move]].tolist()[1:4])
            trips.append(TrainingTrip(replace(policy, first_move=move if exploring else None), pose, goal))
        return trips
