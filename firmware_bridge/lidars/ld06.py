"""LDROBOT's LD06 and LD19, which stream packets of twelve points unasked."""

import struct
from typing import NamedTuple

from firmware_bridge.lidars.scanner import Dialect

HEADER = b"\x54\x2c"
POINTS = 12
BODY = struct.Struct("<2sHH" + "HB" * POINTS + "HH")
"""Header, degrees a second, first angle, (millimetres, intensity) for each point, last angle, milliseconds."""
_PACKET_BYTES = BODY.size + 1
_POLYNOMIAL = 0x4D
_TURN = 36000
# At its fastest a packet spans 12°. One spoiled packet in 256 passes the CRC, and this catches those.
_WIDEST_PACKET = 3000
# Dust, sunlight and a beam that is split by an edge give short runs of weak points. The fewer the points of a run,
# the higher the mean intensity that it needs. Like LDROBOT's driver, this leaves distant points alone.
_LEAST_INTENSITIES = (220, 100, 16, 16, 16, 16, 16)
_FURTHEST_FILTERED_MM = 5000
_RUN_STEP_MM, _RUN_STEP_SHARE, _RUN_STEP_DEG = 50, 0.03, 3.0


class _Return(NamedTuple):
    """One point of an LD06 packet."""

    degrees: float
    millimetres: int
    intensity: int


class _GhostFilter:
    """Passes on a run of neighbouring points once it can be believed, and drops one that ends before that."""

    def __init__(self) -> None:
        self._last = _Return(0.0, 0, 0)
        self._held: list[tuple[float, float]] = []
        self._length = self._intensity = 0
        self._believed = False

    def feed(self, returns: list[_Return]) -> list[tuple[float, float]]:
        points: list[tuple[float, float]] = []
        for point in returns:
            degrees, millimetres, intensity = point
            last = self._last
            near = (degrees - last.degrees) % 360 <= _RUN_STEP_DEG
            step = abs(millimetres - last.millimetres)
            if not near or (millimetres and step > _RUN_STEP_MM + _RUN_STEP_SHARE * millimetres):
                points += [each for each in self._held if not each[1]]
                self._held, self._length, self._intensity, self._believed = [], 0, 0, False
            if millimetres:
                self._last = point
                self._length += 1
                self._intensity += intensity
                self._believed = self._believed or self._convincing(millimetres)
            self._held.append((degrees, millimetres))
            if self._believed or not self._length:
                points += self._held
                self._held = []
        return points

    def _convincing(self, millimetres: int) -> bool:
        length = self._length
        if millimetres >= _FURTHEST_FILTERED_MM or length > len(_LEAST_INTENSITIES):
            return True
        return self._intensity >= length * _LEAST_INTENSITIES[length - 1]


def _crc_of_byte(crc: int) -> int:
    for _ in range(8):
        crc = (crc << 1 ^ (_POLYNOMIAL if crc & 0x80 else 0)) & 0xFF
    return crc


_CRC_TABLE = bytes(map(_crc_of_byte, range(256)))


def crc8(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc = _CRC_TABLE[crc ^ byte]
    return crc


class Ld06(Dialect):
    """The LD06's wire format."""

    baud_rate = 230400

    def __init__(self) -> None:
        self._rest, self._ghosts = b"", _GhostFilter()

    def decode(self, data: bytes) -> list[tuple[float, float]]:
        data, at = self._rest + data, 0
        points: list[tuple[float, float]] = []
        while 0 <= (start := data.find(HEADER, at)) <= len(data) - _PACKET_BYTES:
            found = _points_of(data[start : start + _PACKET_BYTES])
            points += self._ghosts.feed(found)
            at = start + (_PACKET_BYTES if found else 1)
        self._rest = data[max(at, len(data) - _PACKET_BYTES + 1) :]
        return points


def _points_of(packet: bytes) -> list[_Return]:
    _, _, first, *returns, last, _ = BODY.unpack_from(packet)
    span = (last - first) % _TURN
    if crc8(packet[:-1]) != packet[-1] or max(first, last) > _TURN or span > _WIDEST_PACKET:
        return []
    step = span / (POINTS - 1)
    return [_Return((first + n * step) % _TURN / 100, returns[2 * n], returns[2 * n + 1]) for n in range(POINTS)]
