"""The compiled firmware with its electronics: c/bench.c, for Python."""

import ctypes
import os
import weakref

from firmware_bridge.emulator.library import bench_library
from firmware_bridge.errors import BadInputError, ToolError
from firmware_bridge.toolchain.arduino import build_firmware
from firmware_bridge.toolchain.sources import Sources

STAND_INS = {"ros-arduino-bridge": "joshnewans", "ros-arduino-bridge-hbrobotics": "hbrobotics"}
BOARDS = ("native", "avr", *STAND_INS)
STEP_ENDED, FRAME_SENT = -1, -2
_LINE_BYTES = 4096


class Board:
    """One emulated Arduino, stepped through ctypes."""

    def __init__(self, kind: str, firmware: Sources, start_micros: int, start_counts: int) -> None:
        if kind not in BOARDS:
            raise BadInputError(f"There is no emulated board '{kind}'. Choose from: {', '.join(BOARDS)}.")
        self._c = bench_library(kind, firmware)
        program = build_firmware(firmware).elf if kind == "avr" else ""
        self._bench = self._c.bench_new(os.fsencode(program), start_micros % 2**32, start_counts % 2**32)
        if not self._bench:
            raise ToolError(f"simavr cannot load {program}. Delete its folder, and it will be built again.")
        # Not at exit, when a background server may still be running it.
        weakref.finalize(self, self._c.bench_free, self._bench).atexit = False
        self._buffer = ctypes.create_string_buffer(_LINE_BYTES)

    @property
    def seconds(self) -> float:
        return float(self._c.bench_micros(self._bench)) / 1e6

    def duties(self) -> tuple[float, float]:
        """The outputs of the two motor bridges now, from -1 to 1."""
        return self._c.bench_duty(self._bench, 0), self._c.bench_duty(self._bench, 1)

    def mean_duties(self) -> tuple[float, float]:
        """The same, averaged over this step."""
        return self._c.bench_mean_duty(self._bench, 0), self._c.bench_mean_duty(self._bench, 1)

    def begin_step(
        self, ends: float, counts: tuple[float, float], *, bumper: bool, charging: bool, new_pickups: int, volts: float
    ) -> None:
        """The encoders move evenly to `counts` by the time `ends`; the other inputs change at once."""
        self._c.bench_begin_step(self._bench, round(ends * 1e6), *counts, bumper, charging, new_pickups, volts)

    def run(self) -> int:
        """Run until STEP_ENDED or FRAME_SENT, or until a sonar is fired, whose number is then returned."""
        return int(self._c.bench_run(self._bench))

    def echo(self, sonar: int, metres: float, hold_seconds: float) -> None:
        self._c.bench_echo(self._bench, sonar, metres, hold_seconds)

    def write(self, data: bytes) -> None:
        self._c.bench_write(self._bench, data, len(data))

    def read(self) -> bytes:
        return ctypes.string_at(self._buffer, self._c.bench_read(self._bench, self._buffer))

    def reset(self, bootloader_seconds: float) -> None:
        self._c.bench_reset(self._bench, round(bootloader_seconds * 1e6))

    def hang(self) -> None:
        self._c.bench_hang(self._bench)
