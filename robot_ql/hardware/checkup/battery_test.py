"""What one reading at rest says of a battery whose kind may be unknown, and whose voltage may be misread."""

from robot_ql.hardware.checkup.wiring import Finding
from robot_ql.robot.battery.charge_filter import MOST_MISREADING
from robot_ql.robot.battery.chemistry import Chemistry, resting_charge
from robot_ql.robot.spec import RobotSpec

_LOW_CHARGE = 0.2
_LITHIUM: tuple[Chemistry, ...] = ("lipo", "li-ion")
_NOTICEABLE_MISREADING = 0.015
_OR_THE_SCALE = "or if a multimeter disagrees, correct BATTERY_FULL_SCALE_MV in config.h"


def judge_battery(volts: float, robot: RobotSpec) -> Finding:
    reads, level = f"The battery reads {volts:.1f} V", volts / robot.full_volts
    if level > 1 + MOST_MISREADING:
        advice = f"Correct full_volts and empty_volts there, {_OR_THE_SCALE}."
        return Finding("battery-high", False, f"{reads}, more than the robot file allows. {advice}")
    if level > 1 + _NOTICEABLE_MISREADING:
        why = "A board on USB power misreads like that, which the robot allows for."
        return Finding("battery", True, f"{reads}, {100 * (level - 1):.0f} % more than a full one. {why}")
    charges = {kind: resting_charge(kind, level) for kind in ([robot.battery] if robot.battery else _LITHIUM)}
    guesses = ", or ".join(f"{100 * charge:.0f} % full as {kind}" for kind, charge in charges.items())
    if volts <= robot.empty_volts:
        found = f"which is low: the robot file has {robot.empty_volts:g} V as empty"
    elif min(charges.values()) < _LOW_CHARGE:
        found = f"which is low: about {guesses}"
    else:
        return Finding("battery", True, f"{reads}: about {guesses}.")
    return Finding("battery-low", False, f"{reads}, {found}. Charge it, {_OR_THE_SCALE}.")
