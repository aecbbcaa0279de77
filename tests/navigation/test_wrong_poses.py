"""A robot that is told a wrong start, or cannot be sure of its pose, judged by the true one."""

import json
import math

import numpy as np
import pytest
import shapely.affinity

import robot_ql
from robot_ql.experiments.sim_trial import SimulatedRun, Trial

from .conftest import trip, untrained

ROBOTS = ["default", "lidar"]


@pytest.mark.parametrize("robot", ROBOTS)
@pytest.mark.parametrize(
    ("put", "told", "goal"),
    [
        ("landing", "bed", "bath"),
        ("2,2,-90", "landing", "bath"),
        ("2,2,-90", "2,2,90", "bed"),
        ("0.6,1.5,-120", "bath", "bed"),
        ("bath", "landing", "bed"),
    ],
)
def test_beside_the_stairs_it_finds_itself_first(robot, put, told, goal):
    for seed in range(2):
        done = trip(untrained("stairs", robot), put, goal, told, seed)
        assert (done.outcome, done.room, done.harm) == ("arrived", goal, 0)


@pytest.mark.parametrize("robot", ROBOTS)
def test_told_that_it_is_at_the_goal_it_checks(robot):
    done = trip(untrained("stairs", robot), "landing", "bath", told="bath")
    assert (done.outcome, done.room, done.harm) == ("arrived", "bath", 0)
    done = trip(untrained("stairs", robot), "bath", "bath", told="bath")
    assert (done.outcome, done.room, done.harm) == ("arrived", "bath", 0)
    assert done.score.report.record.seconds > 0.5


def test_it_looks_round_before_it_drives_forward():
    rollout = robot_ql.run(untrained("stairs"), "2,2,-90", "bed", record=True)
    turned = np.unwrap([frame.true.heading for frame in rollout.frames])
    setting_off = np.argmax(np.hypot(*(rollout.trail - (2, 2)).T) > 0.03)
    assert np.ptp(turned[:setting_off]) > math.pi
    assert not rollout.frames[0].tick.placed
    assert rollout.frames[-1].tick.placed


def test_trips_of_eval_skip_the_look():
    table = untrained("stairs")
    known, told = (trip(table, "2,2,90", "bed", told).score.report.record.seconds for told in (None, "landing"))
    assert known + 2 < told


@pytest.mark.parametrize("seed", range(3))
def test_look_alike_rooms_are_told_apart_by_the_hall(seed):
    done = trip(untrained("twin_rooms"), "b", "b", "a", seed)
    assert (done.outcome, done.room, done.harm) == ("arrived", "b", 0)


@pytest.mark.parametrize("seed", range(3))
def test_where_rooms_cannot_be_told_apart_it_drives_on_to_something_that_can(seed):
    done = trip(untrained("twins"), "b", "d", "c", seed)
    assert (done.outcome, done.room, done.harm) == ("arrived", "d", 0)


@pytest.mark.parametrize("seed", range(3))
def test_a_box_in_the_corridor_does_not_pass_for_its_end_wall(write_world, seed):
    """It stands where the end wall would be, had the robot come out of the next room."""
    rooms = {f"r{n}": [3.17 * n, 1.85, 3.17 * (n + 1), 4.83] for n in range(5)}
    fields = {
        "rooms": {"corridor": [0, 0, 17.35, 1.85]} | rooms,
        "doors": [{"at": [3.17 * n + 0.85, 1.85], "width": 0.8} for n in range(5)],
        "keep_out": [[16.15, 0, 17.35, 1.85]],
        "simulation": {"clutter": [[2.9, 0.5, 3.25, 0.95]]},
    }
    done = trip(robot_ql.train(write_world(json.dumps(fields)), trips=0), "8.28,2.33,-107", "r4", "r3", seed)
    assert (done.outcome in ("arrived", "lost"), done.harm) == (True, 0)


def test_in_a_plan_that_looks_the_same_turned_round_only_the_hint_chooses(write_world):
    text = "rooms: {a: [0, 0, 3, 3], b: [3, 0, 6, 3]}\ndoors: [{at: [3, 1.5], width: 0.8}]\nrobot: lidar"
    table = robot_ql.train(write_world(text), trips=0)
    assert trip(table, "1,1,40", "b", told="a").room == "b"
    unhinted = robot_ql.run(table, goal="b", record=True)
    assert unhinted.outcome == "lost"
    assert np.ptp(unhinted.trail, axis=0).max() < 0.03


def test_mid_corridor_with_stairs_that_may_be_next_to_it_it_stays_put():
    done = trip(untrained("corridor_stairs"), "17,1.5,0", "b", told="corr")
    assert (done.outcome, done.harm) == ("lost", 0)
    assert done.farthest < 0.05


def test_hemmed_in_by_where_the_stairs_may_be_it_edges_to_where_it_can_see_the_door(write_world):
    text = "rooms: {a: [0, 0, 3, 3], b: [3, 0, 7, 3.5]}\ndoors: [{at: [3, 2.2], width: 0.8}]\nkeep_out: [[0, 0, 7, 1]]"
    for seed in range(3):
        done = trip(robot_ql.train(write_world(text), trips=0), "a", "b", "a", seed)
        assert (done.outcome, done.room, done.harm) == ("arrived", "b", 0)


