"""Doors in bent, round and slanted walls."""

import math

import numpy as np
import pytest
import shapely

import robot_ql

BAY = """
rooms:
  inner: {polygon: [[0, -2], [3.6, -2], [3.9, -1], [4, 0], [3.9, 1], [3.6, 2], [0, 2]]}
  outer: {rect: [3, -2, 7, 2]}
doors: [{at: [4, 0], width: 0.9}]
"""
CORNER = "rooms: {inner: [0, 0, 2, 2], outer: [0, 0, 4, 4]}\ndoors: [{at: [2, 2], width: 0.9}]"
DRAWN_APART = """
rooms:
  inner: {polygon: [[0, 0], [2.6, 0], [3, 1.5], [2.6, 3], [0, 3]]}
  outer: {polygon: [[2.8, 0], [6, 0], [6, 3], [2.8, 3], [3.2, 1.5]]}
doors: [{at: [3.1, 1.5], width: 0.8}]
"""
BENT_ON_THE_FAR_SIDE = """
rooms:
  inner: [0, 0, 3, 3]
  outer: {polygon: [[3.8, 0], [6, 0], [6, 3], [3.8, 3], [3.1, 1.5]]}
doors: [{at: [3, 1.5], width: 0.8}]
"""


def round_room(seed):
    """A regular polygon in a hall. An odd seed puts the door on one of its corners."""
    rng = np.random.default_rng(seed)
    radius, corners = rng.uniform(1.2, 2.5), rng.choice([4, 5, 6, 8, 12, 24, 64])
    angles = rng.uniform(0, math.tau) + np.arange(corners) * math.tau / corners
    outline = (radius * np.column_stack([np.cos(angles), np.sin(angles)])).round(3).tolist()
    at = shapely.LinearRing(outline).interpolate(0 if seed % 2 else rng.random(), normalized=True)
    return f"""
    wall_thickness: {rng.choice([0.02, 0.1, 0.3])}
    rooms: {{inner: {outline}, outer: [-4, -4, 4, 4]}}
    doors: [{{at: [{at.x:.3f}, {at.y:.3f}], width: {rng.choice([0.4, 0.6, 0.9, 1.2])}}}]
    """


@pytest.mark.parametrize(
    "text", [BAY, CORNER, DRAWN_APART, BENT_ON_THE_FAR_SIDE, *map(round_room, range(16))], ids=range(20)
)
def test_the_door_is_as_wide_as_was_asked_and_is_driven_both_ways(write_world, text):
    table = robot_ql.train(write_world(text), trips=0)
    plan, (door,) = table.world.plan, table.world.plan.doors
    way = shapely.LineString([door.centre.ahead(step).point for step in (-0.5, 0.5)])
    assert plan.walls.distance(way) == pytest.approx(door.width / 2, abs=0.02)
    figures = robot_ql.evaluate(table, trips=4).policies["learned"]
    assert (figures["arrived"], figures["collisions"]) == (4, 0)


@pytest.mark.parametrize("text", [BAY, CORNER], ids=["bay", "corner"])
@pytest.mark.parametrize(("start", "goal"), [("inner", "outer"), ("outer", "inner")])
def test_when_it_is_shut_the_robot_stays_on_its_own_side(write_world, text, start, goal):
    rollout = robot_ql.run(robot_ql.train(write_world(text), trips=0), start, goal, shut=["inner-outer"])
    assert (rollout.outcome, rollout.rooms) == ("unreachable", [start])


@pytest.mark.parametrize("text", [BAY, CORNER], ids=["bay", "corner"])
def test_a_table_of_cells_crosses_it_too(write_world, text):
    table = robot_ql.train(write_world(text), robot_ql.Recipe(cells=0.5), trips=0)
    assert robot_ql.evaluate(table, trips=4).policies["learned"]["arrived"] == 4
