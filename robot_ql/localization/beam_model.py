"""The beam model: what a range sensor should read on the plan, and how well a pose explains what it did read."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Floats, Ints
from robot_ql.compiled import inlined, kernel
from robot_ql.floorplan.grid import RESOLUTION, sharpened, signed_distance
from robot_ql.floorplan.plan import Plan

_HEADINGS = 128
_CACHE_SLOTS = 1 << 20
# A range in millimetres, and its slopes against x, y and heading in five-hundredths.
_CAST = np.dtype([("key", "i8"), ("range", "i2"), ("by_x", "i2"), ("by_y", "i2"), ("by_turn", "i2")])
_SLOPE_UNIT = 0.002
_RAY_SPACING = math.radians(5)
_DOOR_LEAF = 0.06
# Wider than the sensor's noise, since the plan and the cone are only approximate.
_SIGMA, _SIGMA_PER_METRE = 0.05, 0.012
_AGREES_WITHIN = 2.5
_OBLIQUE_SLOPE = 1.3
# The layers of the plan against which a beam is cast, and the squared error that furniture's being gone counts as.
_AS_DRAWN, _DOORS_SHUT, _UNFURNISHED = range(3)
_GONE_COSTS = 2.0
# A cast's range must fit its 16 bits.
_LONGEST_CAST = 30.0
# On a map, a point this far behind or before the floor's edge lies on a surface, whatever its beam has passed.
_BEHIND_EDGE, _BEFORE_EDGE, _GAP_COSTS = -0.12, 0.05, 2.0

AGREES, SHORT, FAINT, LONG = range(4)
"""A SHORT reading may be unmapped furniture, and a FAINT one an echo that glanced off or was soaked up. A LONG one
would have passed through a wall. On a map, a lidar's point in unknown space is FAINT."""
FLOORS = np.array([0.0, 0.25, 0.25, 0.06])
"""The least likelihood of a reading of each kind."""
FLOORS_AMID_CLUTTER = np.where(np.arange(len(FLOORS)) == SHORT, 0.95, FLOORS)
"""The same where a short reading is to count for nothing."""
WALL_TOLD_FROM_BOX_METRES = 0.6
"""From further off, a sonar's echo from a box is like that from a wall."""

# The grid's origin x and y, half the cone's angle, the maximum range, the cosine of the largest incidence, and
# whether what is not floor may be unknown space, or the gaps between a chair's legs.
Optics = tuple[float, float, float, float, float, bool]
SensorFrame = tuple[float, float, float]


class Blur(NamedTuple):
    """How rough the poses are that a reading is matched to."""

    metres: float = 0.01
    radians: float = 0.005


SHARP = Blur()


class BeamModel:
    """The beam model of one robot on one plan.

    For the lidar if the robot has one, else for its sonars. A doorway may read as open or as shut, and furniture
    as there or as gone.

    Beams are rows of x, y, heading and range, placed as if the robot stood at `seen_from`. Casts are remembered in a
    table of fixed size, so memory does not grow with the building.
    """

    def __init__(self, plan: Plan) -> None:
        sonars, lidar = plan.robot.sonars, plan.robot.lidar
        if lidar:
            reach = min(float(lidar.max_range), _LONGEST_CAST)
            optics = (*plan.grid.origin, 0.0, reach, 0.0, plan.map_walls is not None)
        else:
            cone, incidence = math.radians(sonars.cone_deg), math.radians(sonars.max_incidence_deg)
            optics = (*plan.grid.origin, cone / 2, float(sonars.max_range), math.cos(incidence), False)
        leaves = plan.grid.rasterize([door.outline(_DOOR_LEAF) for door in plan.doors])
        # Steps in a wall would pass for landmarks, and make the filter sure of itself along a bare corridor.
        with_doors_open = sharpened(plan.surface_distance, plan.grid, [plan.walls, plan.dock, *plan.obstacles])
        with_doors_shut = np.minimum(with_doors_open, signed_distance(leaves)) if plan.doors else with_doors_open
        layers = [with_doors_open, with_doors_shut]
        if plan.obstacles:
            fixed = [plan.walls, plan.dock]
            layers.append(sharpened(signed_distance(plan.grid.rasterize(fixed)), plan.grid, fixed))
        surfaces = np.stack(layers)
        if lidar and plan.map_walls is not None:
            # Beyond the map's border lies more unknown space, and not floor.
            surfaces[:, ~plan.grid.rasterize([plan.walls.convex_hull.buffer(_BEHIND_EDGE - RESOLUTION)])] = -1.0
        self._scene = surfaces, np.zeros(_CACHE_SLOTS, dtype=_CAST), optics

    def log_likelihoods(
        self,
        poses: Floats,
        beams: Floats,
        seen_from: SensorFrame,
        blur: Blur = SHARP,
        floors: Floats = FLOORS,
        doors_may_shut: bool = True,
    ) -> Floats:
        """Unless `doors_may_shut`, a shut door counts as clutter."""
        return _compare(*self._scene, poses, beams, seen_from, *blur, floors, doors_may_shut)[0]

    def verdicts(self, pose: Floats, beams: Floats, seen_from: SensorFrame, blur: Blur = SHARP) -> Ints:
        """AGREES, SHORT, FAINT or LONG for each beam, were the robot at `pose`."""
        return _compare(*self._scene, pose[None], beams, seen_from, *blur, FLOORS, True)[1]

    def expected(self, pose: Floats, beams: Floats, seen_from: SensorFrame, blur: Blur = SHARP) -> Floats:
        """A row for each beam: its range from `pose` with every door open, and that range's slopes against the pose's
        x, y and heading, in standard deviations."""
        return _compare(*self._scene, pose[None], beams, seen_from, *blur, FLOORS, False)[2]


