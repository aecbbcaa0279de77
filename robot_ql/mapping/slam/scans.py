"""Turning readings into scans: the lidar's latest whole turn, de-skewed, as points, surfels and rays."""

import math

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.compiled import inlined, kernel
from robot_ql.geometry import Point, Pose
from robot_ql.localization.odometry import lidar_mount, place_beams
from robot_ql.robot.interface import Reading
from robot_ql.robot.sensors import Lidar

MAX_RANGE = 40.0
"""Metres beyond which a return counts as none."""

_ANGLE, _RANGE, _TIME, _X, _Y = range(5)
_OLDEST_SECONDS, _WHOLE_TURN, _WIDEST_GAP = 0.25, math.tau - 0.005, 1.5
_FASTEST, _FASTEST_TURN = 3.0, 7.0
_SPACING = 0.05
_LINE_RADIUS, _LINE_POINTS, _ROUGHNESS, _WIDEST_GAP_SHARE = 0.22, 5, 0.015, 0.35
_STRAY_METRES = 0.05
_LEAST_OPENING, _FURTHEST_CLEARED = 5, 4.0


class ScanAssembler:
    """Keeps the latest turn of the lidar, as seen from where the robot is now."""

    def __init__(self, lidar: Lidar, backwards: bool = False) -> None:
        """`backwards` takes each reading's points to have been measured as long before it as they claim after."""
        self._backwards = backwards
        self._mount, self.origin = lidar_mount(lidar), (float(lidar.x), float(lidar.y))
        self.reach = min(float(lidar.max_range), MAX_RANGE)
        self._turn: Floats = np.empty((0, 5))
        self._turn_rates = 0.0, 0.0

    def add(self, reading: Reading, motion: Pose, seconds: float) -> Floats:
        """Take in a reading, and the motion since the last. Returns the points, thinned to an even spacing."""
        speed = max(-_FASTEST, min(motion.x / seconds, _FASTEST))
        turn_rate = max(-_FASTEST_TURN, min(motion.heading / seconds, _FASTEST_TURN))
        scan, now = np.ascontiguousarray(reading.scan, dtype=float), float(reading.time)
        if self._backwards:
            scan = np.column_stack([scan[:, :_TIME], 2 * now - scan[:, _TIME]])
        beams = place_beams(scan, self._mount, (0.0, 0.0, 0.0), now, speed, turn_rate, True)
        self._turn, points = _assemble(self._turn, motion[:], scan, beams, now, self.reach)
        self._turn_rates = turn_rate, self._turn_rates[0]
        return points

    @property
    def smear(self) -> float:
        """About how many radians the robot turned while the lidar did. De-skewing leaves a share of that."""
        seconds = abs(float(self._turn[-1, _TIME] - self._turn[0, _TIME])) if len(self._turn) else 0.0
        return seconds * max(map(abs, self._turn_rates))

    def openings(self) -> Floats:
        """The ends of the beams that had no return, cut short to where the floor can be taken as clear."""
        return _openings(self._turn, self.origin, min(self.reach / 2, _FURTHEST_CLEARED))


@kernel
def _assemble(
    earlier: Floats, motion: tuple[float, float, float], scan: Floats, beams: Floats, now: float, reach: float
) -> tuple[Floats, Floats]:
    """The new beams, after as many earlier ones as make up a turn. A beam with no return ends 1 m out."""
    swept, first = 0.0, len(earlier)
    for row in range(1, len(scan)):
        swept += _angle_between(scan[row, _ANGLE], scan[row - 1, _ANGLE])
    angle = scan[0, _ANGLE] if len(scan) else 0.0
    while first and 0 <= now - earlier[first - 1, _TIME] < _OLDEST_SECONDS:
        gap = _angle_between(angle, earlier[first - 1, _ANGLE])
        swept += gap
        if swept > _WHOLE_TURN or gap > _WIDEST_GAP:
            break
        first -= 1
        angle = earlier[first, _ANGLE]
    kept = len(earlier) - first
    turn = np.empty((kept + len(scan), 5))
    cos, sin = math.cos(motion[2]), math.sin(motion[2])
    for row in range(kept):
        for column in range(_X):
            turn[row, column] = earlier[first + row, column]
        x, y = earlier[first + row, _X] - motion[0], earlier[first + row, _Y] - motion[1]
        turn[row, _X], turn[row, _Y] = cos * x + sin * y, cos * y - sin * x
    for row in range(len(scan)):
        returned = 0 < scan[row, _RANGE] <= reach
        metres, beam = scan[row, _RANGE] if returned else 1.0, turn[kept + row]
        beam[_ANGLE], beam[_RANGE], beam[_TIME] = scan[row, _ANGLE], metres if returned else np.inf, scan[row, _TIME]
        beam[_X] = beams[row, 0] + metres * math.cos(beams[row, 2])
        beam[_Y] = beams[row, 1] + metres * math.sin(beams[row, 2])
    return turn, _thinned(turn)


@inlined
def _angle_between(first: float, second: float) -> float:
    apart = abs(first - second)
    return apart if apart < math.pi else abs(math.tau - apart)


