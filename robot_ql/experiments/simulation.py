"""A robot in a world, for a user's own tests."""

import math
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import shapely

from robot_ql.errors import InputError
from robot_ql.experiments.own_policy import ObservationForm, PolicyFunction, with_policy
from robot_ql.experiments.sim_trial import check_in_true_world
from robot_ql.floorplan.plan import CHARGER, NO_ROOM
from robot_ql.floorplan.world import RobotLike, WorldLike, as_world
from robot_ql.geometry import Pose
from robot_ql.localization.hint import Hint
from robot_ql.navigation.goal import GoalName, goal_names
from robot_ql.robot.interface import TICK_SECONDS
from robot_ql.simulation.conditions import draw_shut_doors
from robot_ql.simulation.sensed_robot import SensedRobot, Senses
from robot_ql.simulation.simulator import Simulator
from robot_ql.supervisor.goals import checked_goals
from robot_ql.supervisor.supervisor import Supervisor
from robot_ql.tables.table import Table
from robot_ql.validation import check_seed, listed

Behaviour = Callable[[Senses], tuple[float, float] | None]
"""From the robot's senses to a speed and a turn rate, or to None when it has finished."""

LIDAR_BEAMS = 36
_FULL = 0.99


class Simulation:
    """One robot in PyBullet. `senses` is what it knows, and the other properties are the truth: see docs/testing.md."""

    def __init__(
        self,
        world: WorldLike,
        start: str | Pose | None = None,
        *,
        robot: RobotLike | None = None,
        shut: Sequence[str] = (),
        seed: int = 0,
        lidar_beams: int = LIDAR_BEAMS,
    ) -> None:
        """By default it starts in the first room. Started on the charger, its battery drains and rubbish lies about."""
        self.world = world = as_world(world, robot)
        plan = self._plan = world.plan
        pose = plan.start_spot(0) if start is None else plan.start_pose(as_name(start))
        world_rng, door_rng, self._rng = np.random.default_rng(check_seed(seed)).spawn(3)
        doors = draw_shut_doors(world, door_rng) | self._doors(listed(shut), "`shut=`")
        self.simulator = Simulator(world, pose, world_rng, shut_doors=doors, mission=pose == plan.charger)
        try:
            self._robot = SensedRobot(self.simulator, pose, lidar_beams)
        except BaseException:
            self.simulator.close()
            raise
        self._began, self._closed = self.simulator.time, False

    @property
    def senses(self) -> Senses:
        return self._robot.senses

    @property
    def pose(self) -> Pose:
        return self.simulator.pose

    @property
    def room(self) -> str | None:
        """The one that the robot's centre is in."""
        room = self._plan.room_at(*self.pose.point)
        return None if room == NO_ROOM else self._plan.rooms[room]

    @property
    def collisions(self) -> int:
        return self.simulator.collisions

    @property
    def keep_out_entries(self) -> int:
        return self.simulator.keep_out_entries

    @property
    def time(self) -> float:
        """Simulated seconds."""
        return round(self.simulator.time - self._began, 6)

    @property
    def shut_doors(self) -> list[str]:
        return [self._plan.doors[door].name for door in sorted(self.simulator.shut_doors)]

    def step(self, speed: float, turn_rate: float) -> Senses:
        """Aim for so many metres a second, and radians a second to the left, for one tick of 0.1 s."""
        self._check_running()
        self._robot.command(_number(speed, "speed"), _number(turn_rate, "turn_rate"))
        return self.senses

    def drive(self, behaviour: Behaviour, seconds: float) -> bool:
        """Ask it at each tick, for at most so long. If it finishes, the robot brakes to a stop, and this is true."""
        if not callable(behaviour):
            raise InputError("`behaviour=`: give a function from the senses to (speed, turn_rate).")
        if _number(seconds, "seconds") <= 0:
            raise InputError("`seconds=`: give more than 0.")
        self._check_running()
        for _ in range(math.ceil(seconds / TICK_SECONDS - 1e-6)):
            command = behaviour(self.senses)
            if command is None:
                self._robot.halt()
                return True
            try:
                speed, turn_rate = command
            except (TypeError, ValueError):
                raise InputError(
                    f"`behaviour=`: returned {command!r:.80}. Return (speed, turn_rate), or None to finish."
                ) from None
            self.step(speed, turn_rate)
        return False

    def go(
        self,
        table: Table,
        goal: GoalName | Sequence[GoalName] | None = None,
        *,
        told: str | Pose | None = None,
        policy: PolicyFunction | None = None,
        observation: ObservationForm | None = None,
    ) -> str:
        """Drive by a table to a goal, or to several in turn, and give the outcome in the robot's own word.

        The robot has the table's plan, and is `told` where it starts: by default its true room, or the charger.
        """
        self._check_running()
        if not isinstance(table, Table):
            raise InputError("`table=`: give what `train()` or `load_table()` returns.")
        task = with_policy(table.with_robot(self.world.robot), policy, observation).task
        if told is None:
            docked = self.simulator.charging() and task.plan.charger
            told = CHARGER if docked else self.room if self.room in task.plan.rooms else None
        hint = Hint.of(task.plan, told)
        goals = checked_goals(task, hint, goal_names(goal))
        check_in_true_world(goals, self._plan)
        self._robot.halt()
        charged = self.simulator.battery.charge > _FULL
        supervisor = Supervisor(self._robot, task.plan, task.policy(), hint, rng=self._rng, charged=charged)
        return supervisor.run(*goals)[-1].ending.value

    def shut(self, *doors: str) -> None:
        """Shut these doors now. The robot is not told."""
        self._check_running()
        numbers, centre = self._doors(doors, "`shut()`"), shapely.Point(self.pose.point)
        for door in (self._plan.doors[number] for number in numbers - self.simulator.shut_doors):
            if centre.dwithin(door.outline(door.depth), self._plan.robot.radius):
                raise InputError(f"`shut()`: the robot is standing in {door.name}. Drive it clear first.")
        self.simulator.shut(self.simulator.shut_doors | numbers)

    def open(self, *doors: str) -> None:
        self._check_running()
        self.simulator.shut(self.simulator.shut_doors - self._doors(doors, "`open()`"))

    def close(self) -> None:
        """The truth can still be read afterwards."""
        self._closed = True
        self._robot.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _doors(self, names: Sequence[str], where: str) -> frozenset[int]:
        return frozenset(self._plan.door_number(str(name), where) for name in names)

    def _check_running(self) -> None:
        if self._closed:
            raise InputError("This Simulation is closed. Drive it inside its `with` block, or make another.")


def as_name(given: object) -> GoalName:
    """A place as `run` takes it. Rooms may be called by numbers, and a point may be a list or an array."""
    return tuple(given) if isinstance(given, tuple | list | np.ndarray) else str(given)


def _number(value: float, name: str) -> float:
    try:
        if math.isfinite(value):
            return float(value)
    except TypeError:
        pass
    raise InputError(f"`{name}=`: is {value!r:.80}. Give a finite number.")
