"""Building the sketch and putting it on a board, with Debian's Arduino packages or with arduino-cli."""

import shutil
import struct
from dataclasses import dataclass
from pathlib import Path

from firmware_bridge.errors import BadInputError, ToolError, ToolMissingError
from firmware_bridge.toolchain.cache import cached_build, compile_error, last_lines, run_tool
from firmware_bridge.toolchain.sources import Sources, firmware_sources, write_sources

RAM_BYTES = 2048
_DEBIAN_HARDWARE = Path("/usr/share/arduino/hardware")
_INSTALL_ADVICE = (
    "On Debian, Ubuntu or Raspberry Pi OS, run "
    "`sudo apt install gcc-avr avr-libc arduino-core-avr arduino-builder avrdude`. "
    "Elsewhere, install arduino-cli and run `arduino-cli core install arduino:avr`. "
    "Or run `robot-ql firmware export FOLDER` and open that in the Arduino IDE."
)


@dataclass(frozen=True)
class BoardModel:
    """A kind of Arduino, as the build and upload tools know it."""

    fqbn: str
    upload_baud_rate: int
    flash_bytes: int
    """What the bootloader leaves."""


MODELS = {
    "uno": BoardModel("arduino:avr:uno", 115200, 32256),
    "nano": BoardModel("arduino:avr:nano:cpu=atmega328", 115200, 30720),
    "nano-old": BoardModel("arduino:avr:nano:cpu=atmega328old", 57600, 30720),
}


@dataclass(frozen=True)
class FirmwareImage:
    """A built sketch, with its sizes."""

    model: BoardModel
    elf: Path
    hex: Path
    flash_bytes: int
    ram_bytes: int
    """Of variables; the stack is not counted."""


def build_firmware(sources: Sources | None = None, board: str = "uno") -> FirmwareImage:
    if board not in MODELS:
        raise BadInputError(f"There is no board '{board}'. Choose from: {', '.join(MODELS)}.")
    model, sketch = MODELS[board], sources or firmware_sources()
    command = _compile_command(model)

    def build(scratch: Path, products: Path) -> None:
        write_sources(sketch, scratch / "firmware")
        (scratch / "build").mkdir()
        succeeded, output = run_tool([*command, scratch / "build", scratch / "firmware/firmware.ino"])
        if not succeeded and "core install" in output:
            raise ToolMissingError("arduino-cli lacks the AVR core: run `arduino-cli core install arduino:avr`.")
        if not succeeded:
            raise compile_error(output, configured=sketch != firmware_sources())
        for name in ("firmware.ino.elf", "firmware.ino.hex"):
            shutil.copy(scratch / "build" / name, products)

    folder = cached_build(board, [sketch, command], build)
    elf = folder / "firmware.ino.elf"
    return FirmwareImage(model, elf, folder / "firmware.ino.hex", *_memory_used(elf.read_bytes()))


def flash_firmware(firmware: FirmwareImage, port: str) -> None:
    from firmware_bridge.link import Link

    if "://" in port:
        raise BadInputError(f"Cannot flash through {port}. Plug the board into this computer, and name its port.")
    # Uploaders ignore the lock on a port, and would reset a robot that is driving.
    Link(port, firmware.model.upload_baud_rate).close()
    succeeded, output = run_tool(_upload_command(firmware, port))
    if not succeeded:
        raise ToolError(
            f"The upload to {port} failed:\n{last_lines(output)}\n"
            "Check `board=` (many Nano clones need nano-old), and that nothing is wired to pins 0 and 1."
        )


def _compile_command(model: BoardModel) -> list[str]:
    """All but the build folder and the sketch."""
    if shutil.which("arduino-builder") and shutil.which("avr-gcc") and (_DEBIAN_HARDWARE / "arduino").is_dir():
        return [
            *("arduino-builder", "-compile", "-fqbn", model.fqbn, "-tools", "/usr/bin"),
            *("-hardware", str(_DEBIAN_HARDWARE), "-hardware", "/usr/share/arduino-builder"),
            # Debian's Arduino core needs a macro that its avr-gcc hides from C++.
            "-prefs=compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__",
            "-build-path",
        ]
    if shutil.which("arduino-cli"):
        return ["arduino-cli", "compile", "--fqbn", model.fqbn, "--build-path"]
    raise ToolMissingError(f"The Arduino tools are not installed. {_INSTALL_ADVICE}")


def _upload_command(firmware: FirmwareImage, port: str) -> list[str]:
    model, image = firmware.model, str(firmware.hex)
    if shutil.which("avrdude"):
        chip = ("-p", "atmega328p", "-c", "arduino", "-b", str(model.upload_baud_rate))
        return ["avrdude", *chip, "-P", port, "-D", "-U", f"flash:w:{image}:i"]
    if shutil.which("arduino-cli"):
        return ["arduino-cli", "upload", "--fqbn", model.fqbn, "--port", port, "--input-file", image]
    raise ToolMissingError(f"The uploader, avrdude, is not installed. {_INSTALL_ADVICE}")


def _memory_used(elf: bytes) -> tuple[int, int]:
    """Flash and RAM, from the ELF's segments, since arduino-cli does not put avr-size on the PATH."""
    ram_start, ram_end = 0x800000, 0x810000
    (table,) = struct.unpack_from("<I", elf, 28)
    entry_bytes, entries = struct.unpack_from("<HH", elf, 42)
    flash = ram = 0
    for entry in range(entries):
        address, load_address, stored, occupied = struct.unpack_from("<8x4I", elf, table + entry * entry_bytes)
        flash += stored if load_address < ram_start else 0
        ram += occupied if ram_start <= address < ram_end else 0
    return flash, ram
