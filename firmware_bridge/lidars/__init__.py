"""Spinning lidars on a serial port. Each maker has a module, and each model a `Dialect`."""

from firmware_bridge.errors import BadInputError
from firmware_bridge.host import THIS_COMPUTER, Host
from firmware_bridge.lidars.ld06 import Ld06
from firmware_bridge.lidars.rplidar import Rplidar, RplidarA2M8, RplidarA2M12, RplidarC1
from firmware_bridge.lidars.scanner import Dialect, Scanner

__all__ = ["LIDARS", "Dialect", "Scanner", "open_lidar"]

LIDARS: dict[str, type[Dialect]] = {
    "ld06": Ld06,
    "ld19": Ld06,
    "rplidar-a1": Rplidar,
    "rplidar-a2m7": RplidarA2M12,
    "rplidar-a2m8": RplidarA2M8,
    "rplidar-a2m12": RplidarA2M12,
    "rplidar-c1": RplidarC1,
}


def open_lidar(model: str, port: str, host: Host = THIS_COMPUTER) -> Scanner:
    if model not in LIDARS:
        raise BadInputError(f"There is no lidar '{model}'. Choose from: {', '.join(LIDARS)}.")
    dialect = LIDARS[model]()
    return Scanner(dialect, host.open(port, dialect.baud_rate))
