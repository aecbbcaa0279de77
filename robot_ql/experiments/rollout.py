"""Running a table once in the simulator, to watch or to record."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.backends.logs import recorded
from robot_ql.errors import InputError
from robot_ql.experiments.own_policy import ObservationForm, PolicyFunction, with_policy
from robot_ql.experiments.sim_trial import SimulatedRun, Trial, check_in_true_world, on_plan
from robot_ql.files import atomic_write
from robot_ql.floorplan.plan import CHARGER, Plan
from robot_ql.floorplan.world import World, as_world
from robot_ql.geometry import Point, Pose
from robot_ql.localization.hint import Hint
from robot_ql.navigation.control_loop import Tick
from robot_ql.navigation.goal import Goal, GoalName, goal_names
from robot_ql.notebook import Displayed
from robot_ql.robot.interface import Robot
from robot_ql.simulation.conditions import draw_shut_doors
from robot_ql.supervisor.events import Journal, Observer, Remark
from robot_ql.supervisor.goals import checked_goals
from robot_ql.supervisor.supervisor import RECHARGING
from robot_ql.supervisor.trace import trace_line
from robot_ql.tables.table import Table
from robot_ql.tasks.results import TrialResult
from robot_ql.tasks.task import Task
from robot_ql.validation import check_seed, listed

_RUN = 2
_MOST_FRAMES_UNRECORDED = 4000


class Snapshot(NamedTuple):
    """The robot and the true world at one tick, for pictures."""

    tick: Tick
    true: Pose
    doing: str
    homeward: bool
    rubbish: list[Point]
    shut_doors: frozenset[int]
    pieces: int
    mission: int


@dataclass(kw_only=True, repr=False)
class Rollout(Journal, Displayed):
    """A journal, with the simulator's word on each trip."""

    world: World
    """The true one."""
    scores: list[TrialResult] = field(default_factory=list)
    """One for each trip or mission."""
    frames: list[Snapshot] = field(default_factory=list)
    """Every tick if it was run with `record`, and otherwise enough of them for a picture."""

    @property
    def outcome(self) -> str:
        """How the last trip ended."""
        return self.scores[-1].outcome.value

    @property
    def success(self) -> bool:
        return self.scores[-1].success

    @property
    def trail(self) -> Floats:
        """The true x and y of each recorded frame."""
        return np.array([frame.true.point for frame in self.frames])

    @property
    def collisions(self) -> int:
        return sum(score.collisions for score in self.scores)

    @property
    def false_claims(self) -> int:
        return sum(score.false_claims for score in self.scores)

    def caption(self, frame: Snapshot) -> str:
        state = f", battery {100 * frame.tick.charge:.0f} %, {frame.pieces} pieces" if self.missions else ""
        return f"{frame.tick.time:.0f} s{state}, in {self.plan.rooms[frame.tick.room]}: {frame.doing}"


