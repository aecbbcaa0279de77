"""PyBullet's window at real-time pace, with room names, the trail, the rubbish and the current decision."""

import math
import time
from collections.abc import Sequence
from typing import Self

import numpy as np
import shapely

from robot_ql.errors import RobotQLError
from robot_ql.geometry import Point
from robot_ql.simulation.client import BulletError
from robot_ql.simulation.scene import add_solid
from robot_ql.simulation.simulator import Simulator

_TRAIL, _HOMEWARD_TRAIL, _INK = (0.1, 0.4, 0.9), (0.1, 0.65, 0.3), (0.05, 0.05, 0.05)
_TRAIL_STEP_METRES, _TRAIL_PIECES = 0.15, 1500
_LINGER_SECONDS = 2.0
_WITH_PANEL = 1.7


class Window:
    """PyBullet's window on one simulator."""

    def __init__(self, simulator: Simulator, panel: bool = False) -> None:
        """With a `panel`, there is room for lines of text to the right of the house."""
        self._simulator, self._client = simulator, simulator.client
        client, world = self._client, simulator.world
        plan = world.plan
        left, bottom, right, top = plan.bounds
        width = (right - left) * (_WITH_PANEL if panel else 1)
        span, tilt = max(width, 1.3 * (top - bottom)), -89.9 if panel else -70
        middle = left + width / 2, 0.55 * bottom + 0.45 * top
        client.resetDebugVisualizerCamera((0.45 if panel else 0.55) * span, 0, tilt, (*middle, 0))
        self._panel_at, self._line_height = (right + 0.02 * span, middle[1] + 0.27 * span), 0.032 * span
        self._panel: dict[int, tuple[str, int]] = {}
        add_solid(client, shapely.box(*plan.bounds), 0.002, (0.97, 0.96, 0.92, 1), collides=False)
        carpets = shapely.union_all([floor.outline() for floor in world.simulation.slow_floors])
        add_solid(client, carpets, 0.006, (0.85, 0.78, 0.93, 1), collides=False)
        add_solid(client, shapely.union_all(plan.keep_out), 0.01, (1, 0.6, 0.6, 1), collides=False)
        for room, name in enumerate(plan.rooms):
            client.addUserDebugText(name, (*plan.start_spot(room).point, 0.45), _INK, textSize=1.6)
        self._piece = client.createVisualShape(client.GEOM_SPHERE, radius=0.06, rgbaColor=(0.55, 0.3, 0.05, 1))
        self._pieces: dict[Point, int] = {}
        self._caption, self._caption_at, self._caption_item = "", (left, top + 0.03 * span, 0.4), -1
        self._trail_end = simulator.pose.point
        self._trail: list[int] = []
        self._spare_pieces: list[int] = []
        self._offset: float | None = None

    def show(self, caption: str, homeward: bool, paced: bool) -> None:
        """Call after each tick. It waits for the wall clock if `paced`."""
        simulator, client = self._simulator, self._client
        if not paced:
            self._offset = None
            if round(simulator.time * 10) % 300:
                return
        if caption != self._caption:
            self._caption = caption
            self._caption_item = client.addUserDebugText(
                caption, self._caption_at, _INK, textSize=1.4, replaceItemUniqueId=self._caption_item
            )
        here = simulator.pose.point
        if math.dist(here, self._trail_end) > _TRAIL_STEP_METRES:
            # Replacing a line is far quicker than adding or removing one.
            reused = self._spare_pieces or (self._trail if len(self._trail) == _TRAIL_PIECES else [-1])
            oldest = reused.pop(0)
            ends, colour = (
                [(*point, 0.03) for point in (self._trail_end, here)],
                _HOMEWARD_TRAIL if homeward else _TRAIL,
            )
            self._trail.append(client.addUserDebugLine(*ends, colour, lineWidth=3, replaceItemUniqueId=oldest))
            self._trail_end = here
        for piece in self._pieces.keys() - simulator.rubbish:
            client.removeBody(self._pieces.pop(piece))
        for piece in simulator.rubbish - self._pieces.keys():
            self._pieces[piece] = client.createMultiBody(0, -1, self._piece, (*piece, 0.04))
        if paced:
            self._offset = self._offset or time.monotonic() - simulator.time
            time.sleep(float(np.clip(self._offset + simulator.time - time.monotonic(), 0, 1)))

    def write_panel(self, lines: Sequence[str]) -> None:
        """Text is slow to draw, so only lines that have changed are."""
        for number in range(max(len(lines), len(self._panel))):
            line, (shown, item) = lines[number] if number < len(lines) else " ", self._panel.get(number, ("", -1))
            if line != shown:
                at = self._panel_at[0], self._panel_at[1] - number * self._line_height, 0.05
                # PyBullet's font has no arrow.
                text = line.replace("→", "->")
                item = self._client.addUserDebugText(text, at, _INK, textSize=1.1, replaceItemUniqueId=item)
                self._panel[number] = line, item

    def clear_trail(self) -> None:
        self._spare_pieces += self._trail
        while self._trail:
            self._client.addUserDebugLine((0, 0, -1), (0, 0, -1), replaceItemUniqueId=self._trail.pop())
        self._trail_end, self._offset = self._simulator.pose.point, None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is BulletError:
            raise RobotQLError("The window was closed before the robot had finished.") from None
        if kind is None:
            time.sleep(_LINGER_SECONDS)
