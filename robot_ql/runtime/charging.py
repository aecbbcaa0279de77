"""Waiting on the dock for the battery to charge."""

from robot_ql.localization.dock_watch import Charging
from robot_ql.runtime.pilot import Pilot

_LONGEST_CHARGE_SECONDS = 12 * 3600


def recharge(pilot: Pilot) -> bool:
    """Wait on the dock until the voltage levels off, and tell whether the battery is then fit for a mission."""
    gauge, deadline = pilot.gauge, pilot.time + _LONGEST_CHARGE_SECONDS
    while gauge.charging in (Charging.UNKNOWN, Charging.RISING) and pilot.reading.charging and pilot.time < deadline:
        pilot.wait(1)
    return gauge.charging in (Charging.FULL, Charging.IDLE)
