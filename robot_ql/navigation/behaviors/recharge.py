"""Waiting on the dock for the battery to charge."""

from robot_ql.navigation.control_loop import ControlLoop
from robot_ql.robot.battery.charge_monitor import Charging

_LONGEST_CHARGE_SECONDS = 12 * 3600


def recharge(loop: ControlLoop) -> bool:
    """Wait on the dock until the voltage levels off, and tell whether the battery is then fit for a mission."""
    gauge, deadline = loop.gauge, loop.time + _LONGEST_CHARGE_SECONDS
    while gauge.charging in (Charging.UNKNOWN, Charging.RISING) and loop.reading.charging and loop.time < deadline:
        loop.wait(1)
    return gauge.charging in (Charging.FULL, Charging.IDLE)
