"""A collect mission as a Markov decision process, with Q over battery level, which rooms are swept, and place."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.learning.problem import Problem
from robot_ql.learning.sweeps import expected_sweeps
from robot_ql.routing.route_mdp import DoorObservations, RouteMDP
from robot_ql.tasks.collect.return_energy import charges_foreseen, doors_foreseen
from robot_ql.tasks.collect.reward import Costs
from robot_ql.tasks.collect.room_model import Yields

LEVELS = 40
"""The battery is observed in steps of one fortieth."""
MOST_TRACKED_ROOMS = 6
USUAL_DOUBT = 0.07
"""The likely reserve less the sure one, on the flat part of a LiPo's curve."""
_DOUBT_GROWTH = 2.0
SWEEP, GO_HOME, PAUSE = -1, -2, -3
_SMALLEST_SWEEP_ENERGY = 0.01
_ALWAYS_OPEN = 0.95
_MOST_VALUES = 1_500_000
_TOLERANCE = 3e-4


@dataclass(frozen=True, eq=False)
class CollectTable:
    """The Q values of a mission."""

    rooms: Ints
    """The rooms whose being swept is part of the state. Room `rooms[n]` is bit n of the second index."""
    values: Floats
    """Indexed by battery level, swept rooms and choice; NaN where a choice is illegal. The choices are the graph's
    moves, then sweeping from each place, then going home from each place."""

    def options(self, routes: RouteMDP, place: int, charge: float, swept: Collection[int]) -> tuple[Ints, Floats]:
        """The legal choices, as moves, SWEEP and GO_HOME, and their values."""
        graph = routes.graph
        moves, places = graph.moves_from(place), len(graph.places)
        level = min(max(round(charge * LEVELS), 0), len(self.values) - 1)
        mask = sum(1 << bit for bit, room in enumerate(self.rooms.tolist()) if room in swept)
        values = self.values[level, mask, [*moves, place - 2 * places, place - places]].astype(float)
        legal = ~np.isnan(values)
        return np.array([*moves, SWEEP, GO_HOME])[legal], values[legal]

    def turns_home_below(self, routes: RouteMDP, room: int) -> float:
        """The charge below which the robot, having swept this room and no other, enters no more."""
        for level in range(len(self.values)):
            choices, values = self.options(routes, room, level / LEVELS, {room})
            if choices[values.argmax()] != GO_HOME:
                return (level - 0.5) / LEVELS
        return 1.0


def learn_collect_table(
    routes: RouteMDP,
    yields: Yields,
    seen: DoorObservations | None = None,
    swept: Collection[int] = (),
    charge: float = 1.0,
    place: int | None = None,
    costs: Costs | None = None,
    doubt: float = USUAL_DOUBT,
) -> CollectTable:
    """The table for a whole mission; or given the state of one, a working copy for the rest of it.

    `doubt` is how far the sure reserve, on which the robot turns home, lies below the likely one.
    """
    graph, seen = routes.graph, seen or DoorObservations()
    place = routes.plan.charger_room if place is None else place
    needed = charges_foreseen(routes, yields.drain, seen, place).clip(max=2)
    detours = _detour_reserves(routes, yields, needed, set().union(*doors_foreseen(routes, seen, place)))
    # The gauge grows sure only as the pack nears empty, so a mission that ends near the charger can use more of it.
    needed += np.minimum(doubt, _DOUBT_GROWTH * (needed - needed[routes.plan.charger_room])).clip(min=0)
    level_count = min(max(round(charge * LEVELS), 0), LEVELS) + 1
    chances = routes.estimates.open_chance.copy()
    chances[list(seen.open)] = 1
    chances[chances > _ALWAYS_OPEN] = 1
    usable = _usable_choices(routes, chances, seen, needed)

    worth = yields.pieces / (yields.sweep_energy + needed[: len(yields.pieces)])
    candidates = [room for room in np.argsort(-worth).tolist() if room not in swept and needed[room] < charge]
    bits = min(MOST_TRACKED_ROOMS, max(int(np.log2(_MOST_VALUES / (level_count * usable.sum()))), 1))
    rooms = np.array(candidates[:bits], dtype=int)

    builder = _OutcomeBuilder(routes, yields, rooms, level_count, needed, costs or Costs())
    outcomes = builder.outcomes(chances, usable, detours)
    legal = outcomes["probability"].sum(axis=-1) > 0
    # A problem lists each state's actions together.
    order = np.argsort(builder.choice_places[usable], kind="stable")
    states = builder.states(builder.levels, builder.masks, builder.choice_places[usable][order])[legal[..., order]]
    kept = outcomes["probability"][:, :, order] > 0
    problem = Problem(
        first_action=np.searchsorted(states, np.arange(level_count * builder.masks.size * len(graph.places) + 1)),
        first_outcome=np.append(0, kept.sum(axis=-1)[legal[..., order]].cumsum()),
        starts=np.unique(states),
        **{name: array[:, :, order][kept] for name, array in outcomes.items()},
    )
    ordered = np.full(legal.shape, np.nan, dtype=np.float32)
    q = np.zeros(problem.action_count)
    expected_sweeps(problem, q, _TOLERANCE)
    ordered[legal[..., order]] = q
    values = np.full((*legal.shape[:2], len(usable)), np.nan, dtype=np.float32)
    values[..., np.flatnonzero(usable)[order]] = ordered
    return CollectTable(rooms, values)