@inlined
def _thinned(turn: Floats) -> Floats:
    """The mean of each run of returns that lie close together, so that near walls do not outvote far ones."""
    points = np.empty((len(turn), 2))
    count, run, start_x, start_y = 0, 0, np.inf, np.inf
    for row in range(len(turn)):
        x, y = turn[row, _X], turn[row, _Y]
        if turn[row, _RANGE] == np.inf or not math.isfinite(x + y):
            continue
        if (x - start_x) ** 2 + (y - start_y) ** 2 > _SPACING**2:
            points[count, 0], points[count, 1] = x, y
            count, run, start_x, start_y = count + 1, 1, x, y
        else:
            run += 1
            points[count - 1, 0] += (x - points[count - 1, 0]) / run
            points[count - 1, 1] += (y - points[count - 1, 1]) / run
    return points[:count]


@kernel
def _openings(turn: Floats, origin: Point, furthest: float) -> Floats:
    """No return may be a dropout or something black, so only a run counts, and only as far as its neighbours reach."""
    ends, count, start = np.empty((len(turn), 2), np.float32), 0, 0
    for stop in range(len(turn) + 1):
        if stop < len(turn) and turn[stop, _RANGE] == np.inf:
            continue
        if _LEAST_OPENING <= stop - start < len(turn):  # a lidar that returns nothing at all may be covered
            before, after = turn[start - 1 if start else stop, _RANGE], turn[min(stop, len(turn) - 1), _RANGE]
            metres = min(furthest, before, after)
            for row in range(start + 1, stop - 1):
                x, y = turn[row, _X] - origin[0], turn[row, _Y] - origin[1]
                share = metres / math.hypot(x, y)
                if math.isfinite(share):
                    ends[count, 0], ends[count, 1] = origin[0] + x * share, origin[1] + y * share
                    count += 1
        start = stop + 1
    return ends[:count].copy()


@kernel
def surfels_of(points: Floats, origin: Point) -> Floats:
    """Each point with the normal that faces the lidar. A lone point has a zero normal, or is dropped as a stray."""
    surfels, count = np.empty((len(points), 4)), 0
    for row in range(len(points)):
        x, y = points[row, 0], points[row, 1]
        metres = math.hypot(x - origin[0], y - origin[1])
        near, rough, nx, ny, off = _line(points, row, row - _LINE_POINTS, row + _LINE_POINTS, _LINE_RADIUS)
        if near < 3 or rough > _ROUGHNESS:
            # At a corner one side is straight. On a far or grazed wall, the neighbours are distant but in line.
            steps, radius = (2, max(_WIDEST_GAP_SHARE * metres, _LINE_RADIUS)) if near < 3 else (4, _LINE_RADIUS)
            least = _ROUGHNESS / 2 if near < 3 else rough / 2
            for first in (row - steps, row - steps // 2, row):
                line = _line(points, row, first, first + steps, radius)
                if line[0] >= 3 and line[1] < least:
                    near, rough, nx, ny, off = line
                    least = rough
        if abs(off) > _STRAY_METRES:
            near = 1
        if near < 3:
            nx = ny = off = 0.0
            if near == 1 and not _in_front(points, row, origin, metres):
                continue
        elif rough > 2 * _ROUGHNESS:
            off = 0.0
        side = -1.0 if nx * (x - origin[0]) + ny * (y - origin[1]) > 0 else 1.0
        surfels[count, 0], surfels[count, 1] = x + off * nx, y + off * ny
        surfels[count, 2], surfels[count, 3] = side * nx, side * ny
        count += 1
    return surfels[:count]


@kernel
def _line(points: Floats, row: int, first: int, last: int, radius: float) -> tuple[int, float, float, float, float]:
    """The line through some neighbours of a point: their number, their RMS error, its normal and its offset."""
    count, sx, sy, sxx, sxy, syy = 0, 0.0, 0.0, 0.0, 0.0, 0.0
    for other in range(max(first, 0), min(last + 1, len(points))):
        x, y = points[other, 0] - points[row, 0], points[other, 1] - points[row, 1]
        if x * x + y * y < radius * radius:
            count, sx, sy, sxx, sxy, syy = count + 1, sx + x, sy + y, sxx + x * x, sxy + x * y, syy + y * y
    sx, sy = sx / count, sy / count
    sxx, sxy, syy = sxx / count - sx * sx, sxy / count - sx * sy, syy / count - sy * sy
    least = (sxx + syy) / 2 - math.sqrt((sxx - syy) ** 2 / 4 + sxy * sxy)
    nx, ny = (sxy, least - sxx) if sxx > syy else (least - syy, sxy)
    length = math.sqrt(nx * nx + ny * ny) + 1e-30
    return count, math.sqrt(max(least, 0.0)), nx / length, ny / length, (nx * sx + ny * sy) / length


@inlined
def _in_front(points: Floats, row: int, origin: Point, metres: float) -> bool:
    """Whether a neighbour lies beyond a point. A false return from behind a wall would clear a way through it."""
    beyond = False
    for other in (max(row - 1, 0), min(row + 1, len(points) - 1)):
        beyond |= other != row and math.hypot(points[other, 0] - origin[0], points[other, 1] - origin[1]) > metres
    return beyond
