"""Doorways that are partly blocked, and floors that are slow, as in any home."""

import pytest

import robot_ql
from robot_ql.floorplan.world_file import Shape

from .conftest import trip, untrained

ROBOTS = ["default", "lidar", "harsh"]


def leaf(gap):
    """A door that stands ajar in two_rooms' 0.8 m doorway."""
    return [Shape(rect=(3.98, 0.8, 4.02, 1.6 - gap))]


@pytest.mark.parametrize("robot", ROBOTS)
def test_a_pouffe_in_a_wide_opening_is_gone_round(robot):
    for seed in range(3):
        done = trip(untrained("pouffe", robot), "kitchen", "living", seed=seed)
        assert (done.outcome, done.room, done.score.false_claims) == ("arrived", "living", 0)


@pytest.mark.parametrize("robot", ROBOTS)
@pytest.mark.parametrize("gap", [0.55, 0.42])
def test_a_door_ajar_is_driven_if_its_gap_would_do_as_a_door(robot, gap):
    for seed in range(3):
        done = trip(untrained("two_rooms", robot), "a", "b", seed=seed, clutter=leaf(gap))
        assert (done.outcome, done.room, done.score.false_claims) == ("arrived", "b", 0)


@pytest.mark.parametrize("robot", ROBOTS)
def test_a_door_that_is_only_a_crack_open_is_shut(robot):
    done = trip(untrained("two_rooms", robot), "a", "b", clutter=leaf(0.15))
    assert (done.outcome, done.room, done.score.false_claims) == ("unreachable", "a", 0)
    assert done.score.report.record.seconds < 90


def test_a_slow_robot_on_the_slowest_floor_arrives():
    for seed, (put, goal) in enumerate([("hall", "bed"), ("kitchen", "bed"), ("bed", "hall"), ("hall", "kitchen")]):
        done = trip(untrained("slow_floor"), put, goal, seed=seed)
        assert (done.outcome, done.room, done.harm) == ("arrived", goal, 0)


@pytest.mark.parametrize("inner", ["[3, 1.1, 3.8, 1.9]", "[[3, 1], [3.5, 1], [5, 1.3], [5, 1.8], [3.5, 2], [3, 2]]"])
def test_it_arrives_in_a_cupboard_and_in_a_room_that_is_widest_at_its_door(write_world, inner):
    world = write_world(f"rooms: {{a: [0, 0, 3, 3], b: {inner}}}\ndoors: [{{at: [3, 1.5], width: 0.6}}]")
    for seed in range(6):
        done = trip(robot_ql.train(world, trips=0), "a", "b", seed=seed)
        assert (done.outcome, done.room, done.harm) == ("arrived", "b", 0)
