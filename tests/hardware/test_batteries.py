"""Real packs behind the emulated board."""

import pytest

import robot_ql
from robot_ql.hardware.checkup.battery_test import judge_battery
from robot_ql.hardware.deployment import deploy
from robot_ql.robot.spec import RobotSpec

ROOMS = """
rooms: {hall: [0, 0, 2, 2], kitchen: [2, 0, 6, 4]}
doors: [{at: [2, 1], width: 0.8}]
charger: {at: [0.3, 1], facing_deg: 180}
simulation: {rubbish: {kitchen: 20}}
"""
SECRETS = "robot: {battery_minutes: 2, imperfections: {battery: %s, volts_error: 0.06}}"


@pytest.fixture
def untold(write_world):
    return robot_ql.train(write_world(ROOMS + "robot: {battery_minutes: 3}"), robot_ql.Recipe(task="collect"), trips=0)


def test_a_small_misread_pack_that_is_half_full_is_charged_and_then_gets_home(emulate, write_world, untold):
    emulation = emulate(write_world(ROOMS + SECRETS % "lipo", "true.yaml"), "charger", charge=0.5)
    result = deploy(untold, emulation.port)
    assert (result.outcome, emulation.simulator.charging()) == ("docked", True)
    assert result.seconds > 70
    assert result.reports[0].charge == pytest.approx(emulation.simulator.battery.charge, abs=0.1)


def test_a_dock_that_does_not_charge_a_low_pack_is_a_fault(emulate, write_world, untold):
    emulation = emulate(write_world(ROOMS + SECRETS % "li-ion", "true.yaml"), "charger", charge=0.2)
    run = emulation.simulator.battery.run
    emulation.simulator.battery.run = lambda seconds, effort, charging: run(seconds, effort, False)
    result = deploy(untold, emulation.port)
    assert (result.outcome, result.reports, emulation.simulator.charging()) == ("fault", [], True)
    assert "did not charge" in result.fault


@pytest.mark.parametrize(
    ("volts", "told", "code", "words"),
    [
        (8.4 * 5 / 4.7, {}, "battery", "6 % more than a full one"),
        (8.4 * 0.94, {}, "battery", "70 % full as lipo"),
        (7.38, {}, "battery-low", "10 % full as lipo, or 46 % full as li-ion"),
        (7.38, {"battery": "li-ion"}, "battery", "46 % full"),
        (7.38, {"battery": "li-ion", "empty_volts": 7.4}, "battery-low", "7.4 V as empty"),
        (11.52, {"full_volts": 12.6, "battery": "lipo"}, "battery", "50 % full"),
        (11.52, {}, "battery-high", "full_volts"),
    ],
)
def test_check_judges_by_the_real_curves(volts, told, code, words):
    finding = judge_battery(volts, RobotSpec(**told))
    assert (finding.code, finding.ok) == (code, code == "battery")
    assert words in finding[-1]
