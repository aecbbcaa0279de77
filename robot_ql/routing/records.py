"""The log of what happened on each trip. It holds names, positions and times, so it outlives any one plan or graph."""

from typing import NamedTuple

from robot_ql.geometry import Point


class Traversal(NamedTuple):
    """One move, as it was driven. A name is empty if the plan has since lost what it named."""

    room: str
    state: str
    action: str
    door: str
    """The door that was tried, if any."""
    start: Point
    end: Point
    status: int
    """An `ActionStatus`."""
    at: float
    """Seconds since the trip began."""
    seconds: float
    energy: float
    metres: float
    """The length of its way on the plan, from where it really began."""


class SweepRecord(NamedTuple):
    """One sweep of a room, or the `share` of one that was done."""

    room: str
    share: float
    at: float
    seconds: float
    energy: float
    pieces: int


class Step(NamedTuple):
    """One step of a table that learns from each move: all that is needed to make its update again.

    A state is a place in a context: the goal, or how a mission stands. A terminal one has neither.
    """

    context: str
    place: str
    action: str
    next_context: str
    next_place: str
    next_action: str
    """SARSA's alone."""
    reward: float
    discount: float
    epsilon: float
    at: float
    """Seconds from the trip's first decision to this step's end."""
    seed: int
    """For the draws that the update makes, if any."""


class EpisodeRecord(NamedTuple):
    """One trip or mission, as the robot knows it."""

    seconds: float
    success: bool
    pieces: int = 0
    real: bool = False
    """It was driven by a robot on a serial port, and so cannot be made again by training."""
    traversals: tuple[Traversal, ...] = ()
    sweeps: tuple[SweepRecord, ...] = ()
    task: str = "go"
    doors: int = 0
    """How many the plan had then, which sets how much the trip ages older sightings."""
    top_speed: float = 0.0
    top_turn_rate_deg: float = 0.0
    """Of the robot that drove, so that a slower one does not make every floor look slow. 0 means the plan's."""
    began: float | None = None
    """Unix time, for a real trip."""
    draw: int = 0
    """A hash of a training trip's random seed, which tells a repeat of it from a trip that only went alike."""
    steps: tuple[Step, ...] = ()


History = tuple[EpisodeRecord, ...]
