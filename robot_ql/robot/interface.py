"""The interface to any robot: wheel speeds out, raw readings in, and no pose."""

from typing import NamedTuple, Protocol

import numpy as np

from firmware_bridge.protocol import TICK_SECONDS as TICK_SECONDS
from robot_ql.arrays import Floats
from robot_ql.geometry import Pose


class Reading(NamedTuple):
    """All that the sensors report in one control tick."""

    time: float
    """Seconds on the robot's own clock."""
    counts: tuple[int, int]
    """Left and right encoder counts since the robot was opened. Forward is positive, and they never wrap."""
    pings: Floats
    """A row for each range measured since the last reading: sensor number, metres (inf: no echo), time."""
    bumper: bool
    volts: float
    """The battery's voltage, or NaN if the robot cannot measure it."""
    charging: bool
    pickups: int
    """Pieces of rubbish picked up since the robot was opened."""
    scan: Floats = np.empty((0, 3))
    """A row for each lidar point since the last reading: radians to the left of the lidar's zero, metres
    (inf: no return), time."""
    odometry: Pose | None = None
    """Where the wheels alone put the robot, in a frame of their own. Only a log that has no encoder counts gives it."""


class Robot(Protocol):
    """Anything that can be driven: simulated, on a serial port, or a recording."""

    def step(self, left: float, right: float) -> Reading:
        """Turn the wheels at these speeds (rad/s) for one control tick, then report. This owns the clock."""

    def close(self) -> None:
        """Stop the wheels and let go of the robot. Closing twice is harmless."""