def _detour_reserves(routes: RouteMDP, yields: Yields, needed: Floats, foreseen: set[int]) -> Floats:
    """For each move, the charge that it may tie up, which the table counts as spent.

    What is `needed` holds only for the foreseen doors. After any other, the robot may have to go back the way it came.
    """
    moves = routes.graph.moves
    back = needed[moves["source"]] + routes.estimates.seconds * yields.drain[routes.graph.move_rooms]
    return np.where(np.isin(moves["door"], list(foreseen)), 0.0, back - needed.min())


def _usable_choices(routes: RouteMDP, chances: Floats, seen: DoorObservations, needed: Floats) -> Bools:
    """Leaves out shut doors, and the places of finding a door shut that is always open."""
    graph = routes.graph
    moves = graph.moves
    possible = np.ones(len(graph.places), dtype=bool)
    possible[moves["shut"]] = chances[moves["door"]] < 1
    possible[moves["shut"][np.isin(moves["door"], list(seen.shut))]] = True
    drivable = possible[moves["source"]] & ~np.isin(moves["door"], list(seen.shut)) & (needed[moves["target"]] < 1)
    return np.concatenate([drivable, possible, np.ones_like(possible)])


class _OutcomeBuilder:
    """Outcomes as arrays indexed by level, swept rooms, choice and outcome."""

    def __init__(
        self, routes: RouteMDP, yields: Yields, rooms: Ints, level_count: int, needed: Floats, costs: Costs
    ) -> None:
        self._costs = costs
        self._routes, self._graph, self._yields, self._needed = routes, routes.graph, yields, needed
        self.levels = np.arange(level_count)[:, None, None]
        self.masks = np.arange(1 << len(rooms))[None, :, None]
        self._bits = np.zeros(len(yields.pieces), dtype=int)
        self._bits[rooms] = 1 << np.arange(len(rooms))
        places = np.arange(len(routes.graph.places))
        self.choice_places = np.concatenate([routes.graph.moves["source"], places, places])

    def states(self, levels: Ints, masks: Ints, places: Ints) -> Ints:
        return np.asarray((levels * self.masks.size + masks) * len(self._graph.places) + places)

    def outcomes(self, chances: Floats, usable: Bools, detours: Floats) -> dict[str, np.ndarray]:
        graph, estimates, yields = self._graph, self._routes.estimates, self._yields
        shape = (self.levels.size, self.masks.size, int(usable.sum()), 4)
        self._arrays: dict[str, np.ndarray] = {
            "next_state": np.zeros(shape, np.int32),
            "probability": np.zeros(shape, np.float32),
            "reward": np.zeros(shape, np.float32),
            "ends": np.zeros(shape, bool),
        }
        moving, sweeping, _ = np.split(usable, [len(graph.moves), len(graph.moves) + len(graph.places)])
        first_sweep, first_home = moving.sum(), moving.sum() + sweeping.sum()
        charge = self.levels / LEVELS

        moves, drain = graph.moves[moving], yields.drain[graph.move_rooms[moving]]
        free = charge > self._needed[moves["source"]]
        chance = chances[moves["door"]] * free
        energy, shut_energy = estimates.seconds[moving] * drain, estimates.shut_seconds[moving] * drain
        energy += detours[moving]
        self._add(slice(first_sweep), 0, chance, energy, self.masks, moves["target"], 0.0, False)
        self._add(slice(first_sweep), 2, free - chance, shut_energy, self.masks, moves["shut"], 0.0, False)

        # A sweep that the battery cannot finish is broken off in time to get home, and pays its share.
        rooms = graph.places["room"][sweeping]
        spare, bit = charge - self._needed[rooms], self._bits[rooms]
        legal = (bit > 0) & (self.masks & bit == 0) & (spare > _SMALLEST_SWEEP_ENERGY)
        share = (spare / yields.sweep_energy[rooms]).clip(0, 1)
        home_cost = self._costs.homeward_share * self._costs.energy * self._needed
        pay = share * yields.pieces[rooms] - home_cost[rooms] * (share < 1)
        energy = share * yields.sweep_energy[rooms]
        self._add(slice(first_sweep, first_home), 0, legal, energy, self.masks | bit, rooms, pay, share < 1)

        cost = home_cost + self._costs.shortfall * (self._needed - charge).clip(min=0)
        self._add(slice(first_home, None), 0, 1.0, 0.0, self.masks, np.arange(len(graph.places)), -cost, True)
        return self._arrays | {"discount": ~self._arrays["ends"]}

    def _add(
        self,
        choices: slice,
        slot: int,
        chance: np.ndarray | float,
        energy: Floats | float,
        masks: Ints,
        places: Ints,
        pay: Floats | float,
        ends: Bools | bool,
    ) -> None:
        """Charge is continuous, so it ends in one of the two nearest levels, in proportions that keep its mean."""
        level = (self.levels - np.asarray(energy) * LEVELS).clip(min=0)
        lower = level.astype(int)
        for step, weight in enumerate((1 - (level - lower), level - lower)):
            where = np.s_[:, :, choices, slot + step]
            self._arrays["next_state"][where] = self.states(np.minimum(lower + step, self.levels), masks, places)
            self._arrays["probability"][where] = chance * weight
            self._arrays["reward"][where] = pay - self._costs.energy * energy
            self._arrays["ends"][where] = ends
