"""The table's states and actions: places on the plan, and the legal moves between them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Point
from robot_ql.navigation.actions import NO_DOOR, Cross, Reach, Stay
from robot_ql.robot.spec import RobotSpec

NO_MOVE = -1
Kind = Literal["rooms", "doors", "cells"]
PLACE = np.dtype([("room", "<i4"), ("x", "<f8"), ("y", "<f8"), ("heading", "<f8"), ("inside", "?")])
"""`inside` is false for a place astride a door, which does not count as having arrived in its room."""
MOVE = np.dtype(
    [("source", "<i4"), ("target", "<i4"), ("door", "<i4"), ("shut", "<i4"), ("metres", "<f8"), ("turn", "<f8")]
)
"""`shut` is the place where the robot is left if it finds the door shut. Moves are sorted by source."""


@dataclass(frozen=True, eq=False)
class Graph:
    """Places and moves, as arrays. With `rooms` and `doors`, the first places are the rooms' start spots, in order."""

    kind: Kind
    place_names: tuple[str, ...]
    places: np.ndarray
    move_names: tuple[str, ...]
    moves: np.ndarray
    cell_size: float = 0.0

    @cached_property
    def first_move(self) -> Ints:
        return np.searchsorted(self.moves["source"], np.arange(len(self.places) + 1))

    @cached_property
    def move_rooms(self) -> Ints:
        """The room in which each move is made."""
        return np.asarray(self.places["room"][self.moves["source"]])

    def move_named(self, state: str, action: str) -> int:
        return self._moves_by_name.get((state, action), NO_MOVE)

    def names_of(self, move: int) -> tuple[str, str]:
        """A move's state and action."""
        return self.place_names[self.moves["source"][move]], self.move_names[move]

    @cached_property
    def _moves_by_name(self) -> dict[tuple[str, str], int]:
        states = [self.place_names[place] for place in self.moves["source"].tolist()]
        return {names: move for move, names in enumerate(zip(states, self.move_names, strict=True))}

    def moves_from(self, place: int) -> Ints:
        return np.arange(self.first_move[place], self.first_move[place + 1])

    def arrivals(self, room: int) -> Bools:
        return np.asarray((self.places["room"] == room) & self.places["inside"])

    def place_at(self, room: int, position: Point) -> int:
        """The place that stands for a robot which has not come here by a move."""
        if self.kind != "cells":
            return room
        distances = np.hypot(self.places["x"] - position[0], self.places["y"] - position[1])
        return int((distances + 1e6 * (self.places["room"] != room)).argmin())

    def point(self, place: int) -> Point:
        return float(self.places["x"][place]), float(self.places["y"][place])

    def doors_for(self, move: int, plan: Plan) -> tuple[int, ...]:
        """The doors that a move may use. A textbook move names only the next room, so any door to it will do."""
        door = int(self.moves["door"][move])
        if door == NO_DOOR:
            return ()
        if self.kind != "rooms":
            return (door,)
        rooms = plan.doors[door].rooms
        return tuple(other for other in plan.doors_of[rooms[0]] if plan.doors[other].rooms == rooms)

    def action(self, move: int, plan: Plan, shut: set[int], goal: int = -1) -> Cross | Reach | Stay:
        source, target, door = self.moves[move].tolist()[:3]
        into = int(self.places["room"][target])
        if self.kind == "cells":
            last = into == goal and bool(self.places["inside"][target])
            return Reach(move, into, door, self.point(target), self.cell_size, last)
        if source == target:
            return Stay(move)
        doors = self.doors_for(move, plan)
        return Cross(move, into, tuple(each for each in doors if each not in shut) or doors)

    def plan_seconds(self, robot: RobotSpec) -> Floats:
        """How long each move takes on the bare plan. A gentle turn is made on the way, and costs little."""
        turning = self.moves["turn"] ** 2 / math.pi / math.radians(robot.top_turn_rate_deg)
        return np.asarray(self.moves["metres"] / robot.top_speed + 1.3 * turning)
