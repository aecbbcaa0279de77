"""The battery guard, which stands outside the learner and sends the robot home in time."""

from dataclasses import replace

import numpy as np

from robot_ql.geometry import Point
from robot_ql.navigation.actions import ActionResult
from robot_ql.robot.battery.estimator import Reserve
from robot_ql.tasks.collect.mission_state import MissionState
from robot_ql.tasks.collect.return_energy import ReturnEnergy

_SLOWER_THAN_KNOWN = 1.2
_PRIOR_ENERGY = 0.03


class BatteryGuard:
    """Keeps the charge that it takes to go back by doors seen open on this mission.

    It does not take the learned figures on trust: driving that takes more energy, or a floor that is slower, than
    they say counts as it is found to be.
    """

    def __init__(self, mission: MissionState) -> None:
        self._mission = mission
        self._energy = self._expected_energy = 0.0
        self._haste = 1.0
        self._slowness = np.ones(len(mission.routes.plan.rooms))
        self._way: ReturnEnergy | None = None

    def observe(self, room: int, result: ActionResult) -> None:
        self._expected_energy += result.seconds * self._mission.yields.drain[room]
        self._energy += result.energy
        self._haste = max(1.0, (self._energy + _PRIOR_ENERGY) / (self._expected_energy + _PRIOR_ENERGY))
        self._way = None

    def objects(self, position: Point, reserve: Reserve, pace: float = 1.0) -> bool:
        mission = self._mission
        routes, room = mission.routes, mission.trip.room
        slowness = pace / routes.estimates.pace[room]
        if slowness > _SLOWER_THAN_KNOWN * self._slowness[room]:
            self._slowness[room], self._way = slowness, None
        if self._way is None:
            known = routes.estimates
            seconds = known.seconds * self._slowness[routes.graph.move_rooms]
            slowed = replace(routes, estimates=replace(known, seconds=seconds, pace=known.pace * self._slowness))
            self._way = ReturnEnergy.by_doors_seen_open(slowed, mission.yields.drain * self._haste, mission.trip.seen)
        return reserve.sure < self._way.charge_needed(room, position)
