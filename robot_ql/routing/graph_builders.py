"""Building the graph of places and moves from the plan."""

import math
from collections.abc import Collection, Iterator, Mapping

import numpy as np
from scipy import ndimage

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.floorplan.discretizer import Cell, cell_at
from robot_ql.floorplan.grid import RESOLUTION
from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Point, Pose, bearing, wrap
from robot_ql.motion.planner import COMFORT_MARGIN, Destination, clear_of_door, find_path, segment_lengths, through
from robot_ql.navigation.actions import NO_DOOR
from robot_ql.routing.graph import MOVE, PLACE, Graph, Kind

MAX_DOORS_IN_A_ROOM = 64
MAX_CELLS = 20_000
_SHUT_SEEN_FROM = 0.5
_COMPASS = ("E", "NE", "N", "NW", "W", "SW", "S", "SE")


class _GraphBuilder:
    """Collects places and moves, and measures the moves on the plan."""

    def __init__(self, plan: Plan, floor_speeds: Floats | None = None) -> None:
        self._plan, self._floor_speeds = plan, floor_speeds
        self.places: list[tuple[int, float, float, float, bool]] = []
        self.names: list[str] = []
        self._moves: list[tuple[tuple[int, int, int, int, float, float], str]] = []

    def add_place(self, name: str, room: int, pose: Pose, inside: bool = True) -> int:
        self.places.append((room, *pose, inside))
        self.names.append(name)
        return len(self.places) - 1

    def add_move(
        self, name: str, source: int, target: int, door: int, shut: int, metres: float, turn: float = 0.0
    ) -> None:
        self._moves.append(((source, target, door, shut, metres, turn), name))

    def way(self, start: Point, room: int, destination: Destination, end: Point) -> tuple[float, float] | None:
        """The length of the path as far as `end`, and its first heading. Slow floors count as longer."""
        path = find_path(self._plan, start, room, destination)
        if path is None:
            return None
        path = path[: max(2, 1 + int(np.hypot(*(path - end).T).argmin()))]
        lengths = segment_lengths(path)
        if self._floor_speeds is not None:
            lengths = lengths / self._floor_speeds[self._plan.grid.indices(path[1:])]
        return max(float(lengths.sum()), RESOLUTION), bearing(start, tuple(path[min(6, len(path) - 1)]))

    def graph(self, kind: Kind, cell_size: float = 0.0) -> Graph:
        ordered = sorted(self._moves, key=lambda named: named[0][0])
        moves, names = np.array([move for move, _ in ordered], MOVE), tuple(name for _, name in ordered)
        return Graph(kind, tuple(self.names), np.array(self.places, PLACE), names, moves, cell_size)


def door_graph(plan: Plan, floor_speeds: Floats | None = None) -> Graph:
    """A place for each start spot, for each way of having just come through a door, and for each way of having
    just found one shut: the time to the next door depends on all of these. A move is a door."""
    builder = _GraphBuilder(plan, floor_speeds)
    for room, name in enumerate(plan.rooms):
        if len(plan.doors_of[room]) > MAX_DOORS_IN_A_ROOM:
            raise InputError(f"{plan.source}: rooms.{name}: has over {MAX_DOORS_IN_A_ROOM} doors. Split the room.")
        builder.add_place(name, room, plan.start_spot(room))
    entered, found_shut = {}, {}
    for number, door in enumerate(plan.doors):
        for room in door.rooms:
            inwards, name = door.facing(room), plan.rooms[room]
            just_inside = inwards.ahead(clear_of_door(plan, door))
            entered[number, room] = builder.add_place(f"{name} by {door.name}", room, just_inside)
            looking = inwards.ahead(_SHUT_SEEN_FROM, turn=math.pi)
            found_shut[number, room] = builder.add_place(f"{name}, {door.name} shut", room, looking)
    for room, doors in enumerate(plan.doors_of):
        for origin in (NO_DOOR, *doors):
            source = room if origin == NO_DOOR else entered[origin, room]
            start = Pose(*builder.places[source][1:4])
            for number in doors:
                door = plan.doors[number]
                target = entered[number, door.beyond(room)]
                way = builder.way(
                    start.point, room, through(plan, door, door.beyond(room)), builder.places[target][1:3]
                )
                if way is None or not plan.on_main_floor(door.beyond(room), builder.places[target][1:3]):
                    continue
                sources = [source] if origin in (NO_DOOR, number) else [source, found_shut[origin, room]]
                for place in sources:
                    turn = abs(wrap(way[1] - builder.places[place][3]))
                    builder.add_move(door.name, place, target, number, found_shut[number, room], way[0], turn)
    return builder.graph("doors")