@lru_cache(maxsize=2)
def beam_model(plan: Plan) -> BeamModel:
    return BeamModel(plan)


@inlined
def _sample(surface: Floats, column: float, row: float) -> float:
    """The interpolated distance to a surface, at a position in cells."""
    left = min(max(int(column - 0.5), 0), surface.shape[1] - 2)
    below = min(max(int(row - 0.5), 0), surface.shape[0] - 2)
    across, up = column - 0.5 - left, row - 0.5 - below
    lower = surface[below, left] + across * (surface[below, left + 1] - surface[below, left])
    upper = surface[below + 1, left] + across * (surface[below + 1, left + 1] - surface[below + 1, left])
    return float(lower + up * (upper - lower))


@inlined
def _normal(surface: Floats, column: float, row: float, reach: float) -> tuple[float, float]:
    x = _sample(surface, column + reach, row) - _sample(surface, column - reach, row)
    y = _sample(surface, column, row + reach) - _sample(surface, column, row - reach)
    length = math.sqrt(x * x + y * y) + 1e-9
    return x / length, y / length


@kernel
def _cast_ray(
    surface: Floats, column: float, row: float, cos: float, sin: float, limit: float, least_cos: float
) -> tuple[float, float, float]:
    """Metres to the echo along one ray, or `limit`, and the surface's normal. It strides by the distance to the
    nearest surface."""
    travelled = 0.0
    while travelled < limit:
        x, y = column + cos * travelled / RESOLUTION, row + sin * travelled / RESOLUTION
        if not (1 <= x < surface.shape[1] - 1 and 1 <= y < surface.shape[0] - 1):
            break
        stride = surface[int(y), int(x)] - 0.7 * RESOLUTION
        if stride < RESOLUTION:
            gap = _sample(surface, x, y)
            if gap < 0.004:
                normal_x, normal_y = _normal(surface, x, y, 0.3)
                closing = max(-(normal_x * cos + normal_y * sin), 0.3)
                # A little way out, the roughness of a mapped wall has evened out.
                normal_x, normal_y = _normal(surface, x + 2 * normal_x, y + 2 * normal_y, 1.5)
                if least_cos > 0.01 and -(normal_x * cos + normal_y * sin) < least_cos:
                    break
                return min(max(travelled + gap / closing, 0.0), limit), normal_x, normal_y
            stride = max(gap, 0.015)
        travelled += stride
    return limit, 0.0, 0.0


@kernel
def _cast_cone(
    surfaces: Floats, layer: int, optics: Optics, column: int, row: int, direction: int
) -> tuple[float, float, float, float]:
    """The nearest echo, and its slopes against the sensor's x, y and heading."""
    surface = surfaces[layer]
    _, _, half_cone, nearest, least_cos, _ = optics
    rays_a_side = math.ceil(half_cone / _RAY_SPACING)
    by_x = by_y = by_turn = 0.0
    for ray in range(-rays_a_side, rays_a_side + 1):
        heading = direction * math.tau / _HEADINGS + half_cone * ray / max(rays_a_side, 1)
        cos, sin = math.cos(heading), math.sin(heading)
        metres, normal_x, normal_y = _cast_ray(surface, column + 0.5, row + 0.5, cos, sin, nearest, least_cos)
        if metres < nearest and abs(ray) < rays_a_side:
            # Inside the cone the echo is from the nearest point, which stays so as the sensor turns.
            by_x, by_y, by_turn = -cos, -sin, 0.0
        elif metres < nearest:
            facing = max(-(normal_x * cos + normal_y * sin), 0.2)
            by_x, by_y = normal_x / facing, normal_y / facing
            by_turn = metres * (by_y * cos - by_x * sin)
        nearest = metres
    return nearest, by_x, by_y, by_turn


