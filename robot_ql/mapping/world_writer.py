"""A survey as a world file that is pleasant to edit."""

import re
import textwrap
from typing import Any

import shapely
import yaml

from robot_ql.mapping.room_extraction import RoomExtraction, room_name
from robot_ql.robot.spec import RobotSpec

_LINE_WIDTH = 100
_HEADING = """\
# Metres, in the map's own frame. Walls come from the map, so a room's outline only has to be exact at its
# doors. Rename, redraw or merge rooms freely; where they overlap, the first listed wins.
"""
_CHARGER_HINT = "# charger: {at: [x, y], facing_deg: 0}"
_KEEP_OUT_HINT = "# keep_out:\n#   - {rect: [x0, y0, x1, y1]}"


def world_text(found: RoomExtraction, name: str, map_path: str, robot: RobotSpec) -> str:
    lines = [_HEADING + _entry("name", name), _entry("map", map_path)]
    if overrides := robot.model_dump(mode="json", exclude_defaults=True):
        lines.append(_entry("robot", overrides))
    lines.append("rooms:")
    lines += [_shape(f"  {room_name(number)}: ", room) for number, room in enumerate(found.rooms, start=1)]
    lines.append("doors:" if found.doorways else "doors: []")
    for door in found.doorways:
        entry = f"  - {{at: {_point(*door.at)}, width: {door.width:g}}}"
        lines.append(f"{entry:<42} # {' to '.join(map(room_name, door.rooms))}")
    if found.keep_out:
        lines.append("keep_out:  # floor that the robot cannot reach, inside another room's outline")
        lines += [_shape("  - ", fence) for fence in found.keep_out]
    else:
        lines.append(_KEEP_OUT_HINT)
    lines.append(_CHARGER_HINT)
    lines += [f"# Left out: {each.area:g} m2 at {_point(*each.at)}, {each.reason}." for each in found.left_out]
    return "\n".join(lines) + "\n"


def _entry(key: str, value: Any) -> str:
    return yaml.safe_dump({key: value}, allow_unicode=True, sort_keys=False).rstrip()


def _shape(lead: str, polygon: shapely.Polygon) -> str:
    if polygon.equals(polygon.envelope):
        return f"{lead}{{rect: {_point(*polygon.bounds)}}}"
    # Wrapped without the space inside each corner, so that none is split over two lines.
    corners = " ".join(_point(*corner).replace(" ", "") + "," for corner in polygon.exterior.coords[:-1])
    wrapped = textwrap.fill(
        f"{{polygon: [{corners[:-1]}]}}",
        _LINE_WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * 6,
        break_on_hyphens=False,
    )
    return re.sub(r",(?=\S)", ", ", wrapped)


def _point(*values: float) -> str:
    return "[" + ", ".join(f"{round(value, 2) + 0:.10g}" for value in values) + "]"
