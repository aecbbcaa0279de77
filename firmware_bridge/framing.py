"""Frames on the wire: a zero, then COBS(type, sequence number, payload, CRC-16), then a zero."""

from binascii import crc_hqx
from typing import NamedTuple

from cobs import cobs

DELIMITER = b"\0"
MAX_ENCODED_BYTES = 48
_HEADER_BYTES = 2
_CRC_BYTES = 2


class Frame(NamedTuple):
    """One message on the wire, without its encoding and checksum."""

    type: int
    sequence: int
    payload: bytes = b""


def _crc(checked: bytes) -> bytes:
    return crc_hqx(checked, 0xFFFF).to_bytes(_CRC_BYTES, "little")


def encode_frame(frame: Frame) -> bytes:
    checked = bytes([frame.type, frame.sequence]) + frame.payload
    encoded: bytes = cobs.encode(checked + _crc(checked))
    return DELIMITER + encoded + DELIMITER


def _decode(encoded: bytes) -> Frame | None:
    if not 1 + _HEADER_BYTES + _CRC_BYTES <= len(encoded) <= MAX_ENCODED_BYTES:
        return None
    try:
        body: bytes = cobs.decode(encoded)
    except cobs.DecodeError:
        return None
    checked = body[:-_CRC_BYTES]
    if body[-_CRC_BYTES:] != _crc(checked):
        return None
    return Frame(checked[0], checked[1], checked[_HEADER_BYTES:])


class FrameParser:
    """Finds the intact frames in a stream of bytes, however it is cut up and whatever else it holds."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[Frame]:
        *pieces, unfinished = (self._unfinished + data).split(DELIMITER)
        self._unfinished = unfinished[: MAX_ENCODED_BYTES + 1]  # enough to know that it is too long
        return [frame for piece in pieces if (frame := _decode(piece)) is not None]
