"""What a supervisor tells those who watch it."""

import logging
from dataclasses import dataclass, field
from typing import NamedTuple

from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Pose
from robot_ql.navigation.control_loop import Tick
from robot_ql.navigation.goal import Goal
from robot_ql.tasks.results import EpisodeReport

_ROOMS_NAMED = 20

logger = logging.getLogger(__name__)


class Remark(NamedTuple):
    """One decision, in words."""

    time: float
    room: str
    action: str
    reason: str


class Observer:
    """Is told how a robot is getting on. Override what you need, and return quickly: the robot is moving."""

    def stage(self, doing: str) -> None:
        """Something has begun that is not a decision, such as connecting or recharging."""

    def started(self, goal: Goal) -> None:
        """The robot is setting off."""

    def remark(self, remark: Remark) -> None:
        """The policy has decided."""

    def tick(self, tick: Tick, room: str) -> None:
        """A control tick has ended."""

    def finished(self, report: EpisodeReport) -> None:
        """A trip or mission has ended, well or badly."""

    def note(self, message: str) -> None:
        """Something is worth knowing, and nothing is wrong."""
        logger.info(message)

    def warn(self, message: str) -> None:
        """Something is wrong, but not so wrong as to stop."""
        logger.warning(message)


@dataclass
class Journal(Observer):
    """What the robot has said of a list of goals."""

    plan: Plan
    goals: list[Goal]
    reports: list[EpisodeReport] = field(default_factory=list)
    """One for each trip or mission that came to its own end."""
    remarks: list[Remark] = field(default_factory=list)
    rooms: list[str] = field(default_factory=list)
    """Those that it has been in, in order."""
    seconds: float = 0.0
    pose: Pose | None = None
    """The final estimate."""
    goal: str = field(init=False)
    """The last that it set off for."""

    def __post_init__(self) -> None:
        self.goal = self.goals[0].name

    def __repr__(self) -> str:
        rooms = [*self.rooms[:_ROOMS_NAMED], *["…"] * (len(self.rooms) > _ROOMS_NAMED)]
        return f"<{type(self).__name__} {getattr(self, 'outcome', '')}: {' → '.join(rooms)} in {self.seconds:.1f} s>"

    @property
    def missions(self) -> bool:
        return self.goals[0].mission

    def started(self, goal: Goal) -> None:
        self.goal = goal.name

    def remark(self, remark: Remark) -> None:
        self.remarks.append(remark)

    def finished(self, report: EpisodeReport) -> None:
        self.reports.append(report)
        self.add(report.rooms, report.record.seconds, report.pose)

    def add(self, rooms: list[int], seconds: float, pose: Pose | None) -> None:
        """A trip, or as much of one as was driven."""
        for name in (self.plan.rooms[room] for room in rooms):
            self.rooms += [name] * (self.rooms[-1:] != [name])
        self.seconds, self.pose = self.seconds + seconds, pose
