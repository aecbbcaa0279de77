"""A survey as a world file that is pleasant to edit."""

import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import shapely
import yaml

from robot_ql.floorplan.plan import CHARGER, NO_ROOM, Plan
from robot_ql.floorplan.world_file import Charger, Spot
from robot_ql.geometry import Point
from robot_ql.mapping.names import one_line
from robot_ql.mapping.room_extraction import RoomExtraction

_LINE_WIDTH = 100
_HEADING = """\
# Metres, in the map's own frame. Walls come from the map, so a room's outline only has to be exact at its
# doors. Rename, redraw or merge rooms freely; where they overlap, the first listed wins.
"""
_CHARGER_HINT = "# charger: {at: [x, y], facing_deg: 0}"
_KEEP_OUT_HINT = "# keep_out:\n#   - {rect: [x0, y0, x1, y1]}"


@dataclass
class WorldDraft:
    """All that goes into an imported world's file."""

    found: RoomExtraction
    name: str
    map_path: str
    robot: object
    """A robot's name or path, or its settings."""
    notes: list[str]
    charger: Charger | None = None
    spots: dict[str, Spot] = field(default_factory=dict)

    def add_charger(self, charger: Charger | None, given: Point) -> None:
        self.charger = charger
        if not charger:
            self.notes.append(f"The charger at {_point(*given)} is not used: the robot has no room to dock there.")

    def add_spots(self, spots: Mapping[str, Spot], plan: Plan) -> None:
        for name, spot in spots.items():
            if name in (CHARGER, *plan.rooms):
                self.notes.append(f"The spot {name} at {_point(*spot.at)} is not used: its name is taken.")
            elif plan.room_at(*spot.at) == NO_ROOM or plan.clearance_at(*spot.at) <= 0:
                self.notes.append(f"The spot {name} at {_point(*spot.at)} is not used: it is not on open floor.")
            else:
                self.spots[name] = spot

    def all_notes(self) -> list[str]:
        far = [
            f"The keep-out zone in {_point(*zone.bounds)} is not used: it is near no room."
            for zone in self.found.far_zones
        ]
        return [one_line(note) for note in self.notes + far]

    def text(self) -> str:
        found = self.found
        lines = [_HEADING + _entry("name", self.name), _entry("map", self.map_path)]
        if self.robot:
            lines.append(_entry("robot", self.robot))
        lines.append("rooms:")
        lines += [_shape(f"  {_key(name)}: ", room) for name, room in zip(found.names, found.rooms, strict=True)]
        lines.append("doors:" if found.doorways else "doors: []")
        for door in found.doorways:
            entry = f"  - {{at: {_point(*door.at)}, width: {door.width:g}}}"
            lines.append(f"{entry:<42} # {' to '.join(one_line(found.names[room - 1]) for room in door.rooms)}")
        lines.append("keep_out:" if found.zones or found.keep_out else _KEEP_OUT_HINT)
        lines += [_shape("  - ", zone) for zone in found.zones]
        if found.keep_out:
            lines.append("  # Floor that the robot cannot reach, inside another room's outline:")
            lines += [_shape("  - ", fence) for fence in found.keep_out]
        lines.append(f"charger: {_place(self.charger)}" if self.charger else _CHARGER_HINT)
        if self.spots:
            lines += ["spots:", *(f"  {_key(name)}: {_place(spot)}" for name, spot in self.spots.items())]
        for each in found.left_out:
            lines.append(f"# Left out: {each.area:g} m2 at {_point(*each.at)}, {one_line(each.reason)}.")
        lines += [f"# {note}" for note in self.all_notes()]
        return "\n".join(lines) + "\n"


def _entry(key: str, value: Any) -> str:
    return yaml.safe_dump({key: value}, allow_unicode=True, sort_keys=False).rstrip()


def _key(name: str) -> str:
    """A name, quoted if any YAML reader might take it for something else."""
    is_plain = re.fullmatch(r"[^\W\d_]([\w -]*\w)?", name) and yaml.safe_load(name) == name
    return name if is_plain else yaml.safe_dump(name, default_style='"', allow_unicode=True, width=10**6).rstrip()


def _place(place: Charger | Spot) -> str:
    facing = "" if place.facing_deg is None else f", facing_deg: {place.facing_deg + 0:.10g}"
    return f"{{at: [{place.at[0] + 0:.10g}, {place.at[1] + 0:.10g}]{facing}}}"


def _shape(lead: str, polygon: shapely.Polygon) -> str:
    if polygon.equals(polygon.envelope):
        return f"{lead}{{rect: {_point(*polygon.bounds)}}}"
    # Wrapped without the space inside each corner, so that none is split over two lines.
    corners = " ".join(_point(*corner).replace(" ", "") + "," for corner in polygon.exterior.coords[:-1])
    # The lead is added last, since it may be a name with commas of its own.
    wrapped = textwrap.fill(
        f"{{polygon: [{corners[:-1]}]}}",
        _LINE_WIDTH,
        initial_indent=" " * min(len(lead), _LINE_WIDTH // 2),
        subsequent_indent=" " * 6,
        break_on_hyphens=False,
    )
    return lead + re.sub(r",(?=\S)", ", ", wrapped.lstrip())


def _point(*values: float) -> str:
    return "[" + ", ".join(f"{round(value, 2) + 0:.10g}" for value in values) + "]"
