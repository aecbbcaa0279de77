"""Whole trips in PyBullet, on the robot's own sensors."""

import json
import math

import numpy as np
import pytest
import shapely

import robot_ql
from robot_ql import Pose, Recipe
from robot_ql.experiments.sim_trial import SimulatedRun, Trial

from .conftest import trip


def untrained(world):
    return robot_ql.train(world, trips=0)


def test_random_trips_arrive_untouched_and_well_localised(six_rooms_table):
    figures = robot_ql.evaluate(robot_ql.load_table(six_rooms_table), trips=25).policies["learned"]
    assert (figures["arrived"], figures["collisions"]) == (25, 0)
    assert 0.005 < figures["position_error_p95"] < 0.06


def test_cells_are_driven_by_the_same_motion_layer():
    table = robot_ql.train("four_rooms", Recipe(cells=0.5), trips=4)
    assert len(table.graph.places) == 54 * 4
    figures = robot_ql.evaluate(table, trips=8).policies["learned"]
    assert (figures["arrived"], figures["collisions"]) == (8, 0)


@pytest.mark.parametrize("size", [0.3, 0.8, 1.1, 2.5])
def test_cells_of_any_size_keep_every_door(ring, size):
    table = robot_ql.train(ring(), Recipe(cells=size), trips=0)
    assert set(table.graph.moves["door"]) >= {0, 1, 2, 3}
    figures = robot_ql.evaluate(table, trips=4).policies["learned"]
    assert (figures["arrived"], figures["collisions"]) == (4, 0)


def test_motion_keeps_its_limits_and_does_not_pause_at_doors(six_rooms_table, tmp_path):
    robot_ql.run(robot_ql.load_table(six_rooms_table), "C", "A", trace=tmp_path / "trace.jsonl")
    lines = [json.loads(line) for line in (tmp_path / "trace.jsonl").read_text().splitlines()]
    set_off = next(number for number, line in enumerate(lines) if line["room"] == "D") - 10
    rims = np.array([line["wheels"] for line in lines]) * 0.035
    assert np.abs(rims).max() <= 0.3001
    assert np.abs(np.diff(rims, axis=0)).max() <= 0.0601
    assert rims[set_off:-8].mean(axis=1).min() > 0.08
    assert rims[-1].tolist() == [0, 0]
    rooms = [line["room"] for line in lines]
    assert [room for room, before in zip(rooms, [None, *rooms], strict=False) if room != before] == list("CDEA")
    assert 3.65 < lines[-1]["true"][1] < 4


def test_the_robot_keeps_out_of_a_zone_that_it_cannot_see(ring):
    table = untrained(ring("keep_out: [[1.6, 0.6, 1.9, 1.6]]"))
    rollout = robot_ql.run(table, "0.6,1,0", "b", record=True)
    assert rollout.outcome == "arrived"
    assert shapely.LineString(rollout.trail).distance(table.world.plan.keep_out[0]) > 0.15


@pytest.mark.parametrize("seed", range(3))
def test_it_steers_round_clutter_that_is_not_on_its_map(ring, seed):
    rollout = robot_ql.run(
        untrained(ring("simulation: {clutter: [[1.3, 0.6, 1.6, 0.9]]}")), "0.4,0.8,0", "b", seed=seed
    )
    assert (rollout.outcome, rollout.rooms, rollout.collisions) == ("arrived", ["a", "b"], 0)


def test_it_backs_off_from_something_that_only_the_bumper_finds(ring):
    diamond = "[[1.2, 0.8], [1.4, 0.6], [1.6, 0.8], [1.4, 1.0]]"
    world = ring(f"robot: {{sonars: {{max_incidence_deg: 30}}}}\nsimulation: {{clutter: [{diamond}]}}")
    done = trip(untrained(world), "0.4,0.8,0", "b")
    assert done.outcome == "arrived"
    assert 1 <= done.score.collisions <= 3


