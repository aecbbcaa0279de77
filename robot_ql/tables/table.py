"""A table: the learned values, with the world, the robot and the experience that they came from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import ValidationError

from robot_ql.arrays import Floats, Ints
from robot_ql.documents import Section, as_input_error
from robot_ql.errors import InputError
from robot_ql.floorplan.plan import CHARGER
from robot_ql.floorplan.world import World
from robot_ql.geometry import Pose
from robot_ql.motion.planner import check_dock
from robot_ql.robot.spec import RobotSpec
from robot_ql.routing.experience import EpisodeRecord, Experience
from robot_ql.routing.graph import Graph
from robot_ql.routing.route_mdp import best_move
from robot_ql.tasks.collect.mdp import CollectTable
from robot_ql.tasks.policies import CollectPolicy, Errand, GoPolicy, Policy


class Recipe(Section):
    """What a table learns, and how. The fields are the options of `robot-ql train`."""

    task: Literal["go", "collect"] = "go"
    goal: str | None = None
    reward: Literal["time", "textbook"] = "time"
    stay: bool = True
    cells: float | None = None
    algorithm: str = "q-learning"
    own_robot: bool = False
    """The robot was chosen apart from the world file, so it stays when the world is given again."""

    if not TYPE_CHECKING:

        def __init__(self, **fields: object) -> None:
            try:
                super().__init__(**fields)
            except ValidationError as error:
                raise as_input_error(error, "Recipe") from None


@dataclass(frozen=True, eq=False)
class Table:
    world: World
    recipe: Recipe
    graph: Graph
    history: tuple[EpisodeRecord, ...]
    rooms: Ints
    """For `go`, the goal of each row of `values`. For `collect`, the rooms that the state tracks."""
    values: Floats
    curve: Floats
    """A row for each round of training: the trips so far, and the mean value of a start."""
    bases: dict[Path, tuple[EpisodeRecord, ...]] = field(default_factory=dict)
    """For each file that it was read from or saved to, its history at that time. A later save merges from there."""

    @cached_property
    def experience(self) -> Experience:
        return Experience(self.graph, self.world.plan, self.history)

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
        return [self.world.plan.rooms[room] for room in self.rooms] if self.recipe.task == "go" else []

    def with_robot(self, robot: RobotSpec) -> "Table":
        """The same table for another robot, which must fit the doors."""
        return replace(self, world=self.world.with_robot(robot))

    def goal_values(self) -> dict[int, Floats]:
        return dict(zip(self.rooms.tolist(), self.values, strict=True))

    def collect_table(self) -> CollectTable:
        return CollectTable(self.rooms, self.values)

    def q(self, goal: str | None = None) -> dict[str, dict[str, float]]:
        """State to action to value, for the legal actions. A table with one goal need not be told it."""
        graph, values = self.graph, self.goal_values()[self.goal_number(goal)]
        rows: dict[str, dict[str, float]] = {}
        for move in np.flatnonzero(~np.isnan(values)).tolist():
            state = graph.place_names[graph.moves["source"][move]]
            rows.setdefault(state, {})[graph.move_names[move]] = float(values[move])
        return rows

    def goal_number(self, goal: str | None) -> int:
        plan = self.world.plan
        if self.recipe.task == "collect":
            if goal not in (None, CHARGER):
                raise InputError("--goal: a collect table has no goal but its charger. Leave the option out.")
            return plan.charger_room
        if goal is None:
            if len(self.rooms) > 1:
                raise InputError(f"This table has learned every room as a goal. Give one: --goal {self.goals[-1]}")
            return int(self.rooms[0])
        room = plan.charger_room if self._docks(goal) else plan.room_number(goal, "--goal")
        if room not in self.rooms:
            raise InputError(
                f"--goal: this table was trained for {self.goals[0]} only. Train without --goal to learn every room."
            )
        return room

    def errand(self, start: str | Pose, goal: str | None) -> Errand:
        """A checked request for one trip or mission."""
        plan, room = self.world.plan, self.goal_number(goal)
        pose = plan.start_pose(start)
        if self.recipe.task == "collect":
            if pose != plan.charger:
                raise InputError("--start: a collect mission starts on the charger. Use --start charger.")
            return Errand(pose, room, dock=True)
        if self._docks(goal):
            check_dock(plan)
        first = plan.room_at(*pose.point)
        if first != room:
            values = self.goal_values()[room]
            move = best_move(self.graph, values, self.graph.place_at(first, pose.point))
            between = f"from {plan.rooms[first]} to {plan.rooms[room]}"
            if move is None:
                raise InputError(f"{plan.source}: the goal cannot be reached: no doors lead {between}.")
            if self.graph.kind == "rooms" and values[move] == 0:
                raise InputError(f"The table has not learned a way {between} yet. Train it further with --resume.")
        return Errand(pose, room, self._docks(goal))

    def policy(self, explain: bool = False, guarded: bool = True) -> Policy:
        experience = self.experience
        if self.recipe.task == "collect":
            return CollectPolicy(experience.routes, experience.yields(), table=self.collect_table(), guarded=guarded)
        return GoPolicy(experience.routes, self.goal_values(), explain=explain)

    def _docks(self, goal: str | None) -> bool:
        return goal == CHARGER and (CHARGER not in self.world.plan.rooms or self.world.plan.charger is not None)


def check_same_plan(table: Table, world: World) -> None:
    ours, theirs = table.world.plan, world.plan
    changed = [name for name, value in ours.layout if getattr(theirs.layout, name) != value]
    if not changed and ours.rooms != theirs.rooms:
        changed = ["the order of rooms"]
    if ours.map_walls != theirs.map_walls:
        changed.append("map")
    if changed:
        raise InputError(
            f"{theirs.source}: {', '.join(changed)}: not as in the plan that the table was trained on. Only "
            "`simulation` and `robot` may change. Train a new table for this plan."
        )
