"""Submaps: the surfels of a few metres of travel, over which the drift is too small to matter."""

import numpy as np

from robot_ql.arrays import Floats, Ints
from robot_ql.compiled import kernel
from robot_ql.geometry import Point, Pose
from robot_ql.localization.scan_matcher import NO_SURFEL, DistanceField, stamp

FIELD_RESOLUTION, FIELD_REACH = 0.1, 0.3
_TRAVEL_MARGIN = 8.0
_MERGE_ALONG, _MERGE_ACROSS, _MERGE_COS = 0.1, 0.05, 0.8


class Submap:
    """Surfels in the front end's frame. While it is active, it takes keyframes and keeps its distance field."""

    def __init__(self, pose: Pose, reach: float, spare: Ints | None = None) -> None:
        """`spare` is the grid of a finished submap, which is quicker to clear than a new one is to allocate."""
        self.pose, self.keyframes, self.metres = pose, 0, 0.0
        half = reach + _TRAVEL_MARGIN
        nearest = np.empty((round(2 * half / FIELD_RESOLUTION),) * 2, np.int32) if spare is None else spare
        nearest.fill(NO_SURFEL)
        self.field = DistanceField(nearest, np.empty((0, 4)), (pose.x - half, pose.y - half), FIELD_RESOLUTION, True)
        self._sightings, self._count = np.empty(0), 0

    @property
    def surfels(self) -> Floats:
        return self.field.surfels[: self._count]

    def insert(self, surfels: Floats) -> None:
        if self._count + len(surfels) > len(self._sightings):
            size = 2 * (self._count + len(surfels)) + 1000
            self.field = self.field._replace(surfels=np.resize(self.field.surfels, (size, 4)))
            self._sightings = np.resize(self._sightings, size)
        field, first = self.field, self._count
        self._count = _merge(field.nearest, field.origin, field.surfels, self._sightings, first, surfels)
        stamp(field.nearest, field.surfels, first, self._count, field.origin, FIELD_RESOLUTION, FIELD_REACH)
        self.keyframes += 1

    def finish(self) -> Ints:
        """Keep only the surfels, and hand over the grid."""
        nearest = self.field.nearest
        self.field = self.field._replace(nearest=np.empty((0, 0), np.int32), surfels=self.surfels.copy())
        self._sightings = np.empty(0)
        return nearest


@kernel
def _merge(nearest: Ints, origin: Point, surfels: Floats, sightings: Floats, count: int, new: Floats) -> int:
    """Average each new surfel into the one that it repeats, or else append it. Returns the new count."""
    for row in range(len(new)):
        x, y, nx, ny = new[row, 0], new[row, 1], new[row, 2], new[row, 3]
        across, up = (x - origin[0]) / FIELD_RESOLUTION, (y - origin[1]) / FIELD_RESOLUTION
        if (nx == 0 and ny == 0) or not (0 <= across < nearest.shape[1] and 0 <= up < nearest.shape[0]):
            continue
        old = nearest[int(up), int(across)]
        if old != NO_SURFEL:
            dx, dy, old_nx, old_ny = x - surfels[old, 0], y - surfels[old, 1], surfels[old, 2], surfels[old, 3]
            if (
                abs(dx * old_nx + dy * old_ny) < _MERGE_ACROSS
                and abs(dx * old_ny - dy * old_nx) < _MERGE_ALONG
                and nx * old_nx + ny * old_ny > _MERGE_COS
            ):
                sightings[old] += 1
                share = 1 / sightings[old]
                nx, ny = old_nx + share * (nx - old_nx), old_ny + share * (ny - old_ny)
                length = np.sqrt(nx * nx + ny * ny)
                surfels[old, 0] += share * dx
                surfels[old, 1] += share * dy
                surfels[old, 2], surfels[old, 3] = nx / length, ny / length
                continue
        surfels[count, 0], surfels[count, 1], surfels[count, 2], surfels[count, 3] = x, y, nx, ny
        sightings[count] = 1
        count += 1
    return count
