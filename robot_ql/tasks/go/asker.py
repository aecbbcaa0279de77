"""Asking a user's function for each action of a trip, within bounds that hold whatever it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from robot_ql.navigation.actions import Action, ActionResult, ActionStatus, Cross, Decision, Halt, Stay, Sweep
from robot_ql.routing.graph import NO_MOVE
from robot_ql.tasks.go.limits import MAX_ILLEGAL_IN_A_ROW, MAX_STEPS
from robot_ql.tasks.go.terms import Info, ObservationForm, action_number, step_info

PolicyFunction = Callable[[Any, Info], Any]
"""From an observation and its info to an action."""

WAIT, GIVE_UP = -1, -2
STANDSTILL = Halt(look="never")
_ILLEGAL_SECONDS = 0.5


@dataclass(frozen=True)
class OwnPolicy:
    """A user's function, and how to ask it."""

    function: PolicyFunction
    observation: ObservationForm = "discrete"
    stops_first: bool = False
    """The wheels are stopped before each call. A real robot would otherwise drive blind for as long as it takes."""


class Asker:
    """Asks for the actions of one trip."""

    def __init__(self, own: OwnPolicy) -> None:
        self._own = own
        self._asked = self._illegal = 0
        self._standing = False
        self._last: Info = {}
        self.wait = Decision(STANDSTILL)
        """What to do on being told to WAIT."""
        self.complaint = ""
        """Why it has said to GIVE_UP."""

    def choose(self, observation: Any, info: Info) -> int:
        """A legal action, WAIT or GIVE_UP."""
        if self._illegal >= MAX_ILLEGAL_IN_A_ROW:
            self.complaint = f"the policy chose {MAX_ILLEGAL_IN_A_ROW} illegal actions in a row"
        elif self._asked >= MAX_STEPS:
            self.complaint = f"the policy has not finished in {MAX_STEPS} actions"
        if self.complaint:
            return GIVE_UP
        if self._own.stops_first and not self._standing:
            self.wait = Decision(STANDSTILL)
            return WAIT
        legal = set(info["action_mask"].nonzero()[0].tolist())
        action = action_number(self._own.function(observation, info | self._last))
        self._asked += 1
        if action in legal:
            self._illegal = 0
            return action
        self._illegal += 1
        self.wait = Decision(Stay(NO_MOVE, _ILLEGAL_SECONDS), f"the policy chose {action}, which is illegal here")
        return WAIT

    def observe(self, action: Action, result: ActionResult) -> Action:
        """Gives the action as the trip is to take it in, where a wait is no move."""
        illegal = isinstance(action, Stay)
        if illegal or isinstance(action, Cross | Sweep):
            self._last = step_info(illegal, result.status)
        action = STANDSTILL if illegal else action
        self._standing = action == STANDSTILL and result.status == ActionStatus.DONE
        return action
