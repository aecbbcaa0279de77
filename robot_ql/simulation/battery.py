"""The simulated battery pack and its charger."""

import math
from bisect import bisect

import numpy as np

from robot_ql.robot.battery.chemistry import RESTING_VOLTS, TENTHS
from robot_ql.robot.spec import RobotFile

# The share of the drain at top speed that goes on the electronics, and so also while standing.
_IDLE_SHARE = 0.3
# The ranges from which each pack is drawn. Volts are those of a lithium cell, and the sag is at full load.
_SAG_VOLTS, _SLOW_SHARE, _SLOW_SECONDS = (0.05, 0.15), (0.1, 0.4), (5.0, 30.0)
_BUMP_VOLTS, _BOW_VOLTS, _SHIFT_OF_CHARGE = 0.012, 0.012, 0.015
# A pack's resistance is greater by this share when it is empty.
_STIFFENING = 0.25


class SimulatedBattery:
    """A pack as an equivalent circuit: a resting voltage, a resistance, and a polarisation that builds up slowly.

    Each pack has its own sag and its own departures from the tabulated curve. The charger gives the current of
    driving at top speed until the terminals reach `full_volts`, and then holds them there.
    """

    def __init__(self, robot: RobotFile, rng: np.random.Generator, drains: bool) -> None:
        self._faults, self._rng, self._drains = robot.imperfections, rng, drains
        self.seconds = 60 * robot.battery_minutes * self._faults.battery_capacity
        """How long a full charge lasts at top speed."""
        cell = RESTING_VOLTS[self._faults.battery or robot.battery or "lipo"]
        cells = robot.full_volts / cell[-1]
        bumps = rng.uniform(-_BUMP_VOLTS, _BUMP_VOLTS, len(cell)) * (TENTHS < 1)
        bow = rng.uniform(-_BOW_VOLTS, _BOW_VOLTS) * np.sin(np.pi * TENTHS)
        self._resting = (cells * cell + (bumps + bow) * robot.full_volts / RESTING_VOLTS["lipo"][-1]).tolist()
        self._charges = [0.0, *(TENTHS[1:-1] + rng.uniform(-_SHIFT_OF_CHARGE, _SHIFT_OF_CHARGE, 9)).tolist(), 1.0]
        sag, slow_share = float(cells * rng.uniform(*_SAG_VOLTS)), rng.uniform(*_SLOW_SHARE)
        self._quick_sag, self._slow_sag = (1 - slow_share) * sag, slow_share * sag
        self._slow_seconds = rng.uniform(*_SLOW_SECONDS)
        # Currents are shares of the one at top speed, and negative while charging. The resting voltage is that of a
        # robot which stands switched on, so they leave out the electronics.
        self._current = self._slow_current = 0.0
        self.charge = 1.0
        self.empty = False

    def run(self, seconds: float, effort: float, charging: bool) -> None:
        """`effort` is the motors' share of full power, which a slow floor takes at less than top speed."""
        if charging:
            headroom = self._resting[-1] - self._volts_at(0.0)
            self._current = -min(max(headroom / self._resistance(), 0.0), 1.0)
        else:
            self._current = effort
        self._slow_current += (self._current - self._slow_current) * -math.expm1(-seconds / self._slow_seconds)
        if self._drains:
            drain = self._current if charging else _IDLE_SHARE + (1 - _IDLE_SHARE) * effort
            self.charge = min(max(self.charge - drain * seconds / self.seconds, 0.0), 1.0)
            self.empty = self.charge == 0

    def volts(self) -> float:
        """As the robot reads them."""
        noise = self._faults.volts_noise * self._rng.standard_normal()
        return self._volts_at(self._current) * (1 + self._faults.volts_error) + noise

    def _volts_at(self, current: float) -> float:
        above = min(bisect(self._charges, self.charge), len(self._charges) - 1)
        (low, high), (least, most) = self._charges[above - 1 : above + 1], self._resting[above - 1 : above + 1]
        resting: float = least + (most - least) * (self.charge - low) / (high - low)
        return resting - self._resistance() * current - self._slow_sag * self._slow_current

    def _resistance(self) -> float:
        return self._quick_sag * (1 + _STIFFENING * (1 - self.charge) ** 2)
