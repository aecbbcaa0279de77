import math

import numpy as np
import pytest

import robot_ql
from robot_ql import Pose
from robot_ql.experiments.sim_trial import SimulatedRun, Trial
from robot_ql.localization.hint import Hint
from robot_ql.navigation.behaviors.localize import find_itself
from robot_ql.simulation.robot import SimulatedRobot
from robot_ql.simulation.simulator import Simulator

OFF_CENTRE = "robot: {sonars: none, bumper: false, lidar: {model: %s, x: -0.04, y: 0.03, heading_deg: 135}}\n"


def with_lidar(name):
    return robot_ql.load_world(name).with_robot(robot_ql.load_robot("lidar"))


@pytest.mark.parametrize("model", ["LD06", "rplidar-a1"])
def test_a_lidar_alone_finds_clutter_and_a_shut_door(ring, model):
    table = robot_ql.train(ring(OFF_CENTRE % model + "simulation: {clutter: [[1.3, 0.6, 1.6, 0.9]]}"), trips=0)
    rollout = robot_ql.run(table, "0.4,0.8,0", "b", shut=["a-b"], record=True)
    assert (rollout.outcome, rollout.rooms, rollout.collisions) == ("arrived", ["a", "d", "c", "b"], 0)
    assert max(math.dist(frame.tick.estimate.point, frame.true.point) for frame in rollout.frames[20:]) < 0.06


def test_a_scan_taken_while_turning_is_smeared(write_world):
    world = robot_ql.load_world(write_world("rooms: {a: [-9, -9, 1.05, 9]}\nrobot: {lidar: {model: rplidar-a1}}"))
    with Simulator(world, Pose(0, 0, 0), np.random.default_rng(0)) as simulator:
        robot = SimulatedRobot(simulator)
        angles, metres, times = np.concatenate([robot.step(-5, 5).scan for _ in range(10)][-2:]).T
        heading, turn_rate = simulator.pose.heading, 5 * 0.035 / 0.09
    near = metres < 2

    def off_the_wall(headings):
        return np.quantile(np.abs(metres[near] * np.cos((headings + angles)[near]) - 1), 0.8)

    assert off_the_wall(heading - turn_rate * (times[-1] - times)) < 0.025
    assert off_the_wall(heading) > 0.05


def test_it_finds_itself_with_no_hint():
    table = robot_ql.train(with_lidar("flat"), trips=0)
    for room in (0, 5, 6):
        trial = Trial.of(table, table.world.plan.start_spot(room).ahead(0.3, -0.2, room), "r4", room)
        with SimulatedRun(table.world, table.policy(), trial, hint=Hint()) as sim:
            find_itself(sim.loop, Hint())
            assert sim.loop.visited[0] == room
            assert math.dist(sim.loop.pose.point, sim.simulator.pose.point) < 0.08


def test_it_does_not_set_off_in_a_house_that_looks_the_same_both_ways(write_world):
    world = write_world("rooms: {a: [0, 0, 3, 3], b: [3, 0, 6, 3]}\ndoors: [{at: [3, 1.5], width: 0.8}]\nrobot: lidar")
    rollout = robot_ql.run(robot_ql.train(world, trips=0), goal="b", record=True)
    assert rollout.outcome == "lost"
    assert np.ptp(rollout.trail, axis=0).max() < 0.001


def test_a_table_drives_another_robot_only_if_it_fits_and_can_see(cli, six_rooms_table, write_world):
    assert cli("run", six_rooms_table, "--robot", "lidar", "--start", "C", "--goal", "D").status == 0
    assert "too narrow" in cli("run", six_rooms_table, "--robot", write_world("diameter: 0.7")).err
    assert "no range sensor" in cli("run", six_rooms_table, "--robot", write_world("sonars: none")).err
