"""Goals that are spots or points, and several goals in a row."""

import math

import numpy as np
import pytest

import robot_ql
from robot_ql import InputError, Pose, Recipe
from robot_ql.geometry import wrap

FLAT = """
rooms: {hall: [0, 0, 2, 6], kitchen: [2, 0, 6, 3], bedroom: [2, 3, 6.6, 6]}
doors: [{at: [2, 1.5], width: 0.8}, {at: [2, 4.5], width: 0.8}, {at: [5.4, 3], width: 0.8}]
obstacles: [{circle: [4, 1.2, 0.4]}]
charger: {at: [0.3, 1], facing_deg: 180}
spots:
  sink: {at: [5.7, 0.3], facing_deg: -90}
  window: {at: [6, 5.5]}
  mat: [1, 5.5, 135]
"""
# From the porch, one door is nearer, but the other comes out nearer the far end of the long room.
TWO_WAYS_IN = """
rooms: {porch: [0, 0, 9, 2], long: [0, 2, 9, 4]}
doors: [{at: [1, 2], width: 0.8, name: near}, {at: [8, 2], width: 0.8, name: far}]
obstacles: [[3, 2, 3.4, 3.4], [5, 2.6, 5.4, 4]]
"""
# The quickest way from one arm of the U to the other is through the room between them.
U_SHAPED = """
rooms: {middle: [2, 2, 4, 9], u: [0, 0, 6, 9]}
doors: [{at: [2, 8], width: 0.8}, {at: [4, 7.6], width: 0.8}]
"""


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    path = tmp_path_factory.mktemp("places") / "flat.yaml"
    path.write_text(FLAT)
    return path


@pytest.fixture(scope="module")
def table(flat):
    return robot_ql.train(flat, trips=6)


def assert_ends_at(rollout, x, y, degrees=None):
    true = rollout.frames[-1].true
    assert (rollout.outcome, rollout.success, rollout.collisions) == ("arrived", True, 0)
    assert math.dist(true.point, (x, y)) < 0.1
    assert degrees is None or abs(wrap(true.heading - math.radians(degrees))) < math.radians(10)


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("sink", (5.7, 0.3, -90)),
        ("window", (6, 5.5)),
        ("mat", (1, 5.5, 135)),
        ("3,4", (3, 4)),
        (" 3.5, 2.2, 200", (3.5, 2.2, 200)),
        ((2.0, 4.5), (2, 4.5)),
        (Pose(1, 3.05, math.pi), (1, 3.05, 180)),
    ],
)
def test_it_stops_at_the_point_and_faces_its_way(table, goal, expected):
    assert_ends_at(robot_ql.run(table, "hall", goal, record=True), *expected)


@pytest.mark.parametrize(
    "recipe", [Recipe(cells=0.5), Recipe(goal="sink", reward="textbook"), Recipe(algorithm="sarsa")]
)
def test_every_kind_of_table_reaches_a_spot(flat, recipe):
    table = robot_ql.train(flat, recipe, trips=8)
    assert_ends_at(robot_ql.run(table, "bedroom", "sink", record=True), 5.7, 0.3, -90)


def test_the_door_is_chosen_for_where_in_the_room_the_goal_lies(write_world):
    table = robot_ql.train(write_world(TWO_WAYS_IN), trips=0)
    doors = {goal: robot_ql.run(table, "2,1,0", goal).remarks[0].action for goal in ("long", "0.6,3.4", "8.4,3.4")}
    assert doors == {"long": "to long by near", "0.6,3.4": "to long by near", "8.4,3.4": "to long by far"}


def test_it_leaves_the_goals_own_room_where_that_is_quicker_and_the_doors_are_open(write_world):
    table = robot_ql.train(write_world(U_SHAPED), trips=0)
    assert robot_ql.run(table, "1,8.2,0", "5,8.4").rooms == ["u", "middle", "u"]
    assert robot_ql.run(table, "1,8.2,0", "1,1").rooms == ["u"]
    assert_ends_at(robot_ql.run(table, "1,8.2,0", "5,8.4", shut=["middle-u"], record=True), 5, 8.4)


def test_several_goals_are_visited_in_order_after_one_look_round(cli, table, tmp_path):
    robot_ql.save_table(table, tmp_path / "t.npz")
    goals = ["sink", "bedroom", "1,5.5,90", "charger", "window"]
    result = cli("run", tmp_path / "t.npz", "--start", "hall", *(f"--goal={goal}" for goal in goals), "--json").json
    assert [(each["goal"], each["outcome"]) for each in result["goals"]] == [
        (goal, "docked" if goal == "charger" else "arrived") for goal in goals
    ]
    assert result["rooms"][:4] == ["hall", "kitchen", "bedroom", "hall"]
    assert result["pose"][:2] == pytest.approx((6, 5.5), abs=0.05)
    doing = [frame.doing for frame in robot_ql.run(table, "hall", goals, record=True).frames]
    assert "finding itself" not in doing[doing.index("to kitchen by hall-kitchen") :]


def test_a_goal_that_fails_ends_the_round(table):
    rollout = robot_ql.run(table, "hall", ["kitchen", "mat"], shut=["hall-kitchen", "kitchen-bedroom"])
    assert (rollout.goal, [report.ending for report in rollout.reports]) == ("kitchen", ["unreachable"])


def test_a_spot_that_something_stands_on_is_not_claimed(write_world):
    table = robot_ql.train(write_world(FLAT + "simulation: {clutter: [{circle: [6, 5.5, 0.3]}]}"), trips=0)
    rollout = robot_ql.run(table, "bedroom", "window")
    assert (rollout.outcome, rollout.false_claims) == ("unreachable", 0)


def test_a_point_that_nothing_in_range_can_fix_is_not_claimed(write_world):
    world = write_world("rooms: {a: [0, 0, 3, 3], long: [3, 0.5, 60, 2.5]}\ndoors: [{at: [3, 1.5], width: 0.8}]")
    rollout = robot_ql.run(robot_ql.train(world, trips=0), "a", "35,1.5", record=True)
    assert (rollout.outcome, rollout.false_claims) == ("lost", 0)
    assert np.hypot(*(rollout.trail[-1] - (35, 1.5))) < 1.5


def test_a_spot_may_be_the_start(table):
    assert robot_ql.run(table, "mat", "hall", record=True).frames[0].true == pytest.approx((1, 5.5, 2.356), abs=0.1)


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ("sinc", "Did you mean 'sink'"),
        ("4,1.2", "too near"),
        ("9,9", "in no room"),
        ("1,2,3,4", "not a room, a spot"),
        ("1,2,nan", "no heading"),
        (["sink", "attic"], "'attic'"),
    ],
)
def test_a_bad_goal_is_refused_before_the_robot_moves(table, goal, words):
    with pytest.raises(InputError, match=words):
        robot_ql.run(table, "hall", goal, on_remark=pytest.fail)
