import math

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import robot_ql.envs  # noqa: F401

ROOM = {"rooms": {"room": [0, 0, 4, 3]}}


def finish(env, steer, **reset):
    observation, info = env.reset(**reset)
    total, terminated, truncated = 0.0, False, False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, info = env.step(steer(observation))
        total += reward
    return info, total


def towards_the_goal(observation):
    return [max(math.cos(observation[-1]), 0) ** 4, observation[-1]]


@pytest.mark.parametrize("robot", ["default", "lidar"])
def test_it_passes_check_env(robot):
    with gymnasium.make("robot_ql/Drive-v0", robot=robot, render_mode="rgb_array") as env:
        check_env(env.unwrapped)


@pytest.mark.parametrize("robot", ["default", "lidar"])
def test_the_estimated_bearing_leads_to_drawn_goals(robot):
    with gymnasium.make("robot_ql/Drive-v0", world=ROOM, robot=robot) as env:
        for seed in range(3):
            info, total = finish(env, towards_the_goal, seed=seed)
            assert (info["outcome"], total > 10) == ("arrived", True)
            assert math.dist(info["true_pose"][:2], info["goal"]) <= 0.25


def test_the_observation_is_as_worked_by_hand():
    quiet = dict.fromkeys(("range_noise", "outliers", "lidar_noise", "lidar_outliers", "lidar_dropouts"), 0)
    robot = {"sonars": {"angles_deg": [0, -90]}, "lidar": {"model": "ld06", "heading_deg": 70}, "imperfections": quiet}
    with gymnasium.make("robot_ql/Drive-v0", world=ROOM | {"robot": robot}, lidar_beams=4, pose="true") as env:
        observation, _ = env.reset(seed=0, options={"start": "1,1,0", "goal": (2, 2)})
    sonars, lidar = [2.85, 0.85], [2.95, 1.95, 0.95, 0.95]
    assert observation == pytest.approx([*sonars, *lidar, 0, 0, math.sqrt(2), math.pi / 4], abs=0.02)


def test_the_bearing_is_the_robots_own_unless_the_truth_is_asked_for():
    world, bearings = ROOM | {"robot": {"imperfections": {"start_offset_deg": 40}}}, {}
    for pose in ("estimate", "true"):
        with gymnasium.make("robot_ql/Drive-v0", world=world, pose=pose) as env:
            bearings[pose] = abs(np.degrees(env.reset(seed=0, options={"start": "1,1,0", "goal": "3,1"})[0][-1]))
    assert bearings["estimate"] < 15
    assert bearings["true"] == pytest.approx(40, abs=1)


@pytest.mark.parametrize(
    ("more", "outcome", "x"), [({}, "collision", 3.85), ({"keep_out": [[3.5, 0, 4, 3]]}, "keep_out", 3.4)]
)
def test_a_wall_or_a_keep_out_zone_ends_it(more, outcome, x):
    with gymnasium.make("robot_ql/Drive-v0", world=ROOM | more, goal="1,1") as env:
        info, total = finish(env, lambda _: [1, 0], seed=0, options={"start": "3,1.5,0"})
    assert (info["outcome"], info["is_success"], total < -10) == (outcome, False, True)
    assert info["true_pose"][0] == pytest.approx(x, abs=0.04)


def test_a_room_is_reached_by_entering_it():
    with gymnasium.make("robot_ql/Drive-v0", goal=3) as env:
        info, _ = finish(env, towards_the_goal, seed=0, options={"start": "2"})
    assert (info["outcome"], info["true_pose"][0]) == ("arrived", pytest.approx(6, abs=0.1))
