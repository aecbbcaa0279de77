"""The rubbish that lies about on a collect mission."""

from functools import lru_cache

import numpy as np
from scipy import ndimage

from robot_ql.arrays import Floats
from robot_ql.floorplan.grid import RESOLUTION
from robot_ql.floorplan.world import World
from robot_ql.geometry import Point


def scatter_rubbish(world: World, rng: np.random.Generator) -> list[Point]:
    pieces: list[Point] = []
    for name, mean in world.simulation.rubbish.items():
        floor = reachable_floor(world, world.plan.rooms.index(name))
        count = rng.poisson(mean)
        spots = floor[rng.integers(len(floor), size=count)] + rng.uniform(-0.5, 0.5, (count, 2)) * RESOLUTION
        pieces += map(tuple, spots.tolist())
    return pieces


@lru_cache(maxsize=512)
def reachable_floor(world: World, room: int) -> Floats:
    """The centres of a room's bare cells from which the robot could pick something up."""
    plan = world.plan
    window, drivable = plan.main_floor(room)
    within_reach = ndimage.distance_transform_edt(~drivable) * RESOLUTION <= plan.robot.pickup_radius
    bare = within_reach & (plan.room_grid[window] == room) & (plan.clearance[window] > 0)
    covered = np.zeros_like(bare)
    for shape in world.simulation.clutter:
        covered |= plan.grid.inside(shape.outline(), window)
    return plan.grid.points(window, bare & ~covered if (bare & ~covered).any() else bare)
