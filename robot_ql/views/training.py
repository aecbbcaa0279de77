"""Training as an animation: trips from the first to the last, with the table filling in beside them."""

from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.experiments.watching import WatchedTrip
from robot_ql.geometry import Pose
from robot_ql.tasks.description import QByName, Update
from robot_ql.views.animation import save_animation
from robot_ql.views.plan import (
    BLUE,
    GREEN,
    GREY,
    INK,
    RobotMarker,
    ShutDoors,
    add_legend,
    draw_plan,
    plain_text,
    plan_size,
)
from robot_ql.views.q_heatmap import QHeatmap

_TRIPS_SHOWN, _MOST_IMAGES_A_TRIP, _FEWEST_TICKS_AN_IMAGE = 10, 40, 12
_IMAGES_AT_THE_END = 4

_Frame = tuple[WatchedTrip, int, Floats, Update | None]


class TrainingAnimation:
    """Pass it to `train` as `watch=`, and then `save` it.

    It keeps about ten trips to one goal, ever further apart, since a table changes fastest at first.
    """

    def __init__(self) -> None:
        self._trips: list[WatchedTrip] = []
        self._seconds: dict[int, float] = {}
        self._due, self._last_is_spare = 0.0, False

    def __call__(self, trip: WatchedTrip) -> None:
        self._seconds[trip.number] = trip.record.seconds
        exploring = _is_exploring_start(trip)
        if self._trips and (exploring or trip.goal != self._trips[0].goal):
            return
        if self._last_is_spare:
            self._trips.pop()
        self._trips.append(trip)
        before = min(self._seconds) - 1
        self._last_is_spare = exploring or trip.number - before < self._due
        if not self._last_is_spare:
            self._due = (trip.number - before) * (trip.last_number - before) ** (1 / _TRIPS_SHOWN)

    @plain_text
    def save(self, path: str | Path) -> None:
        if not self._trips:
            raise InputError(f"{path}: no trip was driven, so there is nothing to animate.")
        stage = _Stage(self._trips, self._seconds)
        save_animation(path, stage.figure, stage.moving, stage.set_to, stage.frames, milliseconds=80)


def _is_exploring_start(trip: WatchedTrip) -> bool:
    """Such a trip shows little of what the table has learned."""
    if trip.goal.mission:
        return False
    first = trip.updates[0] if trip.updates else None
    greedy = first is None or first.before == max(trip.q[first.state].values())
    return not greedy or trip.world.plan.room_at(*trip.poses[0, :2]) == trip.goal.room


class _Stage:
    """The plan, the table and the trips' times, which can be set to any frame."""

    def __init__(self, trips: list[WatchedTrip], seconds: dict[int, float]) -> None:
        world, goal, q = trips[0].world, trips[0].goal, trips[0].q
        actions = dict.fromkeys(action for row in q.values() for action in row)
        self._rows = {name: number for number, name in enumerate(q)}
        self._columns = {name: number for number, name in enumerate(q if actions.keys() <= q.keys() else actions)}
        self.frames: list[_Frame] = []
        for trip in trips:
            apart = max(_FEWEST_TICKS_AN_IMAGE, len(trip.poses) // _MOST_IMAGES_A_TRIP)
            self.frames += [(trip, tick, self._grid(now), update) for tick, now, update in trip.moments(apart)]
            self.frames += self.frames[-1:] * _IMAGES_AT_THE_END

        width, height = plan_size(world)
        self.figure = Figure((0.85 * width + 5.2, max(0.85 * height, 5.6) + 0.4), dpi=85, layout="constrained")
        panels = self.figure.subplot_mosaic(
            [["plan", "table"], ["plan", "times"]], width_ratios=(0.85 * width, 4.4), height_ratios=(4, 1)
        )
        axes, table, times = panels["plan"], panels["table"], panels["times"]
        draw_plan(axes, world)
        if not goal.mission:
            axes.plot(*world.plan.start_spot(goal.room).point, "*", markersize=13, color=GREEN, label="goal", zorder=5)
        self._title = axes.set_title(" ", loc="left", fontsize=11, color=INK)
        self._doors = ShutDoors(axes, world.plan, any(trip.shut_doors for trip in trips))
        (self._trail,) = axes.plot([], [], color=BLUE, linewidth=1.4, alpha=0.75, label="this trip's path", zorder=5)
        self._robot = RobotMarker(axes, world)
        self._update = table.set_title(" ", loc="left", fontsize=10, color=INK)

        self._times = np.array(list(seconds.items()))
        times.plot(*self._times.T, alpha=0)
        (self._driven,) = times.plot([], [], ".", color=GREY, markersize=4)
        (self._latest,) = times.plot([], [], "o", color=BLUE, markersize=5)
        times.set(xlabel="mission" if goal.mission else "trip", ylabel="seconds", ylim=(0, None))
        times.locator_params(axis="x", integer=True)
        times.spines[["top", "right"]].set_visible(False)

        self.moving: list[Artist] = [self._title, self._doors.line, self._trail, *self._robot.artists]
        self.moving += [self._update, self._driven, self._latest]
        self._heatmap = None
        if q:
            ends = np.array([(np.nanmin(values), np.nanmax(values)) for _, _, values, _ in self.frames])
            self._heatmap = QHeatmap(table, list(self._rows), list(self._columns), (ends.min(), ends.max()))
            table.set(xlabel="action", ylabel="state")
            self.moving += self._heatmap.artists
        else:
            table.set_axis_off()
        updated = any(trip.updates for trip in trips)
        add_legend(axes, self._heatmap.legend_handles[: 1 + updated] if self._heatmap else ())

    def set_to(self, frame: _Frame) -> None:
        trip, tick, values, update = frame
        self._title.set_text(trip.caption(tick))
        self._doors.set_to(trip.shut_doors)
        self._trail.set_data(*trip.poses[: tick + 1, :2].T)
        self._robot.move_to(Pose(*trip.poses[tick].tolist()))
        self._driven.set_data(*self._times[self._times[:, 0] < trip.number].T)
        self._latest.set_data([trip.number], [trip.record.seconds])
        if self._heatmap:
            self._update.set_text(str(update or "Q"))
            self._heatmap.show(values, (self._rows[update.state], self._columns[update.action]) if update else None)

    def _grid(self, q: QByName) -> Floats:
        values = np.full((len(self._rows), len(self._columns)), np.nan, np.float32)
        for state, row in q.items():
            values[self._rows[state], [self._columns[action] for action in row]] = list(row.values())
        return values
