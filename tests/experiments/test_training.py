import json
import multiprocessing
import os
import signal
from pathlib import Path

import numpy as np
import pytest

import robot_ql
from robot_ql import Recipe

EXPECTED = json.loads((Path(__file__).parents[1] / "textbook/matrices/expected.json").read_text())
USUALLY_SHUT = "simulation: {doors_open: {b-c: 0.1}}"


def assert_same_q(q, expected, tolerance):
    assert q.keys() == expected.keys()
    for state, row in expected.items():
        assert q[state] == pytest.approx(row, abs=tolerance)


def test_driving_gives_the_six_rooms_table():
    table = robot_ql.train("six_rooms", Recipe(goal="F", reward="textbook"))
    assert_same_q(table.q(), EXPECTED["six_rooms"]["q"], 1e-6)
    assert robot_ql.run(table, "C").rooms in (list("CDBF"), list("CDEF"))


def test_driving_gives_the_four_nodes_table():
    table = robot_ql.train("four_rooms", Recipe(goal="3", reward="textbook", stay=False))
    assert_same_q(table.q(), EXPECTED["four_nodes"]["q"], 1e-3)


def test_textbook_values_come_only_from_what_was_driven():
    table = robot_ql.train("six_rooms", Recipe(goal="F", reward="textbook"), trips=0)
    assert np.nanmax(table.values) == 0
    with pytest.raises(robot_ql.InputError, match="has not learned a way"):
        robot_ql.run(table, "C")


def test_it_learns_a_shut_door_says_why_it_detours_and_unlearns_it(ring):
    table = robot_ql.train(ring(USUALLY_SHUT), trips=28)
    assert robot_ql.findings(table).unreliable_doors["b-c"].open_chance < 0.3
    rollout = robot_ql.run(table, "3.75,1.25,0", "d")
    assert rollout.rooms == ["b", "a", "d"]
    assert "b-c is open about" in rollout.remarks[0].reason
    figures = robot_ql.evaluate(table, trips=24, against=["planner", "informed"]).policies
    assert figures["learned"]["mean_seconds"] < 0.97 * figures["planner"]["mean_seconds"]
    assert figures["learned"]["mean_seconds"] < 1.03 * figures["informed"]["mean_seconds"]

    table = robot_ql.resume(table, ring(name="open.yaml"), trips=32)
    assert robot_ql.run(table, "3.75,1.25,0", "d").rooms == ["b", "c", "d"]


def test_it_learns_a_slow_floor(ring):
    table = robot_ql.train(ring("simulation: {slow_floors: [{rect: [2.5, 2.5, 5, 5], speed: 0.3}]}"), trips=12)
    slow = robot_ql.findings(table).slow_rooms
    assert list(slow) == ["c"]
    # Each crossing ends on the next room's good floor.
    assert 2.4 < slow["c"] < 1 / 0.3
    assert robot_ql.run(table, "3.75,1.25,0", "d").rooms == ["b", "a", "d"]


def test_a_failed_trip_cannot_improve_a_mean(ring):
    table = robot_ql.train(ring(), trips=0)
    blind = ring("robot: {imperfections: {outliers: 1}}", "blind.yaml")
    good, bad = (robot_ql.evaluate(table, trips=4, world=world).policies["learned"] for world in (None, blind))
    assert bad["arrived"] < good["arrived"]
    assert bad["mean_seconds"] > good["mean_seconds"]


def test_the_seed_decides_the_result_whatever_the_jobs(ring):
    world = ring(USUALLY_SHUT)
    alone, shared, other = (
        robot_ql.train(world, trips=8, seed=seed, jobs=jobs) for seed, jobs in ((1, 1), (1, 2), (2, 1))
    )
    assert alone.history == shared.history != other.history
    np.testing.assert_array_equal(alone.values, shared.values)
    assert robot_ql.evaluate(alone, trips=6).policies == robot_ql.evaluate(alone, trips=6, jobs=2).policies


def test_ctrl_c_hands_over_what_was_learned(ring):
    def interrupt(done, total):
        if done == 5:
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(robot_ql.TrainingInterrupted) as interruption:
        robot_ql.train(ring(), trips=1000, progress=interrupt)
    assert interruption.value.table.trips == 5
    assert robot_ql.resume(interruption.value.table, trips=3).trips == 8


def test_a_single_hall_is_a_world(write_world):
    table = robot_ql.train(write_world("rooms: {hall: [0, 0, 5, 5]}"))
    assert robot_ql.evaluate(table, trips=2).policies["learned"]["arrived"] == 2


def test_a_killed_worker_process_costs_nothing(ring):
    def kill_the_workers(done, total):
        for child in multiprocessing.active_children() if done == 1 else ():
            os.kill(child.pid, signal.SIGKILL)

    assert (
        robot_ql.train(ring(), trips=8, jobs=2, progress=kill_the_workers).history
        == robot_ql.train(ring(), trips=8).history
    )


def test_python_callers_get_input_errors_too(six_rooms_table):
    table = robot_ql.load_table(six_rooms_table)
    for mistake in (
        lambda: Recipe(reward="joy"),
        lambda: robot_ql.run(table, seed=-1),
        lambda: robot_ql.run(table, (99, 0, 0)),
    ):
        with pytest.raises(robot_ql.InputError):
            mistake()
    assert robot_ql.run(table, (8, 2, 3), "D", shut="C-D").outcome == "unreachable"
