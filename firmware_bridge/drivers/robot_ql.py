"""The driver for this project's own firmware. It is paced by the board's reports, not by the wall clock."""

import math
from collections.abc import Callable
from contextlib import suppress

from firmware_bridge import advice, protocol
from firmware_bridge.drivers.base import STALE_SECONDS, Firmware, Sample
from firmware_bridge.errors import BadInputError, BridgeError, LinkLostError
from firmware_bridge.framing import Frame, FrameParser, encode_frame
from firmware_bridge.host import THIS_COMPUTER, Host
from firmware_bridge.protocol import Fault, Identity, MessageType, Report
from firmware_bridge.telemetry import Telemetry

HANDSHAKE_SECONDS = 6.0  # opening the port resets an Uno, which can then be silent for 3 s
SILENCE_SECONDS = 4.0  # longer than a restart, so that one is reported as such
_RETRY_SECONDS = 0.5
_MOST_COMMANDS_UNHEARD = 20
_STOP_REPEATS = 3
_BYTES_QUOTED = 24
_BACKLOG_BYTES = 500
_STANDSTILL = protocol.motion_payload(0.0, 0.0)


class RobotQLDriver:
    """A connected and armed board. See `Driver`."""

    def __init__(
        self,
        port: str,
        counts_per_turn: int,
        *,
        handshake_seconds: float = HANDSHAKE_SECONDS,
        silence_seconds: float = SILENCE_SECONDS,
        host: Host = THIS_COMPUTER,
    ) -> None:
        if not 1 <= counts_per_turn <= protocol.MAX_COUNTS_PER_TURN:
            raise BadInputError(
                f"Encoder counts per turn must be from 1 to {protocol.MAX_COUNTS_PER_TURN}, "
                f"not {counts_per_turn}. Correct the robot file."
            )
        self._arm_payload = protocol.arm_payload(counts_per_turn)
        self._handshake_seconds = handshake_seconds
        self._silence_seconds = silence_seconds
        self._parser = FrameParser()
        self._first_bytes = b""
        self._identity: Identity | None = None
        self._report: Report | None = None
        self._telemetry: Telemetry | None = None
        self._sequence = 0
        self._sampled_tick: int | None = None
        self._stale_at = math.inf
        self._armed = self._closed = False
        self._failure: BridgeError | None = None
        self._host, self._link = host, host.open(port, protocol.BAUD_RATE)
        try:
            identity = self._greet()
            self.sonars, self.max_speed = identity.sonars, identity.max_speed
            self.arm()
        except BaseException:
            self.close()
            raise

    def step(self, left: float, right: float) -> Sample:
        return self._move(MessageType.DRIVE, left, right)

    def step_power(self, left: float, right: float) -> Sample:
        """Like `step`, in shares of full power (0.6 at most) and with no speed loop, to test the wiring."""
        return self._move(MessageType.POWER, left, right)

    def arm(self) -> None:
        """Clear a wheel fault. Time and counts carry on, unless the board has restarted."""
        self._armed, self._failure = False, None
        sequence = self._next_sequence()

        def obeyed() -> bool:
            return self._report is not None and self._report.armed and self._report.acknowledged == sequence

        if not self._insist(Frame(MessageType.ARM, sequence, self._arm_payload), obeyed):
            raise advice.deaf_board(self._link.port)
        assert self._report is not None
        self._telemetry = self._telemetry or Telemetry(self._report)
        self._sampled_tick = self._tick
        self._armed = True

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        try:
            with suppress(LinkLostError):
                self._link.write(encode_frame(Frame(MessageType.STOP, self._next_sequence())) * _STOP_REPEATS)
        finally:
            self._link.close()

    def __enter__(self) -> "RobotQLDriver":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _tick(self) -> int | None:
        return self._report.tick if self._report else None

    def _next_sequence(self) -> int:
        self._sequence = (self._sequence + 1) % 256
        return self._sequence

    def _greet(self) -> Identity:
        port = self._link.port
        self._insist(Frame(MessageType.HELLO, self._next_sequence()), lambda: self._identity is not None)
        if self._identity is not None:
            if self._identity.version != protocol.VERSION:
                raise advice.wrong_version(port, self._identity.version)
            return self._identity
        if self._report is not None:
            raise advice.deaf_board(port)
        if self._first_bytes:
            raise advice.foreign_port(port, self._first_bytes)
        raise advice.silent_port(port, self._handshake_seconds)

    def _insist(self, frame: Frame, answered: Callable[[], bool]) -> bool:
        """Send a frame once a tick until it is answered."""
        deadline = self._host.now() + self._handshake_seconds
        while self._host.now() < deadline:
            self._absorb(self._link.read_waiting())
            self._link.write(encode_frame(frame))
            self._await_next_tick(_RETRY_SECONDS)
            if answered():
                return True
        return False

    def _move(self, kind: MessageType, left: float, right: float) -> Sample:
        if self._closed:
            raise ValueError("the driver is closed")
        payload = protocol.motion_payload(left, right)
        self._absorb_backlog()
        self._raise_any_failure()
        assert self._telemetry is not None
        if self._telemetry.time > self._stale_at:
            payload = _STANDSTILL
        sequence = self._next_sequence()
        self._link.write(encode_frame(Frame(kind, sequence, payload)))

        # A caller that has overrun its tick waits only for the acknowledgement, not for another whole tick.
        def caught_up(report: Report) -> bool:
            return report.acknowledged == sequence and report.tick != self._sampled_tick

        if not self._await_next_tick(self._silence_seconds, or_until=caught_up):
            raise advice.silent_board(self._link.port, self._silence_seconds)
        self._raise_any_failure()
        assert self._report is not None
        assert self._telemetry is not None
        if protocol.advance(self._report.acknowledged, sequence, 8) >= _MOST_COMMANDS_UNHEARD:
            raise advice.deaf_board(self._link.port)
        self._sampled_tick = self._tick
        self._stale_at = math.inf if payload == _STANDSTILL else self._telemetry.time + STALE_SECONDS
        return self._telemetry.take_sample()

    def _await_next_tick(self, seconds: float, or_until: Callable[[Report], bool] = lambda _: False) -> bool:
        tick, deadline = self._tick, self._host.now() + seconds
        while True:
            overdue = self._host.now() >= deadline  # judged before reading, in case this process was paused
            self._absorb(self._link.read())
            if self._report and (self._tick != tick or self._failure or or_until(self._report)):
                return True
            if overdue:
                return False

    def _raise_any_failure(self) -> None:
        if self._failure is not None:
            raise self._failure

    def _absorb_backlog(self) -> None:
        """After a long pause, old reports keep coming out of the buffers that stand behind the first."""
        data, deadline = self._link.read_waiting(), self._host.now() + _RETRY_SECONDS
        while len(data) >= _BACKLOG_BYTES and self._host.now() < deadline:
            self._absorb(data)
            data = self._link.read()
        self._absorb(data)

    def _absorb(self, data: bytes) -> None:
        self._first_bytes += data[: _BYTES_QUOTED - len(self._first_bytes)]
        for frame in self._parser.feed(data):
            if report := protocol.decode_report(frame):
                self._absorb_report(report)
            elif identity := protocol.decode_identity(frame):
                self._identity = identity

    def _absorb_report(self, report: Report) -> None:
        self._report = report
        if not report.armed and not any(report.faults):
            self._telemetry = None  # the board's clock and counts have started afresh
        if self._armed and not report.armed and self._failure is None:
            self._failure = self._explain_disarming(report)
        if self._telemetry is not None:
            self._telemetry.add(report)

    def _explain_disarming(self, report: Report) -> BridgeError:
        for wheel, fault in zip(("left", "right"), report.faults, strict=True):
            if fault != Fault.NONE:
                return advice.wheel_fault(wheel, fault)
        # Bootloaders erase the cause of a reset, but nothing else disarms a board without a fault.
        return advice.board_reset()


FIRMWARE = Firmware(
    lambda port, setup: RobotQLDriver(port, setup.counts_per_turn, host=setup.host),
    timeout=None,
    senses=frozenset({"sonars", "bumper", "battery", "dock", "pickups"}),
)
