"""The gauge and the wait on the dock, against the simulated pack alone."""

import math

import numpy as np
import pytest

from robot_ql.navigation.behaviors.recharge import recharge
from robot_ql.robot.battery.estimator import BatteryEstimator
from robot_ql.robot.interface import TICK_SECONDS, Reading
from robot_ql.robot.spec import RobotFile, RobotSpec
from robot_ql.simulation import battery as packs

LITHIUM = pytest.mark.parametrize("pack", ["lipo", "li-ion"])
MISREAD = pytest.mark.parametrize("error", [0.06, -0.06])
NOTHING = np.empty((0, 3))


class Bench:
    """A robot with no body, which starts on its dock. It has as much of a control loop as `recharge` uses."""

    def __init__(self, pack, error=0.0, *, minutes=10, charge=1.0, charger=1.0, seed=0, real=None, **told):
        """The pack lasts `minutes`, and `charger` is the dock's speed over the simulator's."""
        self.robot = RobotSpec(**{"battery_minutes": minutes} | told)
        faults = {"battery": pack, "volts_error": error}
        fitted = RobotFile(battery_minutes=minutes, full_volts=real or self.robot.full_volts, imperfections=faults)
        self.battery = packs.SimulatedBattery(fitted, np.random.default_rng(seed), drains=True)
        self.battery.charge, self.charger, self.time, self._counts = charge, charger, 0.0, 0.0
        self.gauge = BatteryEstimator(self.robot, self._read(0.0, docked=True))
        self.tick(0.0, docked=True)

    def _read(self, effort, docked):
        charging = docked and self.charger > 0
        self.battery.run(TICK_SECONDS * (self.charger if charging else 1), effort, charging)
        self.time += TICK_SECONDS
        self.reading = Reading(self.time, (int(self._counts),) * 2, NOTHING, False, self.battery.volts(), docked, 0)
        return self.reading

    def tick(self, speed, docked=False, floor=1.0):
        """Speeds are shares of top speed, and `floor` is the most that the wheels reach."""
        rate = self.robot.top_speed / self.robot.wheel_radius
        self._counts += min(speed, floor) * rate * TICK_SECONDS * self.robot.counts_per_turn / math.tau
        self.gauge.update(self._read(min(speed / floor, 1), docked), (speed * rate,) * 2)

    def wait(self, seconds):
        for _ in range(round(seconds / TICK_SECONDS)):
            self.tick(0.0, docked=True)

    def recharges(self):
        self.wait(0.3)
        return recharge(self)

    def drive(self, seconds):
        for _ in range(round(seconds / TICK_SECONDS)):
            self.tick(0.4 if self.time % 12 < 2 else 1.0)

    def turns_home(self, way_home=90):
        """The seconds that the pack really has left when the gauge is no longer sure of `way_home`."""
        while self.gauge.reserve.sure * 60 * self.robot.battery_minutes > way_home and not self.battery.empty:
            self.drive(2)
        return self.battery.charge * self.battery.seconds


@LITHIUM
@MISREAD
def test_it_turns_home_in_time_and_not_much_sooner(pack, error):
    left = [Bench(pack, error, seed=seed).turns_home() for seed in range(4)]
    assert min(left) > 90
    assert np.median(left) < 160


@LITHIUM
@pytest.mark.parametrize(("minutes", "rated", "error"), [(10, 30, 0.06), (10, 30, -0.06), (7, 10, 0.06), (60, 30, 0)])
def test_it_finds_out_a_pack_that_is_not_as_rated(pack, minutes, rated, error):
    assert 90 < Bench(pack, error, minutes=minutes, battery_minutes=rated).turns_home() < 90 + 0.2 * 60 * minutes


@LITHIUM
@pytest.mark.parametrize(
    "oddity", [{"_IDLE_SHARE": 0.1}, {"_IDLE_SHARE": 0.6}, {"_SAG_VOLTS": (0.3, 0.3)}, {"_SLOW_SECONDS": (90, 90)}]
)
def test_it_does_not_lean_on_the_simulators_constants(pack, oddity, monkeypatch):
    for name, value in oddity.items():
        monkeypatch.setattr(packs, name, value)
    assert 90 < Bench(pack, 0.06).turns_home() < 300


@pytest.mark.parametrize("told", [{"full_volts": 12.6}, {}])
def test_three_cells_need_not_be_declared(told):
    assert 90 < Bench("lipo", -0.06, real=12.6, **told).turns_home() < 180


def test_a_nearly_empty_lipo_reads_nearly_empty():
    bench = Bench("lipo")
    while bench.battery.charge > 0.05:
        bench.drive(1)
    assert bench.gauge.charge == pytest.approx(0.05, abs=0.02)


