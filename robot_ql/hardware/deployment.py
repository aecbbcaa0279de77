"""Driving a table's trip or missions on a serial robot. Nothing here loads the simulator."""

import math
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from firmware_bridge.errors import BadInputError, BridgeError, WheelFaultError
from robot_ql.backends.connection import Connection
from robot_ql.backends.serial_robot import SerialRobot
from robot_ql.errors import InputError
from robot_ql.experiments.rollout import FINDING_ITSELF, RECHARGING, Remark
from robot_ql.experiments.sim_trial import EpisodeReport, drive
from robot_ql.files import check_writable
from robot_ql.floorplan.plan import CHARGER
from robot_ql.geometry import Pose
from robot_ql.hardware.errors import bridge_errors
from robot_ql.hardware.live_trace import live_trace
from robot_ql.hardware.logbook import Logbook, at_tables_speed
from robot_ql.hardware.requirements import check_fit_to_collect, check_sensors
from robot_ql.localization.hint import Hint
from robot_ql.navigation.actions import Decision, Ending
from robot_ql.navigation.behaviors.recharge import recharge
from robot_ql.navigation.control_loop import ControlLoop, Tick
from robot_ql.robot.spec import RobotSpec
from robot_ql.signals import interruptible, uninterrupted
from robot_ql.supervisor.episode import describe
from robot_ql.supervisor.trace import trace_line
from robot_ql.supervisor.warmup import warm_up
from robot_ql.tables.file import check_replaceable, load_table
from robot_ql.tables.table import Table
from robot_ql.tasks.policies import Policy

INTERRUPTED = "interrupted"


class Observer:
    """Is told how a deployment goes. Override what you need, and return quickly: the robot is moving."""

    def stage(self, doing: str) -> None:
        """Something has begun that is not a decision, such as connecting."""

    def remark(self, remark: Remark) -> None:
        """The table has decided."""

    def tick(self, tick: Tick, room: str) -> None:
        """A control tick has ended."""

    def note(self, message: str) -> None:
        """Something is worth knowing, and nothing is wrong."""

    def warn(self, message: str) -> None:
        """Something is wrong, but not so wrong as to stop."""


@dataclass
class Deployment:
    """What the robot says of its drive. Nothing knows its true pose."""

    goal: str
    collects: bool
    rooms: list[str]
    outcome: str = Ending.FAULT.value
    """An `Ending`, or `interrupted`."""
    fault: str | None = None
    """What failed, and what to do about it."""
    seconds: float = 0.0
    reports: list[EpisodeReport] = field(default_factory=list)
    """One for each trip or mission that came to its own end."""
    remarks: list[Remark] = field(default_factory=list)
    learned: int = 0
    saved_to: Path | None = None

    @property
    def success(self) -> bool:
        return self.outcome in (Ending.ARRIVED, Ending.DOCKED)


def deploy(
    table: Table | str | Path,
    connection: Connection | str,
    start: str | Pose | None = None,
    goal: str | None = None,
    *,
    robot: RobotSpec | None = None,
    missions: int = 1,
    learn: bool = False,
    seed: int = 0,
    trace: str | Path | None = None,
    observer: Observer | None = None,
) -> Deployment:
    """A fault or an interrupt stops the wheels and is the outcome. Only bad input raises.

    `start` is a hint, which a robot with a lidar can do without. The robot finds itself first, or is `lost`.
    `learn` adds each finished trip to the table, which must then be given as a file.
    """
    observer, logbook = observer or Observer(), None
    if not isinstance(table, Table):
        path, table = Path(table), load_table(table)
        if learn:
            check_writable(path.resolve())
            logbook = Logbook(path, table, observer.warn)
    elif learn:
        raise InputError("learn: give the table's path, so that its trips can be saved.")
    if missions < 1 or (missions > 1 and table.recipe.task != "collect"):
        raise InputError("--missions: give 1 or more, and only for a table trained with --task collect.")
    if trace:
        check_replaceable(Path(trace), by_table=False)
    connection = Connection(connection) if isinstance(connection, str) else connection
    drive_ = _Drive(table, connection, robot or table.world.plan.robot, start, goal, observer, logbook)
    with bridge_errors():
        return drive_.run(missions, seed, Path(trace) if trace else None)


