"""Checks on what Python callers pass, which the command line makes for its own users."""

from collections.abc import Sequence

from robot_ql.errors import InputError


def check_seed(seed: int) -> int:
    if seed < 0:
        raise InputError(f"seed: is {seed}. Give a whole number, 0 or more.")
    return seed


def listed(names: Sequence[str]) -> Sequence[str]:
    """One name stands for a list of one, and not for its letters."""
    return [names] if isinstance(names, str) else names
