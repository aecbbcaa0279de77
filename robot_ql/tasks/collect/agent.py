"""The agent for a collect mission: a strategy decides what is next, and a guard outside it can send it home."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from robot_ql.geometry import Point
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
from robot_ql.robot.battery.estimator import Reserve
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.routing.trip_state import TripState, news_of
from robot_ql.tasks.collect.mdp import GO_HOME, PAUSE, SWEEP
from robot_ql.tasks.collect.return_energy import ReturnEnergy, only_seen_open
from robot_ql.tasks.collect.room_model import SweepRecord, Yields
from robot_ql.tasks.go.agent import GoAgent

_SLOWER_THAN_KNOWN = 1.2
_PRIOR_ENERGY = 0.03


class MissionState:
    """How things stand."""

    def __init__(self, routes: RouteMDP, yields: Yields, position: Point, charge: float) -> None:
        self.routes, self.yields, self.charge = routes, yields, charge
        self.reserve = Reserve(charge, charge)
        """It plans on what is likely, and turns home on what is sure. At first, the battery is taken to be as rated."""
        self.here = TripState(routes, position)
        self.swept: set[int] = set()
        self.sweeps: list[SweepRecord] = []


class Strategy(Protocol):
    def choose(self, mission: MissionState) -> int:
        """A move, SWEEP or GO_HOME; or PAUSE, to be asked again once the wheels have stopped."""

    def breaks_off(self, mission: MissionState, status: ActionFeedback) -> bool:
        """Whether to drop the action in hand and go home."""


class BatteryGuard:
    """Keeps the charge that it takes to go back by doors seen open on this mission.

    It does not take the learned figures on trust: driving that takes more energy, or a floor that is slower, than
    they say counts as it is found to be.
    """

    def __init__(self, mission: MissionState) -> None:
        self._mission = mission
        self._energy = self._expected_energy = 0.0
        self._haste = 1.0
        self._slowness = np.ones(len(mission.routes.plan.rooms))
        self._way: ReturnEnergy | None = None

    def observe(self, room: int, outcome: ActionResult) -> None:
        self._expected_energy += outcome.seconds * self._mission.yields.drain[room]
        self._energy += outcome.energy
        self._haste = max(1.0, (self._energy + _PRIOR_ENERGY) / (self._expected_energy + _PRIOR_ENERGY))
        self._way = None

    def objects(self, position: Point, reserve: Reserve, pace: float = 1.0) -> bool:
        mission = self._mission
        routes, room = mission.routes, mission.here.room
        slowness = pace / routes.estimates.pace[room]
        if slowness > _SLOWER_THAN_KNOWN * self._slowness[room]:
            self._slowness[room], self._way = slowness, None
        if self._way is None:
            known = routes.estimates
            seconds = known.seconds * self._slowness[routes.graph.move_rooms]
            slowed = replace(routes, estimates=replace(known, seconds=seconds, pace=known.pace * self._slowness))
            self._way = ReturnEnergy.by_doors_seen_open(slowed, mission.yields.drain * self._haste, mission.here.seen)
        return reserve.sure < self._way.charge_needed(room, position)


class CollectAgent:
    def __init__(self, mission: MissionState, strategy: Strategy, guarded: bool = True) -> None:
        self.mission, self.here, self._strategy = mission, mission.here, strategy
        self._guard = BatteryGuard(mission) if guarded else None
        self._homeward: GoAgent | None = None
        self._news = ""
        self.intervened = False
        """The guard, and not the strategy, sent the robot home."""
        self.turned_home_at: float | None = None

    def decide(self) -> Decision | Ending:
        mission, here = self.mission, self.here
        if here.ending:
            return here.ending
        choice = GO_HOME if self.turned_home_at is not None else self._strategy.choose(mission)
        if choice != GO_HOME and self._guard and self._guard.objects(here.position, mission.reserve):
            choice, self.intervened = GO_HOME, True
        if choice == GO_HOME:
            return self._go_home()
        if choice == PAUSE:
            return Decision(Halt(look="never"))
        action = (
            Sweep() if choice == SWEEP else mission.routes.graph.action(choice, mission.routes.plan, here.seen.shut)
        )
        reason, self._news = self._news, ""
        return Decision(action, reason, self._interrupts)

    def observe(self, action: Action, outcome: ActionResult) -> None:
        mission, room = self.mission, self.here.room
        mission.charge, mission.reserve = outcome.charge, outcome.reserve
        if self._homeward:
            self._homeward.observe(action, outcome)
            return
        if self.here.observe(action, outcome):
            self._news = news_of(mission.routes, outcome)
        if self._guard:
            self._guard.observe(room, outcome)
        if isinstance(action, Sweep):
            mission.swept.add(room)
            mission.sweeps.append(SweepRecord(room, outcome.share, outcome.seconds, outcome.energy, outcome.pieces))
        if outcome.stop == ActionStatus.INTERRUPTED:
            self.turned_home_at = outcome.charge

    def _interrupts(self, status: ActionFeedback) -> bool:
        if self._strategy.breaks_off(self.mission, status):
            return True
        self.intervened = bool(self._guard and self._guard.objects(status.position, status.reserve, status.pace))
        return self.intervened

    def _go_home(self) -> Decision | Ending:
        mission, here, reason = self.mission, self.here, ""
        if self._homeward is None:
            routes, home = mission.routes, mission.routes.plan.charger_room
            self.turned_home_at = mission.charge
            values = routes.values(home, seen=only_seen_open(routes, here.seen) if self._guard else here.seen)
            self._homeward = GoAgent(routes, values, home, here, dock=True)
            who = "the guard sends it home" if self.intervened else "turns home"
            reason = f"{who} at {100 * mission.charge:.0f} % charge"
        decision = self._homeward.decide()
        if isinstance(decision, Ending):
            return decision
        return decision._replace(reason=reason or decision.reason, homeward=True)
