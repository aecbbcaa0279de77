"""A recorded rollout as a GIF, or as one picture."""

from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from robot_ql.experiments.oracle import true_matching
from robot_ql.experiments.rollout import Rollout
from robot_ql.robot.interface import TICK_SECONDS
from robot_ql.supervisor.supervisor import RECHARGING
from robot_ql.views.animation import save_animation
from robot_ql.views.plan import (
    BLUE,
    GREEN,
    INK,
    RobotMarker,
    ShutDoors,
    add_legend,
    draw_believed,
    draw_plan,
    draw_spot,
    plain_text,
    plan_size,
    save_png,
)

_MOST_IMAGES, _FEWEST_TICKS_AN_IMAGE = 200, 4
_BROWN = "#8a4b10"


class _Stage:
    """A figure whose moving parts can be set to any frame."""

    def __init__(self, rollout: Rollout) -> None:
        self._rollout, self._frames, world = rollout, rollout.frames, rollout.world
        width, height = plan_size(world)
        self.figure = Figure((width, height + 1.2 * rollout.missions), dpi=90, layout="constrained")
        self._positions = rollout.trail
        self._homeward = np.array([frame.homeward for frame in self._frames])
        self._firsts = np.searchsorted([frame.mission for frame in self._frames], np.arange(len(rollout.scores) + 1))
        self._times, self._charges = np.array([(frame.tick.time, 100 * frame.tick.charge) for frame in self._frames]).T
        panels = self.figure.subplots(
            1 + rollout.missions, squeeze=False, height_ratios=(height, 1)[: 1 + rollout.missions]
        )
        axes = panels[0, 0]
        draw_plan(axes, world)
        matching = true_matching(rollout.plan, world.plan)
        if not rollout.plan.same_building(world.plan):
            draw_believed(axes, rollout.plan, matching.shift)
        for goal in rollout.goals:
            if goal.point and goal.name not in world.plan.layout.spots:
                draw_spot(axes, matching.moved(goal.point), goal.heading)
        self._title = axes.set_title(" ", loc="left", fontsize=11, color=INK)
        self._doors = ShutDoors(axes, world.plan, any(frame.shut_doors for frame in self._frames))
        (self._outward,) = axes.plot([], [], color=BLUE, linewidth=1.4, alpha=0.75, zorder=5, label="true path")
        (self._back,) = axes.plot([], [], color=GREEN, linewidth=2, zorder=5)
        (self._turn,) = axes.plot([], [], "D", color=GREEN, markersize=6, zorder=6)
        (self._taken,) = axes.plot([], [], "o", color=_BROWN, markerfacecolor="none", markersize=4, zorder=6)
        (self._rubbish,) = axes.plot([], [], "o", color=_BROWN, markersize=4, zorder=6)
        of_a_mission = {
            "way home": self._back,
            "turns home": self._turn,
            "picked up": self._taken,
            "rubbish": self._rubbish,
        }
        for label, line in of_a_mission.items():
            line.set_label(label * rollout.missions)
        self._robot = RobotMarker(axes, world)
        add_legend(axes)
        self.moving: list[Artist] = [self._title, self._doors.line, self._outward, *of_a_mission.values()]
        self.moving += self._robot.artists
        if rollout.missions:
            battery = panels[1, 0]
            battery.set(xlim=(0, self._times[-1]), ylim=(0, 105), xlabel="seconds", ylabel="battery, %")
            battery.spines[["top", "right"]].set_visible(False)
            (self._charge,) = battery.plot([], [], color=BLUE)
            (self._charge_turns,) = battery.plot([], [], "D", color=GREEN, markersize=6)
            self.moving += [self._charge, self._charge_turns]

    def set_to(self, number: int) -> None:
        frame = self._frames[number]
        first = self._firsts[frame.mission]
        trail, homeward = self._positions[first : number + 1], self._homeward[first : number + 1]
        self._outward.set_data(*trail[~homeward].T)
        self._back.set_data(*trail[homeward].T)
        self._turn.set_data(*trail[homeward][:1].T)
        at_start = next((each.rubbish for each in self._frames[first : number + 1] if each.doing != RECHARGING), [])
        self._rubbish.set_data(*np.reshape(frame.rubbish, (-1, 2)).T)
        self._taken.set_data(*np.reshape(at_start, (-1, 2)).T)
        self._doors.set_to(frame.shut_doors)
        self._robot.move_to(frame.true)
        if number == len(self._frames) - 1:
            frame = frame._replace(doing=self._rollout.outcome)
        self._title.set_text(self._rollout.caption(frame))
        if self._rollout.missions:
            self._charge.set_data(self._times[: number + 1], self._charges[: number + 1])
            turns = np.flatnonzero(self._homeward[1 : number + 1] & ~self._homeward[:number])
            self._charge_turns.set_data(self._times[turns], self._charges[turns])


@plain_text
def save_rollout_picture(rollout: Rollout, path: str | Path) -> None:
    save_png(rollout_figure(rollout), path)


def rollout_figure(rollout: Rollout) -> Figure:
    stage = _Stage(rollout)
    stage.set_to(len(rollout.frames) - 1)
    return stage.figure


@plain_text
def save_gif(rollout: Rollout, path: str | Path) -> None:
    """Sped up: about six times for a short trip, and more for a long one."""
    stage = _Stage(rollout)
    shown: list[int] = []
    for charging, run in groupby(range(len(rollout.frames)), lambda each: rollout.frames[each].doing == RECHARGING):
        shown += list(run)[:: round(2 / TICK_SECONDS) if charging else 1]
    shown = [*shown[:: max(_FEWEST_TICKS_AN_IMAGE, len(shown) // _MOST_IMAGES)], len(rollout.frames) - 1]
    save_animation(path, stage.figure, stage.moving, stage.set_to, shown)