def test_a_shut_door_is_seen_and_gone_round_without_a_touch(ring):
    rollout = robot_ql.run(untrained(ring()), "1.2,1,0", "b", shut=["a-b"])
    assert (rollout.outcome, rollout.rooms, rollout.collisions) == ("arrived", ["a", "d", "c", "b"], 0)
    assert rollout.remarks[1].reason == "found a-b shut"


@pytest.mark.parametrize("recipe", [Recipe(), Recipe(cells=0.5), Recipe(goal="b", reward="textbook")])
def test_with_every_door_to_the_goal_shut_it_says_unreachable(ring, recipe):
    table = robot_ql.train(ring(), recipe, trips=12 if recipe.goal else 0)
    rollout = robot_ql.run(table, "a", "b", shut=["a-b", "b-c"])
    assert (rollout.outcome, rollout.collisions) == ("unreachable", 0)
    assert rollout.seconds < 240


def test_a_robot_penned_in_gives_up_in_bounded_time(ring):
    pen = "[[0.7, 0.7, 1.8, 0.8], [0.7, 1.7, 1.8, 1.8], [0.7, 0.7, 0.8, 1.8], [1.7, 0.7, 1.8, 1.8]]"
    rollout = robot_ql.run(untrained(ring(f"simulation: {{clutter: {pen}}}")), "a", "c")
    assert rollout.outcome in ("unreachable", "stuck", "lost")
    assert rollout.seconds < 300


def test_the_other_of_two_doors_between_the_same_rooms_is_used(write_world):
    world = write_world(
        "rooms: {a: [0, 0, 3, 3], b: [3, 0, 6, 3]}\ndoors: [{at: [3, 1], width: 0.7}, {at: [3, 2.4], width: 0.7}]"
    )
    for recipe in (Recipe(), Recipe(goal="b", reward="textbook")):
        assert robot_ql.run(robot_ql.train(world, recipe, trips=4), "a", "b", shut=["a-b"]).outcome == "arrived"


def test_carried_to_another_room_it_recovers_or_says_lost():
    table = untrained("house")
    plan, outcomes = table.world.plan, []
    for seed, room in enumerate(["r5", "r9", "r7", "r12", "r6", "r10"]):
        with SimulatedRun(table.world, table.policy(), Trial.of(table, "r1", "r4", seed)) as sim:
            elsewhere = Pose(*plan.start_pose(room).point, seed)
            sim.watchers.append(lambda tick, to=elsewhere, o=sim: math.isclose(tick.time, 6) and o.simulator.carry(to))
            score = sim.go()
        outcomes.append("recovered" if score.success else score.report.ending.value)
    assert set(outcomes) <= {"recovered", "lost"}
    assert outcomes.count("recovered") >= 3


def test_carried_into_a_smaller_room_it_does_not_take_the_walls_for_shut_doors(write_world):
    table = untrained(
        write_world("""
        rooms: {a: [0, 0, 3.2, 4], b: [3.2, 0, 8, 2.5], c: [3.2, 2.5, 5.7, 4], cell: [5.7, 2.5, 8, 4.8]}
        doors: [{at: [3.2, 1.8], width: 0.8}, {at: [4, 2.5], width: 0.8}, {at: [5.7, 3.3], width: 0.7}]
        """)
    )
    for seed in range(3):
        with SimulatedRun(table.world, table.policy(), Trial.of(table, "a", "b", seed)) as sim:
            sim.simulator.carry(Pose(6.5, 3.7, 0))
            assert sim.go().outcome in ("arrived", "lost")


def test_the_harsh_robot_arrives():
    world = robot_ql.load_world("house").with_robot(robot_ql.load_robot("harsh"))
    assert robot_ql.evaluate(untrained(world), trips=10).policies["learned"]["arrived"] == 10


def test_the_slowest_floor_is_not_mistaken_for_being_stuck(ring):
    rollout = robot_ql.run(
        untrained(ring("simulation: {slow_floors: [{rect: [0, 0, 5, 5], speed: 0.1}]}")),
        "1.5,0.8,180",
        "b",
        record=True,
    )
    assert (rollout.outcome, rollout.rooms) == ("arrived", ["a", "b"])
    assert min(sum(frame.tick.wheels) for frame in rollout.frames) > -1


