"""Which of a map's rooms the robot can get to, judged on the same walls and grid that it will drive by."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage
from skimage.segmentation import watershed

from robot_ql.arrays import Bools, Ints
from robot_ql.floorplan.grid import RESOLUTION, Grid

_ROUNDING = 0.005
_LEAST_WAY_IN = 0.3
"""Metres that the robot must be able to drive into a room, beyond its own radius, for a trip to end there."""
_RIVAL_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Lanes:
    """Where the robot's centre can be with room to spare on both sides."""

    shape: shapely.Geometry
    cells: Bools
    clearance: float

    @classmethod
    def of(cls, floor: shapely.Geometry, grid: Grid, narrowest_passage: float) -> "Lanes":
        clearance = narrowest_passage / 2 - _ROUNDING
        shape = floor.buffer(-clearance, quad_segs=4)
        shapely.prepare(shape)
        # Widened by half a cell's diagonal, so that the thinnest lane is still a chain of cells.
        widened = shape.buffer(RESOLUTION * 0.71, quad_segs=2)
        return cls(shape, grid.inside(widened, np.s_[0 : grid.shape[0], 0 : grid.shape[1]]), clearance)


def reachable_rooms(rooms: Ints, indoors: Bools, lanes: Lanes, robot_radius: float) -> tuple[Ints, Ints]:
    """Rooms redrawn so that each one's lanes hang together, and the room of each lane that can be reached.

    Floor that can only be reached through another room goes to that room. Floor that no room keeps is
    numbered one above the highest room.
    """
    reached = largest_part(lanes.cells & indoors)
    cores = np.zeros_like(rooms)
    windows = [(room, window) for room, window in enumerate(ndimage.find_objects(rooms), start=1) if window]
    for room, window in windows:
        around = tuple(slice(max(span.start - 1, 0), span.stop + 1) for span in window)
        core = largest_part(reached[around] & (rooms[around] == room))
        elsewhere = reached[around] & (rooms[around] != room)
        if not elsewhere.any() or _furthest(core, elsewhere) >= robot_radius + _LEAST_WAY_IN:
            cores[around][core] = room
    owners = watershed(np.zeros(rooms.shape, np.uint8), cores, mask=reached)
    redrawn, nobody = rooms.copy(), int(rooms.max()) + 1
    for room, window in windows:
        inside = rooms[window] == room
        claims = np.where(inside, owners[window], 0)
        if not claims.any():
            continue
        # Small pockets stay in the room. A large one would be taken for the room's main floor.
        pockets, _ = ndimage.label(inside & lanes.cells[window] & (claims == 0))
        is_rival = np.bincount(pockets.ravel()) > _RIVAL_SHARE * np.count_nonzero(claims == room)
        claims[(pockets > 0) & is_rival[pockets]] = nobody
        if np.any((claims > 0) & (claims != room)):
            shares = watershed(np.zeros(inside.shape, np.uint8), claims, mask=inside)
            redrawn[window][inside] = np.where(shares > 0, shares, nobody)[inside]
    return redrawn, owners


def largest_part(cells: Bools) -> Bools:
    parts, count = ndimage.label(cells)
    return np.asarray(parts == 1 + np.bincount(parts.ravel())[1:].argmax()) if count else cells


def _furthest(cells: Bools, others: Bools) -> float:
    return float(ndimage.distance_transform_edt(~others)[cells].max(initial=0) * RESOLUTION)
