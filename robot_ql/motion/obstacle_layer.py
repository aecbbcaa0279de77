"""What the sensors have found that is not on the plan: clutter and shut doors."""

import math

import numpy as np

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.compiled import inlined, kernel
from robot_ql.floorplan.doors import Door
from robot_ql.floorplan.grid import RESOLUTION, Window
from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Pose

# Further out, a cone is too wide to say where in it the echo came from.
_SENSING_RANGE = 1.0
_SCANNING_RANGE, _POINTS_FOR_EACH_CLEARING = 1.5, 5
_ECHO_DEPTH = 0.04
_EXPLAINED_WITHIN = 0.09
# A cell is marked after this many more echoes than pings that passed through it, so outliers mark nothing.
_MARKED, _MOST_EVIDENCE, _BUMPED, _CLEARED = 3, 6, 100, -100
_GAP_DEPTH = 0.15
# Noise widens what is marked.
_GAP_TOLERANCE = 0.08


class ObstacleLayer:
    """A grid of evidence for obstacles that the plan does not show."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._evidence = np.zeros(plan.grid.shape, dtype=np.int8)
        sonars = plan.robot.sonars
        self._sensor = math.radians(sonars.cone_deg) / 2, sonars.max_incidence_deg >= 90

    def observe(self, beams: Floats) -> bool:
        """Take in beams (x, y, heading, range), and tell whether they marked anything new."""
        plan = self._plan
        return _observe(self._evidence, plan.surface_distance, plan.grid.origin, beams, *self._sensor)

    def observe_scan(self, beams: Floats) -> bool:
        """The same for a lidar's points."""
        return _observe_scan(self._evidence, self._plan.surface_distance, self._plan.grid.origin, beams)

    def bumped(self, pose: Pose) -> None:
        """Mark the bumper's arc. The sonars missed whatever is there, so they may not clear it."""
        radius = self._plan.robot.radius + RESOLUTION / 2
        for angle in np.linspace(-1, 1, 9):
            point = pose.ahead(radius * math.cos(angle), radius * math.sin(angle)).point
            self._evidence[self._plan.grid.index(*point)] = _BUMPED

    def leave_gap(self, door: Door, right: float, left: float) -> None:
        """Mark a doorway but for a gap, in metres left of its middle. Echoes from its edges will not close it."""
        grid = self._plan.grid
        window = grid.window((*door.centre.point, *door.centre.point), margin=door.width)
        ahead, aside = door.centre.offset_of(*grid.centres(window))  # type: ignore[arg-type]
        near = (np.abs(ahead) < _GAP_DEPTH) & (np.abs(aside) < door.width / 2)
        beside = (aside < right - _GAP_TOLERANCE) | (aside > left + _GAP_TOLERANCE)
        self._evidence[window][near] = _CLEARED
        self._evidence[window][near & beside & (np.abs(ahead) < RESOLUTION)] = _BUMPED

    def forget(self) -> None:
        self._evidence[:] = 0

    def marked(self, window: Window) -> Bools:
        return self._evidence[window] >= _MARKED

    def crowds(self, path: Floats, gap: float) -> bool:
        """Whether a marked cell lies within `gap` of the path."""
        return _crowds(self._evidence, self._plan.grid.origin, path, gap)

    def shows_shut(self, door: Door) -> bool:
        """Whether the marks in a doorway leave no gap that would do as a door."""
        window = self._plan.grid.window((*door.centre.point, *door.centre.point), margin=door.width)
        offsets = [door.centre.offset_of(*point) for point in self._plan.grid.points(window, self.marked(window))]
        aside = [left for ahead, left in offsets if abs(ahead) < door.depth / 2 + 0.08 and abs(left) < door.width / 2]
        gaps = np.diff(sorted([-door.width / 2, *aside, door.width / 2]))
        return bool(aside) and bool(gaps.max() < self._plan.robot.narrowest_door - _GAP_TOLERANCE)


@inlined
def _arc_touches_plan(surface: Floats, x: float, y: float, heading: float, distance: float, half_cone: float) -> bool:
    """Whether something on the plan could have given this echo. x and y are from the grid's origin."""
    for step in range(-3, 4):
        angle = heading + half_cone * step / 3
        column = int((x + distance * math.cos(angle)) / RESOLUTION)
        row = int((y + distance * math.sin(angle)) / RESOLUTION)
        if not (0 <= row < surface.shape[0] and 0 <= column < surface.shape[1]):
            return True
        if surface[row, column] < _EXPLAINED_WITHIN:
            return True
    return False