@pytest.mark.parametrize("pack", ["lipo", "li-ion", "nimh"])
def test_naming_the_pack_only_makes_it_less_cautious(pack):
    named, unnamed, gains = Bench(pack, 0.06, battery=pack), Bench(pack, 0.06), []
    while named.battery.charge > 0.2:
        named.drive(10), unnamed.drive(10)
        gains.append(named.gauge.reserve.sure - unnamed.gauge.reserve.sure)
    assert min(gains) >= 0
    assert max(gains) > 0.02 or pack == "lipo", "a LiPo is what it fears anyway"
    assert named.turns_home() > 90


def test_the_readings_overrule_a_wrong_name():
    assert Bench("lipo", 0.06, battery="li-ion").turns_home() > 90


def test_it_is_home_before_empty_volts():
    # A Li-ion cell rests at 3.63 V with 40 % left.
    assert Bench("li-ion", 0.06, empty_volts=7.26).turns_home(60) == pytest.approx(0.4 * 600 + 60, abs=30)


def test_work_is_counted_whatever_the_estimate_does():
    benches = Bench("lipo", 0.06), Bench("li-ion", -0.06, minutes=4, battery_minutes=10)
    for bench in benches:
        bench.drive(120)
    assert benches[0].gauge.used == benches[1].gauge.used == pytest.approx(1 - benches[0].battery.charge, rel=0.03)
    assert benches[1].gauge.charge < benches[0].gauge.charge - 0.15


def test_wheels_that_a_floor_holds_back_count_as_working_hard():
    bench = Bench("lipo")
    for _ in range(600):
        bench.tick(0.5, floor=0.4)
    assert bench.gauge.used == pytest.approx(0.1, rel=0.03)


def test_a_pack_that_collapses_is_noticed_and_a_wild_reading_is_not():
    bench = Bench("lipo")
    bench.drive(100)
    before = bench.gauge.reserve.sure
    bench.gauge.update(bench.reading._replace(volts=4.0), (0.0, 0.0))
    bench.drive(5)
    assert bench.gauge.reserve.sure == pytest.approx(before, abs=0.05)
    bench.battery.charge = 0.06
    bench.drive(8)
    assert bench.gauge.reserve.sure < 0.06


def test_a_brush_with_the_dock_is_not_a_recharge():
    bench = Bench("lipo")
    bench.drive(400)
    bench.wait(2)
    bench.drive(2)
    assert bench.gauge.charge == pytest.approx(bench.battery.charge, abs=0.06)


@LITHIUM
@pytest.mark.parametrize("error", [0.06, 5 / 5.05 - 1, -0.06])
def test_charging_ends_when_it_levels_off(pack, error):
    bench = Bench(pack, error, minutes=5)
    bench.turns_home(30)
    docked = bench.time
    assert bench.recharges()
    assert bench.battery.charge > 0.96
    assert bench.time - docked < 1.5 * 300
    assert 60 < bench.turns_home(60) < 110


@MISREAD
def test_it_follows_the_charge_on_the_dock(error):
    bench = Bench("li-ion", error, minutes=5)
    bench.drive(220)
    for _ in range(4):
        bench.wait(50)
        assert bench.gauge.charge == pytest.approx(bench.battery.charge, abs=0.2)


@LITHIUM
@MISREAD
def test_a_pack_that_is_half_full_is_charged_first(pack, error):
    bench = Bench(pack, error, minutes=5, charge=0.5)
    assert bench.recharges()
    assert bench.battery.charge > 0.92


def test_a_slow_charger_is_waited_for_across_the_flat_of_the_curve():
    bench = Bench("lipo", 0.06, minutes=5, charger=0.2)
    assert bench.recharges()
    bench.turns_home(30)
    assert bench.recharges()
    assert bench.battery.charge > 0.92


def test_a_full_pack_is_watched_for_two_minutes_at_most():
    bench = Bench("lipo", minutes=120)
    assert bench.recharges()
    assert bench.time < 130


@LITHIUM
@MISREAD
def test_a_dock_that_gives_contact_but_no_charge_is_found_out(pack, error):
    bench = Bench(pack, error)
    assert bench.recharges()
    bench.drive(200)
    bench.charger, docked = 0, bench.time
    assert not bench.recharges()
    assert bench.time - docked < 310


@LITHIUM
def test_a_half_full_pack_that_reads_high_on_a_dead_dock_is_not_taken_for_full(pack):
    bench = Bench(pack, 0.06, charge=0.6, charger=0)
    assert bench.recharges()
    assert bench.turns_home() > 90