def room_graph(plan: Plan, stay: bool, legal: Mapping[str, Collection[str]] | None = None) -> Graph:
    """The textbook's graph: a place is a room, and a move is the next room, or only one of those that are `legal`."""
    doors, builder = door_graph(plan), _GraphBuilder(plan)
    for room, name in enumerate(plan.rooms):
        builder.add_place(name, room, plan.start_spot(room))
        ways = {room: (NO_DOOR, 0.0)} if stay else {}
        for move in doors.moves[doors.moves_from(room)]:
            ways.setdefault(int(doors.places["room"][move["target"]]), (int(move["door"]), float(move["metres"])))
        for target, (door, metres) in sorted(ways.items()):
            if legal is None or plan.rooms[target] in legal[name]:
                builder.add_move(plan.rooms[target], room, target, door, room, metres)
    return builder.graph("rooms")


def cell_graph(plan: Plan, size: float) -> Graph:
    """A place for each part of a cell that lies in one room, and a move to each neighbour that it opens onto."""
    if not plan.robot.diameter <= size <= 5:
        raise InputError(f"`cells=`: give a size from {plan.robot.diameter:g} (the robot's diameter) to 5 metres.")
    if sum(floor.area for floor in plan.floors) / size**2 > MAX_CELLS:
        raise InputError(f"`cells=`: {size:g} m would make over {MAX_CELLS:,} cells of {plan.source}. Use larger ones.")
    builder = _GraphBuilder(plan)
    in_cell: dict[Cell, list[int]] = {}
    for room, name in enumerate(plan.rooms):
        doors = [plan.doors[door] for door in plan.doors_of[room]]
        for cell, part, point in _anchors(plan, room, size):
            offsets = [(door, *door.centre.offset_of(*point)) for door in doors]
            astride = any(
                abs(ahead) < clear_of_door(plan, door) and abs(aside) < door.width / 2 for door, ahead, aside in offsets
            )
            label = f"{name} ({cell[0]}, {cell[1]})" + "'" * part
            in_cell.setdefault(cell, []).append(builder.add_place(label, room, Pose(*point, 0), not astride))
    for (column, row), sources in in_cell.items():
        neighbours = [(column + right, row + up) for right in (-1, 0, 1) for up in (-1, 0, 1)]
        for source in sources:
            taken: list[str] = []
            for target in (place for cell in neighbours for place in in_cell.get(cell, ()) if place != source):
                _link_cells(builder, plan, size, source, target, taken)
    return builder.graph("cells", size)


def _anchors(plan: Plan, room: int, size: float) -> Iterator[tuple[Cell, int, Point]]:
    """For each connected part of each cell, the point nearest its middle that is as clear as it allows."""
    window, floor = plan.main_floor(room)
    x, y = (axis.ravel() for axis in plan.grid.centres(window))
    columns, rows = np.floor(x / size).astype(int), np.floor(y / size).astype(int)
    clearance = np.minimum(plan.clearance[window], plan.robot.radius + COMFORT_MARGIN - RESOLUTION)
    for row in np.unique(rows).tolist():
        for column in np.unique(columns).tolist():
            block = np.ix_(rows == row, columns == column)
            parts, count = ndimage.label(floor[block])
            off_centre = np.hypot(x[block[1]] - (column + 0.5) * size, y[block[0]] - (row + 0.5) * size)
            for part in range(count):
                merit = np.where(parts == part + 1, clearance[block] - 0.01 * off_centre, -np.inf)
                up, right = np.unravel_index(merit.argmax(), merit.shape)
                yield (column, row), part, (float(x[block[1][0, right]]), float(y[block[0][up, 0]]))


def _link_cells(builder: _GraphBuilder, plan: Plan, size: float, source: int, target: int, taken: list[str]) -> None:
    room, into = builder.places[source][0], builder.places[target][0]
    start, end = builder.places[source][1:3], builder.places[target][1:3]
    door = NO_DOOR
    if room != into:
        joining = [each for each in plan.doors_of[room] if into in plan.doors[each].rooms]
        if not joining:
            return
        door = min(joining, key=lambda each: math.dist(plan.doors[each].centre.point, end))
    cells = np.array([cell_at(*point, size) for point in (start, end)])
    left, bottom, right, top = (size * np.append(cells.min(axis=0), cells.max(axis=0) + 1)).tolist()
    destination = Destination(
        end, RESOLUTION, None if door == NO_DOOR else plan.doors[door], (left, bottom, right, top)
    )
    way = builder.way(start, room, destination, end)
    # Cells that share a side are always linked if they can be, which keeps the graph as connected as the floor.
    diagonal = (cells[0] != cells[1]).all()
    if way is not None and (not diagonal or way[0] < 1.3 * math.dist(start, end)):
        heading = _COMPASS[round(bearing(start, end) / (math.pi / 4)) % 8]
        builder.add_move(heading + "'" * taken.count(heading), source, target, door, source, way[0])
        taken.append(heading)
