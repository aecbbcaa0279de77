"""The battery's gauge: what is left, from time, effort, the charger's full level and a voltage that may be misread."""

import math
from typing import NamedTuple

from robot_ql.robot.battery.charge_filter import MOST_MISREADING, ChargeFilter, Start
from robot_ql.robot.battery.charge_monitor import ChargeMonitor, Charging
from robot_ql.robot.battery.chemistry import RESTING_VOLTS
from robot_ql.robot.battery.load import LoadMeter
from robot_ql.robot.battery.voltmeter import VoltageSample, Voltmeter
from robot_ql.robot.interface import TICK_SECONDS, Reading
from robot_ql.robot.spec import RobotSpec

_RISK = 0.02
# The share by which the charger's level may read lower than it did on an earlier stay.
_MOST_DRIFT = 0.04
_INTERVALS_A_LOOK = 5
_MOST_SURPRISES = 2
_STILL_FULL, _FLAT = 0.95, 0.02


class Reserve(NamedTuple):
    """The work that the battery can still do, in rated batteries: 1 is `battery_minutes` at top speed."""

    sure: float
    likely: float


class BatteryEstimator:
    """A robot that is first met on its dock is taken to be charged, until the voltage there shows otherwise."""

    def __init__(self, robot: RobotSpec, first: Reading) -> None:
        self._robot, self._rated_seconds, self._time = robot, 60 * robot.battery_minutes, first.time
        self._load, self._voltmeter = LoadMeter(robot, first), Voltmeter(_full_volts(robot, first.volts))
        self._empty_level, self._least_full = robot.empty_volts / robot.full_volts, 1 - MOST_MISREADING
        self._charged, self._volts = first.charging, math.nan
        self._filter = ChargeFilter(Start.USUAL)
        self._watch: ChargeMonitor | None = None
        self._full_level: float | None = None
        self._surprises = 0
        self._driven = False
        """The filter holds what a discharge has shown."""
        self._reserve: Reserve | None = Reserve(1.0, 1.0)
        self.used = 0.0
        """The work done so far, in rated batteries. It is counted, so no revision of the estimate changes it."""
        self.charge = 1.0
        """The best estimate, from 0 to 1. It stays at 1 on a robot that cannot measure its battery."""
        self.charging = Charging.UNKNOWN
        """How the present stay on the dock is going."""
        if not math.isnan(first.volts):
            self._take(self._voltmeter.first(first))
            self._reserve = self._judge_reserve()

    @property
    def reserve(self) -> Reserve:
        self._reserve = self._reserve or self._judge_reserve()
        return self._reserve

    @property
    def flat(self) -> bool:
        """Whether wheels that have stalled may be put down to the battery."""
        return self.charge < _FLAT or self._volts < self._empty_level + _FLAT / 4

    def update(self, reading: Reading, command: tuple[float, float]) -> None:
        """`command` is the rad/s that the wheels were given for this tick."""
        seconds, self._time = max(reading.time - self._time, TICK_SECONDS / 10), reading.time
        load = self._load.measure(reading, command, seconds)
        if not reading.charging:
            self.used += load * seconds / self._rated_seconds
        if not math.isnan(reading.volts) and (interval := self._voltmeter.add(reading, seconds, load)):
            self._take(interval)

    def _take(self, interval: VoltageSample) -> None:
        if interval.docked:
            self._stay_on_dock(interval)
        else:
            self._discharge(interval)
        self._volts, self._reserve = interval.volts, None
        self.charge = self._filter.charge(self._robot.battery)
        self._charged &= interval.docked or self.charge > _STILL_FULL

    def _stay_on_dock(self, interval: VoltageSample) -> None:
        watch = self._watch = self._watch or ChargeMonitor(self._rated_seconds, self._least_full)
        watch.add(interval)
        look = len(watch) % _INTERVALS_A_LOOK == 0
        if look:
            self.charging = watch.judge()
            if self.charging is not Charging.UNKNOWN:
                self._charged = self.charging is Charging.FULL
        # A brush with the contacts must not wipe out what the discharge has shown.
        if look or not self._driven:
            self._filter = ChargeFilter(Start.CHARGED) if self._charged else ChargeFilter(Start.ANY, self._full_level)
            self._driven, self._surprises = False, 0
            self._filter.observe_on_dock(*watch.latest())

    def _discharge(self, interval: VoltageSample) -> None:
        if self._watch and not self._driven:
            level = self._watch.latest()[0]
            self._least_full = max(self._least_full, (1 - _MOST_DRIFT) * level)
            self._full_level = level if self._charged else self._full_level
        self._watch, self._driven, self.charging = None, True, Charging.UNKNOWN
        # A voltage that nothing accounts for means a failing cell or another pack, so it starts again.
        if self._surprises > _MOST_SURPRISES:
            self._filter, self._surprises = ChargeFilter(Start.ANY, self._full_level), 0
        fits = self._filter.observe(interval, interval.load * interval.seconds / self._rated_seconds)
        self._surprises = 0 if fits else self._surprises + 1

    def _judge_reserve(self) -> Reserve:
        """What the owner names can only raise the sure reserve. `empty_volts` is kept to on the best estimate."""
        named = self._robot.battery
        sure = max(self._filter.work_left(each, _RISK) for each in {None, named})
        likely = max(self._filter.work_left(each, 0.5, self._empty_level) for each in {None, named})
        return Reserve(min(sure, likely), likely)


def _full_volts(robot: RobotSpec, volts: float) -> float:
    """As the robot file says, unless the reading shows more lithium cells than that."""
    cell = float(RESTING_VOLTS["lipo"][-1])
    if volts > max((1 + MOST_MISREADING) * robot.full_volts, robot.full_volts + cell / 4):
        return cell * math.ceil(volts / (cell * (1 + MOST_MISREADING)))
    return robot.full_volts