@kernel
def _compare(
    surfaces: Floats,
    cache: np.ndarray,
    optics: Optics,
    poses: Floats,
    beams: Floats,
    seen_from: SensorFrame,
    blur_metres: float,
    blur_radians: float,
    floors: Floats,
    doors_may_shut: bool,
) -> tuple[Floats, Ints, Floats]:
    """Each pose's log-likelihood; and for the last pose, each beam's verdict and its expected range with its slopes.

    It is one loop, since Numba would count references to the arrays at every call of a part.
    """
    left, bottom, half_cone, reach, _, porous = optics
    rows, columns = surfaces.shape[1:]
    local, totals = np.empty((len(beams), 4)), np.zeros(len(poses))
    verdicts, details = np.empty(len(beams), dtype=np.int64), np.empty((len(beams), 4))
    ends = np.empty((len(beams), 2))
    cos, sin = math.cos(seen_from[2]), math.sin(seen_from[2])
    for beam in range(len(beams)):
        dx, dy = beams[beam, 0] - seen_from[0], beams[beam, 1] - seen_from[1]
        local[beam, 0], local[beam, 1] = dx * cos + dy * sin, dy * cos - dx * sin
        local[beam, 2], local[beam, 3] = beams[beam, 2] - seen_from[2], min(beams[beam, 3], reach)
        if porous:
            cells = local[beam, 3] / RESOLUTION
            ends[beam, 0], ends[beam, 1] = cells * math.cos(local[beam, 2]), cells * math.sin(local[beam, 2])
    for number in range(len(poses)):
        cos, sin, product = math.cos(poses[number, 2]), math.sin(poses[number, 2]), 1.0
        for beam in range(len(beams)):
            dx, dy = local[beam, 0] * cos - local[beam, 1] * sin, local[beam, 0] * sin + local[beam, 1] * cos
            across = (poses[number, 0] + dx - left) * (1 / RESOLUTION)
            up = (poses[number, 1] + dy - bottom) * (1 / RESOLUTION)
            column, row = min(max(int(across), 0), columns - 1), min(max(int(up), 0), rows - 1)
            turned = (poses[number, 2] + local[beam, 2]) * (_HEADINGS / math.tau) + 1024 * _HEADINGS + 0.5
            direction, measured = int(turned) & (_HEADINGS - 1), local[beam, 3]
            least, kind, layer = math.inf, SHORT, _AS_DRAWN
            for _ in range(2):
                cell = 3 * (1 + row * columns + column) + layer
                cast = cache[((cell * 2654435761 >> 8) + direction) & (_CACHE_SLOTS - 1)]
                if cast.key != cell * _HEADINGS + direction:
                    metres, by_x, by_y, by_turn = _cast_cone(surfaces, layer, optics, column, row, direction)
                    cast.key, cast.range = cell * _HEADINGS + direction, round(1000 * metres)
                    cast.by_x, cast.by_y = round(by_x / _SLOPE_UNIT), round(by_y / _SLOPE_UNIT)
                    cast.by_turn = min(max(round(by_turn / _SLOPE_UNIT), -32767), 32767)
                # The cast from the middle of the cell in the nearest direction is carried along its slopes.
                by_x, by_y, by_turn = cast.by_x * _SLOPE_UNIT, cast.by_y * _SLOPE_UNIT, cast.by_turn * _SLOPE_UNIT
                shift = ((across - column - 0.5) * by_x + (up - row - 0.5) * by_y) * RESOLUTION
                shift += (turned - int(turned) - 0.5) * (math.tau / _HEADINGS) * by_turn
                expected, steepness = min(cast.range * 0.001 + shift, reach), by_x * by_x + by_y * by_y
                variance = (_SIGMA + _SIGMA_PER_METRE * measured) ** 2 + steepness * blur_metres**2
                variance += (by_turn * by_turn + 0.1 * measured * measured) * blur_radians**2
                least = min(least, (measured - expected) ** 2 / variance + _GONE_COSTS * (layer == _UNFURNISHED))
                if layer != _DOORS_SHUT:
                    faint = steepness > _OBLIQUE_SLOPE**2 if half_cone else beams[beam, 3] > reach
                    kind = SHORT if measured <= expected else FAINT if faint or kind == FAINT else LONG
                if porous and layer == _AS_DRAWN and kind == LONG and least > _GAP_COSTS:
                    end_x = across + (cos * ends[beam, 0] - sin * ends[beam, 1])
                    end_y = up + (sin * ends[beam, 0] + cos * ends[beam, 1])
                    gap = surfaces[layer, min(max(int(end_y), 0), rows - 1), min(max(int(end_x), 0), columns - 1)]
                    if gap < _BEFORE_EDGE:
                        kind, least = FAINT, _GAP_COSTS if gap > _BEHIND_EDGE and measured - expected < 1 else least
                if number == len(poses) - 1 and layer == _AS_DRAWN:
                    weight = 1 / math.sqrt(variance)
                    details[beam, 0], details[beam, 1], details[beam, 2] = expected, by_x * weight, by_y * weight
                    details[beam, 3] = (by_turn + by_y * dx - by_x * dy) * weight
                layer = _UNFURNISHED if measured > expected else _DOORS_SHUT
                if least < 2 or layer >= len(surfaces) or (layer == _DOORS_SHUT and not doors_may_shut):
                    break
            if number == len(poses) - 1:
                verdicts[beam] = AGREES if least < _AGREES_WITHIN**2 else kind
            # A Student's t bell: close to the normal one, and with no exponential to evaluate.
            bell = 1 / (1 + least / 8)
            product *= floors[kind] + (1 - floors[kind]) * bell * bell * bell * bell
            if product < 1e-200:
                totals[number] += math.log(product)
                product = 1.0
        totals[number] += math.log(product)
    return totals, verdicts, details