@pytest.mark.parametrize(
    "robot", ["{top_speed: 1}", "{top_speed: 1, acceleration: 0.3}", "{top_speed: 0.5, acceleration: 0.1}"]
)
def test_a_fast_or_sluggish_robot_brakes_for_bends_and_keep_out_zones(write_world, robot):
    table = untrained(
        write_world(f"""
        rooms: {{a: [0, 0, 6, 4], b: [6, 0, 9, 4]}}
        doors: [{{at: [6, 0.7], width: 0.9}}]
        keep_out: [[3, 0, 4, 3], [7, 0, 9, 1.4]]
        robot: {robot}
        """)
    )
    rollout = robot_ql.run(table, "a", "b", record=True)
    assert (rollout.outcome, rollout.collisions) == ("arrived", 0)
    assert shapely.distance(shapely.LineString(rollout.trail), table.world.plan.keep_out).min() > 0.12
    assert rollout.seconds - rollout.remarks[0].time < 30


def test_in_a_hall_wider_than_its_sensors_reach_it_keeps_to_the_sides_or_says_lost(write_world):
    hall = (
        "rooms: {a: [0, 0, 20, 14], b: [20, 0, 24, 14]}\ndoors: [{at: [20, 7], width: 0.9}]\nkeep_out: [[13, 4, 15, 7]]"
    )
    table = untrained(write_world(hall))
    assert robot_ql.run(table, "2,7,0", "b", seed=3).outcome == "arrived"
    for seed in range(2):
        score = robot_ql.run(table, "9,7,0", "b", seed=seed).scores[0]
        assert score.success or score.report.ending == "lost"
        assert score.keep_out_entries == 0


def test_a_room_that_a_zone_divides_is_entered_on_its_main_side(write_world):
    table = untrained(
        write_world("""
        rooms: {a: [0, 0, 3, 3], b: [3, 0, 9, 3], c: [0, 3, 9, 5]}
        doors: [{at: [3, 1.5], width: 0.9}, {at: [1, 3], width: 0.9}, {at: [8, 3], width: 0.9}]
        keep_out: [[4.2, 0, 5, 3]]
        charger: {at: [8.7, 1], facing_deg: 0}
        """)
    )
    rollout = robot_ql.run(table, "a", "charger")
    assert (rollout.outcome, rollout.rooms) == ("docked", ["a", "c", "b"])


def test_a_dock_that_faces_the_wrong_way_is_named(ring):
    with pytest.raises(robot_ql.InputError, match="facing_deg"):
        robot_ql.run(untrained(ring("charger: {at: [0.3, 1.2], facing_deg: 0}")), "b", "charger")


def test_a_larger_robot_is_built_from_its_file(ring):
    robot = "robot: {diameter: 0.34, track: 0.28, wheel_radius: 0.05, mass: 4, top_speed: 0.45, counts_per_turn: 400}"
    figures = robot_ql.evaluate(untrained(ring(robot)), trips=6).policies["learned"]
    assert (figures["arrived"], figures["collisions"]) == (6, 0)


def test_any_table_can_end_on_the_charger_and_start_from_it(ring):
    table = untrained(ring("charger: {at: [0.3, 1.2], facing_deg: 180}"))
    there, back = robot_ql.run(table, "charger", "c"), robot_ql.run(table, "c", "charger")
    assert (there.outcome, back.outcome, there.collisions + back.collisions) == ("arrived", "docked", 0)


def test_a_dock_that_never_charges_is_not_called_docked(ring):
    table = untrained(ring("charger: {at: [0.3, 1.2], facing_deg: 180}"))
    with SimulatedRun(table.world, table.policy(), Trial.of(table, "a", "charger")) as sim:
        sim.simulator.charging = lambda: False
        report = sim.go().report
    assert (report.ending, report.docking_tries) == ("stuck", [0])
    assert report.record.seconds < 120
