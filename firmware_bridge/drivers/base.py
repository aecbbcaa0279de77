"""What every driver offers, whatever firmware it talks to."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

from firmware_bridge.host import THIS_COMPUTER, Host
from firmware_bridge.lidars.scanner import NO_POINTS, Points
from firmware_bridge.protocol import TICK_SECONDS as TICK_SECONDS

STALE_SECONDS = 0.3
"""A command that comes so long after the last sample is out of date, if the wheels were turning then."""
Sense = Literal["sonars", "bumper", "battery", "dock", "pickups"]


class Ping(NamedTuple):
    """One sonar's range, with the time of its echo."""

    sensor: int
    metres: float
    """Infinite if no echo came back."""
    time: float
    """When it was fired, on the clock of `Sample.time`."""


class Sample(NamedTuple):
    """One tick's readings from a board. Time, counts and pickups run from the opening of the driver, and never wrap."""

    time: float
    counts: tuple[int, int]
    pings: tuple[Ping, ...] = ()
    """Those since the last sample, each once. A sensor that did not respond gives none."""
    bumper: bool = False
    volts: float = float("nan")
    charging: bool = False
    pickups: int = 0
    dead_sensors: frozenset[int] = frozenset()
    """Range sensors that have stopped responding, which is not the same as hearing no echo."""
    scan: Points = NO_POINTS
    """Filled in by `WithLidar`, and not by a board's driver."""
    silent_sensors: frozenset[int] = frozenset()
    """Range sensors that missed their last turn: the dead, and those that still wait for an echo."""


class Driver(Protocol):
    """A connected board. Its methods raise subclasses of BridgeError."""

    @property
    def sonars(self) -> int:
        """How many range sensors the board fires."""

    @property
    def max_speed(self) -> float:
        """The fastest wheel speed, in rad/s, that will be obeyed."""

    def step(self, left: float, right: float) -> Sample:
        """Turn the wheels at these speeds (rad/s) until the end of the 0.1 s tick, then report.

        In place of a command that is out of date (see STALE_SECONDS), the wheels are stopped.
        """

    def step_power(self, left: float, right: float) -> Sample:
        """Like `step`, in shares of full power and with no speed loop, to test the wiring."""

    def close(self) -> None:
        """Stop the wheels and free the port. It never raises, and closing twice is harmless."""


class Setup(NamedTuple):
    """What a driver is told of the robot when it opens the board."""

    counts_per_turn: int
    speed_limit: float = math.inf
    """Rad/s. A driver whose firmware has a `timeout` never asks a wheel for more."""
    host: Host = THIS_COMPUTER


class Firmware(NamedTuple):
    """What is known of a kind of board before its port is opened."""

    connect: Callable[[str, Setup], Driver]
    timeout: float | None
    """Seconds for which it drives on after the last command. None if it stops within a few ticks."""
    senses: frozenset[Sense]
    """What it can report besides the encoders."""
