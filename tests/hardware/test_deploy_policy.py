"""`policy=` on the emulated board."""

import math

import pytest

import robot_ql

from .conftest import ROS, assert_arrived_in, on_host
from .test_deploy_failures import assert_at_rest


@pytest.mark.parametrize("board", ["native", ROS])
def test_the_robot_stands_while_a_slow_policy_thinks(table, board):
    rolled = []

    def slow(observation, info):
        before = emulation.simulator.pose, emulation.simulator.time
        emulation.connection.host.sleep(3)
        assert emulation.simulator.time - before[1] > 2.9
        rolled.append(math.dist(before[0].point, emulation.simulator.pose.point))
        assert observation.shape == (20,)
        return {"A": 0, "E": 4}[info["room"]]

    with on_host(board) as emulation:
        result = robot_ql.deploy(table, emulation.connection, "A", "D", policy=slow, observation="vector")
    assert_arrived_in("D", emulation, result)
    assert len(rolled) == 2, "once for each door, and not while warming up"
    assert max(rolled) < 0.015


def test_an_exception_leaves_the_wheels_stopped(emulate, table):
    emulation, poses = emulate(), []

    def broken(observation, info):
        poses.append(emulation.simulator.pose)
        return {"A": 0}[info["room"]]

    with pytest.raises(KeyError, match="E"):
        robot_ql.deploy(table, emulation.port, "A", "C", policy=broken)
    assert_at_rest(emulation)
    assert math.dist(poses[-1].point, emulation.simulator.pose.point) < 0.01


@pytest.mark.parametrize("reward", ["time", "textbook"])
def test_learning_adds_the_trips_and_keeps_to_the_policy(emulate, ring, tmp_path, reward):
    world, path = ring(), tmp_path / "ring.npz"
    robot_ql.save_table(robot_ql.train(world, robot_ql.Recipe(reward=reward), trips=0), path)
    emulation = emulate(world, "a")
    result = robot_ql.deploy(
        path, emulation.port, "a", ["b", "a"], learn=True, policy=lambda _, info: "abcd".index(info["room"])
    )
    assert_arrived_in("a", emulation, result)
    assert result.rooms == ["a", "b", "c", "d", "a"]
    stored = robot_ql.load_table(path)
    assert (stored.real_trips, stored.experience.transitions.sightings[:, 1].tolist()) == (2, [1, 1, 1, 1])


def test_learning_from_a_policy_needs_the_default_algorithm(tmp_path):
    path = tmp_path / "sarsa.npz"
    robot_ql.save_table(robot_ql.train("four_rooms", robot_ql.Recipe(algorithm="sarsa"), trips=0), path)
    with pytest.raises(robot_ql.InputError, match="`learn=True`: a sarsa table"):
        robot_ql.deploy(path, str(tmp_path / "no-port"), "0", "3", learn=True, policy=lambda *_: 0)
