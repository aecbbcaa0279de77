"""The most rubbish that a mission can take from one room, given which of the room's doors it uses."""

import numpy as np

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.experiments.survey import Leg, Survey


class RoomCredit:
    """Mean pieces, in arrays with a row for each set of the room's doors.

    A mission is credited with the floor under every crossing between the doors that it uses, whether or not it drives
    them all. That is never too little, and makes the credit independent of the order in which things are done.
    """

    def __init__(self, survey: Survey, room: int) -> None:
        self._survey, self._cells = survey, np.flatnonzero(survey.cell_rooms == room)
        self._means = survey.cell_means[self._cells].astype(np.float32)
        crossings = [leg for leg in survey.crossings if survey.places[leg.source].room == room]
        own = sum({place.door_bit for place in survey.places if place.room == room})
        sets, self.rows = np.unique(np.arange(1 << survey.door_count) & own, return_inverse=True)
        """For each set of the whole building's doors, its row."""
        self._passed: Bools = np.zeros((len(sets), len(self._cells)), dtype=bool)
        for leg in crossings:
            self._passed[survey.doors_of(leg) & ~sets == 0] |= self._covered(leg)
        self.passing: Floats = self._passed @ self._means
        self.sweeps = [legs for legs in survey.sweeps if survey.places[legs[0].source].room == room]
        unswept = ~self._passed * self._means
        self.broken_off: list[Floats] = [
            self.passing[:, None] + unswept @ np.array([self._covered(leg) for leg in legs], np.float32).T
            for legs in self.sweeps
        ]
        """For each of the `sweeps`, a column for each of its stops."""
        usable = [survey.doors_of(legs[0]) & ~sets == 0 for legs in self.sweeps]
        whole = [pieces[:, -1] * able for pieces, able in zip(self.broken_off, usable, strict=True)]
        self._best_whole: Ints = np.argmax(whole or [self.passing], axis=0)
        self.whole: Floats = np.max(whole or [self.passing], axis=0)

    def best_whole_sweep(self, doors: int) -> Leg:
        return self.sweeps[int(self._best_whole[self.rows[doors]])][-1]

    def cells(self, doors: int, sweep: Leg | None) -> Ints:
        """The cells behind a credit."""
        passed = self._passed[self.rows[doors]]
        return np.asarray(self._cells[passed | self._covered(sweep) if sweep else passed])

    def _covered(self, leg: Leg) -> Bools:
        covered = np.zeros(len(self._survey.cell_rooms), dtype=bool)
        covered[leg.cells] = True
        return covered[self._cells]
