"""The supervisor: one running robot, which takes goals and keeps its pose between them."""

import logging
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from robot_ql.errors import RobotQLError
from robot_ql.floorplan.plan import NO_ROOM, Plan
from robot_ql.geometry import Pose
from robot_ql.localization.hint import Hint
from robot_ql.localization.localizer import Localizer
from robot_ql.navigation.actions import Action, ActionResult, ActionStatus, Decision, Ending
from robot_ql.navigation.behaviors.localize import find_itself
from robot_ql.navigation.behaviors.recharge import recharge
from robot_ql.navigation.control_loop import CancelledError, ControlLoop, CutShortError, LocalizerFactory
from robot_ql.navigation.goal import Goal
from robot_ql.navigation.navigator import Navigator
from robot_ql.robot.interface import Robot
from robot_ql.routing.records import EpisodeRecord
from robot_ql.supervisor.episode import describe, run_episode
from robot_ql.supervisor.events import Observer, Remark
from robot_ql.tasks.agent import Policy
from robot_ql.tasks.results import EpisodeReport

FINDING_ITSELF, RECHARGING = "finding itself", "recharging"

logger = logging.getLogger(__name__)


class ChargingError(RobotQLError):
    """A mission was not started, since the battery did not charge."""


class State(StrEnum):
    """What a supervised robot is at."""

    IDLE = "idle"
    DRIVING = "driving"
    DOCKED = "docked"
    LOST = "lost"


class Status(NamedTuple):
    """A supervised robot at one moment."""

    state: State
    room: str
    pose: Pose
    charge: float
    goals: tuple[Goal, ...]
    """The one in hand first."""
    doing: str
    homeward: bool