def run(
    table: Table,
    start: str | Pose | None = None,
    goal: GoalName | Sequence[GoalName] | None = None,
    *,
    task: str | None = None,
    world: World | str | Path | None = None,
    shut: Sequence[str] = (),
    missions: int = 1,
    guard: bool = True,
    seed: int = 0,
    gui: bool = False,
    trace: str | Path | None = None,
    record: bool = False,
    recording: str | Path | None = None,
    on_remark: Callable[[Remark], None] | None = None,
    policy: PolicyFunction | None = None,
    observation: ObservationForm | None = None,
) -> Rollout:
    """Drive to a goal, or to several in turn. `record` keeps a frame for every tick, and `recording` is a file for
    the raw readings.

    `world` is the true world, with the robot to drive in it. The robot is set down there at `start`, which to the robot
    itself is only a hint. A start or a goal that is left out is drawn at random, and a lidar then gets no hint.
    A `policy` chooses in the table's place, from observations of the form `observation`: see docs/gymnasium.md.
    """
    world, rng = table.world if world is None else as_world(world), np.random.default_rng((check_seed(seed), _RUN))
    table = (table if world is table.world else table.with_robot(world.robot)).for_task(task)
    job, plan, true = with_policy(table, policy, observation).task, table.world.plan, world.plan
    told = job.start if start is None else start
    start, names = _with_draws(job, true, told, goal_names(goal), rng)
    pose = true.start_pose(start)
    hint = _hint(plan, true, start)
    goals = checked_goals(job, hint, names, missions)
    check_in_true_world(goals, true)
    if told is None and plan.robot.lidar:
        hint = Hint()
    held_shut = frozenset(true.door_number(name, "`shut=`") for name in listed(shut))
    trial = Trial(pose, goals[0], held_shut | draw_shut_doors(world, rng), (seed, _RUN, 1))
    rollout = Rollout(plan, goals, world=world)

    class Stagehand(Observer):
        """Gives each later mission a fresh draw of doors and rubbish."""

        def started(self, goal: Goal) -> None:
            if goal.mission and rollout.scores:
                simulator.shut(held_shut | draw_shut_doors(rollout.world, rng))
                simulator.scatter_rubbish()

        def remark(self, remark: Remark) -> None:
            if on_remark:
                on_remark(remark)

    def snapshot(tick: Tick) -> Snapshot:
        status = sim.supervisor.status()
        scene = simulator.rubbish, simulator.shut_doors, simulator.pickups(), len(rollout.scores) * rollout.missions
        return Snapshot(tick, simulator.pose, status.doing, status.homeward, *scene)

    ticks, ticks_apart = itertools.count(), 1

    def keep_frame(tick: Tick) -> None:
        nonlocal ticks_apart
        if next(ticks) % ticks_apart == 0:
            rollout.frames.append(snapshot(tick))
        if len(rollout.frames) > _MOST_FRAMES_UNRECORDED and not record:
            rollout.frames, ticks_apart = rollout.frames[::2], 2 * ticks_apart

    with ExitStack() as stack:
        trace_file = stack.enter_context(atomic_write(Path(trace))) if trace else None
        driver, observers = job.policy(explain=True, guarded=guard), [rollout, Stagehand()]

        def wrap(robot: Robot) -> Robot:
            return stack.enter_context(recorded(robot, plan.robot, recording))

        sim = stack.enter_context(
            SimulatedRun(world, driver, trial, plan=plan, hint=hint, observers=observers, gui=gui, wrap=wrap)
        )
        simulator, rollout.scores = sim.simulator, sim.results
        if trace_file:
            sim.watchers.append(lambda tick: trace_file.write(trace_line(tick, plan, simulator.pose)))
        sim.watchers.append(keep_frame)
        if gui:
            from robot_ql.simulation.window import Window

            def show(tick: Tick) -> None:
                now = snapshot(tick)
                window.show(rollout.caption(now), now.homeward, now.doing != RECHARGING)

            window = stack.enter_context(Window(simulator))
            sim.watchers.append(show)
        sim.go(*goals)
    return rollout


def _with_draws(
    task: Task, true: Plan, start: str | Pose | None, names: list[GoalName], rng: np.random.Generator
) -> tuple[str | Pose, list[GoalName]]:
    """The start and the goals, with a random room for either if it is left out."""
    if not names and task.goals:
        here = None if start is None else true.rooms[true.room_at(*true.start_pose(start).point)]
        goals = [name for name in task.goals if name in true.rooms]
        if not goals:
            raise InputError("`world=`: has none of the table's goals. Rooms are matched by name.")
        goals = [name for name in goals if name != here] or goals
        names = [goals[rng.integers(len(goals))]]
    if start is None:
        starts = [name for name in task.plan.rooms if name in true.rooms] or list(true.rooms)
        starts = [name for name in starts if name not in names[:1]] or starts
        start = starts[rng.integers(len(starts))]
    return start, names


def _hint(plan: Plan, true: Plan, start: str | Pose) -> Hint:
    """What a start in the true world means on the robot's own plan: the same, or else its room, or else nothing."""
    pose = true.start_pose(start)
    named = isinstance(start, str) and start in (CHARGER, *true.rooms, *true.layout.spots)
    for told in (start if named else on_plan(pose, plan, true), true.rooms[true.room_at(*pose.point)]):
        with suppress(InputError):
            return Hint.of(plan, told)
    return Hint()
