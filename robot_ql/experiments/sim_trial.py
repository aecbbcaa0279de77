"""A supervised robot in the simulator, where each of its trips is also scored by the true pose."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from robot_ql.errors import InputError
from robot_ql.experiments.metrics import error_histogram
from robot_ql.experiments.oracle import true_matching
from robot_ql.floorplan.plan import NO_ROOM, Plan
from robot_ql.floorplan.world import World
from robot_ql.geometry import Pose
from robot_ql.localization.hint import Hint
from robot_ql.navigation.control_loop import Tick
from robot_ql.navigation.goal import Goal, GoalName
from robot_ql.robot.interface import Robot
from robot_ql.supervisor.events import Observer
from robot_ql.supervisor.supervisor import Supervisor
from robot_ql.tables.table import Table
from robot_ql.tasks.agent import Policy
from robot_ql.tasks.results import EpisodeReport, TrialResult


class Trial(NamedTuple):
    """A trip to simulate. The start and the shut doors are the true world's, and the goal is on the robot's plan."""

    start: Pose
    goal: Goal
    shut_doors: frozenset[int] = frozenset()
    seed: tuple[int, ...] = (0,)

    @classmethod
    def of(cls, table: Table, start: str | Pose, goal: GoalName | None, seed: int = 0) -> Self:
        """In the table's own world, with every door open."""
        return cls(table.world.plan.start_pose(start), table.task.goal(goal), seed=(seed,))


class SimulatedRun(Observer):
    """A robot in the simulator, which makes one trip or several in a row."""

    def __init__(
        self,
        world: World,
        policy: Policy,
        trial: Trial,
        *,
        plan: Plan | None = None,
        hint: Hint | None = None,
        observers: Sequence[Observer] = (),
        gui: bool = False,
        wrap: Callable[[Robot], Robot] = lambda robot: robot,
    ) -> None:
        """The robot has its own `plan`, or the world's. It knows its start, unless it is given a `hint` instead."""
        from robot_ql.simulation.robot import SimulatedRobot
        from robot_ql.simulation.simulator import Simulator

        world_rng, agent_rng = np.random.default_rng(trial.seed).spawn(2)
        self._plan, self._goal = plan or world.plan, trial.goal
        self._errors: list[float] = []
        self._shift = true_matching(self._plan, world.plan).shift
        self.results: list[TrialResult] = []
        self.simulator = Simulator(
            world, trial.start, world_rng, shut_doors=trial.shut_doors, mission=trial.goal.mission, gui=gui
        )
        robot, start = wrap(SimulatedRobot(self.simulator)), hint or _known_start(trial.start, self._plan, world.plan)
        self.supervisor = Supervisor(robot, self._plan, policy, start, [self, *observers], rng=agent_rng, charged=True)
        self.loop, self.watchers = self.supervisor.loop, self.supervisor.loop.watchers

    def go(self, *goals: Goal) -> TrialResult:
        """Drive to the trial's goal, or to these in turn until one fails. Returns the last result."""
        self.supervisor.run(*goals or [self._goal])
        return self.results[-1]

    def started(self, goal: Goal) -> None:
        self._errors, self.simulator.collisions, self.simulator.keep_out_entries = [], 0, 0

    def tick(self, tick: Tick, room: str) -> None:
        true, (dx, dy) = self.simulator.pose, self._shift
        if tick.placed:
            self._errors.append(math.hypot(tick.estimate.x + dx - true.x, tick.estimate.y + dy - true.y))

    def finished(self, report: EpisodeReport) -> None:
        from robot_ql.experiments.scoring import at_goal, false_claims

        simulator, battery = self.simulator, self.simulator.battery
        success = (
            report.ending.success and at_goal(report.goal, self._plan, simulator) and not simulator.keep_out_entries
        )
        self.results.append(
            TrialResult(
                report,
                success,
                false_claims(report, self._plan, simulator),
                not success and battery.empty,
                simulator.collisions,
                simulator.keep_out_entries,
                battery.charge,
                error_histogram(self._errors),
            )
        )
        if report.ending.success and not success:
            self.supervisor.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.simulator.close()


def simulate(world: World, policy: Policy, trial: Trial, plan: Plan | None = None) -> TrialResult:
    with SimulatedRun(world, policy, trial, plan=plan) as run:
        return run.go()


def check_in_true_world(goals: Sequence[Goal], true: Plan) -> None:
    for goal in goals:
        if not (goal.dock or goal.point or goal.name in true.rooms):
            raise InputError(
                f"`goal=`: the true world, {true.source}, has no room called '{goal.name}'. Rooms are matched by name."
            )


def on_plan(pose: Pose, plan: Plan, true: Plan) -> Pose:
    """A true pose in the frame of the robot's plan."""
    return Pose(*true_matching(plan, true).moved(pose.point, -1), pose.heading)


def _known_start(start: Pose, plan: Plan, true: Plan) -> Pose | Hint:
    """A robot cannot know a pose that its own plan puts in another room, so it is then told only the room."""
    name, start = true.rooms[true.room_at(*start.point)], on_plan(start, plan, true)
    room = plan.room_at(*start.point)
    if room != NO_ROOM and plan.rooms[room] == name:
        return start
    return Hint.of(plan, name if name in plan.rooms else None)
