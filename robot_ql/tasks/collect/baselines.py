"""Ways to choose on a collect mission: the learned table, and the two baselines that it is measured against."""

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.learning.sweeps import epsilon_greedy
from robot_ql.navigation.actions import ActionFeedback
from robot_ql.routing.route_mdp import best_move
from robot_ql.tasks.collect.agent import MissionState
from robot_ql.tasks.collect.mdp import GO_HOME, PAUSE, SWEEP, CollectTable, learn_collect_table
from robot_ql.tasks.collect.return_energy import ReturnEnergy, charges_foreseen

# The table's robot turns just before the guard would make it.
_AHEAD_OF_THE_GUARD = 0.003


class Learned:
    def __init__(self, table: CollectTable, epsilon: float = 0.0, rng: np.random.Generator | None = None) -> None:
        self._table, self._epsilon, self._rng = table, epsilon, rng
        self._known: tuple[set[int], set[int], set[int]] = (set(), set(), set())
        self._way: ReturnEnergy | None = None
        self._paused = False

    def choose(self, mission: MissionState) -> int:
        routes, here, likely = mission.routes, mission.here, mission.reserve.likely
        self._way = ReturnEnergy.by_doors_seen_open(routes, mission.yields.drain, here.seen)
        if self.breaks_off(mission, ActionFeedback(here.position, mission.charge, 1.0, mission.reserve)):
            return GO_HOME
        gambles = {door for door in here.seen.open if routes.estimates.open_chance[door] < 0.7}
        # The table follows only the most promising rooms, so after each sweep another takes its place.
        if self._known != (here.seen.shut, gambles, mission.swept):
            # Replaying takes longer than a tick, which is too long to drive blind.
            self._paused = not self._paused
            if self._paused:
                return PAUSE
            self._known = set(here.seen.shut), gambles, set(mission.swept)
            self._table = learn_collect_table(routes, mission.yields, here.seen, mission.swept, likely, here.place)
        choices, values = self._table.options(routes, here.place, likely, mission.swept)
        if self._rng is None or choices[values.argmax()] == GO_HOME:
            return int(choices[values.argmax()])
        # Going home at random would only cut a mission's experience short.
        return int(choices[epsilon_greedy(values[:-1], self._epsilon, self._rng)])

    def breaks_off(self, mission: MissionState, status: ActionFeedback) -> bool:
        assert self._way is not None
        return status.reserve.sure < self._way.charge_needed(mission.here.room, status.position) + _AHEAD_OF_THE_GUARD


class Threshold:
    """The nearest unswept room, until the charge falls below a fixed level."""

    def __init__(self, level: float) -> None:
        self._level = level

    def choose(self, mission: MissionState) -> int:
        ways = _ways_to_unswept_rooms(mission)
        return min(ways.values())[1] if ways and mission.charge >= self._level else GO_HOME

    def breaks_off(self, mission: MissionState, status: ActionFeedback) -> bool:
        return status.charge < self._level


class Greedy:
    """The room with the most pieces a second, counting the way there and what the battery lets it sweep."""

    def choose(self, mission: MissionState) -> int:
        yields, best = mission.yields, (0.0, GO_HOME)
        needed = charges_foreseen(mission.routes, yields.drain, mission.here.seen, mission.here.place)
        for room, (seconds, choice) in _ways_to_unswept_rooms(mission).items():
            spare = mission.reserve.likely - seconds * yields.drain[room] - needed[room]
            share = min(spare / yields.sweep_energy[room], 1.0)
            if share > 0:
                best = max(best, (share * yields.pieces[room] / (seconds + share * yields.sweep_seconds[room]), choice))
        return best[1]

    def breaks_off(self, mission: MissionState, status: ActionFeedback) -> bool:
        return False


def _ways_to_unswept_rooms(mission: MissionState) -> dict[int, tuple[float, int]]:
    """For each, the seconds to get there by the learned routes, and the first choice to make."""
    routes, here, ways = mission.routes, mission.here, {}
    for room in range(len(routes.plan.rooms)):
        if room == here.room and room not in mission.swept:
            ways[room] = 0.0, SWEEP
        elif room not in mission.swept:
            values: Floats = routes.values(room, seen=here.seen)
            if (move := best_move(routes.graph, values, here.place)) is not None:
                ways[room] = -float(values[move]), move
    return ways
