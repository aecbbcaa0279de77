"""What to tell the user when the robot-ql firmware reports trouble, or does not report at all."""

from firmware_bridge import protocol
from firmware_bridge.errors import BoardResetError, HandshakeError, LinkLostError, VersionError, WheelFaultError
from firmware_bridge.link import port_advice
from firmware_bridge.protocol import Fault

_WHEEL_ADVICE = {
    Fault.STALL: (
        "The {wheel} wheel stalled, so the board cut the power. Free the robot if it is stuck. "
        "If it is not, check the motor battery and its switch, and that wheel's motor and encoder wires: "
        "`robot-ql check` tells which."
    ),
    Fault.BACKWARDS: (
        "The {wheel} wheel's encoder ran backwards, so the board cut the power. Unless the robot was pushed, "
        "a motor or an encoder is reversed or swapped: `robot-ql check` tells what to change."
    ),
    Fault.RUNAWAY: (
        "The {wheel} wheel ran faster than it was told to, so the board cut the power. Unless the robot was "
        "pushed, left and right are swapped, or MOTOR_RPM in config.h is far too low: run `robot-ql check`."
    ),
}


def _flash(port: str) -> str:
    return f"`robot-ql firmware flash --port {port}`"


def wheel_fault(wheel: str, fault: Fault) -> WheelFaultError:
    return WheelFaultError(_WHEEL_ADVICE[fault].format(wheel=wheel), wheel=wheel, reason=fault.name.lower())


def board_reset() -> BoardResetError:
    return BoardResetError(
        "The board restarted, and the wheels are stopped. Either its power dipped when the motors drew "
        "current, its reset button was pressed, or the firmware hung and the watchdog reset it. "
        "Charge the battery, power the board apart from the motors, and start again."
    )


def wrong_version(port: str, version: int) -> VersionError:
    remedy = "Upgrade robot-ql, or run" if version > protocol.VERSION else "Run"
    return VersionError(
        f"The firmware on {port} speaks protocol version {version}, and this robot-ql speaks version "
        f"{protocol.VERSION}. {remedy} {_flash(port)}."
    )


def silent_port(port: str, seconds: float) -> HandshakeError:
    return HandshakeError(
        f"{port} stayed silent for {seconds:g} s. If it is the robot's board, put the firmware on it with "
        f"{_flash(port)}, or name the one that it has with `driver=`. {port_advice()}"
    )


def foreign_port(port: str, heard: bytes) -> HandshakeError:
    return HandshakeError(
        f"{port} does not speak the robot-ql protocol: it sent {heard!r}. It is another device, or runs "
        f"another sketch. If it is the robot's board, run {_flash(port)}, or name its firmware with "
        f"`driver=`. {port_advice()}"
    )


def deaf_board(port: str) -> LinkLostError:
    return LinkLostError(
        f"The board on {port} reports, but does not hear commands, so it holds the wheels still. "
        "Check the cable, and that nothing is wired to its pins 0 and 1."
    )


def silent_board(port: str, seconds: float) -> LinkLostError:
    return LinkLostError(
        f"The board on {port} has sent no report for {seconds:g} s: it hung, or lost power or its "
        "connection. It stops the wheels by itself. Unplug it, plug it in again, and start again."
    )