class Supervisor:
    """One running robot.

    Owns the control loop. One thread calls `step` or `run`, and any may call `submit`, `cancel` and `status`.
    """

    def __init__(
        self,
        robot: Robot,
        plan: Plan,
        policy: Policy,
        start: Hint | Pose,
        observers: Sequence[Observer] = (),
        *,
        rng: np.random.Generator | None = None,
        charged: bool = False,
        localizer: LocalizerFactory = Localizer,
    ) -> None:
        """Given a hint the robot first finds itself, and given a pose it knows it. The `policy` may be replaced.

        Unless it is known to be `charged`, it waits on the dock before its first mission as before any other.
        """
        self.policy, self._plan, self._observers = policy, plan, observers
        self._rng, self._charged = rng or np.random.default_rng(0), charged
        self._hint = start if isinstance(start, Hint) else None
        self.loop = ControlLoop(plan, robot, start.first_guess(plan) if isinstance(start, Hint) else start, localizer)
        for observer in observers:
            if type(observer).tick is not Observer.tick:
                self.loop.watchers.append(lambda tick, tell=observer.tick: tell(tick, plan.rooms[tick.room]))  # type: ignore[misc]
        self._lock, self._goals = threading.Lock(), deque[Goal]()
        self._goal: Goal | None = None
        self._doing = self._news = ""
        self._homeward = self._lost = False

    def submit(self, *goals: Goal) -> None:
        """Add goals, to be visited in order after any that are waiting."""
        with self._lock:
            self._goals.extend(goals)

    def cancel(self) -> None:
        """Drop every goal. The robot stops where it is within a tick or two, and does not go home."""
        with self._lock:
            self._goals.clear()
            self.loop.cancelled = self._goal is not None

    def status(self) -> Status:
        loop = self.loop
        with self._lock:
            goal, goals = self._goal, tuple(self._goals)
        at_rest = State.DOCKED if loop.reading.charging else State.LOST if self._lost else State.IDLE
        state = State.DRIVING if goal and self._doing != RECHARGING else at_rest
        goals = (goal, *goals) if goal else goals
        return Status(
            state, self._plan.rooms[loop.room], loop.pose, loop.gauge.charge, goals, self._doing, self._homeward
        )

    def run(self, *goals: Goal) -> list[EpisodeReport]:
        """Submit any goals, and drive until none is left."""
        self.submit(*goals)
        reports = []
        while self._goals:
            reports.append(self.step())
        return [report for report in reports if report]

    def step(self) -> EpisodeReport | None:
        """Make the next trip, or with none, stand for one tick. A trip that fails drops the goals after it."""
        with self._lock:
            self._goal = goal = self._goals.popleft() if self._goals else None
        if goal is None:
            self._stand()
            return None
        report = None
        try:
            report = self._pursue(goal)
        finally:
            with self._lock:
                self._goal, self._doing, self._homeward, self.loop.cancelled = None, "", False, False
                # Whoever cancelled has dropped the goals already, and may have submitted new ones since.
                if not report or not (report.ending.success or report.ending == Ending.CANCELLED):
                    self._goals.clear()
        for observer in self._observers:
            observer.finished(report)
        return report

    def execute(self, action: Action) -> ActionResult:
        """Carry out one action, for a caller that makes the decisions itself."""
        return Navigator(self.loop).execute(action)

    def _stand(self) -> None:
        self.loop.tick(0.0, 0.0, trusting=self._hint is None)
        if self._hint is None and self.loop.localizer.lost:
            self._hint, self._lost = Hint(self.loop.room), True

    def _pursue(self, goal: Goal) -> EpisodeReport:
        loop, began = self.loop, self.loop.time
        try:
            loop.visited = [loop.room]
            if goal.mission and not self._charged:
                self._recharge()
            self._charged, began = False, loop.time
            for observer in self._observers:
                observer.started(goal)
            loop.obstacles.forget()
            report = self._find_itself(goal, began) or self._drive(goal, began)
        except CancelledError:
            loop.begin(None)
            self._come_to_rest()
            report = self._report(goal, Ending.CANCELLED, loop.rooms_so_far(), began)
        self._lost = report.ending == Ending.LOST
        if self._lost or not loop.placed:
            loop.hypotheses, self._hint = None, self._hint or Hint(loop.room)
        return report

    def _recharge(self) -> None:
        self._begin(RECHARGING)
        if not recharge(self.loop):
            raise ChargingError(
                f"The battery did not charge beyond {self.loop.reading.volts:.1f} V, so the mission was not started. "
                "Check the charger, the dock's contacts, and full_volts in the robot file."
            )

    def _find_itself(self, goal: Goal, began: float) -> EpisodeReport | None:
        """The report, if that ends the trip."""
        loop, names, hint, self._news = self.loop, self._plan.rooms, self._hint, ""
        if hint is None:
            return None
        self._begin(FINDING_ITSELF)
        # Once the robot has moved, only the hint's room still holds.
        self._hint = Hint(hint.room)
        try:
            find_itself(loop, hint, leave_dock=goal.mission or not goal.dock)
        except CutShortError as cut:
            loop.hypotheses, loop.placed = None, False
            self._come_to_rest()
            shut_in = cut.status == ActionStatus.BLOCKED and hint.room != goal.room
            rooms = [] if hint.room == NO_ROOM else [hint.room]
            return self._report(goal, Ending.UNREACHABLE if shut_in else Ending.LOST, rooms, began)
        self._hint, (first, *later) = None, loop.rooms_so_far()
        if first != hint.room:
            self._news = f"found that it started in {names[first]}"
        elif later:
            self._news = f"had to leave {names[first]} to find itself"
        return None

    def _drive(self, goal: Goal, began: float) -> EpisodeReport:
        loop, navigator, waited = self.loop, Navigator(self.loop), self.loop.time - began
        agent = self.policy.agent(goal, loop.pose.point, loop.gauge.charge, self._rng)
        episode = run_episode(agent, navigator, self._announce)
        self._come_to_rest()
        record = self._record(waited + episode.seconds, episode.ending, episode.pieces)
        # Nobody can say since when a lost robot's pose was wrong, so none of its trip is learned.
        doubtful = episode.ending == Ending.LOST or (not loop.placed and episode.ending != Ending.DOCKED)
        if not doubtful:
            record = record._replace(
                traversals=tuple(each._replace(at=waited + each.at) for each in agent.trip.traversals),
                sweeps=tuple(each._replace(at=waited + each.at) for each in agent.trip.sweeps),
                steps=tuple(agent.steps),
            )
        return EpisodeReport(
            goal,
            episode.ending,
            loop.rooms_so_far(),
            record,
            loop.gauge.charge,
            loop.pose if loop.placed else None,
            agent.details,
            navigator.docking_tries,
            {} if doubtful else episode.called_shut(),
        )

    def _report(self, goal: Goal, ending: Ending, rooms: list[int], began: float) -> EpisodeReport:
        """Of a trip that teaches nothing."""
        loop = self.loop
        record = self._record(loop.time - began, ending)
        return EpisodeReport(goal, ending, rooms, record, loop.gauge.charge, loop.pose if loop.placed else None)

    def _record(self, seconds: float, ending: Ending, pieces: int = 0) -> EpisodeRecord:
        plan = self._plan
        limits = plan.robot.model_dump(include={"top_speed", "top_turn_rate_deg"})
        return EpisodeRecord(seconds, ending.success, pieces, doors=len(plan.doors), **limits)

    def _come_to_rest(self) -> None:
        """Neither a second cancel nor a doubt about the pose may keep the wheels from stopping."""
        while True:
            with suppress(CancelledError, CutShortError):
                self.loop.halt()
                return

    def _begin(self, doing: str) -> None:
        self._doing = doing
        for observer in self._observers:
            observer.stage(doing)

    def _announce(self, decision: Decision) -> None:
        loop, action = self.loop, describe(decision.action, self._plan)
        reason, self._news = "; ".join(filter(None, (self._news, decision.reason))), ""
        self._homeward = decision.homeward
        self._doing = f"going home, {action}" if decision.homeward else action
        remark = Remark(loop.time, self._plan.rooms[loop.room], action, reason)
        logger.debug("%.1f s in %s: %s. %s", *remark)
        for observer in self._observers:
            observer.remark(remark)
