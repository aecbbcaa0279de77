import shutil
from contextlib import ExitStack

import pytest

from firmware_bridge.emulator import SlowHost
from robot_ql.backends.connection import Connection
from robot_ql.hardware.emulation import Emulation

from ..firmware_bridge.conftest import require_board

ROS = "ros-arduino-bridge"
BOARDS = {"native": None, ROS: "ld06", f"{ROS}-hbrobotics": "rplidar-a1"}
"""Each with the lidar that it is usually tested with."""


def on_host(board, host=None, start="A", **options):
    """An emulation whose host is emulated too."""
    require_board(board)
    options = {"lidar": BOARDS[board]} | options
    return Emulation("six_rooms", start, board=board, host=host or SlowHost(), **options).in_background()


def assert_arrived_in(room, emulation, result):
    """By its own account and by the true pose, with no collision."""
    simulator = emulation.simulator
    plan = simulator.world.plan
    there = plan.rooms[plan.room_at(*simulator.pose.point)]
    assert (result.outcome, result.fault, there, simulator.collisions) == ("arrived", None, room, 0)


@pytest.fixture
def emulate():
    """Starts an emulator in lockstep. Its `finish()` lets the robot come to rest, and closes it."""
    with ExitStack() as everything:

        def start(world="six_rooms", start="A", board="native", **options):
            require_board(board)
            stack = everything.enter_context(ExitStack())
            emulation = Emulation(world, start, board=board, **{"lockstep": True} | options)
            stack.enter_context(emulation)
            emulation.finish = everything.enter_context(serving := ExitStack()).close
            serving.enter_context(emulation.server.in_background())
            return emulation

        yield start


@pytest.fixture
def table(six_rooms_table, tmp_path):
    """A copy that may be changed."""
    return shutil.copy(six_rooms_table, tmp_path / "table.npz")


@pytest.fixture
def command(cli, monkeypatch):
    """Runs a command against an emulation, on its clock."""

    def run(emulation, *arguments):
        connection = emulation.connection
        monkeypatch.setattr(
            "robot_ql.backends.connection.Connection", lambda *given: Connection(*given, connection.host)
        )
        lidar = ("--lidar", ":".join(connection.lidar)) if connection.lidar else ()
        return cli(*arguments, "--port", connection.port, "--driver", ROS, *lidar)

    return run
