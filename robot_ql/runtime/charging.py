"""Waiting on the dock for the battery to charge."""

from robot_ql.runtime.pilot import Pilot

_FULL, _LONGEST_CHARGE_SECONDS = 0.99, 12 * 3600


def recharge(pilot: Pilot) -> bool:
    """Wait on the dock for a full battery, and tell whether it came."""
    deadline = pilot.time + _LONGEST_CHARGE_SECONDS
    while pilot.gauge.charge < _FULL and pilot.reading.charging and pilot.time < deadline:
        pilot.wait(5)
    pilot.wait(20)
    return pilot.gauge.charge > 0.9 * _FULL