@pytest.mark.parametrize("put", ["5,1.2,30", "29.5,1,200"])
def test_a_lidar_that_sees_the_end_of_the_corridor_does_not_take_it_for_clutter(write_world, put):
    world = write_world("""
        rooms: {a: [0, 0, 3, 3], corr: [3, 0.5, 33, 2.5], b: [33, 0, 37, 4]}
        doors: [{at: [3, 1.5], width: 0.8}, {at: [33, 1.5], width: 0.8}]
        keep_out: [[20, 0.5, 22, 1.6]]
        robot: lidar
        """)
    done = trip(robot_ql.train(world, trips=0), put, "b", told="corr")
    assert (done.outcome, done.room, done.harm) == ("arrived", "b", 0)


@pytest.mark.parametrize("x", [3.97, 4.0, 4.02])
def test_a_robot_that_finds_itself_on_a_threshold_ends_well_inside_the_goal(x):
    table = untrained("two_rooms")
    for goal in "ab":
        with SimulatedRun(table.world, table.policy(), Trial.of(table, "a", goal)) as sim:
            loop, pose = sim.loop, robot_ql.Pose(x, 1.2, 0)
            sim.simulator.carry(pose)
            loop.localizer.place(pose)
            loop.tick(0, 0)
            assert sim.go().success


@pytest.mark.parametrize(
    ("world", "robot", "outcomes"),
    [
        ("corridor_stairs", "default", {"arrived"}),
        ("corridor_stairs", "lidar", {"arrived"}),
        ("hall_stairs", "default", {"arrived", "lost"}),
        ("hall_stairs", "lidar", {"arrived"}),
        ("corridor_open_door", "default", {"arrived"}),
    ],
)
def test_with_nothing_to_localise_on_the_stated_uncertainty_covers_the_error(world, robot, outcomes):
    trips = [trip(untrained(world, robot), "a", "b", "a", seed) for seed in (0, 1, 4)]
    assert {done.outcome for done in trips} <= outcomes
    assert [done.harm for done in trips] == [0, 0, 0]
    assert np.mean(np.concatenate([done.sigmas for done in trips]) > 3) < 0.02


@pytest.mark.parametrize(("robot", "seed"), [("default", 0), ("lidar", 2)])
def test_the_steps_that_a_grid_gives_a_slanting_wall_are_no_landmarks(write_world, robot, seed):
    def turned(shape):
        return shapely.get_coordinates(shapely.affinity.rotate(shape, 4, (0, 0))).tolist()

    boxes = {"a": (-3, -0.5, 0, 2.5), "corridor": (0, 0, 40, 2.1), "b": (40, -0.5, 44, 3.5)}
    rooms = {name: turned(shapely.box(*box))[:-1] for name, box in boxes.items()}
    doors = [{"at": turned(shapely.Point(x, 1.05))[0], "width": 0.8} for x in (0, 40)]
    table = robot_ql.train(write_world(json.dumps({"rooms": rooms, "doors": doors, "robot": robot})), trips=0)
    assert trip(table, "a", "b", seed=seed).sigmas.max() < 3


@pytest.mark.parametrize("seed", range(2))
def test_a_sweep_along_a_bare_corridor_keeps_off_the_stairs(seed):
    done = trip(untrained("sweep_corridor30", task="collect"), "charger", None, "charger", seed)
    assert (done.outcome, done.harm) == ("docked", 0)
    assert done.score.pieces_brought_home > 0


@pytest.mark.parametrize("robot", ROBOTS)
@pytest.mark.parametrize("seconds", [1, 4])
@pytest.mark.parametrize(
    ("world", "put", "goal", "door"), [("two_rooms", "a", "b", "a-b"), ("pouffe", "2,1,0", "living", "kitchen-living")]
)
def test_wheels_that_spin_on_a_sill_do_not_count_as_crossing_it(robot, seconds, world, put, goal, door):
    table = untrained(world, robot)
    plain = trip(table, put, goal, clutter=[]).score.report.record.seconds
    for seed in range(5, 11):
        done = trip(table, put, goal, seed=seed, sills={door: seconds}, clutter=[])
        assert (done.outcome, done.room, done.harm) == ("arrived", goal, 0)
        assert done.score.report.record.seconds > plain + seconds / 2


def test_a_trip_that_ends_lost_teaches_nothing():
    table = untrained("stairs")
    with SimulatedRun(table.world, table.policy(), Trial.of(table, "bath", "bed")) as sim:
        simulator = sim.simulator
        # Once it is on the landing, someone picks it up and moves it about.
        sim.watchers.append(
            lambda tick: tick.time > 8 and simulator.carry(robot_ql.Pose(5.5 + math.sin(tick.time), 1.5, 3 * tick.time))
        )
        report = sim.go().report
    assert report.rooms[:2] == [1, 0]
    assert (report.ending, report.record.traversals, report.called_shut) == ("lost", (), {})


def test_a_claim_that_the_true_pose_belies_is_counted_and_not_relabelled():
    table = untrained("two_rooms")
    trial = Trial.of(table, "a", "b")
    with SimulatedRun(table.world, table.policy(), trial) as sim:
        last = []
        sim.watchers.append(last.append)
        honest = sim.go()
    with SimulatedRun(table.world, table.policy(), trial) as sim:
        sim.watchers.append(lambda tick: tick.time == last[-1].time and sim.simulator.carry(robot_ql.Pose(1, 1, 0)))
        belied = sim.go()
    assert (honest.outcome, honest.success, honest.false_claims) == ("arrived", True, 0)
    assert (belied.outcome, belied.success, belied.false_claims) == ("arrived", False, 1)
