"""Long jobs cut into slices, so that they can share control ticks and still give the same result every time."""

from collections.abc import Generator
from typing import TypeVar

Result = TypeVar("Result")
Sliced = Generator[float, None, Result]
"""A job that yields after each slice what it cost in microseconds. That is reckoned from sizes, and never timed."""


def complete(job: Sliced[Result]) -> Result:
    while True:
        try:
            next(job)
        except StopIteration as done:
            result: Result = done.value
            return result


def advance(job: Sliced[None], microseconds: float) -> bool:
    """Work until the budget is spent. True if the job is done."""
    for cost in job:
        microseconds -= cost
        if microseconds <= 0:
            return False
    return True
