"""Catching lengths that were typed in millimetres or centimetres, before anything is built from them."""

import math

import shapely

from robot_ql.errors import InputError
from robot_ql.floorplan.world_file import WorldFile
from robot_ql.yaml_files import IN_METRES

# A zone may be drawn generously, but a door or a charger lies on the plan.
_ZONE_OVERHANG, _SHAPE_OVERHANG, _POINT_OVERHANG = 2000.0, 200.0, 10.0


def check_units(file: WorldFile, source: str) -> None:
    """Everything else is judged against the rooms, whose own size the plan checks."""
    left, bottom, right, top = shapely.total_bounds([shape.outline() for shape in file.rooms.values()]).tolist()

    def check(field: str, bounds: tuple[float, ...], allowed: float) -> None:
        overhang = max(left - bounds[0], bottom - bounds[1], bounds[2] - right, bounds[3] - top)
        if overhang > allowed:
            raise InputError(f"{source}: {field}: reaches {overhang:.0f} m beyond the rooms. {IN_METRES}")

    for field, shapes, allowed in (
        ("obstacles", file.obstacles, _SHAPE_OVERHANG),
        ("keep_out", file.keep_out, _ZONE_OVERHANG),
        ("simulation.clutter", file.simulation.clutter, _SHAPE_OVERHANG),
        ("simulation.slow_floors", file.simulation.slow_floors, _ZONE_OVERHANG),
    ):
        for number, shape in enumerate(shapes):
            bars_all = field == "keep_out" and shape.outline().covers(shapely.box(left, bottom, right, top))
            check(f"{field}[{number}]", shape.outline().bounds, _POINT_OVERHANG if bars_all else allowed)
    for number, door in enumerate(file.doors):
        check(f"doors[{number}].at", door.at * 2, _POINT_OVERHANG)
        if door.width > math.hypot(right - left, top - bottom):
            raise InputError(f"{source}: doors[{number}].width: {door.width:g} m is wider than the plan. {IN_METRES}")
    for name, spot in file.spots.items():
        check(f"spots.{name}.at", spot.at * 2, _POINT_OVERHANG)
    if file.charger:
        check("charger.at", file.charger.at * 2, _POINT_OVERHANG)
