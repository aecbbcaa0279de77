"""Stops an install that cannot work, before pip spends an hour compiling. The rest is in pyproject.toml."""

import sys

if sys.maxsize < 2**32:
    sys.exit(
        "robot-ql needs a 64-bit system, since Numba has no wheels for 32-bit ones. On a Raspberry Pi, install the "
        "64-bit Raspberry Pi OS."
    )

from setuptools import setup

setup()
