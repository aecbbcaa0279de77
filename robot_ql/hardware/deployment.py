"""Driving a table's trip or missions on a serial robot. Nothing here loads the simulator."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from firmware_bridge.errors import BadInputError, BridgeError, WheelFaultError
from robot_ql.backends.connection import Connection
from robot_ql.backends.logs import recorded
from robot_ql.backends.serial_robot import SerialRobot
from robot_ql.errors import InputError
from robot_ql.experiments.own_policy import ObservationForm, PolicyFunction, check_learns_from_policy, with_policy
from robot_ql.files import check_writable, live_write
from robot_ql.floorplan.plan import NO_ROOM
from robot_ql.geometry import Pose
from robot_ql.hardware.errors import bridge_errors
from robot_ql.hardware.online_learning import OnlineLearner
from robot_ql.hardware.requirements import check_fit_for_mission, check_sensors
from robot_ql.localization.hint import Hint
from robot_ql.navigation.actions import Ending
from robot_ql.navigation.control_loop import Tick
from robot_ql.navigation.goal import Goal, GoalName, goal_names
from robot_ql.robot.spec import RobotSpec
from robot_ql.signals import interruptible, uninterrupted
from robot_ql.supervisor.events import Journal, Observer
from robot_ql.supervisor.goals import checked_goals
from robot_ql.supervisor.supervisor import ChargingError, Supervisor
from robot_ql.supervisor.trace import trace_line
from robot_ql.supervisor.warmup import warm_up
from robot_ql.tables.file import check_replaceable, load_table
from robot_ql.tables.table import Table
from robot_ql.tasks.agent import Policy
from robot_ql.tasks.results import EpisodeReport
from robot_ql.tasks.task import Task

INTERRUPTED = "interrupted"


@dataclass(repr=False)
class Deployment(Journal):
    """What a serial robot says of its drive. Nothing knows its true pose."""

    outcome: str = Ending.FAULT.value
    """An `Ending`, or `interrupted`."""
    fault: str | None = None
    """What failed, and what to do about it."""
    learned: int = 0
    saved_to: Path | None = None

    @property
    def success(self) -> bool:
        return self.outcome in (Ending.ARRIVED, Ending.DOCKED)


def deploy(
    table: Table | str | Path,
    connection: Connection | str,
    start: str | Pose | None = None,
    goal: GoalName | Sequence[GoalName] | None = None,
    *,
    task: str | None = None,
    robot: RobotSpec | None = None,
    missions: int = 1,
    learn: bool = False,
    seed: int = 0,
    trace: str | Path | None = None,
    recording: str | Path | None = None,
    observer: Observer | None = None,
    policy: PolicyFunction | None = None,
    observation: ObservationForm | None = None,
) -> Deployment:
    """Drive to a goal, or to several in turn. A fault or an interrupt stops the wheels, and is the outcome.

    `start` is a hint, which a robot with a lidar can do without. The robot finds itself first, or is `lost`.
    `learn` adds each finished trip to the table, which must then be given as a file. A `policy` chooses in the
    table's place, with the wheels stopped: see docs/gymnasium.md. Only bad input raises, or the `policy` itself.
    """
    observer, path = observer or Observer(), None
    if not isinstance(table, Table):
        path, table = Path(table), load_table(table)
    if learn:
        if path is None:
            raise InputError("`learn=True`: give the table's path, so that its trips can be saved.")
        check_writable(path.resolve())
        table.task.check_can_learn()
    for output in filter(None, (trace, recording)):
        check_replaceable(Path(output), by_table=False)
    connection = Connection(connection) if isinstance(connection, str) else connection
    table, robot = table.for_task(task), robot or table.world.plan.robot
    plan = table.world.plan.with_robot(connection.fitted(robot))

    def task_of(table: Table) -> Task:
        return with_policy(table.with_robot(plan.robot), policy, observation, stops_first=True).task

    job = task_of(table)
    if learn and policy is not None:
        check_learns_from_policy(table.recipe)
    start = job.start if start is None else start
    hint = Hint.of(plan, start)
    goals = checked_goals(job, hint, goal_names(goal), missions)
    check_sensors(connection, plan.robot, job, docks=any(each.dock for each in goals), placed=start is not None)
    if robot.lidar and not connection.lidar:
        observer.warn("The robot file has a lidar, but no `lidar=` gives its port. Driving by the sonars.")
    if plan.robot.top_speed < robot.top_speed:
        observer.note(
            f"Driving at {plan.robot.top_speed:.2f} m/s, since the board would go on for "
            f"{connection.timeout(robot):g} s without its host. See command_timeout in the robot file."
        )
    learner = OnlineLearner(path, table, observer.warn) if learn and path else None
    with bridge_errors():
        run = _SerialRun(job, task_of, Deployment(plan, goals), observer, learner)
        return run.run(connection, hint, seed, trace, recording)


class _SerialRun(Observer):
    """A supervisor on a serial robot, whose failures become outcomes and whose trips may be learned."""

    _robot: SerialRobot
    _supervisor: Supervisor

    def __init__(
        self,
        task: Task,
        task_of: Callable[[Table], Task],
        result: Deployment,
        observer: Observer,
        learner: OnlineLearner | None,
    ) -> None:
        """`task_of` gives the task to go on by, once a trip has been added to the table."""
        self._task, self._task_of = task, task_of
        self._result, self._observer, self._learner = result, observer, learner
        self._placed, self._began, self._paused_before = True, 0.0, 0.0
        self._set_off_at: float | None = None

    def run(
        self, connection: Connection, hint: Hint, seed: int, trace: str | Path | None, recording: str | Path | None
    ) -> Deployment:
        result, observer, plan, supervisor = self._result, self._observer, self._result.plan, None
        try:
            with interruptible(), ExitStack() as stack:
                observer.stage("compiling, which is slow only the first time")
                warm_up(self._task, result.goals[0], plan)
                observer.stage(f"connecting to {connection.port}")
                self._robot = stack.enter_context(closing(SerialRobot(connection, plan.robot, observer.warn)))
                robot = stack.enter_context(recorded(self._robot, plan.robot, recording))
                policy, rng = self._policy_of(self._task), np.random.default_rng(seed)
                self._supervisor = supervisor = Supervisor(robot, plan, policy, hint, [result, self, observer], rng=rng)
                if result.missions:
                    check_fit_for_mission(supervisor.loop.reading, connection.port)
                if trace:
                    write = stack.enter_context(live_write(Path(trace)))
                    supervisor.loop.watchers.insert(0, lambda tick: write(trace_line(tick, plan)))
                supervisor.run(*result.goals)
        except KeyboardInterrupt:
            result.outcome = INTERRUPTED
        except BadInputError:
            raise
        except (BridgeError, ChargingError) as error:
            stalled = isinstance(error, WheelFaultError) and error.reason == "stall"
            flat = stalled and supervisor is not None and supervisor.loop.gauge.flat
            result.outcome = (Ending.STRANDED if flat else Ending.FAULT).value
            result.fault = None if flat else str(error)
        if supervisor and self._set_off_at is not None:
            loop, paused = supervisor.loop, self._robot.paused_seconds - self._paused_before
            result.add(loop.rooms_so_far(), loop.time - self._set_off_at + paused, loop.pose if loop.placed else None)
        if not result.rooms and hint.room != NO_ROOM:
            result.rooms = [plan.rooms[hint.room]]
        return result

    def _policy_of(self, task: Task) -> Policy:
        return task.learning_policy(explain=True) if self._learner else task.policy(explain=True)

    def started(self, goal: Goal) -> None:
        self._set_off_at, self._paused_before = self._supervisor.loop.time, self._robot.paused_seconds
        self._began = time.time()

    def tick(self, tick: Tick, room: str) -> None:
        if tick.placed and not self._placed:
            x, y, heading = tick.estimate
            self._observer.note(f"Found itself in {room}, at {x:.2f},{y:.2f},{math.degrees(heading):.0f}.")
        self._placed = tick.placed

    def finished(self, report: EpisodeReport) -> None:
        result, self._set_off_at = self._result, None
        result.outcome = report.ending.value
        result.seconds += self._robot.paused_seconds - self._paused_before
        if not self._learner:
            return
        self._observer.stage("learning")
        record = report.record._replace(real=True, task=self._task.recipe.task, began=self._began)
        with uninterrupted():
            table = self._learner.add(record)
            result.learned, result.saved_to = result.learned + 1, self._learner.path
        self._supervisor.policy = self._policy_of(self._task_of(table))
