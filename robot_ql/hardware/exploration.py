"""`explore`: from a lidar robot that knows nothing, simulated or on a serial port, to a world to train on."""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from firmware_bridge.errors import BadInputError, BridgeError
from robot_ql.backends.connection import Connection, with_lidar
from robot_ql.backends.logs.recording import recorded
from robot_ql.backends.serial_robot import SerialRobot
from robot_ql.errors import InputError
from robot_ql.files import live_write
from robot_ql.floorplan.map_walls import plan_of_map
from robot_ql.floorplan.plan import CHARGER, Plan
from robot_ql.floorplan.world import RobotLike, World, WorldLike, as_world
from robot_ql.geometry import Pose
from robot_ql.hardware.errors import bridge_errors
from robot_ql.inputs import check_distinct
from robot_ql.localization.hint import Hint
from robot_ql.mapping.exploration.explorer import Explorer, Outcome
from robot_ql.mapping.exploration.files import ExplorationFiles, occupancy_of
from robot_ql.mapping.exploration.mapping_loop import MappingLoop
from robot_ql.mapping.exploration.start import READINGS_NEEDED, pose_on_map
from robot_ql.mapping.exploration.warmup import warm_up
from robot_ql.mapping.importer import ImportedMap
from robot_ql.mapping.slam import Slam
from robot_ql.navigation.control_loop import CancelledError, Tick
from robot_ql.robot.interface import Robot
from robot_ql.robot.spec import RobotSpec, load_robot
from robot_ql.signals import interruptible, noting_interrupts, on_interrupt
from robot_ql.simulation.conditions import open_chances
from robot_ql.supervisor.events import Observer
from robot_ql.supervisor.trace import trace_line
from robot_ql.tables.file import check_replaceable
from robot_ql.validation import check_seed, listed

if TYPE_CHECKING:
    from robot_ql.simulation.simulator import Simulator

_USUAL_LIDAR = "ld06"


@dataclass
class Exploration:
    """How an exploration ended, and what it left."""

    outcome: Outcome = Outcome.FAULT
    seconds: float = 0.0
    pose: Pose | None = None
    """The final estimate, in the map's frame."""
    fault: str | None = None
    extended: bool = False
    files: list[Path] = field(default_factory=list)
    """Those that were written, with the world first if there is one."""
    world: ImportedMap | None = field(default=None, repr=False)
    """None if the map so far holds no room."""
    collisions: int | None = None
    keep_out_entries: int | None = None
    """These two are known only in simulation."""

    @property
    def success(self) -> bool:
        return self.outcome == Outcome.EXPLORED and self.world is not None and not self.keep_out_entries


def explore(
    place: WorldLike | Connection,
    output: str | Path,
    start: str | Pose | None = None,
    *,
    robot: RobotLike | None = None,
    stairs_barred: bool | Callable[[], bool] = False,
    shut: Sequence[str] = (),
    force: bool = False,
    seed: int = 0,
    trace: str | Path | None = None,
    record: str | Path | None = None,
    observer: Observer | None = None,
) -> Exploration:
    """Map a true world in the simulator, or whatever is round a serial robot, and write it as the world `output`.

    A world that is there already is extended. However it ends, the map so far is kept. A lidar cannot see stairs, so a
    serial robot moves only if `stairs_barred` is true, or gives true when it is asked.
    """
    observer, true = observer or Observer(), None if isinstance(place, Connection) else as_world(place, robot)
    files = ExplorationFiles(Path(output), true.sources if true else (), force)
    logs = [Path(path) for path in (trace, record) if path]
    for number, path in enumerate(logs):
        check_distinct(path, [*files.outputs, *logs[:number]])
        check_replaceable(path, by_table=False)
    run = _Run(files, observer, trace, record)
    if isinstance(place, Connection):
        if shut:
            raise InputError("`shut=` is for a simulated world. Leave it out.")
        _on_serial_robot(run, place, start, robot, stairs_barred)
    elif true:
        if not true.robot.lidar and robot is None:
            observer.note(f"The world's robot has no lidar, so an {_USUAL_LIDAR.upper()} is fitted to it.")
            true = true.with_robot(with_lidar(true.robot, _USUAL_LIDAR))
        _in_simulation(run, true, start, listed(shut), check_seed(seed))
    return run.result


def _on_serial_robot(
    run: "_Run",
    connection: Connection,
    start: str | Pose | None,
    robot: RobotLike | None,
    stairs_barred: bool | Callable[[], bool],
) -> None:
    if not connection.lidar:
        raise InputError("Exploring needs a lidar. Give its model and port as `lidar=MODEL:PORT`.")
    earlier = run.files.earlier_world
    given = load_robot(robot) if isinstance(robot, str | Path) else robot
    spec = given or (earlier.plan.robot if earlier else RobotSpec())
    if start is not None and not run.files.earlier_map:
        run.observer.warn("`start=` is a hint for extending a map. A new map begins wherever the robot stands.")
    elif start is not None:
        run.hint = Hint.of(earlier.plan if earlier else run.earlier_plan(spec), start).pose
    if not (stairs_barred() if callable(stairs_barred) else stairs_barred):
        raise InputError("A lidar cannot see stairs, so the robot was not moved. Bar them first, and then say so.")
    with bridge_errors():
        run.drive(
            lambda: SerialRobot(connection, spec, run.observer.warn), connection.fitted(spec), connection.equipped(spec)
        )


