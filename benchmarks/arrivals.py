"""Arrivals, collisions and position error on houses that are as their plans say."""

from common import arguments, say, scaled, world_path

import robot_ql
from robot_ql import Recipe


def main():
    options = arguments(__doc__, ["six_rooms", "plain_7", "cells"])
    cases = {
        "six_rooms": ("six_rooms", Recipe(), 1000),
        "plain_7": (world_path(options.houses, "plain_7"), Recipe(), 1000),
        "cells": ("six_rooms", Recipe(cells=0.5), 100),
    }
    for name in options.only:
        world, recipe, trips = cases[name]
        table = robot_ql.train(world, recipe, seed=options.seed, jobs=options.jobs)
        result = robot_ql.evaluate(table, trips=scaled(trips, options.scale), seed=options.seed, jobs=options.jobs)
        figures = result.policies["learned"]
        say(
            f"{name}: {figures['arrived']} of {result.trips} arrived, {figures['collisions']} collisions, "
            f"position error {100 * figures['position_error_p95']:.1f} cm at the 95th percentile"
        )


if __name__ == "__main__":
    main()
