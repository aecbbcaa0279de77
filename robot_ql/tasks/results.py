"""How a trip went: as the robot reports it, and as the simulator scores it."""

from dataclasses import dataclass, field
from typing import Any

from robot_ql.arrays import Ints
from robot_ql.geometry import Point, Pose
from robot_ql.navigation.actions import Ending
from robot_ql.navigation.goal import Goal
from robot_ql.routing.records import EpisodeRecord


@dataclass(frozen=True)
class EpisodeReport:
    """What the robot says of one trip or mission."""

    goal: Goal
    ending: Ending
    rooms: list[int]
    record: EpisodeRecord
    charge: float
    pose: Pose | None
    """The final estimate, or None if the robot has not found itself."""
    details: dict[str, Any] = field(default_factory=dict)
    """From the agent."""
    docking_tries: list[int] = field(default_factory=list)
    called_shut: dict[int, Point] = field(default_factory=dict)
    """The doors that it takes to be shut, each with the position at which it said so."""


@dataclass(frozen=True)
class TrialResult:
    """A robot's report, with what the simulator knows of the same trip."""

    report: EpisodeReport
    success: bool
    """The robot said that it had arrived or docked, and it truly had, without entering a keep-out zone."""
    false_claims: int
    """An arrival or a docking that the true pose does not bear out, and each open door that was called shut."""
    stranded: bool
    collisions: int
    keep_out_entries: int
    charge_left: float
    position_errors: Ints
    """A histogram of the ticks' errors."""

    @property
    def outcome(self) -> Ending:
        """As the robot said it, unless its battery ran out first."""
        return Ending.STRANDED if self.stranded else self.report.ending

    @property
    def pieces_brought_home(self) -> int:
        return self.report.record.pieces if self.success else 0
