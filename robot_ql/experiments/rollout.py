"""Running a table once in the simulator, to watch or to record."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError, RobotQLError
from robot_ql.experiments.sim_trial import SimulatedRun, Trial, TrialResult
from robot_ql.files import atomic_write
from robot_ql.floorplan.plan import CHARGER
from robot_ql.floorplan.world import World
from robot_ql.geometry import Point, Pose
from robot_ql.localization.hint import Hint
from robot_ql.navigation.actions import Decision
from robot_ql.navigation.behaviors.recharge import recharge
from robot_ql.navigation.control_loop import Tick
from robot_ql.simulation.conditions import draw_shut_doors
from robot_ql.supervisor.episode import describe
from robot_ql.supervisor.trace import trace_line
from robot_ql.tables.table import Table
from robot_ql.tasks.policies import Errand
from robot_ql.validation import check_seed, listed

_RUN = 2
RECHARGING, FINDING_ITSELF = "recharging", "finding itself"


class Snapshot(NamedTuple):
    tick: Tick
    true: Pose
    doing: str
    homeward: bool
    rubbish: list[Point]
    shut_doors: frozenset[int]
    pieces: int
    mission: int


class Remark(NamedTuple):
    time: float
    room: str
    action: str
    reason: str


@dataclass(frozen=True)
class Rollout:
    world: World
    errand: Errand
    collects: bool
    scores: list[TrialResult] = field(default_factory=list)
    """One for each trip or mission."""
    remarks: list[Remark] = field(default_factory=list)
    """One for each decision."""
    frames: list[Snapshot] = field(default_factory=list)

    @property
    def outcome(self) -> str:
        """How the last trip ended."""
        return self.scores[-1].outcome.value

    @property
    def success(self) -> bool:
        return self.scores[-1].success

    @property
    def rooms(self) -> list[str]:
        numbers = [
            *self.scores[0].report.rooms[:1],
            *(room for score in self.scores for room in score.report.rooms[1:]),
        ]
        return [self.world.plan.rooms[room] for room in numbers]

    @property
    def seconds(self) -> float:
        return sum(score.report.record.seconds for score in self.scores)

    @property
    def trail(self) -> Floats:
        """The true x and y of each recorded frame."""
        return np.array([frame.true.point for frame in self.frames])

    @property
    def collisions(self) -> int:
        return sum(score.collisions for score in self.scores)

    @property
    def false_claims(self) -> int:
        return sum(score.false_claims for score in self.scores)


def run(
    table: Table,
    start: str | Pose | None = None,
    goal: str | None = None,
    *,
    shut: Sequence[str] = (),
    missions: int = 1,
    guard: bool = True,
    seed: int = 0,
    gui: bool = False,
    trace: str | Path | None = None,
    record: bool = False,
    on_remark: Callable[[Remark], None] | None = None,
) -> Rollout:
    """`record` keeps the frames, for pictures.

    The robot is set down at `start`, which to the robot itself is only a hint. A start or a goal that is left out is
    drawn at random, and a robot with a lidar then gets no hint.
    """
    world, plan, rng = table.world, table.world.plan, np.random.default_rng((check_seed(seed), _RUN))
    collects = table.recipe.task == "collect"
    if missions < 1 or (missions > 1 and not collects):
        raise InputError("--missions: give 1 or more, and only for a table trained with --task collect.")
    held_shut = frozenset(plan.door_number(name, "--shut") for name in listed(shut))
    trial = Trial(_errand(table, start, goal, rng), held_shut | draw_shut_doors(world, rng), (seed, _RUN, 1))
    drawn = CHARGER if collects else None if plan.robot.lidar else plan.rooms[plan.room_at(*trial.errand.start.point)]
    hint = Hint.of(plan, drawn if start is None else start)
    rollout = Rollout(world, trial.errand, collects)
    with ExitStack() as stack:
        trace_file = stack.enter_context(atomic_write(Path(trace))) if trace else None
        sim = stack.enter_context(SimulatedRun(world, table.policy(explain=True, guarded=guard), trial, gui, hint))
        simulator, narrator = sim.simulator, _Narrator(sim, rollout, on_remark)
        if trace_file:
            sim.watchers.append(lambda tick: trace_file.write(trace_line(tick, plan, simulator.pose)))
        if record:
            sim.watchers.append(lambda tick: rollout.frames.append(narrator.frame(tick)))
        if gui:
            from robot_ql.simulation.window import Window

            window = stack.enter_context(Window(simulator))
            sim.watchers.append(
                lambda tick: window.show(narrator.caption(tick), narrator.homeward, narrator.doing != RECHARGING)
            )
        for number in range(missions):
            if number:
                narrator.doing, narrator.homeward = RECHARGING, False
                if not rollout.success:
                    break
                if not recharge(sim.loop):
                    raise RobotQLError(f"The battery did not recharge after mission {number}.")
                simulator.shut(held_shut | draw_shut_doors(world, rng))
                simulator.scatter_rubbish()
            rollout.scores.append(sim.go(narrator.announce))
    return rollout


def caption(frame: Snapshot, world: World, collects: bool) -> str:
    state = f", battery {100 * frame.tick.charge:.0f} %, {frame.pieces} pieces" if collects else ""
    return f"{frame.tick.time:.0f} s{state}, in {world.plan.rooms[frame.tick.room]}: {frame.doing}"


class _Narrator:
    def __init__(self, sim: SimulatedRun, rollout: Rollout, on_remark: Callable[[Remark], None] | None) -> None:
        self._sim, self._rollout, self._on_remark = sim, rollout, on_remark
        self.doing, self.homeward = FINDING_ITSELF, False

    def announce(self, decision: Decision) -> None:
        loop = self._sim.loop
        self.homeward = decision.homeward
        remark = Remark(loop.time, loop.plan.rooms[loop.room], describe(decision.action, loop.plan), decision.reason)
        self.doing = f"going home, {remark.action}" if self.homeward else remark.action
        self._rollout.remarks.append(remark)
        if self._on_remark:
            self._on_remark(remark)

    def frame(self, tick: Tick) -> Snapshot:
        simulator = self._sim.simulator
        scene = simulator.rubbish, simulator.shut_doors, simulator.pickups(), len(self._rollout.scores)
        return Snapshot(tick, simulator.pose, self.doing, self.homeward, *scene)

    def caption(self, tick: Tick) -> str:
        return caption(self.frame(tick), self._rollout.world, self._rollout.collects)


def _errand(table: Table, start: str | Pose | None, goal: str | None, rng: np.random.Generator) -> Errand:
    plan = table.world.plan
    if table.recipe.task == "collect":
        return table.errand(start or CHARGER, goal)
    if goal is None:
        here = None if start is None else plan.rooms[plan.room_at(*plan.start_pose(start).point)]
        goals = [name for name in table.goals if name != here] or table.goals
        goal = goals[rng.integers(len(goals))]
    if start is None:
        starts = [name for name in plan.rooms if name != goal] or [goal]
        start = starts[rng.integers(len(starts))]
    return table.errand(start, goal)
