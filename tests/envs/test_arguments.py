"""What all of the environments take, and what they refuse."""

import gymnasium
import numpy as np
import pytest

import robot_ql
import robot_ql.envs
from robot_ql.envs.collect import CollectEnv
from robot_ql.envs.drive import DriveEnv
from robot_ql.envs.rooms import RoomsEnv

WORLD = {
    "rooms": {"a": [0, 0, 2, 2], "b": [2, 0, 4, 2]},
    "doors": [{"at": (2, 1), "width": 0.8}],
    "charger": {"at": [0.3, 1], "facing_deg": 180},
}
every_environment = pytest.mark.parametrize("kind", [RoomsEnv, CollectEnv, DriveEnv])


@pytest.mark.parametrize("name", ["Rooms", "Collect", "Drive"])
def test_a_robot_is_a_file_a_name_or_loaded(name, write_world):
    file = write_world("top_speed: 0.15", "slow.yaml")
    robots = [
        gymnasium.make(f"robot_ql/{name}-v0", world=WORLD, robot=robot).unwrapped.world.robot
        for robot in (file, robot_ql.load_robot(file), "lidar")
    ]
    assert [(robot.top_speed, bool(robot.lidar)) for robot in robots] == [(0.15, False), (0.15, False), (0.3, True)]


@every_environment
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"render_mode": "rgb"}, "`render_mode=`.*rgb_array"),
        ({"robot": "lidr"}, "Did you mean 'lidar'"),
        ({"robot": 3}, "`robot=`"),
        ({"world": None}, "`world=`"),
    ],
)
def test_a_bad_argument_of_any(kind, arguments, words):
    with pytest.raises(robot_ql.InputError, match=words):
        kind(**{"world": WORLD} | arguments)


@pytest.mark.parametrize(
    ("kind", "arguments", "words"),
    [
        (RoomsEnv, {"observation": "vectr"}, "Did you mean 'vector'"),
        (RoomsEnv, {"physics": "no"}, "`physics=`"),
        (RoomsEnv, {"goal": 7}, "`goal=`"),
        (CollectEnv, {"observation": None}, "`observation=`"),
        (CollectEnv, {"stranded_cost": -1}, "`stranded_cost=`"),
        (CollectEnv, {"world": "four_rooms"}, "has no charger"),
        (DriveEnv, {"pose": "odometry"}, "`pose=`"),
        (DriveEnv, {"lidar_beams": 0}, "`lidar_beams=`"),
        (DriveEnv, {"goal": "9,9"}, "in no room"),
        (DriveEnv, {"world": WORLD | {"robot": {"sonars": "none"}}}, "no range sensor"),
    ],
)
def test_a_bad_argument_of_one(kind, arguments, words):
    with pytest.raises(robot_ql.InputError, match=words):
        kind(**{"world": WORLD} | arguments)


@every_environment
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"options": {"strat": "a"}}, "`options=`.*'strat'"),
        ({"options": ["start"]}, "Give a dict"),
        ({"options": {"start": "b", "goal": "b"}}, "start"),
        ({"seed": -1}, "`seed=`"),
    ],
)
def test_a_bad_reset(kind, arguments, words):
    with pytest.raises(robot_ql.InputError, match=words):
        kind(WORLD).reset(**arguments)


@every_environment
def test_a_bad_action(kind):
    with kind(WORLD) as env:
        env.reset(seed=0)
        for action in ("a-b", 0.5, None, True, [0, 1, 1], np.array([0.0]), (np.nan, 0)):
            with pytest.raises(robot_ql.InputError, match="The action is"):
                env.step(action)


def test_a_world_file_cannot_take_an_environments_id(ring):
    with pytest.raises(robot_ql.InputError, match="robot_ql/Drive-v0"):
        robot_ql.envs.register_world(ring(name="Drive.yaml"))
