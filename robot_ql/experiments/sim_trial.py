"""One trip or mission: on any robot, and in the simulator, where it is also scored by the true pose."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from robot_ql.arrays import Ints
from robot_ql.floorplan.plan import NO_ROOM
from robot_ql.floorplan.world import World
from robot_ql.geometry import Point
from robot_ql.localization.hint import Hint
from robot_ql.navigation.actions import NO_DOOR, ActionStatus, Decision, Ending, Sweep
from robot_ql.navigation.behaviors.localize import find_itself
from robot_ql.navigation.control_loop import ControlLoop, CutShortError, Tick
from robot_ql.navigation.navigator import Navigator
from robot_ql.routing.experience import EpisodeRecord
from robot_ql.simulation.conditions import passable
from robot_ql.supervisor.episode import run_episode
from robot_ql.tasks.collect.agent import CollectAgent
from robot_ql.tasks.policies import CollectPolicy, Errand, Policy

ERROR_BINS = np.geomspace(0.001, 1000, 500)
"""Upper edges, in metres."""


@dataclass(frozen=True)
class EpisodeReport:
    """What the robot says of a trip."""

    ending: Ending
    rooms: list[int]
    record: EpisodeRecord
    charge: float
    turned_home_at: float | None = None
    intervened: bool = False
    docking_tries: list[int] = field(default_factory=list)
    called_shut: dict[int, Point] = field(default_factory=dict)
    """The doors that it takes to be shut, each with the position at which it said so."""


def drive(
    policy: Policy,
    errand: Errand,
    loop: ControlLoop,
    rng: np.random.Generator,
    announce: Callable[[Decision], None] | None = None,
    real: bool = False,
    hint: Hint | None = None,
) -> EpisodeReport:
    """With a `hint`, the robot first has to find itself. Without one it knows its pose."""
    began, loop.visited, news = loop.time, [loop.room], ""
    loop.obstacles.forget()
    if hint is not None:
        try:
            find_itself(loop, hint, leave_dock=isinstance(policy, CollectPolicy) or not errand.dock)
        except CutShortError as cut:
            loop.hypotheses = None
            loop.halt()
            ending = (
                Ending.UNREACHABLE if cut.stop == ActionStatus.BLOCKED and hint.room != errand.goal else Ending.LOST
            )
            record = EpisodeRecord(loop.time - began, False, 0, real, (), ())
            return EpisodeReport(ending, [] if hint.room == NO_ROOM else [hint.room], record, loop.gauge.charge)
        first, *later = loop.rooms_so_far()
        if first != hint.room:
            news = f"found that it started in {loop.plan.rooms[first]}"
        elif later:
            news = f"had to leave {loop.plan.rooms[first]} to find itself"

    def tell(decision: Decision) -> None:
        nonlocal news
        if announce:
            announce(decision._replace(reason="; ".join(filter(None, (news, decision.reason)))))
        news = ""

    agent, navigator = policy.agent(replace(errand, start=loop.pose), loop.gauge.charge, rng), Navigator(loop)
    finding_seconds = loop.time - began
    episode = run_episode(agent, navigator, tell)
    loop.halt()
    collector = agent if isinstance(agent, CollectAgent) else None
    # Nobody can say since when a lost robot's pose was wrong, so none of its trip is learned.
    doubtful = episode.ending == Ending.LOST or (not loop.placed and episode.ending != Ending.DOCKED)
    outcomes = [] if doubtful else episode.since_misplaced()
    swept = sum(isinstance(decision.action, Sweep) for decision, _ in outcomes)
    sweeps = tuple(collector.mission.sweeps[-swept:]) if collector and swept else ()
    traversals = tuple(agent.here.traversals) if outcomes else ()
    last_tries = {outcome.door: outcome for _, outcome in outcomes if outcome.door != NO_DOOR}
    return EpisodeReport(
        episode.ending,
        loop.rooms_so_far(),
        EpisodeRecord(
            finding_seconds + episode.seconds, episode.ending.success, episode.pieces, real, traversals, sweeps
        ),
        loop.gauge.charge,
        collector.turned_home_at if collector else None,
        bool(collector and collector.intervened),
        navigator.docking_tries,
        {door: outcome.position for door, outcome in last_tries.items() if outcome.stop == ActionStatus.BLOCKED},
    )


class Trial(NamedTuple):
    """An errand, and what the robot is not told about it."""

    errand: Errand
    shut_doors: frozenset[int]
    seed: tuple[int, ...]


@dataclass(frozen=True)
class TrialResult:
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
    """How many ticks had an error in each of the ERROR_BINS."""

    @property
    def outcome(self) -> Ending:
        """As the robot said it, unless its battery ran out first."""
        return Ending.STRANDED if self.stranded else self.report.ending

    @property
    def pieces_brought_home(self) -> int:
        return self.report.record.pieces if self.success else 0


class SimulatedRun:
    """A robot in the simulator, which makes one trip or several in a row."""

    def __init__(self, world: World, policy: Policy, trial: Trial, gui: bool = False, hint: Hint | None = None) -> None:
        """The robot is set down at the errand's start, and knows that unless it is given a `hint` instead."""
        from robot_ql.simulation.robot import SimulatedRobot
        from robot_ql.simulation.simulator import Simulator

        world_rng, self._agent_rng = np.random.default_rng(trial.seed).spawn(2)
        self._policy, self._errand, self._hint = policy, trial.errand, hint
        self._errors: list[float] = []
        self.watchers: list[Callable[[Tick], object]] = [self._measure]
        start, mission = trial.errand.start, isinstance(policy, CollectPolicy)
        self.simulator = Simulator(world, start, world_rng, shut_doors=trial.shut_doors, mission=mission, gui=gui)
        guess = start if hint is None else hint.first_guess(world.plan)
        self.loop = ControlLoop(world.plan, SimulatedRobot(self.simulator), guess, self.watchers)

    def go(self, announce: Callable[[Decision], None] | None = None) -> TrialResult:
        simulator, errand, battery = self.simulator, self._errand, self.simulator.battery
        self._errors, simulator.collisions, simulator.keep_out_entries = [], 0, 0
        hint, self._hint = self._hint, None
        report = drive(self._policy, errand, self.loop, self._agent_rng, announce, hint=hint)
        there = simulator.charging() if errand.dock else self.loop.plan.room_at(*simulator.pose.point) == errand.goal
        success = report.ending.success and there and not simulator.keep_out_entries
        false_claims = int(report.ending == Ending.UNREACHABLE if there else report.ending.success) + sum(
            door not in simulator.shut_doors and passable(simulator.world, door, position)
            for door, position in report.called_shut.items()
        )
        bins = np.searchsorted(ERROR_BINS[:-1], self._errors)
        errors = np.bincount(bins, minlength=len(ERROR_BINS)).astype(np.int32)
        return TrialResult(
            report,
            success,
            false_claims,
            not success and battery.empty,
            simulator.collisions,
            simulator.keep_out_entries,
            battery.charge,
            errors,
        )

    def _measure(self, tick: Tick) -> None:
        true = self.simulator.pose
        if tick.placed:
            self._errors.append(math.hypot(tick.estimate.x - true.x, tick.estimate.y - true.y))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.simulator.close()


def simulate(world: World, policy: Policy, trial: Trial) -> TrialResult:
    with SimulatedRun(world, policy, trial) as sim:
        return sim.go()