def _in_simulation(run: "_Run", true: World, start: str | Pose | None, shut: Sequence[str], seed: int) -> None:
    """An owner opens the doors for this, so all are open but those that never are."""
    from robot_ql.simulation.robot import SimulatedRobot
    from robot_ql.simulation.simulator import Simulator

    plan = true.plan
    if not plan.robot.lidar:
        raise InputError(
            f"`robot=`: '{plan.robot.name}' has no lidar, and sonars are too coarse to map with. Try `robot=lidar`."
        )
    pose = plan.start_pose((CHARGER if plan.charger else plan.rooms[0]) if start is None else start)
    doors = {*np.flatnonzero(open_chances(true) == 0).tolist(), *(plan.door_number(name, "`shut=`") for name in shut)}
    run.simulator = simulator = Simulator(true, pose, np.random.default_rng(seed), shut_doors=frozenset(doors))
    with simulator:
        run.drive(lambda: SimulatedRobot(simulator), plan.robot, plan.robot)
    run.result.collisions, run.result.keep_out_entries = simulator.collisions, simulator.keep_out_entries


class _Run:
    """One exploration on any robot. Faults and interrupts become outcomes, and the map is saved whatever happens."""

    def __init__(
        self, files: ExplorationFiles, observer: Observer, trace: str | Path | None, record: str | Path | None
    ) -> None:
        self.files, self.observer, self._trace, self._record = files, observer, trace, record
        self.result = Exploration(extended=files.earlier_map is not None)
        self.hint: Pose | None = None
        self.simulator: Simulator | None = None
        self._loop: MappingLoop | None = None
        self._start, self._docked = Pose(0.0, 0.0, 0.0), False

    def earlier_plan(self, spec: RobotSpec) -> Plan:
        assert self.files.earlier_map
        return plan_of_map(self.files.earlier_map, spec, str(self.files.map))

    def drive(self, connect: Callable[[], Robot], spec: RobotSpec, for_the_world: RobotSpec) -> None:
        """`spec` is the robot as it drives, which may be slower than the one that the world is to name."""
        result = self.result
        try:
            with ExitStack() as stack:
                with interruptible():
                    self.observer.stage("compiling, which is slow only the first time")
                    warm_up(spec)
                    self.observer.stage("looking round")
                    robot = stack.enter_context(recorded(stack.enter_context(closing(connect())), spec, self._record))
                    self._loop = loop = self._begin(robot, spec)
                result.outcome = Outcome.LOST
                if loop:
                    result.outcome = Outcome.INTERRUPTED
                    self._explore(loop, stack)
        except (KeyboardInterrupt, CancelledError):
            result.outcome = Outcome.INTERRUPTED
        except BadInputError:
            raise
        except BridgeError as error:
            result.outcome, result.fault = Outcome.FAULT, str(error)
        finally:
            if self._loop:
                with on_interrupt(lambda: None):
                    self._save(self._loop, for_the_world)

    def _begin(self, robot: Robot, spec: RobotSpec) -> MappingLoop | None:
        """None if the robot cannot tell where it is on the earlier map."""
        files, reading, prior = self.files, robot.step(0.0, 0.0), None
        if files.earlier_map:
            readings = [reading, *(robot.step(0.0, 0.0) for _ in range(READINGS_NEEDED))]
            world = files.earlier_world.plan if files.earlier_world else None
            charger = world.charger if world and reading.charging else None
            earlier = occupancy_of(files.earlier_map)
            pose = pose_on_map(self.earlier_plan(spec), earlier, readings, charger or self.hint, world)
            if pose is None:
                return None
            self.observer.note(
                f"Extending {files.map}, from {pose.x:.2f},{pose.y:.2f},{math.degrees(pose.heading):.0f}."
            )
            prior = earlier, pose
        slam = Slam(spec, prior)
        slam.update(reading := robot.step(0.0, 0.0))
        self._start, self._docked = slam.pose, reading.charging
        return MappingLoop(robot, spec, slam, reading)

    def _explore(self, loop: MappingLoop, stack: ExitStack) -> None:
        write = stack.enter_context(live_write(Path(self._trace))) if self._trace else None

        # An interrupt waits for the end of a tick, since one in the middle of an update could spoil the map.
        def watch(tick: Tick) -> None:
            if write:
                write(trace_line(tick, None, self.simulator.pose if self.simulator else None))
            self.observer.tick(tick, "")
            if interrupted.is_set():
                raise CancelledError

        loop.watchers.append(watch)
        with noting_interrupts() as interrupted:
            explorer = Explorer(loop, self._start, self._docked, self.files.keep_out, self.observer.stage)
            # A simulated battery drains only on a collect mission.
            self.result.outcome = explorer.explore(minds_battery=self.simulator is None)

    def _save(self, loop: MappingLoop, robot: RobotSpec) -> None:
        result, files = self.result, self.files
        self.observer.stage("finding the rooms")
        loop.slam.finish()
        result.seconds, result.pose, occupancy = loop.time, loop.slam.pose, loop.slam.occupancy()
        if not (occupancy.free.any() and occupancy.occupied.any()):
            return
        files.save_map(occupancy, finished=result.outcome == Outcome.EXPLORED)
        result.files = [*files.outputs[1:], *filter(None, [files.kept_as])]
        try:
            result.world = files.save_world(robot, self._start, self._docked)
            result.files.insert(0, files.world)
        except InputError as error:
            self.observer.warn(f"The map is saved, but makes no world yet: {error}")
