"""Lidars as they are seen from their serial ports, measuring whatever a physics object shows them."""

import struct
from collections.abc import Callable

import numpy as np

from firmware_bridge.lidars import LIDARS, ld06, rplidar
from firmware_bridge.lidars.scanner import NO_POINTS, Points

_INTENSITY, _QUALITY = 200, 15
_CLOCK_WRAP_MS = 30000
_SPIN_UP_SECONDS = 0.5
_HAS_PAYLOAD = 0x80


class _Ld06:
    """The bytes that an LD06 sends."""

    batch = ld06.POINTS

    def answer(self, data: bytes, now: float) -> bytes:
        return b""

    def encode(self, degrees: Points, millimetres: Points, times: Points) -> bytes:
        stream = b""
        for first in range(0, len(times), self.batch):
            last = first + self.batch - 1
            speed = (degrees[last] - degrees[first]) % 360 / (times[last] - times[first])
            ranges = millimetres[first : last + 1].round().astype(int).tolist()
            body = ld06.BODY.pack(
                ld06.HEADER,
                round(speed),
                round(100 * degrees[first]) % 36000,
                *(field for each in ranges for field in (each, _INTENSITY if each else 0)),
                round(100 * degrees[last]) % 36000,
                int(1000 * times[last]) % _CLOCK_WRAP_MS,
            )
            stream += body + bytes([ld06.crc8(body)])
        return stream


class _Rplidar:
    """The bytes that an RPLIDAR sends, and its answers to commands."""

    batch = 1

    def __init__(self, needs_pwm: bool) -> None:
        self._scans_from, self._last_degrees, self._heard = np.inf, 360.0, b""
        self._needs_pwm, self._spinning = needs_pwm, not needs_pwm

    def answer(self, data: bytes, now: float) -> bytes:
        replies = b""
        for byte in data:
            self._heard = request = self._heard + bytes([byte])
            if request[0] != 0xA5:
                self._heard = b""
            elif (len(request) == 2 and byte < _HAS_PAYLOAD) or (len(request) > 2 and len(request) == 4 + request[2]):
                self._heard = b""
                replies += self._obey(request, now)
        return replies

    def _obey(self, request: bytes, now: float) -> bytes:
        if self._needs_pwm and request == rplidar.with_payload(rplidar.SET_MOTOR_PWM, request[3:5]):
            self._spinning = any(request[3:5])
            return b""
        self._scans_from = now + _SPIN_UP_SECONDS if request == rplidar.SCAN else np.inf  # any other ends a scan
        return {rplidar.SCAN: rplidar.SCAN_REPLY, rplidar.HEALTH: rplidar.HEALTH_REPLY + bytes(3)}.get(request, b"")

    def encode(self, degrees: Points, millimetres: Points, times: Points) -> bytes:
        stream = b""
        for angle, distance, time in zip(degrees.tolist(), millimetres.tolist(), times.tolist(), strict=True):
            new_turn, self._last_degrees = angle < self._last_degrees, angle
            if self._spinning and time >= self._scans_from:
                flags = (_QUALITY if distance else 0) << 2 | (1 if new_turn else 2)
                stream += struct.pack("<BHH", flags, int(64 * angle) << 1 | 1, round(4 * distance))
        return stream


class EmulatedLidar:
    """A lidar's serial end. `scan` gives the new points, as rows of radians to the left, metres or inf, and time."""

    def __init__(self, model: str, scan: Callable[[], Points], byte_loss: float = 0.0, seed: int = 0) -> None:
        dialect = LIDARS[model]
        self._device = _Rplidar(bool(dialect.motor_pwm)) if issubclass(dialect, rplidar.Rplidar) else _Ld06()
        self.baud_rate = dialect.baud_rate
        self._scan, self._byte_loss, self._rng = scan, byte_loss, np.random.default_rng(seed)
        self._waiting = NO_POINTS
        self.running = True
        """Clear this and it falls silent, as when its motor jams."""

    def exchange(self, heard: bytes, now: float) -> bytes:
        """What it has sent since the last call, given what the host has."""
        points = np.concatenate([self._waiting, self._scan()])
        due = int(np.searchsorted(points[:, 2], now, side="right"))
        due -= due % self._device.batch
        (radians, metres, times), self._waiting = points[:due].T, points[due:]
        millimetres = np.where(np.isfinite(metres), 1000 * metres, 0.0)
        sent = self._device.encode(np.degrees(-radians) % 360, millimetres, times)
        sent += self._device.answer(heard, now)
        if self._byte_loss:
            sent = np.frombuffer(sent, np.uint8)[self._rng.random(len(sent)) >= self._byte_loss].tobytes()
        return sent if self.running else b""
