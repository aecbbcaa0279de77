"""The best mission that a survey's legs allow, by dynamic programming over sets.

A state is the set of doors used, the set of rooms swept, and the place. The two sets fix the pieces, so only the least
energy to each state matters, over every order and every route. From each state the search tries going home, and every
last sweep, broken off as late as each way home allows.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.experiments.room_credit import RoomCredit
from robot_ql.experiments.survey import DOCKED, START, Survey

_NO_SWEEP = -1


class BestMission(NamedTuple):
    """A mission's mean pieces, the share of each room that it sweeps, and the cells that it is credited with."""

    pieces: float
    sweeps: dict[int, float]
    cells: Bools


class MissionSearch:
    """The best mission on some share of the battery, for every set of doors that it may use."""

    def __init__(self, survey: Survey, energy: float = 1.0) -> None:
        self._survey, self._energy, self._shift = survey, energy, survey.door_count
        self._credits = [RoomCredit(survey, room) for room in range(survey.cell_rooms.max() + 1)]
        self._ways_home = _ways_home(survey)
        self._home = np.array([min(ways.values(), default=np.inf) for ways in self._ways_home])
        self._pieces = np.zeros(1 << survey.door_count)
        # For each set of doors: the rooms swept whole, and the last sweep's room, number and stop.
        self._choices = np.tile([0, _NO_SWEEP, 0, 0], (len(self._pieces), 1))
        for sets, energies in self._layers():
            self._go_home(sets[energies[DOCKED] <= energy])
            for room, credit in enumerate(self._credits):
                for number in range(len(credit.sweeps)):
                    self._sweep_last(sets, energies, room, number)

    def best(self, shut: Collection[int] = ()) -> BestMission:
        allowed = np.arange(len(self._pieces)) & sum(1 << door for door in shut) == 0
        doors = int((self._pieces * allowed).argmax())
        swept, last, number, stop = self._choices[doors].tolist()
        sweeps = {room: each.best_whole_sweep(doors) for room, each in enumerate(self._credits) if swept >> room & 1}
        if last != _NO_SWEEP:
            sweeps[last] = self._credits[last].sweeps[number][stop]
        cells = np.zeros(len(self._survey.cell_rooms), dtype=bool)
        for room, credit in enumerate(self._credits):
            cells[credit.cells(doors, sweeps.get(room))] = True
        return BestMission(float(self._pieces[doors]), {room: leg.swept for room, leg in sweeps.items()}, cells)

    def _layers(self) -> Iterator[tuple[Ints, Floats]]:
        """Pairs of sets, smallest first, with the least energy to each place. The low bits are the doors."""
        survey = self._survey
        steps = [(leg, survey.doors_of(leg), 0) for leg in survey.crossings]
        for *_, leg in survey.sweeps:
            steps.append((leg, survey.doors_of(leg), 1 << self._shift + survey.places[leg.source].room))
        waiting: dict[int, list[tuple[int, Ints, Floats]]] = defaultdict(list)
        waiting[0].append((START, np.zeros(1, dtype=int), np.zeros(1)))
        while waiting:
            size = min(waiting)
            arrivals = waiting.pop(size)
            sets = np.unique(np.concatenate([each for _, each, _ in arrivals]))
            energies = np.full((len(survey.places), len(sets)), np.inf, dtype=np.float32)
            for place, each, used in arrivals:
                np.minimum.at(energies[place], np.searchsorted(sets, each), used)
            self._spread(sets, energies)
            yield sets, energies
            for leg, doors, room in steps:
                used = energies[leg.source] + leg.energy
                able = (used + self._home[leg.target] <= self._energy) & (sets & room == 0)
                new_door = doors & ~sets != 0
                for chosen, growth in ((able & new_door, 1 + bool(room)), (able & ~new_door, bool(room))):
                    if growth and chosen.any():
                        waiting[size + growth].append((leg.target, sets[chosen] | doors | room, used[chosen]))

    def _spread(self, sets: Ints, energies: Floats) -> None:
        """Bellman-Ford over the crossings that use no new door."""
        crossings = self._survey.crossings
        costs = [
            np.where(self._survey.doors_of(leg) & ~sets, np.inf, leg.energy).astype(np.float32) for leg in crossings
        ]
        before = None
        while before is None or (energies < before).any():
            before = energies.copy()
            for leg, cost in zip(crossings, costs, strict=True):
                np.minimum(energies[leg.target], energies[leg.source] + cost, out=energies[leg.target])

    def _go_home(self, sets: Ints) -> None:
        doors, swept = sets % len(self._pieces), sets >> self._shift
        self._keep(doors, self._credit(doors, swept), swept, _NO_SWEEP, 0, np.zeros_like(doors))

    def _sweep_last(self, sets: Ints, energies: Floats, room: int, number: int) -> None:
        credit = self._credits[room]
        legs, pieces = credit.sweeps[number], credit.broken_off[number]
        # The last stop that can be paid for. A later one may be nearer the door, and so cost less.
        costs = np.minimum.accumulate([leg.energy for leg in reversed(legs)])[::-1]
        # An earlier stop may have more pieces, from a longer way to the door.
        record = pieces == np.maximum.accumulate(pieces, axis=1)
        richest = np.maximum.accumulate(record * np.arange(len(legs)), axis=1)
        left = self._energy - energies[legs[0].source]
        able = (left >= costs[0] + self._home[legs[0].target]) & (sets >> self._shift + room & 1 == 0)
        sets, left = sets[able], left[able]
        for way_doors, way in self._ways_home[legs[0].target].items():
            # Where the whole sweep leaves energy over, that mission is a state of its own.
            fits = (left - way >= costs[0]) & (left - way < costs[-1])
            doors = sets[fits] % len(self._pieces) | way_doors | self._survey.doors_of(legs[0])
            swept, rows = sets[fits] >> self._shift, credit.rows[doors]
            stops = np.searchsorted(costs, left[fits] - way, side="right") - 1
            stops = richest[rows, stops]
            gain = pieces[rows, stops] - credit.passing[rows]
            self._keep(doors, self._credit(doors, swept) + gain, swept, room, number, stops)

    def _credit(self, doors: Ints, swept: Ints) -> Floats:
        pieces = np.zeros(len(doors))
        for room, credit in enumerate(self._credits):
            rows = credit.rows[doors]
            pieces += np.where(swept >> room & 1, credit.whole[rows], credit.passing[rows])
        return pieces

    def _keep(self, doors: Ints, pieces: Floats, swept: Ints, room: int, number: int, stops: Ints) -> None:
        np.maximum.at(self._pieces, doors, pieces)
        best = pieces == self._pieces[doors]
        self._choices[doors[best]] = np.column_stack(np.broadcast_arrays(swept[best], room, number, stops[best]))


def _ways_home(survey: Survey) -> list[dict[int, float]]:
    """For each place, the energy to the dock by each set of doors that passes through no room twice."""
    ways: list[dict[int, float]] = [{} for _ in survey.places]
    waiting = [(DOCKED, 0, 0, 0.0)]
    while waiting:
        place, rooms, doors, energy = waiting.pop()
        ways[place][doors] = energy
        for leg in survey.crossings:
            if leg.target == place and not rooms & (room := 1 << survey.places[leg.source].room):
                waiting.append((leg.source, rooms | room, doors | survey.doors_of(leg), energy + leg.energy))
    return ways
