"""Watching a robot train. Each trip is driven headless as always, and then handed over to be shown."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import NamedTuple, Self

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.floorplan.world import World
from robot_ql.geometry import Pose
from robot_ql.navigation.goal import Goal
from robot_ql.robot.interface import TICK_SECONDS
from robot_ql.routing.records import EpisodeRecord
from robot_ql.tasks.description import QByName, Update

_SPEED_UP, _TICKS_A_PICTURE = 10, 4
_MOST_ROWS, _MOST_COLUMNS = 16, 4


class WatchedTrip(NamedTuple):
    """One training trip, with the table as it stood when the robot set off."""

    world: World
    number: int
    last_number: int
    """Of the last trip that this training is to drive."""
    goal: Goal
    shut_doors: frozenset[int]
    poses: Floats
    """The true one at each tick."""
    record: EpisodeRecord
    q: QByName
    updates: list[Update]

    def moments(self, ticks_apart: int) -> Iterator[tuple[int, QByName, Update | None]]:
        """Ticks up to the last, each with the values by then, which change in place, and the latest update."""
        q, made, last = {state: dict(row) for state, row in self.q.items()}, 0, len(self.poses) - 1
        for tick in [*range(0, last, ticks_apart), last]:
            while made < len(self.updates) and (tick == last or self.updates[made].at <= (tick + 1) * TICK_SECONDS):
                update, made = self.updates[made], made + 1
                for goal, state, action, value in (
                    *update.also,
                    (update.goal, update.state, update.action, update.after),
                ):
                    if goal == update.goal:
                        q[state][action] = value
            yield tick, q, self.updates[made - 1] if made else None

    def caption(self, tick: int) -> str:
        which = f"{'mission' if self.goal.mission else 'trip'} {self.number} of {self.last_number}"
        return f"{which}{'' if self.goal.mission else f', to {self.goal.name}'}: {(tick + 1) * TICK_SECONDS:.0f} s"


Watcher = Callable[[WatchedTrip], None]


class TrainingWindow:
    """Replays each trip in one PyBullet window at ten times its pace, with the table beside the house."""

    def __init__(self, world: World) -> None:
        from robot_ql.simulation.simulator import Simulator
        from robot_ql.simulation.window import Window

        with ExitStack() as stack:
            self._stand_in = Simulator(world, world.plan.start_spot(0), np.random.default_rng(0), gui=True)
            stack.enter_context(self._stand_in)
            self._window = stack.enter_context(Window(self._stand_in, panel=True))
            self._stack = stack.pop_all()

    def __call__(self, trip: WatchedTrip) -> None:
        """Once the window is closed, training goes on without it."""
        from robot_ql.simulation.client import BulletError

        with suppress(BulletError):
            self._replay(trip)

    def _replay(self, trip: WatchedTrip) -> None:
        self._stand_in.shut(trip.shut_doors)
        for tick, q, update in trip.moments(_TICKS_A_PICTURE):
            self._stand_in.carry(Pose(*trip.poses[tick].tolist()))
            self._stand_in.time += _TICKS_A_PICTURE * TICK_SECONDS / _SPEED_UP
            if tick == 0:
                self._window.clear_trail()
            self._window.write_panel([str(update or "Q"), *_rows(q, update)])
            self._window.show(trip.caption(0).rpartition(":")[0], homeward=False, paced=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.__exit__(*error)  # type: ignore[arg-type]


def _rows(q: QByName, update: Update | None) -> list[str]:
    """The page of the table that holds the latest update, with each state's best actions."""
    states = list(q)
    first = states.index(update.state) // _MOST_ROWS * _MOST_ROWS if update else 0
    rows = []
    for state in states[first : first + _MOST_ROWS]:
        best = sorted(q[state], key=q[state].__getitem__)[-_MOST_COLUMNS:]
        rows.append(
            f"{state}:  " + "   ".join(f"{name} {value:.3g}" for name, value in q[state].items() if name in best)
        )
    return rows
