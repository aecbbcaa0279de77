"""What the emulated robot is built from, and how it can be built wrongly."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

_RATED_VOLTS = 7.4
_BREAKAWAY = 1.3  # static friction, over moving friction
_STANDSTILL = 0.02  # rad/s


@dataclass(frozen=True)
class Motor:
    """A brushed gear motor that carries its share of the robot, on a bridge that brakes between pulses."""

    free_speed: float
    """Rad/s at 7.4 V, if there were no friction."""
    friction_volts: float
    """The dead band."""
    lag_seconds: float

    def starting_at(self, volts: float) -> "Motor":
        """The same, behind a bridge and gears that lose so much that it needs this to start."""
        return replace(self, friction_volts=volts / _BREAKAWAY)

    def speed_after(self, seconds: float, speed: float, volts: float) -> float:
        standing = abs(speed) < _STANDSTILL
        if standing and abs(volts) <= _BREAKAWAY * self.friction_volts:
            return 0.0
        direction = math.copysign(1, volts if standing else speed)
        settled = (volts - direction * self.friction_volts) * self.free_speed / _RATED_VOLTS
        after = settled + (speed - settled) * math.exp(-seconds / self.lag_seconds)
        return after if after * direction > 0 else 0.0  # friction stops a wheel, but never reverses it


class Miswiring(StrEnum):
    """A fault in the wiring. Left and right name the robot's own parts, wherever their wires go."""

    MOTORS_SWAPPED = "motors-swapped"
    ENCODERS_SWAPPED = "encoders-swapped"
    LEFT_MOTOR_REVERSED = "left-motor-reversed"
    RIGHT_MOTOR_REVERSED = "right-motor-reversed"
    LEFT_ENCODER_REVERSED = "left-encoder-reversed"
    RIGHT_ENCODER_REVERSED = "right-encoder-reversed"
    LEFT_MOTOR_DEAD = "left-motor-dead"
    RIGHT_MOTOR_DEAD = "right-motor-dead"
    LEFT_ENCODER_DEAD = "left-encoder-dead"
    RIGHT_ENCODER_DEAD = "right-encoder-dead"
    BUMPER_STUCK = "bumper-stuck"
    BATTERY_SENSE_DEAD = "battery-sense-dead"


@dataclass(frozen=True)
class Hardware:
    """The emulated robot's motors, sensors and wiring faults."""

    counts_per_turn: int = 1000
    motors: tuple[Motor, Motor] = (Motor(17.5, 0.9, 0.07), Motor(16.1, 1.1, 0.08))
    miswirings: frozenset[Miswiring] = frozenset()
    dead_sonars: frozenset[int] = frozenset()
    bootloader_seconds: float = 1.4
    """The silence after the port is opened or the reset button is pressed."""
    start_micros: int = 0
    """The firmware's clock at boot. It wraps at 2**32."""
    start_counts: int = 0
    """Its encoder counts at boot. They wrap at 2**32, and so also just below 0."""
    command_timeout: float = 2.0
    """A ros_arduino_bridge board's AUTO_STOP_INTERVAL, in seconds."""
    mega: bool = False
    """That board is a Mega, whose bootloader waits on for as long as bytes keep coming."""
    echo_hold_seconds: float = 0.038
    """How long a sonar holds ECHO high when nothing echoes. Many copies of the HC-SR04 take a second."""

    def polarities(self, part: str) -> tuple[int, int]:
        """For the left and right `motor` or `encoder`: 1, or -1 if it is reversed, or 0 if it is dead."""

        def polarity(side: str) -> int:
            if Miswiring(f"{side}-{part}-dead") in self.miswirings:
                return 0
            return -1 if Miswiring(f"{side}-{part}-reversed") in self.miswirings else 1

        return polarity("left"), polarity("right")

    def sides(self, part: str) -> tuple[int, int]:
        """Which of the board's channels the left and right `motor` or `encoder` are wired to, and back."""
        return (1, 0) if Miswiring(f"{part}s-swapped") in self.miswirings else (0, 1)
