"""The occupancy grid, drawn from keyframes at their latest poses.

Cells count hits and misses in whole numbers, so a keyframe that has moved can be taken out exactly and drawn again.
They are kept in tiles, so that memory follows the floor that was seen.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.compiled import kernel
from robot_ql.errors import InputError
from robot_ql.geometry import Point
from robot_ql.mapping.slam.growing import Rows
from robot_ql.mapping.slam.pose_graph import PoseGraph
from robot_ql.mapping.slam.slicing import Sliced

RESOLUTION = 0.05
MAX_SIDE_METRES = 500.0

_TILE_BITS, _TILE, _TILES_ACROSS = 6, 64, 384
_HITS, _MISSES = 0, 1
_RAY, _OPEN_RAY = 8, 4
"""What a ray adds to a cell, if it returned and if it did not."""
_GRAZING_METRES, _LEAST_COS = 0.07, 0.04
_OCCUPIED_HITS, _OCCUPIED_RATIO, _FREE_MISSES = 2 * _RAY, 0.4, _RAY + 1
_FRINGE_SHARE = 0.15
_MOVED_METRES, _MOVED_RADIANS = 0.01, 0.002
_RAY_MICROSECONDS = 0.2


@dataclass(frozen=True, eq=False)
class Occupancy:
    """A map. Arrays are indexed [row, column], with row 0 at the bottom. What is neither is unknown."""

    free: Bools
    occupied: Bools
    origin: Point
    """The lower-left corner."""
    resolution: float = RESOLUTION


class _Scan(NamedTuple):
    """A keyframe's rays."""

    surfels: Floats
    openings: Floats


