"""A board, its motors and a physics object joined up, with bytes in and out and no clock but its own."""

import math
from collections.abc import Callable

from firmware_bridge.emulator.board import FRAME_SENT, STAND_INS, STEP_ENDED, Board
from firmware_bridge.emulator.hardware import Hardware, Miswiring
from firmware_bridge.emulator.physics import Physics
from firmware_bridge.emulator.ros_board import RosBoard
from firmware_bridge.toolchain.sources import Sources, firmware_sources


class EmulatedRobot:
    """An emulated board on a physical model.

    Builds its board on demand. `on_step(seconds)` is called after each step of the physics.

    It is not thread-safe: while a server runs it, reach it through `PtyServer.at` or `on_step`.
    """

    def __init__(
        self,
        physics: Physics,
        board: str = "native",
        hardware: Hardware | None = None,
        firmware: Sources | None = None,
        on_step: Callable[[float], None] = lambda seconds: None,
    ) -> None:
        self._physics, self._on_step = physics, on_step
        self._hardware = hardware = hardware or Hardware()
        self._board = (
            RosBoard(STAND_INS[board], hardware.command_timeout, hardware.start_counts, hardware.mega)
            if board in STAND_INS
            else Board(board, firmware or firmware_sources(), hardware.start_micros, hardware.start_counts)
        )
        self._motor_wiring = tuple(zip(hardware.sides("motor"), hardware.polarities("motor"), strict=True))
        counts_per_radian = hardware.counts_per_turn / math.tau
        polarities = hardware.polarities("encoder")
        self._encoder_wiring = [(side, polarities[side] * counts_per_radian) for side in hardware.sides("encoder")]
        self._first_angles = self._angles = physics.wheel_angles()
        self._pickups = physics.pickups()
        self._speeds = (0.0, 0.0)
        self._physics_seconds = 0.0

    @property
    def seconds(self) -> float:
        return self._board.seconds

    @property
    def duties(self) -> tuple[float, float]:
        """The power on the board's left and right motor outputs, from -1 to 1."""
        return self._board.duties()

    def write(self, data: bytes) -> None:
        """Send bytes to the board, which gets them at the baud rate."""
        self._board.write(data)

    def run(self) -> bytes:
        """Run until the board has sent a frame, which is returned, or a step of the physics has ended."""
        while True:
            event = self._board.run()
            if event == FRAME_SENT:
                return self._board.read()
            if event == STEP_ENDED:
                self._step_physics()
                return b""
            if event not in self._hardware.dead_sonars:
                self._board.echo(event, self._physics.ping(event), self._hardware.echo_hold_seconds)

    def reset(self) -> None:
        """Press the reset button."""
        self._board.reset(self._hardware.bootloader_seconds)

    def hang(self) -> None:
        """Put the firmware into an endless loop, with the motors as they are."""
        self._board.hang()

    def _step_physics(self) -> None:
        """The physics goes a step ahead on the last step's power; the board then lives through that step."""
        physics, miswirings = self._physics, self._hardware.miswirings
        seconds, volts, duties = physics.step_seconds, physics.volts(), self._board.mean_duties()
        wheels = zip(self._hardware.motors, self._motor_wiring, self._speeds, strict=True)
        left, right = (
            motor.speed_after(seconds, speed, polarity * duties[side] * volts)
            for motor, (side, polarity), speed in wheels
        )
        physics.advance(left, right)
        self._physics_seconds += seconds

        before, angles = self._angles, physics.wheel_angles()
        self._angles = angles
        self._speeds = ((angles[0] - before[0]) / seconds, (angles[1] - before[1]) / seconds)
        left, right = ((angles[side] - self._first_angles[side]) * scale for side, scale in self._encoder_wiring)
        picked_before, self._pickups = self._pickups, physics.pickups()
        self._board.begin_step(
            self._physics_seconds,
            (left + 0.5, right + 0.5),  # a wheel at rest sits between two edges
            bumper=physics.bumper() or Miswiring.BUMPER_STUCK in miswirings,
            charging=physics.charging(),
            new_pickups=max(self._pickups - picked_before, 0),
            volts=0.0 if Miswiring.BATTERY_SENSE_DEAD in miswirings else volts,
        )
        self._on_step(self._physics_seconds)
