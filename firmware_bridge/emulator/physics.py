"""The world that the emulator is handed."""

from typing import Protocol


class Physics(Protocol):
    """A robot's body and surroundings, as the emulator's pins meet them."""

    @property
    def step_seconds(self) -> float:
        """A step also delays the firmware's speed loop by this much, so keep it to 0.035 s or less."""

    def advance(self, left: float, right: float) -> None:
        """Take one step with the wheel motors aiming at these speeds (rad/s)."""

    def wheel_angles(self) -> tuple[float, float]:
        """How far the wheels have turned, in radians that do not wrap."""

    def ping(self, sensor: int) -> float:
        """Metres, or infinity for no echo."""

    def bumper(self) -> bool: ...

    def volts(self) -> float: ...

    def charging(self) -> bool: ...

    def pickups(self) -> int:
        """Pieces picked up so far."""
