"""Quick frames of a robot on its plan, as arrays."""

from collections.abc import Iterable

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image, ImageDraw

from robot_ql.floorplan.world import World
from robot_ql.geometry import Point, Pose
from robot_ql.views.plan import BLUE, GREEN, INK, RED, draw_plan, plain_text, plan_size

_KEY = (("robot", "o", BLUE), ("goal", "D", GREEN), ("shut door", "_", RED), ("rubbish", ".", INK))
_NOSE_METRES, _CAPTION_PIXELS = 0.35, 16


class Sketch:
    """A quick picture of a world, for an environment's `render`."""

    @plain_text
    def __init__(self, world: World) -> None:
        figure = Figure(plan_size(world), dpi=80, layout="constrained")
        axes, canvas = figure.add_subplot(), FigureCanvasAgg(figure)
        draw_plan(axes, world)
        key = [
            Line2D([], [], linestyle="", marker=mark, color=colour, mew=2, label=name) for name, mark, colour in _KEY
        ]
        figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False)
        canvas.draw()
        self._plan, self._to_pixels = world.plan, axes.transData
        drawn = Image.fromarray(np.asarray(canvas.buffer_rgba()))
        self._background = Image.new("RGB", (drawn.width, drawn.height + _CAPTION_PIXELS), "white")
        self._background.paste(drawn, (0, _CAPTION_PIXELS))

    def draw(
        self,
        robot: Point | Pose,
        goal: Point,
        shut_doors: frozenset[int],
        rubbish: Iterable[Point] = (),
        caption: str = "",
    ) -> np.ndarray:
        image = self._background.copy()
        pen = ImageDraw.Draw(image)
        for door in (self._plan.doors[number] for number in shut_doors):
            pen.line([self._pixel(door.centre.ahead(0, side * door.width).point) for side in (-0.5, 0.5)], RED, 4)
        for piece in rubbish:
            pen.circle(self._pixel(piece), 2, INK)
        pen.regular_polygon((self._pixel(goal), 8), 4, 45, GREEN)
        pen.circle(self._pixel(robot[:2]), 7, BLUE)
        if isinstance(robot, Pose):
            pen.line([self._pixel(robot.point), self._pixel(robot.ahead(_NOSE_METRES).point)], BLUE, 2)
        pen.text((8, 3), caption, INK)
        return np.array(image)

    def _pixel(self, point: Point) -> Point:
        x, y = self._to_pixels.transform(point).tolist()
        return x, self._background.height - y
