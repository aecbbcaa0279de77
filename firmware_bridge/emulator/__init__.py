"""The real firmware on an emulated board, wired to a physics object and served on a pseudo-terminal."""

from firmware_bridge.emulator.board import BOARDS
from firmware_bridge.emulator.hardware import Hardware, Miswiring, Motor
from firmware_bridge.emulator.lidar import EmulatedLidar
from firmware_bridge.emulator.noise import LineNoise
from firmware_bridge.emulator.physics import Physics
from firmware_bridge.emulator.robot import EmulatedRobot
from firmware_bridge.emulator.server import PtyServer
from firmware_bridge.emulator.slow_host import SlowHost
from firmware_bridge.emulator.virtual_host import VirtualHost

__all__ = [
    "BOARDS",
    "EmulatedLidar",
    "EmulatedRobot",
    "Hardware",
    "LineNoise",
    "Miswiring",
    "Motor",
    "Physics",
    "PtyServer",
    "SlowHost",
    "VirtualHost",
]
