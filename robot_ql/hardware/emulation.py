"""The real firmware on an emulated board, driving the PyBullet robot, behind a serial port."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from firmware_bridge.emulator import (
    EmulatedLidar,
    EmulatedRobot,
    Hardware,
    LineNoise,
    Motor,
    PtyServer,
    SlowHost,
    VirtualHost,
)
from firmware_bridge.emulator.board import STAND_INS
from firmware_bridge.host import THIS_COMPUTER
from firmware_bridge.toolchain.sources import Sources, firmware_sources
from robot_ql.backends.connection import Connection, LidarPort, with_lidar
from robot_ql.errors import InputError
from robot_ql.files import live_write
from robot_ql.floorplan.world import World, as_world
from robot_ql.geometry import Pose
from robot_ql.hardware.errors import bridge_errors
from robot_ql.robot.interface import TICK_SECONDS
from robot_ql.robot.spec import RobotSpec
from robot_ql.simulation.body import Build
from robot_ql.simulation.conditions import draw_shut_doors
from robot_ql.simulation.simulator import Simulator

_STEP_SECONDS = 0.025
_SHORTEST_MISSION_SECONDS = 30
_DEFAULT_ROBOT = RobotSpec()
# As config.h ships. They suit the default robot, and are scaled for another.
_SONAR_PINS, _MOTOR_RPM, _MAX_WHEEL_RPM, _FULL_SCALE_MV = 5, 140, 100, 10000
_MOST_SONARS = 16


def settings_for(robot: RobotSpec) -> dict[str, int]:
    """The settings of config.h with which the owner of this robot would flash it."""
    faster, volts = _proportions(robot)
    return {
        "SONAR_COUNT": len(robot.sonars.angles_deg),
        "MOTOR_RPM": round(_MOTOR_RPM * faster),
        "MAX_WHEEL_RPM": round(_MAX_WHEEL_RPM * faster),
        "BATTERY_FULL_SCALE_MV": round(_FULL_SCALE_MV * volts),
    }


class Emulation:
    """An emulated robot in a world.

    Open `port` as you would a real robot's, while `serve` or `in_background` runs.

    Started on the charger, the robot is on a mission: its battery drains and rubbish lies about.

    With a `host`, or a ros_arduino_bridge board in `lockstep`, the host's clock and ports are emulated too. That
    needs no serving, and has no real port: use `connection`.
    """

    def __init__(
        self,
        world: World | str | Path,
        start: str | Pose,
        *,
        board: str = "native",
        shut: Sequence[str] = (),
        seed: int | Sequence[int] = 0,
        charge: float = 1.0,
        build: Build | None = None,
        hardware: Hardware | None = None,
        firmware: Sources | None = None,
        noise: float = 0.0,
        lidar: str | None = None,
        lidar_loss: float = 0.0,
        lidar_link: Path | None = None,
        lockstep: bool = False,
        host: SlowHost | None = None,
        link: Path | None = None,
        trace: Path | None = None,
    ) -> None:
        """`hardware` is scaled to the world's robot. `noise` is the share of frames that are spoiled.

        `lidar` is a model to fit in place of the robot file's, and `lidar_loss` the share of its bytes to lose.
        """
        world = as_world(world)
        if lidar:
            world = world.with_robot(with_lidar(world.plan.robot, lidar))
        plan, robot = world.plan, world.plan.robot
        pose = plan.start_pose(start)
        if firmware is None and board not in STAND_INS and len(robot.sonars.angles_deg) > _SONAR_PINS:
            raise InputError(
                f"robot '{robot.name}': sonars.angles_deg: config.h has pins for {_SONAR_PINS} sensors. "
                "List fewer, or give a config.h with more SONAR_PINS."
            )
        world_rng, door_rng = np.random.default_rng(seed).spawn(2)
        doors = draw_shut_doors(world, door_rng) | {plan.door_number(name, "`shut=`") for name in shut}
        self._mission, self._left_dock_at, self._ticks = pose == plan.charger, 0.0, 0
        with ExitStack() as stack, bridge_errors():
            self.simulator = stack.enter_context(
                Simulator(
                    world,
                    pose,
                    world_rng,
                    shut_doors=doors,
                    mission=self._mission,
                    step_seconds=_STEP_SECONDS,
                    build=build,
                )
            )
            self.simulator.battery.charge = charge
            self.simulator.ping(0)  # compiled now, and not while a host waits for an answer
            self.simulator.scan()
            self.robot = EmulatedRobot(
                self.simulator,
                board,
                _fitted(hardware or Hardware(), robot),
                firmware or firmware_sources(settings=settings_for(robot)),
                self._on_step,
            )
            line = LineNoise(noise, int(door_rng.integers(2**32))) if noise else None
            scanner = None
            if robot.lidar:
                loss_seed = int(door_rng.integers(2**32))
                scanner = EmulatedLidar(robot.lidar.model, self.simulator.scan, lidar_loss, loss_seed)
            virtual = partial(VirtualHost, slow=host, seed=int(door_rng.integers(2**32)))
            self.server: PtyServer = (virtual if host or (lockstep and board in STAND_INS) else PtyServer)(
                self.robot, lockstep=lockstep, link=link, noise=line, lidar=scanner, lidar_link=lidar_link
            )
            stack.callback(self.server.close)
            self._write = stack.enter_context(live_write(trace)) if trace else None
            self._resources = stack.pop_all()
        self.port, lidar_port = self.server.port, self.server.lidar_port
        self.connection = Connection(
            self.port,
            "ros-arduino-bridge" if board in STAND_INS else "robot-ql",
            LidarPort(robot.lidar.model, lidar_port) if robot.lidar and lidar_port else None,
            self.server if isinstance(self.server, VirtualHost) else THIS_COMPUTER,
        )

    def serve(self) -> None:
        """Run until `stop`, which any thread or signal handler may call."""
        self.server.serve()

    def stop(self) -> None:
        self.server.stop()

    @contextmanager
    def in_background(self) -> Iterator[Self]:
        """Serve from a thread, and close on leaving."""
        with self, self.server.in_background():
            yield self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def _on_step(self, seconds: float) -> None:
        simulator = self.simulator
        if self._mission and simulator.charging():
            if seconds - self._left_dock_at > _SHORTEST_MISSION_SECONDS:
                simulator.scatter_rubbish()
            self._left_dock_at = seconds
        if self._write and seconds + 1e-6 >= self._ticks * TICK_SECONDS:
            self._ticks += 1
            line = {
                "t": round(seconds, 3),
                "true": [round(part, 4) for part in simulator.pose],
                "collisions": simulator.collisions,
            }
            self._write(json.dumps(line).encode() + b"\n")


def motors_starting_at(share: float) -> tuple[Motor, Motor]:
    """The usual motors, but needing this share of a full battery's power to start."""
    left, right = (motor.starting_at(share * _DEFAULT_ROBOT.full_volts) for motor in Hardware().motors)
    return left, right


def _proportions(robot: RobotSpec) -> tuple[float, float]:
    """Its wheels' top speed and its battery's voltage, over the default robot's."""
    usual = _DEFAULT_ROBOT
    faster = robot.top_speed / robot.wheel_radius / (usual.top_speed / usual.wheel_radius)
    return faster, robot.full_volts / usual.full_volts


def _fitted(hardware: Hardware, robot: RobotSpec) -> Hardware:
    faster, volts = _proportions(robot)
    left, right = (
        Motor(motor.free_speed * faster / volts, motor.friction_volts * volts, motor.lag_seconds)
        for motor in hardware.motors
    )
    absent = frozenset(range(len(robot.sonars.angles_deg), _MOST_SONARS))
    return replace(
        hardware,
        counts_per_turn=round(robot.counts_per_turn),
        motors=(left, right),
        command_timeout=robot.command_timeout or hardware.command_timeout,
        dead_sonars=hardware.dead_sonars | absent,
    )
