"""How a serial robot or its tools can fail. Each message names the likely cause and the next step."""


class BridgeError(Exception):
    """The job could not be done."""


class BadInputError(BridgeError, ValueError):
    """What the user gave is wrong: a port's name, a setting, a file."""


class ToolError(BridgeError):
    """A compiler or uploader failed."""


class ToolMissingError(ToolError):
    """A compiler, uploader or library is not installed."""


class PortError(BridgeError):
    """The port exists but cannot be opened."""


class PortInUseError(PortError):
    """Another program holds the port."""


class HandshakeError(BridgeError):
    """The port opened, but the expected firmware did not answer."""


class VersionError(HandshakeError):
    """The firmware speaks another version of the protocol."""


class LinkLostError(BridgeError):
    """The cable was pulled, or the board went silent or deaf."""


class BoardResetError(BridgeError):
    """The board restarted, and so forgot its encoder counts."""


class SlowHostError(BridgeError):
    """The computer cannot keep up with the robot."""


class SensorError(BridgeError):
    """A sensor that the robot cannot do without has stopped responding."""


class WheelFaultError(BridgeError):
    """The board cut the motors' power to protect the robot."""

    def __init__(self, message: str, *, wheel: str, reason: str) -> None:
        super().__init__(message)
        self.wheel = wheel
        """`left` or `right`."""
        self.reason = reason
        """`stall`, `backwards` or `runaway`."""
