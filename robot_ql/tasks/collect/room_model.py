"""Each room's rubbish, sweeping time and drain on the battery, estimated from experience."""

from dataclasses import dataclass, replace

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.floorplan.plan import Plan
from robot_ql.motion.coverage_planner import sweep_metres
from robot_ql.routing.experience import Experience
from robot_ql.routing.records import EpisodeRecord, SweepRecord, Traversal

# Real sweeps of a room replace simulated ones once they add up to this share of it, and in part until then.
_TELLING_SHARE = 0.5
_MEMORY = 0.97
_PRIOR_DRAIN_SECONDS, _PRIOR_SWEEPS = 30.0, 0.15
# A mission's mean drain, over the drain at top speed.
_LEAST_LOAD, _USUAL_LOAD, _MOST_LOAD = 0.6, 0.9, 1.05


@dataclass(frozen=True, eq=False)
class Yields:
    """What sweeping gives and takes. Each array has an entry for each room."""

    pieces: Floats
    sweep_seconds: Floats
    drain: Floats
    """What a second of driving takes, in rated batteries: 1 is `battery_minutes` at top speed."""

    @property
    def sweep_energy(self) -> Floats:
        return self.sweep_seconds * self.drain


class RoomModel:
    """The estimate of each room's yield.

    As with doors and times, simulated missions speak only for what no real one has met.
    """

    def __init__(self, experience: Experience) -> None:
        self._pace, self._assumed_pace = experience.routes.estimates.pace, experience.transitions.simulated_pace()
        self._simulated, self._real = _RoomTotals(experience.plan), _RoomTotals(experience.plan)
        for record in experience.history:
            (self._real if record.real else self._simulated).add(record)

    def yields(self, rng: np.random.Generator | None = None) -> Yields:
        pace, assumed_pace = self._pace, self._assumed_pace
        assumed, driven = self._simulated.yields(assumed_pace, rng), self._real.driven
        if not driven.any():
            return assumed
        real, trust = self._real.yields(pace, rng), (self._real.swept / _TELLING_SHARE).clip(max=1)
        # The battery is the same in every room, so one that drains faster than assumed does so in the others too.
        elsewhere = np.maximum(real.drain, assumed.drain * (driven @ real.drain) / (driven @ assumed.drain))
        return replace(
            real,
            pieces=trust * real.pieces + (1 - trust) * assumed.pieces,
            sweep_seconds=trust * real.sweep_seconds + (1 - trust) * assumed.sweep_seconds * pace / assumed_pace,
            drain=np.where(driven > 0, real.drain, elsewhere),
        )


class _RoomTotals:
    """Fading totals for each room, over one kind of trip: real or simulated."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._numbers = plan, {name: number for number, name in enumerate(plan.rooms)}
        self._nominal = 1 / (60 * plan.robot.battery_minutes)
        self._shares, self._pieces, self._sweep_seconds, self._seconds, self._energy = np.zeros((5, len(plan.rooms)))
        self.swept, self.driven = np.zeros((2, len(plan.rooms)))
        """The shares of it that were swept, and the seconds that were spent there. These do not fade."""

    def add(self, record: EpisodeRecord) -> None:
        self._seconds *= _MEMORY
        self._energy *= _MEMORY
        actions: list[Traversal | SweepRecord] = [*(each for each in record.traversals if each.room), *record.sweeps]
        self._spend([(self._numbers[each.room], each.seconds, each.energy) for each in actions])
        for name, share, _, seconds, _, pieces in record.sweeps:
            room = self._numbers[name]
            self.swept[room] += share
            seconds *= record.top_speed / self._plan.robot.top_speed or 1
            for totals, amount in ((self._shares, share), (self._pieces, pieces), (self._sweep_seconds, seconds)):
                totals[room] = _MEMORY * totals[room] + amount

    def yields(self, pace: Floats, rng: np.random.Generator | None = None) -> Yields:
        """The best estimates; or with `rng`, a draw of each room's rubbish that is as wide as the doubt about it."""
        robot, nominal = self._plan.robot, self._nominal
        overall = (self._energy.sum() + _PRIOR_DRAIN_SECONDS * nominal) / (self._seconds.sum() + _PRIOR_DRAIN_SECONDS)
        drain = (self._energy + _PRIOR_DRAIN_SECONDS * overall) / (self._seconds + _PRIOR_DRAIN_SECONDS)
        metres = np.array([sweep_metres(self._plan, room) for room in range(len(pace))])
        planned = pace * metres / robot.top_speed + 1
        seconds = (self._sweep_seconds + _PRIOR_SWEEPS * planned) / (self._shares + _PRIOR_SWEEPS)
        # Counts are Poisson, so the belief about a room's mean is a gamma, which starts at the typical room's.
        typical = (self._pieces.sum() + 4) / (self._shares.sum() + 1)
        shape, rate = self._pieces + 1, self._shares + 1 / typical
        return Yields(rng.gamma(shape, 1 / rate) if rng else shape / rate, seconds, drain.clip(min=0.5 * overall))

    def _spend(self, spent: list[tuple[int, float, float]]) -> None:
        """One mission's rooms, seconds and energies."""
        at_top_speed = self._nominal * sum(seconds for _, seconds, _ in spent)
        # Energies that no driving could take were counted for another `battery_minutes`, or read off the voltage.
        sound = _LEAST_LOAD * at_top_speed <= sum(energy for *_, energy in spent) <= _MOST_LOAD * at_top_speed
        for room, seconds, energy in spent:
            self.driven[room] += seconds
            self._seconds[room] += seconds
            self._energy[room] += energy if sound else _USUAL_LOAD * self._nominal * seconds
