import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from robot_ql import Pose, load_world
from robot_ql.motion.collision_monitor import CollisionMonitor
from robot_ql.motion.obstacle_layer import ObstacleLayer
from robot_ql.motion.planner import Destination, driving_distance, find_path, segment_lengths, through
from robot_ql.motion.velocity_limiter import VelocityLimiter
from robot_ql.robot.spec import RobotSpec

SIX_ROOMS = load_world("six_rooms").plan


def test_a_path_round_the_outside_takes_no_short_cut_through_the_house():
    outside, door = SIX_ROOMS.rooms.index("F"), SIX_ROOMS.doors[SIX_ROOMS.door_number("B-F", "")]
    path = find_path(SIX_ROOMS, (2, -0.5), outside, through(SIX_ROOMS, door, door.beyond(outside)))
    assert {SIX_ROOMS.rooms[SIX_ROOMS.room_at(*point)] for point in path} == {"F", "B"}
    assert 15 < segment_lengths(path).sum() < 17.5
    assert driving_distance(SIX_ROOMS, outside, door.centre.point, (2, -0.5)) == pytest.approx(15.3, abs=0.6)


@given(st.floats(4.4, 6.6), st.floats(0.4, 2.8))
def test_paths_line_up_with_the_middle_of_the_door(x, y):
    room, door = SIX_ROOMS.rooms.index("D"), SIX_ROOMS.doors[SIX_ROOMS.door_number("B-D", "")]
    path = find_path(SIX_ROOMS, (x, y), room, through(SIX_ROOMS, door, door.beyond(room)))
    assert np.abs(path[np.abs(path[:, 1] - 3.5) < 0.1, 0] - 5.5).max() < 0.13
    assert shapely.LineString(path).distance(SIX_ROOMS.walls) > 0.25


def test_paths_avoid_furniture_and_keep_out_zones(write_world):
    plan = load_world(
        write_world("rooms: {a: [0, 0, 6, 3]}\nobstacles: [[1.5, 0, 2, 2]]\nkeep_out: [[3.5, 1, 4, 3]]")
    ).plan
    line = shapely.LineString(find_path(plan, (0.5, 0.5), 0, Destination((5.5, 2.5), 0.1)))
    assert line.distance(plan.obstacles[0]) > 0.25
    assert line.distance(plan.keep_out[0]) > 0.3


def test_there_is_no_path_through_a_gap_narrower_than_the_robot(write_world):
    plan = load_world(write_world("rooms: {a: [0, 0, 4, 2]}\nobstacles: [[2, 0, 2.2, 1.75]]")).plan
    assert find_path(plan, (1, 1), 0, Destination((3, 1), 0.1)) is None


def test_only_repeated_echoes_that_the_plan_cannot_explain_are_marked():
    sensed, spot = ObstacleLayer(SIX_ROOMS), np.array([(1.6, 2.0)])
    echo, wall, clear = (
        np.array([(1.0, 2.0, heading, metres)]) for heading, metres in ((0, 0.6), (math.pi, 0.95), (0, 2.9))
    )
    assert not any(sensed.observe(wall) for _ in range(10))
    assert [sensed.observe(echo) for _ in range(3)] == [False, False, True]
    assert sensed.crowds(spot, 0.06)
    sensed.observe(clear)
    assert not sensed.crowds(spot, 0.06)


@given(st.lists(st.tuples(st.floats(-2, 2), st.floats(-9, 9)), max_size=40))
def test_wheel_commands_keep_within_speed_and_acceleration(wishes):
    wheels = VelocityLimiter(RobotSpec())
    for speed, turn_rate in wishes:
        before = wheels.speeds
        after = wheels.command(speed, turn_rate, before)
        assert np.abs(after).max() <= 0.3 + 1e-9
        assert np.abs(np.subtract(after, before)).max() <= 0.06 + 1e-9


def test_the_robot_still_steers_where_the_floor_caps_its_wheels():
    wheels, measured = VelocityLimiter(RobotSpec()), (0.0, 0.0)
    for _ in range(30):
        measured = tuple(np.clip(wheels.command(0.25, 0.4, measured), -0.12, 0.12))
    assert measured[0] / measured[1] == pytest.approx((0.25 - 0.036) / (0.25 + 0.036), abs=0.01)


def test_the_safety_stop_holds_through_one_lost_echo_and_ignores_walls_alongside():
    safety = CollisionMonitor(SIX_ROOMS.robot, SIX_ROOMS)
    limits = []
    for sensor, metres in ((3, 0.05), (0, 0.06), (0, math.inf), (0, math.inf)):
        safety.observe(np.array([(sensor, metres, 0)]), np.empty((0, 3)), Pose(2, 2, 0))
        limits.append(safety.speed_limit)
    assert limits == [math.inf, 0, 0, math.inf]
