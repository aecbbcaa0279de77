"""`robot-ql firmware`: build the Arduino sketch, put it on a board, or copy it out."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robot_ql.cli.app import Json, app, out, print_json
from robot_ql.errors import InputError
from robot_ql.hardware.errors import bridge_errors
from robot_ql.inputs import note_input

if TYPE_CHECKING:
    from firmware_bridge.toolchain.arduino import FirmwareImage
    from firmware_bridge.toolchain.sources import Sources

firmware = typer.Typer(help="Build the Arduino firmware and put it on a board.", no_args_is_help=True)
app.add_typer(firmware, name="firmware")

BoardModel = Annotated[str, typer.Option("--board", help="uno, nano, or nano-old for the old bootloader.")]
Config = Annotated[Path | None, typer.Option(help="Your config.h, or the folder that `export` wrote.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting of config.h. May be repeated.")
]


def configured_sources(config: Path | None, assignments: list[str] | None) -> "Sources":
    from firmware_bridge.toolchain.sources import CONFIG, firmware_sources

    if config:
        note_input(config / CONFIG if config.is_dir() else config)
    settings = {}
    for assignment in assignments or []:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: write NAME=VALUE, such as LEFT_MOTOR_REVERSED=1.")
        settings[name.strip()] = value
    return firmware_sources(config, settings)


@firmware.command()
def build(
    board: BoardModel = "uno", config: Config = None, assignments: Assignments = None, as_json: Json = False
) -> None:
    """Compile the firmware, and say where it is and how much memory it takes."""
    from firmware_bridge.toolchain.arduino import build_firmware

    with bridge_errors():
        built = build_firmware(configured_sources(config, assignments), board)
    _report(built, f"Built {built.hex}", as_json)


@firmware.command()
def flash(
    port: Annotated[str | None, typer.Option(help="The board's port, such as /dev/ttyACM0 or COM3.")] = None,
    board: BoardModel = "uno",
    config: Config = None,
    assignments: Assignments = None,
    as_json: Json = False,
) -> None:
    """Compile the firmware and put it on a board, in place of the sketch that is there."""
    from firmware_bridge.link import port_advice
    from firmware_bridge.toolchain.arduino import build_firmware, flash_firmware

    with bridge_errors():
        built = build_firmware(configured_sources(config, assignments), board)
        if port is None:
            raise InputError(f"Name the board to overwrite with --port. {port_advice()}")
        flash_firmware(built, port)
    _report(built, f"Flashed {port}. Next, run: robot-ql check --port {port}", as_json)


@firmware.command()
def export(
    folder: Annotated[Path, typer.Argument(help="A new folder.")],
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Copy out the sketch, to edit its config.h or to open it in the Arduino IDE."""
    from firmware_bridge.toolchain.sources import CONFIG, export_sketch

    with bridge_errors():
        export_sketch(configured_sources(config, assignments), folder)
    out.print(f"Edit {folder / CONFIG}, then run: robot-ql firmware flash --config {folder} --port PORT")


def _report(built: "FirmwareImage", headline: str, as_json: bool) -> None:
    from firmware_bridge.toolchain.arduino import RAM_BYTES

    memory = {"flash": (built.flash_bytes, built.model.flash_bytes), "ram": (built.ram_bytes, RAM_BYTES)}
    if as_json:
        sizes = {name: {"used": used, "size": size} for name, (used, size) in memory.items()}
        print_json({"hex": str(built.hex), "elf": str(built.elf), **sizes})
        return
    out.print(headline)
    for name, (used, size) in memory.items():
        out.print(f"  {name}: {used:,} of {size:,} bytes ({used / size:.0%})")