class _Drive:
    def __init__(
        self,
        table: Table,
        connection: Connection,
        robot: RobotSpec,
        start: str | Pose | None,
        goal: str | None,
        observer: Observer,
        logbook: Logbook | None,
    ) -> None:
        self._table, self._connection, self._observer, self._logbook = table, connection, observer, logbook
        self._plan = plan = table.world.with_robot(connection.fitted(robot)).plan
        self._collects = collects = table.recipe.task == "collect"
        start = CHARGER if collects and start is None else start
        self._hint: Hint | None = Hint.of(plan, start)
        self._guess = self._hint.first_guess(plan)
        # Until the robot has found itself, any start will do.
        self._errand = errand = table.errand(plan.start_spot(table.goal_number(goal)) if start is None else start, goal)
        check_sensors(connection, plan.robot, collects=collects, docks=errand.dock, placed=start is not None)
        if robot.lidar and not connection.lidar:
            observer.warn("The robot file has a lidar, but no --lidar gives its port. Driving by the sonars.")
        if plan.robot.top_speed < robot.top_speed:
            observer.note(
                f"Driving at {plan.robot.top_speed:.2f} m/s, since the board would go on for "
                f"{connection.timeout(robot):g} s without its host. See command_timeout in the robot file."
            )
        self._policy = self._policy_of(table)
        first_room = [plan.rooms[plan.room_at(*errand.start.point)]] if start is not None else []
        self._result = Deployment(CHARGER if errand.dock else plan.rooms[errand.goal], collects, first_room)
        self._placed = True

    def run(self, missions: int, seed: int, trace: Path | None) -> Deployment:
        result, observer, connection = self._result, self._observer, self._connection
        loop = None
        try:
            with interruptible(), ExitStack() as stack:
                observer.stage("compiling, which is slow only the first time")
                warm_up(self._policy, self._errand, self._plan)
                observer.stage(f"connecting to {connection.port}")
                robot = stack.enter_context(closing(SerialRobot(connection, self._plan.robot, observer.warn)))
                observer.stage(FINDING_ITSELF)
                rng = np.random.default_rng(seed)
                watchers: list[Callable[[Tick], None]] = []
                loop = ControlLoop(self._plan, robot, self._guess, watchers)
                if result.collects:
                    check_fit_to_collect(loop.reading, connection.port)
                if trace:
                    write = stack.enter_context(live_trace(trace))
                    watchers.append(lambda tick: write(trace_line(tick, self._plan)))
                watchers.append(self._watch)
                for number in range(missions):
                    if (number and not result.success) or (result.collects and not self._recharge(loop)):
                        break
                    self._make_trip(loop, robot, rng)
        except KeyboardInterrupt:
            result.outcome = INTERRUPTED
        except BadInputError:
            raise
        except BridgeError as error:
            stalled = isinstance(error, WheelFaultError) and error.reason == "stall"
            flat = stalled and loop is not None and loop.gauge.flat
            result.outcome = (Ending.STRANDED if flat else Ending.FAULT).value
            result.fault = None if flat else str(error)
        return result

    def _policy_of(self, table: Table) -> Policy:
        """A go table's times are those of its own robot, and rank the routes just as well for a slower one."""
        robot = self._plan.robot
        if not self._collects:
            speeds = table.world.plan.robot.model_dump(include={"top_speed", "top_turn_rate_deg"})
            robot = robot.model_copy(update=speeds)
        return table.with_robot(robot).policy(explain=True)

    def _make_trip(self, loop: ControlLoop, robot: SerialRobot, rng: np.random.Generator) -> None:
        result, rooms = self._result, self._plan.rooms
        hint, self._hint = self._hint, None
        earlier, seconds, began = [] if hint else result.rooms[:-1], result.seconds, loop.time + robot.paused_seconds

        def announce(decision: Decision) -> None:
            action = describe(decision.action, self._plan)
            result.remarks.append(Remark(loop.time, rooms[loop.room], action, decision.reason))
            self._observer.remark(result.remarks[-1])

        try:
            report = drive(self._policy, self._errand, loop, rng, announce, real=True, hint=hint)
        finally:
            result.rooms = earlier + [rooms[room] for room in loop.rooms_so_far()] or result.rooms
            result.seconds = seconds + loop.time + robot.paused_seconds - began
        result.rooms = earlier + [rooms[room] for room in report.rooms]
        result.reports.append(report)
        result.outcome = report.ending.value
        if self._logbook:
            self._observer.stage("learning")
            record = report.record
            if not self._collects:
                record = at_tables_speed(record, self._table, self._plan.robot)
            with uninterrupted():
                table = self._logbook.add(record)
                result.learned, result.saved_to = result.learned + 1, self._logbook.path
            self._policy = self._policy_of(table)

    def _recharge(self, loop: ControlLoop) -> bool:
        self._observer.stage(RECHARGING)
        charged = recharge(loop)
        if not charged:
            self._result.outcome = Ending.FAULT.value
            self._result.fault = (
                f"The battery did not charge beyond {loop.reading.volts:.1f} V, so the mission was not started. "
                "Check the charger, the dock's contacts, and full_volts in the robot file."
            )
        return charged

    def _watch(self, tick: Tick) -> None:
        room = self._plan.rooms[tick.room]
        if tick.placed and not self._placed:
            x, y, heading = tick.estimate
            self._observer.note(f"Found itself in {room}, at {x:.2f},{y:.2f},{math.degrees(heading):.0f}.")
        self._placed = tick.placed
        self._observer.tick(tick, room)
