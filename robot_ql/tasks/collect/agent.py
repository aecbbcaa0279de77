"""The agent for a collect mission: a strategy decides what is next, and a guard outside it can send it home."""

from typing import Any, Protocol

from robot_ql.floorplan.plan import CHARGER
from robot_ql.navigation.actions import (
    Action,
    ActionFeedback,
    ActionResult,
    ActionStatus,
    Decision,
    Ending,
    Halt,
    Sweep,
)
from robot_ql.navigation.goal import Goal
from robot_ql.routing.trip_state import news_of
from robot_ql.tasks.agent import Agent
from robot_ql.tasks.collect.battery_guard import BatteryGuard
from robot_ql.tasks.collect.mdp import GO_HOME, PAUSE, SWEEP
from robot_ql.tasks.collect.mission_state import MissionState
from robot_ql.tasks.collect.return_energy import only_seen_open
from robot_ql.tasks.go.agent import GoAgent


class Strategy(Protocol):
    """Decides which room is next, and when to go home."""

    def choose(self, mission: MissionState) -> int:
        """A move, SWEEP or GO_HOME; or PAUSE, to be asked again once the wheels have stopped."""

    def breaks_off(self, mission: MissionState, feedback: ActionFeedback) -> bool:
        """Whether to drop the action in hand and go home."""


class CollectAgent(Agent):
    """Does as its strategy says until that or the guard turns home, and then hands over to a `GoAgent`."""

    def __init__(self, mission: MissionState, strategy: Strategy, guarded: bool = True) -> None:
        super().__init__(mission.trip)
        self.mission, self._strategy = mission, strategy
        self._guard = BatteryGuard(mission) if guarded else None
        self._homeward: GoAgent | None = None
        self._news = ""
        self.intervened = False
        """The guard, and not the strategy, sent the robot home."""
        self.turned_home_at: float | None = None

    @property
    def details(self) -> dict[str, Any]:
        return {"turned_home_at": self.turned_home_at, "guard_intervened": self.intervened}

    def decide(self) -> Decision | Ending:
        mission, trip = self.mission, self.trip
        if trip.ending:
            return trip.ending
        choice = GO_HOME if self.turned_home_at is not None else self._strategy.choose(mission)
        if choice != GO_HOME and self._guard and self._guard.objects(trip.position, mission.reserve):
            choice, self.intervened = GO_HOME, True
        if choice == GO_HOME:
            return self._go_home()
        if choice == PAUSE:
            return Decision(Halt(look="never"))
        action = (
            Sweep() if choice == SWEEP else mission.routes.graph.action(choice, mission.routes.plan, trip.seen.shut)
        )
        reason, self._news = self._news, ""
        return Decision(action, reason, self._interrupts)

    def observe(self, action: Action, result: ActionResult) -> None:
        mission, room = self.mission, self.trip.room
        mission.charge, mission.reserve = result.charge, result.reserve
        if self._homeward:
            self._homeward.observe(action, result)
            return
        if self.trip.observe(action, result):
            self._news = news_of(mission.routes, result)
        if self._guard:
            self._guard.observe(room, result)
        if isinstance(action, Sweep):
            mission.swept.add(room)
        if result.status == ActionStatus.INTERRUPTED:
            self.turned_home_at = result.charge

    def _interrupts(self, feedback: ActionFeedback) -> bool:
        if self._strategy.breaks_off(self.mission, feedback):
            return True
        self.intervened = bool(self._guard and self._guard.objects(feedback.position, feedback.reserve, feedback.pace))
        return self.intervened

    def _go_home(self) -> Decision | Ending:
        mission, trip, reason = self.mission, self.trip, ""
        if self._homeward is None:
            routes, home = mission.routes, mission.routes.plan.charger_room
            self.turned_home_at = mission.charge
            values = routes.values(home, seen=only_seen_open(routes, trip.seen) if self._guard else trip.seen)
            self._homeward = GoAgent(routes, values, Goal(CHARGER, home, dock=True), trip)
            who = "the guard sends it home" if self.intervened else "turns home"
            reason = f"{who} at {100 * mission.charge:.0f} % charge"
        decision = self._homeward.decide()
        if isinstance(decision, Ending):
            return decision
        return decision._replace(reason=reason or decision.reason, homeward=True)
