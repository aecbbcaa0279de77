"""Slamtec's RPLIDARs in their standard scan mode: five bytes a point, with no header and no checksum.

A quarter of all misaligned samples pass the three check bits. So a sample is believed only if those after it
are well formed too, and lie at nearly its angle.
"""

import operator
from collections.abc import Iterator
from functools import reduce

from firmware_bridge.errors import SensorError
from firmware_bridge.host import Wire
from firmware_bridge.lidars.scanner import Dialect

SCAN, STOP, RESET, HEALTH = b"\xa5\x20", b"\xa5\x25", b"\xa5\x40", b"\xa5\x52"
SET_MOTOR_PWM = b"\xa5\xf0"
SCAN_REPLY, HEALTH_REPLY = bytes.fromhex("a55a0500004081"), bytes.fromhex("a55a0300000006")
_PROTECTION_STOP = b"\x02"
_SAMPLE_BYTES = 5
_WITNESSES, _WITNESSES_TO_ALIGN = 2, 6
# Neighbours are up to 2° apart, but the lidar shifts each angle by several degrees according to its range.
_MOST_STEP_DEG = 12
_LEAST_ADVANCE_DEG = 1
_REPLY_SECONDS, _RESET_SECONDS, _SPIN_UP_SECONDS = 0.05, 1.0, 3.0


def with_payload(request: bytes, payload: bytes) -> bytes:
    body = request + bytes([len(payload)]) + payload
    return body + bytes([reduce(operator.xor, body)])


class Rplidar(Dialect):
    """The A1."""

    baud_rate, points_per_second, turns_per_second, min_range = 115200, 2000, 5.5, 0.15
    motor_pwm = 0
    """Out of 1023, for a model whose motor stands until its USB adapter is given this."""

    def __init__(self) -> None:
        self._rest = b""
        self._aligned = self._in_protection = False

    def start(self, wire: Wire) -> Iterator[float]:
        wire.set_dtr(False)  # on Slamtec's USB adapter, this runs the motor
        wire.write(STOP)
        yield _REPLY_SECONDS
        for was_reset in (False, True):
            self._in_protection = False
            wire.write(HEALTH)
            yield _REPLY_SECONDS
            if not self._in_protection:
                break
            if was_reset:
                raise SensorError(
                    f"The lidar on {wire.port} reports a fault that a reset did not clear. Check that its "
                    "head turns freely and that it has a steady 5 V, then unplug it and plug it in again."
                )
            wire.write(RESET)
            yield _RESET_SECONDS
        if self.motor_pwm:
            wire.write(with_payload(SET_MOTOR_PWM, self.motor_pwm.to_bytes(2, "little")))
            yield _REPLY_SECONDS
        wire.write(SCAN)
        yield _SPIN_UP_SECONDS

    def stop(self, wire: Wire) -> None:
        if self.motor_pwm:
            wire.write(with_payload(SET_MOTOR_PWM, bytes(2)))
        wire.write(STOP)
        wire.set_dtr(True)

    def decode(self, data: bytes) -> list[tuple[float, float]]:
        data, at = self._rest + data, 0
        self._in_protection |= HEALTH_REPLY + _PROTECTION_STOP in data
        points: list[tuple[float, float]] = []
        while True:
            witnesses = _WITNESSES if self._aligned else _WITNESSES_TO_ALIGN
            if at + (1 + witnesses) * _SAMPLE_BYTES > len(data):
                break
            run = _run_of_angles(data, at, 1 + witnesses)
            if run and self._aligned:
                points.append((run[0], (data[at + 3] | data[at + 4] << 8) / 4))
            # Misaligned bytes of a steady range can pass for a steady angle, but not for a growing one.
            self._aligned = bool(run) and (self._aligned or _turn(run[0], run[-1]) > _LEAST_ADVANCE_DEG)
            at += _SAMPLE_BYTES if self._aligned else 1
        self._rest = data[at:]
        return points


class RplidarA2M8(Rplidar):
    """The A2M8, whose motor also needs a PWM command."""

    turns_per_second, min_range, motor_pwm = 10.0, 0.2, 600


class RplidarA2M12(RplidarA2M8):
    """And the A2M7."""

    baud_rate, points_per_second = 256000, 4000


class RplidarC1(Rplidar):
    """It runs its motor by itself while it scans."""

    baud_rate, points_per_second, turns_per_second, min_range = 460800, 5000, 10.0, 0.05


def _turn(first: float, second: float) -> float:
    return (second - first + 180) % 360 - 180


def _run_of_angles(data: bytes, start: int, count: int) -> list[float]:
    """The angles of so many samples in a row, or none unless all of them look right."""
    angles: list[float] = []
    for at in range(start, start + count * _SAMPLE_BYTES, _SAMPLE_BYTES):
        angle = (data[at + 1] >> 1 | data[at + 2] << 7) / 64
        well_formed = data[at] & 3 in (1, 2) and data[at + 1] & 1 and angle < 360 + _MOST_STEP_DEG
        if not well_formed or (angles and abs(_turn(angles[-1], angle)) > _MOST_STEP_DEG):
            return []
        angles.append(angle % 360)
    return angles
