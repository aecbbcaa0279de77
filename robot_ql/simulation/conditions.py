"""The world's `simulation` section on the grid. For the simulator and for scoring, never for the robot."""

from functools import lru_cache

import numpy as np
import shapely

from robot_ql.arrays import Floats
from robot_ql.floorplan.grid import Grid
from robot_ql.floorplan.world import World
from robot_ql.geometry import Point


def open_chances(world: World) -> Floats:
    return np.array([world.simulation.doors_open.get(door.name, 1.0) for door in world.plan.doors])


def draw_shut_doors(world: World, rng: np.random.Generator) -> frozenset[int]:
    chances = open_chances(world)
    return frozenset(np.flatnonzero(rng.random(len(chances)) >= chances).tolist())


def passable(world: World, number: int, position: Point) -> bool:
    """Whether the clutter leaves a way, as wide as a door must be, from a position through an open door of its room."""
    plan, door = world.plan, world.plan.doors[number]
    room = min(door.rooms, key=lambda each: plan.floors[each].distance(shapely.Point(position)))
    half_width, beyond = plan.robot.narrowest_door / 2, door.facing(door.beyond(room))
    doorway = door.outline(door.depth + 6 * half_width)
    solids = [plan.walls, *plan.obstacles, *plan.keep_out, *(shape.outline() for shape in world.simulation.clutter)]
    floor = shapely.union(plan.floors[room], doorway).difference(shapely.union_all(solids))
    parts = shapely.get_parts(floor.buffer(-half_width + 1e-3))
    reached = shapely.intersection(parts[shapely.dwithin(parts, shapely.Point(position), half_width)], doorway)
    return any(
        beyond.offset_of(*corner)[0] > door.depth / 2 + half_width for corner in shapely.get_coordinates(reached)
    )


@lru_cache(maxsize=2)
def floor_speeds(world: World, grid: Grid | None = None, shift: Point = (0.0, 0.0)) -> Floats:
    """For each cell of the world's grid, or of one that is `shift` off it, the share of top speed that wheels reach."""
    grid = grid or world.plan.grid
    speeds = np.ones(grid.shape, dtype=np.float32)
    for floor in world.simulation.slow_floors:
        outline = shapely.transform(floor.outline(), lambda points: points - shift)
        window = grid.window(outline.bounds)
        inside = grid.inside(outline, window)
        speeds[window][inside] = np.minimum(speeds[window][inside], floor.speed)
    return speeds
