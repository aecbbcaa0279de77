"""The actions that an agent can ask for, and the results that it gets back."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Literal, NamedTuple, Protocol

from robot_ql.geometry import Point
from robot_ql.robot.battery.estimator import Reserve

NO_DOOR = -1


@dataclass(frozen=True)
class Cross:
    """Go into the next room, through whichever of these doors is nearest."""

    move: int
    into: int
    doors: tuple[int, ...]


@dataclass(frozen=True)
class Reach:
    """Go to a neighbouring cell. On the last move of a trip, go right to its `point`."""

    move: int
    into: int
    door: int
    point: Point
    cell_size: float
    last: bool


@dataclass(frozen=True)
class Stay:
    """Stand still for a moment."""

    move: int
    seconds: float = 1.0


@dataclass(frozen=True)
class Halt:
    """Stop, and say when to check the pose by looking all round."""

    look: Literal["never", "if unsure", "always"] = "if unsure"


@dataclass(frozen=True)
class Sweep:
    """Cover this room's floor."""


@dataclass(frozen=True)
class Dock:
    """Drive onto the charger, which is in this room."""


@dataclass(frozen=True)
class Park:
    """Stop at a point in this room, and turn to the heading if there is one."""

    point: Point
    heading: float | None


Action = Cross | Reach | Stay | Halt | Sweep | Dock | Park


class ActionStatus(IntEnum):
    """Why an action ended. Tables store these numbers."""

    DONE = 0
    BLOCKED = 1
    STUCK = 2
    MOVED = 3
    """The robot found that it is somewhere else than it thought."""
    LOST = 4
    INTERRUPTED = 5
    EMPTY = 6
    UNSAFE = 7
    """The pose is too uncertain for any way past a keep-out zone."""
    DIVERTED = 8
    """The robot has driven elsewhere to make sure of its pose, which was right."""
    AMBIGUOUS = 9
    """Other poses fit too, and nothing within reach tells them apart."""


class ActionResult(NamedTuple):
    """How an action ended, where it left the robot, and what it took."""

    status: ActionStatus
    room: int
    position: Point
    seconds: float
    door: int = NO_DOOR
    """The door that was tried."""
    energy: float = 0.0
    """What was used, in rated batteries: 1 is `battery_minutes` at top speed."""
    charge: float = 1.0
    pieces: int = 0
    share: float = 0.0
    """How much of a sweep was done."""
    reserve: Reserve = Reserve(1.0, 1.0)


class ActionFeedback(NamedTuple):
    """The robot's position, charge and pace in the middle of an action."""

    position: Point
    charge: float
    pace: float
    """The time that this action has taken over the time that its wheels would need at top speed."""
    reserve: Reserve = Reserve(1.0, 1.0)


Interrupt = Callable[[ActionFeedback], bool]


class Executor(Protocol):
    """Carries out actions: by driving a robot, or by looking up a model."""

    def execute(self, action: Action, interrupt: Interrupt | None = None) -> ActionResult: ...


class Ending(StrEnum):
    """How a whole trip or mission ended."""

    ARRIVED = "arrived"
    DOCKED = "docked"
    UNREACHABLE = "unreachable"
    LOST = "lost"
    STUCK = "stuck"
    STRANDED = "stranded"
    FAULT = "fault"
    CANCELLED = "cancelled"

    @property
    def success(self) -> bool:
        return self in (Ending.ARRIVED, Ending.DOCKED)


class Decision(NamedTuple):
    """An agent's next action."""

    action: Action
    reason: str = ""
    """In a person's terms, if it is not the obvious thing to do."""
    interrupt: Interrupt | None = None
    homeward: bool = False
