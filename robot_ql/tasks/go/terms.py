"""The observations, infos and actions of `robot_ql/Rooms-v0`, made from what the robot itself knows.

The environment and a robot that drives by `policy=` both use these, so a policy cannot tell them apart.
"""

import operator
from contextlib import suppress
from typing import Any, Literal, Protocol

import numpy as np

from robot_ql.errors import InputError, suggest
from robot_ql.geometry import Point
from robot_ql.navigation.actions import ActionStatus
from robot_ql.routing.route_mdp import DoorObservations, RouteMDP

ObservationForm = Literal["discrete", "vector"]
Info = dict[str, Any]
_FORMS = ("discrete", "vector")
_STOPS = {status: status.name.lower() for status in ActionStatus}
_MOST_REMEMBERED = 4096


class Whereabouts(Protocol):
    """The part of a `TripState` that a policy is told of."""

    place: int
    room: int
    position: Point
    seen: DoorObservations


def action_number(action: Any) -> int:
    """An integer of any kind, or the one integer in an array."""
    if type(action) is int:
        return action
    single = action.item() if isinstance(action, np.ndarray | np.generic) and action.size == 1 else action
    if not isinstance(single, bool):
        with suppress(TypeError):
            return operator.index(single)
    remedy = "Give its first part alone" if isinstance(action, tuple) else "Give one whole number"
    raise InputError(f"The action is {action!r:.80}, which is no integer. {remedy}, such as a door's number.")


def check_form(observation: str) -> None:
    if observation not in _FORMS:
        raise InputError(f"`observation=`: there is no form '{observation}'. {suggest(str(observation), _FORMS)}")


def step_info(illegal: bool, status: ActionStatus) -> Info:
    """What the info says of the action before it."""
    return {"illegal": illegal, "stop": _STOPS[status]}


class DoorTerms:
    """What the terms of every task share: the first actions are the doors. `routes` must be by doors."""

    def __init__(self, routes: RouteMDP, observation: ObservationForm, other_actions: int = 0) -> None:
        check_form(observation)
        self.routes, self.plan, self.vector = routes, routes.plan, observation == "vector"
        graph = routes.graph
        self.actions = len(self.plan.doors) + other_actions
        self.moves: list[dict[int, int]] = [{} for _ in graph.places]
        """For each place, the move that each of its doors stands for."""
        for move, (place, door) in enumerate(graph.moves[["source", "door"]].tolist()):
            self.moves[place][door] = move
        masks = np.zeros((len(graph.places), self.actions), np.int8)
        masks[graph.moves["source"], graph.moves["door"]] = 1
        self._masks: list[np.ndarray] = list(masks)

    @staticmethod
    def _mark_doors(vector: np.ndarray, first: int, seen: DoorObservations) -> None:
        for door in seen.shut:
            vector[first + door] = -1
        for door in seen.open:
            vector[first + door] = 1


class RoomsTerms(DoorTerms):
    """For one `goal` room, or for all."""

    def __init__(self, routes: RouteMDP, goal: str | None, observation: ObservationForm) -> None:
        super().__init__(routes, observation)
        plan, places = self.plan, len(routes.graph.places)
        self.goals = list(range(len(plan.rooms))) if goal is None else [plan.room_number(str(goal), "`goal=`")]
        self.size = 2 * len(plan.rooms) + len(plan.doors) + 2 if self.vector else places * len(self.goals)
        """The vector's length, or the number of discrete observations."""
        self._first_state = {room: number * places for number, room in enumerate(self.goals)}
        self._ways: dict[tuple[int, frozenset[int]], bytes] = {}

    def observation(self, trip: Whereabouts, goal: int) -> Any:
        if not self.vector:
            return self._first_state[goal] + trip.place
        rooms, (left, bottom, right, top), (x, y) = len(self.plan.rooms), self.plan.bounds, trip.position
        vector = np.zeros(self.size, np.float32)
        vector[trip.room] = vector[rooms + goal] = 1
        self._mark_doors(vector, 2 * rooms, trip.seen)
        vector[-2] = min(max(2 * (x - left) / (right - left) - 1, -1), 1)
        vector[-1] = min(max(2 * (y - bottom) / (top - bottom) - 1, -1), 1)
        return vector

    def mask(self, trip: Whereabouts) -> np.ndarray:
        return self._masks[trip.place].copy()

    def info(self, trip: Whereabouts, goal: int) -> Info:
        rooms, place = self.plan.rooms, self.routes.graph.place_names[trip.place]
        return {"action_mask": self.mask(trip), "room": rooms[trip.room], "goal": rooms[goal], "place": place}

    def way_left(self, trip: Whereabouts, goal: int) -> bool:
        """Whether the doors that have not been seen shut still lead to the goal."""
        key = goal, frozenset(trip.seen.shut)
        if key not in self._ways:
            if len(self._ways) >= _MOST_REMEMBERED:
                self._ways.clear()
            graph = self.routes.graph
            ways = graph.arrivals(goal)
            ways[graph.moves["source"][self.routes.useful_moves(ways, DoorObservations(shut=set(key[1])))]] = True
            self._ways[key] = ways.tobytes()
        return bool(self._ways[key][trip.place])
