"""Keep-out zones as a world file takes them: polygons without holes, each of which touches a room."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from robot_ql.mapping.outlines import CENTIMETRE

_NEAR_A_ROOM = 0.5
_TAIL = 0.03
_SMALLEST_HOLE = 0.3


def fitted_zones(
    zones: Sequence[shapely.Geometry], rooms: shapely.Geometry
) -> tuple[list[shapely.Polygon], list[shapely.Polygon]]:
    """The zones that bear on the rooms, and those that lie well away from them."""
    near, far = [], []
    for zone in zones:
        for part in _without_holes(shapely.set_precision(zone, CENTIMETRE), rooms):
            if part.distance(rooms) > _NEAR_A_ROOM:
                far.append(part)
            elif part.intersection(rooms).area > CENTIMETRE**2:
                near.append(part)
            else:
                # Stairs just beyond a room's edge still need their berth, so the zone is made to reach the room.
                tail = shapely.shortest_line(part, rooms).buffer(_TAIL, cap_style="square")
                near += _without_holes(shapely.union(part, tail, grid_size=CENTIMETRE), rooms)
    return near, far


def _without_holes(zone: shapely.Geometry, rooms: shapely.Geometry) -> Iterator[shapely.Polygon]:
    """A zone with its small holes filled, cut in pieces through the others."""
    for part in shapely.get_parts(zone):
        if not part.area:
            continue
        holes = np.array([shapely.Polygon(ring) for ring in part.interiors], dtype=object)
        holes = holes[shapely.area(shapely.intersection(holes, rooms)) >= _SMALLEST_HOLE]
        if not holes.size:
            yield shapely.Polygon(part.exterior).simplify(0)
            continue
        left, bottom, right, top = part.bounds
        middle = round(holes[0].point_on_surface().x, 2)
        for half in shapely.box([left, middle], bottom, [middle, right], top):
            yield from _without_holes(shapely.intersection(part, half, grid_size=CENTIMETRE), rooms)