@kernel
def _observe(
    evidence: Ints,
    surface: Floats,
    origin: tuple[float, float],
    beams: Floats,
    half_cone: float,
    silence_means_clear: bool,
) -> bool:
    marked_any = False
    spread = math.tan(half_cone)
    for beam in range(len(beams)):
        x, y = beams[beam, 0] - origin[0], beams[beam, 1] - origin[1]
        heading, distance = beams[beam, 2], beams[beam, 3]
        if distance == np.inf and not silence_means_clear:
            continue
        news = distance < _SENSING_RANGE and not _arc_touches_plan(surface, x, y, heading, distance, half_cone)
        reach = min(distance, _SENSING_RANGE) + _ECHO_DEPTH
        cos, sin = math.cos(heading), math.sin(heading)
        end_x, end_y, pad = x + reach * cos, y + reach * sin, reach * spread + RESOLUTION
        bottom, top = int((min(y, end_y) - pad) / RESOLUTION), int((max(y, end_y) + pad) / RESOLUTION)
        left, right = int((min(x, end_x) - pad) / RESOLUTION), int((max(x, end_x) + pad) / RESOLUTION)
        for row in range(max(bottom, 0), min(top + 1, evidence.shape[0])):
            for column in range(max(left, 0), min(right + 1, evidence.shape[1])):
                known = evidence[row, column]
                if (known == 0 and not news) or known == _BUMPED:
                    continue
                dx, dy = (column + 0.5) * RESOLUTION - x, (row + 0.5) * RESOLUTION - y
                ahead, away = dx * cos + dy * sin, math.sqrt(dx * dx + dy * dy)
                outside_cone = abs(dy * cos - dx * sin) - ahead * spread
                if news and abs(away - distance) <= _ECHO_DEPTH and outside_cone < RESOLUTION / 2:
                    evidence[row, column] = min(known + 1, _MOST_EVIDENCE)
                    marked_any |= known + 1 == _MARKED
                elif known > 0 and away < min(distance - 2 * _ECHO_DEPTH, reach) and outside_cone < -0.01:
                    evidence[row, column] = known - 1
    return marked_any


@kernel
def _observe_scan(evidence: Ints, surface: Floats, origin: tuple[float, float], beams: Floats) -> bool:
    marked_any = False
    for beam in range(len(beams)):
        distance, clears = beams[beam, 3], beam % _POINTS_FOR_EACH_CLEARING == 0
        # No return may be a dark surface, so it clears nothing.
        if distance == np.inf or (distance > _SCANNING_RANGE and not clears):
            continue
        x, y = (beams[beam, 0] - origin[0]) / RESOLUTION, (beams[beam, 1] - origin[1]) / RESOLUTION
        cos, sin = math.cos(beams[beam, 2]), math.sin(beams[beam, 2])
        for step in range(int(min(distance - 3 * _ECHO_DEPTH, _SCANNING_RANGE) / RESOLUTION) if clears else 0):
            row, column = int(y + step * sin), int(x + step * cos)
            if 0 <= row < surface.shape[0] and 0 <= column < surface.shape[1] and 0 < evidence[row, column] < _BUMPED:
                evidence[row, column] -= 1
        row, column = int(y + distance / RESOLUTION * sin), int(x + distance / RESOLUTION * cos)
        if distance <= _SCANNING_RANGE and 0 <= row < surface.shape[0] and 0 <= column < surface.shape[1]:
            known = evidence[row, column]
            if surface[row, column] >= _EXPLAINED_WITHIN and known < _MOST_EVIDENCE:
                evidence[row, column] = known + 1
                marked_any |= known + 1 == _MARKED
    return marked_any


@kernel
def _crowds(evidence: Ints, origin: tuple[float, float], path: Floats, gap: float) -> bool:
    reach = int(gap / RESOLUTION) + 1
    for point in range(len(path)):
        x, y = (path[point, 0] - origin[0]) / RESOLUTION, (path[point, 1] - origin[1]) / RESOLUTION
        for row in range(max(int(y) - reach, 0), min(int(y) + reach + 1, evidence.shape[0])):
            for column in range(max(int(x) - reach, 0), min(int(x) + reach + 1, evidence.shape[1])):
                if evidence[row, column] >= _MARKED and math.hypot(column + 0.5 - x, row + 0.5 - y) * RESOLUTION < gap:
                    return True
    return False
