"""`robot-ql emulate`: serve an emulated robot on a serial port."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import robot_ql
from robot_ql.cli.app import RobotName, Seed, app, check_outputs, err
from robot_ql.cli.commands.firmware import Assignments, Config, configured_sources
from robot_ql.cli.serial_options import LIDAR_MODELS, emulated_host
from robot_ql.errors import InputError, suggest
from robot_ql.hardware.errors import bridge_errors
from robot_ql.inputs import announce_output

if TYPE_CHECKING:
    from firmware_bridge.emulator import Hardware
    from robot_ql.backends.connection import Connection

_HOST_COMMANDS = ("check", "calibrate", "explore", "deploy")
_PORT_OPTIONS = {"--port", "--driver", "--lidar"}


@app.command()
def emulate(
    name: Annotated[str, typer.Argument(metavar="WORLD|TABLE", help="A world's file or name, or a table file.")],
    start: Annotated[str, typer.Option(help="A room, x,y,deg, or `charger` for battery drain and rubbish.")],
    command: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[-- COMMAND]",
            help="A check, calibrate, explore or deploy, without its ports, to run on an emulated host.",
        ),
    ] = None,
    board: Annotated[
        str,
        typer.Option(
            help="native, avr (the built sketch in simavr), ros-arduino-bridge or ros-arduino-bridge-hbrobotics."
        ),
    ] = "native",
    link: Annotated[Path | None, typer.Option(metavar="PATH", help="Also link this to the port.")] = None,
    lidar: Annotated[
        str | None, typer.Option(metavar="MODEL", help=f"{LIDAR_MODELS}. Its port is printed second.")
    ] = None,
    lidar_link: Annotated[Path | None, typer.Option(metavar="PATH", help="Also link this to the lidar's port.")] = None,
    lidar_loss: Annotated[float, typer.Option(min=0, max=1, help="The share of the lidar's bytes to lose.")] = 0,
    trace: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the true pose as JSON Lines, as it goes.")
    ] = None,
    shut: Annotated[list[str] | None, typer.Option(metavar="DOOR", help="Shut this door. May be repeated.")] = None,
    lockstep: Annotated[
        bool, typer.Option("--lockstep", help="Keep pace with the host, and not with the clock.")
    ] = False,
    miswire: Annotated[
        list[str] | None, typer.Option(metavar="FAULT", help="Such as motors-swapped or sonar-1-dead. May be repeated.")
    ] = None,
    noise: Annotated[float, typer.Option(min=0, max=1, help="The share of frames to spoil.")] = 0,
    charge: Annotated[float, typer.Option(min=0, max=1, help="The battery's charge at the start.")] = 1,
    start_power: Annotated[
        float | None, typer.Option(min=0.05, max=0.9, help="The share of full power that the motors need to start.")
    ] = None,
    echo_hold: Annotated[
        float, typer.Option(min=0.038, help="Seconds for which a sonar holds ECHO when nothing echoes.")
    ] = 0.038,
    mega: Annotated[bool, typer.Option("--mega", help="ros_arduino_bridge runs on a Mega.")] = False,
    slow_host: Annotated[
        float,
        typer.Option(
            min=0, max=100, metavar="FACTOR", help="Charge COMMAND's CPU time to the robot's clock, times this."
        ),
    ] = 0,
    host_pause: Annotated[
        float, typer.Option(min=0, max=60, metavar="SECONDS", help="Pause COMMAND for so long, every 3 s.")
    ] = 0,
    robot: RobotName = None,
    config: Config = None,
    assignments: Assignments = None,
    seed: Seed = 0,
) -> None:
    """Run a board on a simulated robot, and print the port on which it answers or run a command on it."""
    from firmware_bridge.emulator import SlowHost
    from firmware_bridge.emulator.board import STAND_INS
    from robot_ql.backends.connection import lidar_model
    from robot_ql.hardware.emulation import Emulation, motors_starting_at, settings_for
    from robot_ql.signals import on_interrupt
    from robot_ql.tables.file import is_table

    if math.isnan(noise + charge + lidar_loss):
        raise InputError("--noise, --charge, --lidar-loss: give a number from 0 to 1.")
    if math.isnan((start_power or 0) + echo_hold + slow_host + host_pause):
        raise InputError("--start-power, --echo-hold, --slow-host, --host-pause: give a number.")
    if mega and board not in STAND_INS:
        raise InputError("--mega: robot-ql's firmware needs an Uno or a Nano. Add --board ros-arduino-bridge.")
    if (slow_host or host_pause) and not command:
        raise InputError(
            "--slow-host, --host-pause: end with the command that the host runs, such as `-- check --yes`."
        )
    if command and command[0] not in _HOST_COMMANDS:
        raise InputError(f"COMMAND: '{command[0]}' does not drive a robot. {suggest(command[0], _HOST_COMMANDS)}")
    if command and (
        link or lidar_link or ":" in (lidar or "") or {word.partition("=")[0] for word in command} & _PORT_OPTIONS
    ):
        raise InputError(
            "COMMAND: is given its ports by the emulator. Leave out the links, --port, --driver and its --lidar."
        )
    if board in STAND_INS and (lockstep or config or assignments):
        raise InputError(f"--lockstep, --config, --set: these are not for the {board} board. Leave them out.")
    if lidar:
        lidar, _, path = lidar.partition(":")  # as the other commands take it
        lidar, lidar_link = lidar_model(lidar), Path(path) if path else lidar_link
    for each in filter(None, (link, lidar_link)):
        announce_output(each)
    from_table = is_table(Path(name)) or name.endswith(".npz")
    world = robot_ql.load_table(name).world if from_table else robot_ql.load_world(name)
    if robot:
        world = world.with_robot(robot_ql.load_robot(robot))
    if (lidar_link or lidar_loss) and not (lidar or world.plan.robot.lidar):
        raise InputError("--lidar-link, --lidar-loss: the robot has no lidar. Fit one with --lidar MODEL.")
    check_outputs(trace)
    fitting = [] if config else [f"{key}={value}" for key, value in settings_for(world.plan.robot).items()]
    with bridge_errors():
        firmware = configured_sources(config, fitting + (assignments or [])) if config or assignments else None
    hardware = _miswired(miswire or [], len(world.plan.robot.sonars.angles_deg))
    motors = motors_starting_at(start_power) if start_power else hardware.motors
    emulation = Emulation(
        world,
        start,
        board=board,
        shut=shut or (),
        seed=seed,
        charge=charge,
        hardware=replace(hardware, motors=motors, echo_hold_seconds=echo_hold, mega=mega),
        firmware=firmware,
        noise=noise,
        lidar=lidar,
        lidar_loss=lidar_loss,
        lidar_link=lidar_link,
        lockstep=lockstep,
        host=SlowHost(slow_host, host_pause) if command else None,
        link=link,
        trace=trace,
    )
    simulator, plan = emulation.simulator, world.plan
    doors = ", ".join(plan.doors[door].name for door in sorted(simulator.shut_doors)) or "none"
    news, status = f"Emulating {world.name} on the {board} board. Doors shut: {doors}. Ctrl-C stops it.", 0
    if command:
        with emulation.in_background():
            err.print(news)
            status = _run(command, emulation.connection)
    else:
        with emulation, on_interrupt(emulation.stop):
            print(*filter(None, (emulation.port, emulation.server.lidar_port)), sep="\n", flush=True)
            err.print(news)
            emulation.serve()
    x, y, heading = simulator.pose
    err.print(
        f"The robot ended in {plan.rooms[plan.room_at(x, y)]}, at {x:.2f},{y:.2f},{math.degrees(heading):.0f}. "
        f"Collisions: {simulator.collisions}."
    )
    raise typer.Exit(status)


def _run(command: list[str], connection: "Connection") -> int:
    """Gives its exit status."""
    lidar = ["--lidar", ":".join(connection.lidar)] if connection.lidar else []
    token = emulated_host.set(connection.host)
    try:
        app([*command, "--port", connection.port, "--driver", connection.driver, *lidar], prog_name="robot-ql")
    except SystemExit as ending:
        return int(ending.code or 0)
    finally:
        emulated_host.reset(token)
    return 0


def _miswired(names: list[str], sonars: int) -> "Hardware":
    from firmware_bridge.emulator import Hardware, Miswiring

    dead_sonars = {f"sonar-{sensor + 1}-dead": sensor for sensor in range(sonars)}
    known = [*map(str, Miswiring), *dead_sonars]
    for name in names:
        if name not in known:
            raise InputError(f"--miswire: there is no fault '{name}'. {suggest(name, known)}")
    return Hardware(
        miswirings=frozenset(Miswiring(name) for name in names if name not in dead_sonars),
        dead_sonars=frozenset(dead_sonars[name] for name in names if name in dead_sonars),
    )
