"""The messages of docs/protocol.md, with no I/O. firmware/protocol.h is the board's side."""

import math
import struct
from enum import IntEnum
from typing import NamedTuple

from firmware_bridge.framing import Frame

VERSION = 1
BAUD_RATE = 115200
TICK_SECONDS = 0.1
FIRMWARE_NAME = b"robot-ql"
MAX_COUNTS_PER_TURN = 0xFFFF

RANGE_FAILED = 0
RANGE_NO_ECHO = 0xFFFF
BATTERY_UNKNOWN = 0xFFFF

_ARM = struct.Struct("<BH")
_MOTION = struct.Struct("<hh")
_IDENTITY = struct.Struct("<8sBBH")
_REPORT = struct.Struct("<IBBBBBIIHBBBHIBHI")
_MAX_MOTION = 32.767
_ARMED, _BUMPER, _CHARGING = 1, 2, 4


class MessageType(IntEnum):
    """The first byte of each frame."""

    HELLO = 0x01
    ARM = 0x02
    DRIVE = 0x03
    POWER = 0x04
    STOP = 0x05
    IDENTITY = 0x81
    REPORT = 0x82


class Fault(IntEnum):
    """Why the board has cut the motors' power."""

    NONE = 0
    STALL = 1
    BACKWARDS = 2
    RUNAWAY = 3


class Identity(NamedTuple):
    """What a board says of itself in answer to HELLO."""

    version: int
    sonars: int
    max_speed: float
    """The wheel speed, in rad/s, down to which the board scales faster commands."""


class RawPing(NamedTuple):
    """One sonar's range, on the board's wrapping clock."""

    sonar: int
    millimetres: int
    micros: int


class Report(NamedTuple):
    """One report from the board. The board's state as it was sent: clocks and counters wrap."""

    micros: int
    tick: int
    acknowledged: int
    armed: bool
    bumper: bool
    charging: bool
    faults: tuple[Fault, Fault]
    counts: tuple[int, int]
    millivolts: int
    pickups: int
    ping_count: int
    pings: tuple[RawPing, RawPing]


def arm_payload(counts_per_turn: int) -> bytes:
    return _ARM.pack(VERSION, counts_per_turn)


def motion_payload(left: float, right: float) -> bytes:
    """For DRIVE, in rad/s, or POWER, in shares of full power. Too much is scaled down, keeping the curve."""
    if not (math.isfinite(left) and math.isfinite(right)):
        raise ValueError(f"wheel commands must be finite, not {left} and {right}")
    scale = 1000 * _MAX_MOTION / max(abs(left), abs(right), _MAX_MOTION)
    return _MOTION.pack(round(left * scale), round(right * scale))


def decode_identity(frame: Frame) -> Identity | None:
    """Every version begins its identity alike, so that a host can tell which one it has met."""
    if frame.type != MessageType.IDENTITY or len(frame.payload) < _IDENTITY.size:
        return None
    name, version, sonars, max_speed = _IDENTITY.unpack_from(frame.payload)
    return Identity(version, sonars, max_speed / 1000) if name == FIRMWARE_NAME else None


def decode_report(frame: Frame) -> Report | None:
    if frame.type != MessageType.REPORT or len(frame.payload) != _REPORT.size:
        return None
    fields = _REPORT.unpack(frame.payload)
    micros, tick, acknowledged, flags, left_fault, right_fault, left, right, millivolts = fields[:9]
    if max(left_fault, right_fault) >= len(Fault):
        return None
    return Report(
        micros=micros,
        tick=tick,
        acknowledged=acknowledged,
        armed=bool(flags & _ARMED),
        bumper=bool(flags & _BUMPER),
        charging=bool(flags & _CHARGING),
        faults=(Fault(left_fault), Fault(right_fault)),
        counts=(left, right),
        millivolts=millivolts,
        pickups=fields[9],
        ping_count=fields[10],
        pings=(RawPing(*fields[11:14]), RawPing(*fields[14:])),
    )


def advance(before: int, after: int, bits: int) -> int:
    """How far a wrapping counter that only rises has gone."""
    return (after - before) % (1 << bits)


def change(before: int, after: int, bits: int) -> int:
    """How far a wrapping counter has gone, the short way round."""
    half = 1 << (bits - 1)
    return advance(before, after + half, bits) - half
