"""What the benchmarks share."""

import argparse
from pathlib import Path

from robot_ql.shipped import shipped

WORLDS = Path(__file__).parent / "worlds"
# The first house and the first flat are installed with the package, under these names.
SHIPPED_AS = {"house_1": "house", "flat_11": "flat"}


def world_path(houses, name):
    """A generated world's file, in the folder or else among those that are installed."""
    path = houses / f"{name}.yaml"
    return shipped("world")[SHIPPED_AS[name]] if name in SHIPPED_AS and not path.exists() else path


def scaled(count, scale):
    return max(round(count * scale), 1)


def some(cases, scale):
    """All the cases at full scale, and the first few at a smaller one."""
    cases = list(cases)
    return cases[: scaled(len(cases), scale)]


def add_houses(parser):
    parser.add_argument("houses", type=Path, nargs="?", default=WORLDS, help="a folder of worlds, in place of ours")


def add_scale(parser):
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the numbers of trips")


def arguments(description, parts, folder="houses"):
    """The folder of inputs, the parts to run, --jobs, and --scale for a shorter or longer run."""
    parser = argparse.ArgumentParser(description=description)
    if folder == "houses":
        add_houses(parser)
    else:
        parser.add_argument(folder, type=Path, help=f"the folder of {folder}")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--jobs", type=int, default=1)
    add_scale(parser)
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def say(*parts):
    print(*parts, flush=True)