class OccupancyGrid:
    """Keyframes are noted as they come, and drawn only when the map is wanted."""

    def __init__(self, lidar_at: Point, corner: Point) -> None:
        """`corner` is the corner of any one cell, near the start."""
        self._lidar_at = lidar_at
        half = _TILES_ACROSS // 2 * _TILE * RESOLUTION
        self._origin = corner[0] - half, corner[1] - half
        self._table = np.zeros((_TILES_ACROSS, _TILES_ACROSS), np.int32)
        self._tiles, self._used = np.zeros((1, _TILE, _TILE, 2), np.int32), 1
        self._scans: list[_Scan] = []
        self._drawn = Rows(4)
        """For each scan: its node, and the pose at which it is drawn, or NaN."""

    def add(self, node: int, surfels: Floats, openings: Floats) -> None:
        self._scans.append(_Scan(surfels.astype(np.float32), openings))
        self._drawn.append((node, math.nan, math.nan, math.nan))

    def redraw(self, graph: PoseGraph) -> Sliced[None]:
        """Draw the keyframes that are new, or that have moved."""
        drawn = self._drawn.array
        latest = graph.poses[drawn[:, 0].astype(int)]
        still = (np.abs(latest - drawn[:, 1:]) < (_MOVED_METRES, _MOVED_METRES, _MOVED_RADIANS)).all(axis=1)
        for number in np.flatnonzero(~still).tolist():
            scan, (node, x, y, heading) = self._scans[number], self._drawn.array[number].tolist()
            if not math.isnan(x):
                self._draw(scan, (x, y, heading), -1)
            self._drawn.array[number, 1:] = pose = graph.pose(int(node))
            self._draw(scan, pose[:], 1)
            yield 20 + 2 * (len(scan.surfels) + len(scan.openings)) * _RAY_MICROSECONDS

    def occupancy(self) -> Occupancy:
        """Cropped to what is known, with a border of one unknown cell."""
        bottom, top, left, right = _extent(self._table, self._tiles)
        if top < bottom:
            bottom = top = left = right = _TILES_ACROSS // 2 * _TILE
        if max(top - bottom, right - left) * RESOLUTION > MAX_SIDE_METRES:
            raise too_large()
        free, occupied = (np.zeros((top - bottom + 3, right - left + 3), bool) for _ in range(2))
        _classify(self._table, self._tiles, bottom - 1, left - 1, free, occupied)
        x, y = self._origin[0] + (left - 1) * RESOLUTION, self._origin[1] + (bottom - 1) * RESOLUTION
        return Occupancy(free, occupied, (round(x, 6), round(y, 6)))

    def _draw(self, scan: _Scan, pose: tuple[float, float, float], sign: int) -> None:
        while True:
            used = _cast(self._table, self._tiles, self._used, self._origin, *scan, self._lidar_at, pose, sign)
            if used >= 0:
                break
            tiles = np.zeros((-used * 3 // 2, _TILE, _TILE, 2), np.int32)
            tiles[: self._used] = self._tiles[: self._used]
            self._tiles = tiles
        if not used:
            raise too_large()
        self._used = used


def too_large() -> InputError:
    return InputError(
        f"the map spans more than the limit of {MAX_SIDE_METRES:g} m a side. "
        "Map a part of the building, and check that the odometry is in metres."
    )


@kernel
def _cast(
    table: Ints,
    tiles: Ints,
    used: int,
    origin: Point,
    surfels: Floats,
    openings: Floats,
    lidar_at: Point,
    pose: tuple[float, float, float],
    sign: int,
) -> int:
    """Add or take away a scan. Returns the tiles in use; or minus those needed, or 0 if it is off the grid."""
    cos, sin = math.cos(pose[2]) / RESOLUTION, math.sin(pose[2]) / RESOLUTION
    start_x = (pose[0] - origin[0]) / RESOLUTION + cos * lidar_at[0] - sin * lidar_at[1]
    start_y = (pose[1] - origin[1]) / RESOLUTION + sin * lidar_at[0] + cos * lidar_at[1]
    rays = np.empty((len(surfels) + len(openings), 3))
    longest = 0.0
    for ray in range(len(rays)):
        source, row = (surfels, ray) if ray < len(surfels) else (openings, ray - len(surfels))
        x, y = source[row, 0] - lidar_at[0], source[row, 1] - lidar_at[1]
        metres = math.sqrt(x * x + y * y) + 1e-9
        facing = abs(x * source[row, 2] + y * source[row, 3]) / metres if ray < len(surfels) else 1.0
        rays[ray, 0], rays[ray, 1], rays[ray, 2] = cos * x - sin * y, sin * x + cos * y, facing or 0.3
        longest = max(longest, metres / RESOLUTION + 1)
    if not (longest < min(start_x, start_y) and max(start_x, start_y) + longest < _TILES_ACROSS * _TILE):
        return 0
    needed = used + (2 * int(longest / _TILE) + 3) ** 2
    if needed > len(tiles):
        return -needed
    cells = tiles.ravel()
    for ray in range(len(rays)):
        dx, dy, facing = rays[ray, 0], rays[ray, 1], max(rays[ray, 2], _LEAST_COS)
        steps = int(max(abs(dx), abs(dy))) + 1
        # A ray that grazes a wall runs through the wall's own cells before it strikes, and must count for less there.
        clear = steps * (1 - _GRAZING_METRES / RESOLUTION / facing / (math.sqrt(dx * dx + dy * dy) + 1e-9))
        full, grazing = (_RAY, max(int(_RAY * facing * facing), 1)) if ray < len(surfels) else (_OPEN_RAY, 0)
        end_row, end_column = int(start_y + dy), int(start_x + dx)
        dx, dy = dx / steps, dy / steps
        for step in range(steps + 1):
            row, column = int(start_y + step * dy), int(start_x + step * dx)
            struck = step == steps or (row == end_row and column == end_column)
            if struck:
                row, column = end_row, end_column
            tile_row, tile_column = np.uint64(row >> _TILE_BITS), np.uint64(column >> _TILE_BITS)
            tile = table[tile_row, tile_column]
            if not tile:
                tile = table[tile_row, tile_column] = used
                used += 1
            cell = 2 * ((tile * _TILE + (row & _TILE - 1)) * _TILE + (column & _TILE - 1))
            if struck:
                cells[cell + _HITS] += sign * _RAY * (ray < len(surfels))
                break
            cells[np.uint64(cell + _MISSES)] += sign * (full if step < clear else grazing)
    return used


@kernel
def _state(hits: int, misses: int) -> tuple[bool, bool]:
    """Free, and occupied."""
    solid = hits > _OCCUPIED_RATIO * misses
    return not solid and misses >= _FREE_MISSES, solid and hits >= _OCCUPIED_HITS


@kernel
def _extent(table: Ints, tiles: Ints) -> tuple[int, int, int, int]:
    """The first and last rows and columns that are known."""
    bottom, top, left, right = _TILES_ACROSS * _TILE, 0, _TILES_ACROSS * _TILE, 0
    for tile_row in range(_TILES_ACROSS):
        for tile_column in range(_TILES_ACROSS):
            tile = table[tile_row, tile_column]
            for row in range(_TILE if tile else 0):
                for column in range(_TILE):
                    free, occupied = _state(tiles[tile, row, column, _HITS], tiles[tile, row, column, _MISSES])
                    if free or occupied:
                        up, across = tile_row * _TILE + row, tile_column * _TILE + column
                        bottom, top, left, right = min(bottom, up), max(top, up), min(left, across), max(right, across)
    return bottom, top, left, right


@kernel
def _classify(table: Ints, tiles: Ints, bottom: int, left: int, free: Bools, occupied: Bools) -> None:
    for row in range(1, free.shape[0] - 1):
        for column in range(1, free.shape[1] - 1):
            up, across = bottom + row, left + column
            tile = table[up >> _TILE_BITS, across >> _TILE_BITS]
            if not tile:
                continue
            hits = tiles[tile, up & _TILE - 1, across & _TILE - 1, _HITS]
            free[row, column], solid = _state(hits, tiles[tile, up & _TILE - 1, across & _TILE - 1, _MISSES])
            if not solid:
                continue
            # No ray passes behind a wall to clear the hits that noise scatters there.
            for y, x in ((up - 1, across), (up + 1, across), (up, across - 1), (up, across + 1)):
                beside = tiles[table[y >> _TILE_BITS, x >> _TILE_BITS], y & _TILE - 1, x & _TILE - 1, _HITS]
                solid &= hits >= _FRINGE_SHARE * beside
            occupied[row, column] = solid
