"""Quick frames of a robot on its plan, as arrays."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from robot_ql.floorplan.world import World
from robot_ql.geometry import Point
from robot_ql.views.plan import BLUE, GREEN, RED, draw_plan, plain_text, plan_size


class Sketch:
    """A quick picture of a world, for an environment's `render`."""

    @plain_text
    def __init__(self, world: World) -> None:
        figure = Figure(plan_size(world), dpi=80, layout="constrained")
        axes, canvas = figure.add_subplot(), FigureCanvasAgg(figure)
        draw_plan(axes, world)
        canvas.draw()
        self._plan, self._to_pixels = world.plan, axes.transData
        self._background = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    def draw(self, robot: Point, goal: int, shut_doors: frozenset[int]) -> np.ndarray:
        image = self._background.copy()
        pen = ImageDraw.Draw(image)
        for door in (self._plan.doors[number] for number in shut_doors):
            pen.line([self._pixel(door.centre.ahead(0, side * door.width).point) for side in (-0.5, 0.5)], RED, 4)
        pen.regular_polygon((self._pixel(self._plan.start_spot(goal).point), 8), 4, 45, GREEN)
        pen.regular_polygon((self._pixel(robot), 7), 24, 0, BLUE)
        return np.array(image)

    def _pixel(self, point: Point) -> Point:
        x, y = self._to_pixels.transform(point).tolist()
        return x, self._background.height - y
