"""The observations, infos and actions of `robot_ql/Collect-v0`, made from what the robot itself knows."""

from typing import Any, Protocol

import numpy as np

from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.tasks.go.terms import DoorTerms, Info, ObservationForm, Whereabouts

CHARGE_LEVELS = 10


class Progress(Protocol):
    """The part of a `MissionState` that a policy is told of."""

    charge: float
    swept: set[int]

    @property
    def trip(self) -> Whereabouts: ...


class CollectTerms(DoorTerms):
    """After the doors come two more actions: to sweep this room, and to go home and dock."""

    def __init__(self, routes: RouteMDP, observation: ObservationForm) -> None:
        super().__init__(routes, observation, other_actions=2)
        rooms, doors = len(self.plan.rooms), len(self.plan.doors)
        self.sweep, self.go_home = doors, doors + 1
        self.size = 2 * rooms + doors + 1 if self.vector else rooms * CHARGE_LEVELS * 2
        """The vector's length, or the number of discrete observations."""
        for mask in self._masks:
            mask[doors:] = 1

    def observation(self, mission: Progress) -> Any:
        room, rooms = mission.trip.room, len(self.plan.rooms)
        if not self.vector:
            level = min(int(mission.charge * CHARGE_LEVELS), CHARGE_LEVELS - 1)
            return (room * CHARGE_LEVELS + level) * 2 + (room in mission.swept)
        vector = np.zeros(self.size, np.float32)
        vector[room], vector[-1] = 1, mission.charge
        for swept in mission.swept:
            vector[rooms + swept] = 1
        self._mark_doors(vector, 2 * rooms, mission.trip.seen)
        return vector

    def mask(self, mission: Progress) -> np.ndarray:
        trip = mission.trip
        mask = self._masks[trip.place].copy()
        for door in trip.seen.shut:
            mask[door] = 0
        if trip.room in mission.swept:
            mask[self.sweep] = 0
        return mask

    def info(self, mission: Progress) -> Info:
        return {"action_mask": self.mask(mission), "room": self.plan.rooms[mission.trip.room], "charge": mission.charge}
