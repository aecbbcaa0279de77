"""Compiles the bench and a chip (the folder c/) into a library, and loads it."""

import ctypes
import functools
import os
import platform
import shlex
import shutil
from ctypes import c_bool, c_char_p, c_double, c_int, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from firmware_bridge.errors import ToolMissingError
from firmware_bridge.toolchain.cache import cached_build, compile_error, run_tool
from firmware_bridge.toolchain.sources import Sources, firmware_sources, packaged_sources, write_sources

_SIMAVR_PREFIXES = ("/usr", "/usr/local", "/opt/homebrew")

# Each function's result, and its arguments after the bench.
_BENCH_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "free": (None,),
    "reset": (None, c_uint32),
    "hang": (None,),
    "micros": (c_uint64,),
    "duty": (c_double, c_int),
    "mean_duty": (c_double, c_int),
    "begin_step": (None, c_uint64, c_double, c_double, c_bool, c_bool, c_int, c_double),
    "run": (c_int,),
    "echo": (None, c_int, c_double, c_double),
    "write": (None, c_char_p, c_int),
    "read": (c_int, c_char_p),
}


def c_compiler() -> list[str]:
    command = shlex.split(os.environ.get("CC") or "cc")
    if not shutil.which(command[0]):
        raise ToolMissingError(
            f"The emulator needs a C compiler, and '{command[0]}' is not installed. "
            "Run `sudo apt install build-essential`, or on macOS `xcode-select --install`."
        )
    return command


def simavr_flags() -> list[str]:
    for prefix in _SIMAVR_PREFIXES:
        if Path(prefix, "include/simavr/sim_avr.h").is_file():
            return [f"-I{prefix}/include/simavr", f"-L{prefix}/lib", "-lsimavr", "-lelf"]
    raise ToolMissingError(
        "The AVR board needs simavr. Run `sudo apt install libsimavr-dev libelf-dev`, or use `board=native`."
    )


def bench_library(kind: str, firmware: Sources) -> ctypes.CDLL:
    sources = firmware | packaged_sources("emulator", "c")
    core = sorted(name for name in firmware if name.endswith(".c"))
    chip = ["chip_native.c", *core] if kind == "native" else ["chip_avr.c", *simavr_flags()]
    command = [*c_compiler(), "-std=gnu11", "-O2", "-shared", "-fPIC", "bench.c", *chip, "-lm"]

    def build(scratch: Path, products: Path) -> None:
        write_sources(sources, scratch)
        succeeded, output = run_tool([*command, "-o", products / "bench.so"], scratch)
        if not succeeded:
            raise compile_error(output, configured=firmware != firmware_sources())

    return _load(cached_build(f"bench-{kind}", [sources, command, platform.machine()], build) / "bench.so")


@functools.cache
def _load(path: Path) -> ctypes.CDLL:
    # Its calls are short, so keeping the GIL is faster than handing it over each time.
    library = ctypes.PyDLL(str(path))
    library.bench_new.restype = c_void_p
    library.bench_new.argtypes = [c_char_p, c_uint32, c_uint32]
    for name, (result, *arguments) in _BENCH_FUNCTIONS.items():
        function = getattr(library, f"bench_{name}")
        function.restype, function.argtypes = result, [c_void_p, *arguments]
    return library
