"""The building in PyBullet: a floor, and outlines from the plan raised into solids."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely

from robot_ql.arrays import Floats
from robot_ql.floorplan.doors import Door
from robot_ql.floorplan.world import World
from robot_ql.simulation.client import Client

Colour = tuple[float, float, float, float]
_WALL: Colour = (0.35, 0.38, 0.44, 1)
_FURNITURE: Colour = (0.62, 0.55, 0.47, 1)
_CLUTTER: Colour = (0.95, 0.6, 0.2, 1)
_DOOR: Colour = (0.8, 0.2, 0.2, 1)
_DOCK: Colour = (0.15, 0.65, 0.35, 1)
_DOOR_THICKNESS = 0.04
# One mesh costs the same for any number of walls, but PyBullet refuses a very large one.
_TRIANGLES_IN_A_MESH = 20_000

Mesh = tuple[list[list[float]], list[int]]


@dataclass(frozen=True)
class Scene:
    """The PyBullet bodies that the simulator must tell apart."""

    floor: int
    dock: frozenset[int]
    height: float


def build_scene(client: Client, world: World) -> Scene:
    plan = world.plan
    floor = client.createMultiBody(0, client.createCollisionShape(client.GEOM_PLANE), useMaximalCoordinates=True)
    client.changeDynamics(floor, -1, lateralFriction=1.0)
    if client.gui:
        client.changeVisualShape(floor, -1, rgbaColor=(1, 1, 1, 0))
    height = max(0.4, 3 * plan.robot.wheel_radius + 0.1)
    add_solid(client, plan.walls, height, _WALL)
    add_solid(client, shapely.union_all(plan.obstacles), 0.8 * height, _FURNITURE)
    add_solid(client, clutter_of(world), 0.7 * height, _CLUTTER)
    return Scene(floor, frozenset(add_solid(client, plan.dock, 0.7 * height, _DOCK)), height)


def add_doors(client: Client, scene: Scene, doors: Iterable[Door]) -> list[int]:
    leaves = shapely.union_all([door_leaf(door) for door in doors])
    return add_solid(client, leaves, 1.05 * scene.height, _DOOR)


def door_leaf(door: Door) -> shapely.Polygon:
    return door.outline(_DOOR_THICKNESS, extra_width=0.1)


@lru_cache(maxsize=2)
def clutter_of(world: World) -> shapely.Geometry:
    return shapely.union_all([shape.outline() for shape in world.simulation.clutter])


def add_solid(
    client: Client, outline: shapely.Geometry, height: float, colour: Colour, collides: bool = True
) -> list[int]:
    bodies = []
    for vertices, indices in _extrude(outline, height, capped=client.gui):
        mesh = {"vertices": vertices, "indices": indices}
        shape = client.createCollisionShape(client.GEOM_MESH, **mesh) if collides else -1
        look = -1
        if client.gui:
            up = [[0, 0, 1]] * len(vertices)
            look = client.createVisualShape(
                client.GEOM_MESH, rgbaColor=colour, normals=up, specularColor=(0, 0, 0), **mesh
            )
        bodies.append(client.createMultiBody(0, shape, look, useMaximalCoordinates=True))
    return bodies


def edges_of(outline: shapely.Geometry) -> Floats:
    """Indexed by edge, its start or end, and x or y. The solid is on each edge's left."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(outline)))
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    starts = np.flatnonzero(ring[:-1] == ring[1:])
    return np.stack([corners[starts], corners[starts + 1]], axis=1)


@lru_cache(maxsize=32)
def _extrude(outline: shapely.Geometry, height: float, capped: bool) -> list[Mesh]:
    if outline.is_empty:
        return []
    edges = edges_of(outline)
    low, high = (np.concatenate([edges, np.full((len(edges), 2, 1), z)], axis=2) for z in (0.0, height))
    triangles = [np.stack([low[:, 0], low[:, 1], high[:, 1]], 1), np.stack([low[:, 0], high[:, 1], high[:, 0]], 1)]
    if capped:
        tops = shapely.orient_polygons(shapely.get_parts(shapely.constrained_delaunay_triangles(outline)))
        flat = shapely.get_coordinates(tops).reshape(-1, 4, 2)[:, :3]
        triangles.append(np.concatenate([flat, np.full((len(flat), 3, 1), height)], axis=2))
    vertices = np.concatenate(triangles).reshape(-1, 3)
    chunks = np.split(vertices, range(3 * _TRIANGLES_IN_A_MESH, len(vertices), 3 * _TRIANGLES_IN_A_MESH))
    return [(chunk.tolist(), list(range(len(chunk)))) for chunk in chunks]
