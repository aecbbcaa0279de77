"""An agent makes the decisions of one trip, and a policy makes an agent for each trip."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from robot_ql.geometry import Point
from robot_ql.navigation.actions import Action, ActionResult, Decision, Ending
from robot_ql.navigation.goal import Goal
from robot_ql.routing.records import Step
from robot_ql.routing.trip_state import TripState


class Agent(ABC):
    """Is asked to `decide` and told to `observe`, in turn, until it decides on an ending."""

    def __init__(self, trip: TripState) -> None:
        self.trip = trip

    @abstractmethod
    def decide(self) -> Decision | Ending:
        """The next action, or how the trip has ended."""

    def observe(self, action: Action, result: ActionResult) -> None:
        self.trip.observe(action, result)

    @property
    def steps(self) -> Sequence[Step]:
        """For the log, from an agent that updates its table with each move."""
        return ()

    @property
    def details(self) -> dict[str, Any]:
        """What else there is to report of the trip, as JSON values."""
        return {}


class Policy(Protocol):
    """Makes the agent for each trip. It must pickle, since it is sent to worker processes."""

    def agent(self, goal: Goal, start: Point, charge: float, rng: np.random.Generator) -> Agent: ...
