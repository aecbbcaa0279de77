import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import robot_ql.envs  # noqa: F401
from robot_ql.envs.learners import GymLearner
from robot_ql.learning.settings import Settings

MISSION = """
charger: {at: [0.3, 1.2], facing_deg: 180}
robot: {battery_minutes: 2.5}
simulation: {rubbish: {a: 3, b: 3, c: 3, d: 3}}
"""
A_B, B_C, C_D, A_D, SWEEP, HOME = range(6)


def play(env, actions, seed=0):
    env.reset(seed=seed)
    return [env.step(action) for action in actions]


@pytest.mark.parametrize("observation", ["discrete", "vector"])
def test_the_default_world_passes_check_env(observation):
    check_env(gymnasium.make("robot_ql/Collect-v0", observation=observation, render_mode="rgb_array").unwrapped)


def test_the_physics_passes_check_env(ring):
    with gymnasium.make("robot_ql/Collect-v0", world=ring(MISSION), physics=True, observation="vector") as env:
        check_env(env.unwrapped, skip_render_check=True)


def test_the_model_and_the_physics_agree_on_a_mission(ring):
    used = []
    for physics in (False, True):
        with gymnasium.make(
            "robot_ql/Collect-v0", world=ring(MISSION), physics=physics, render_mode="rgb_array"
        ) as env:
            steps = play(env, [A_B, SWEEP])
            away = env.render()
            *_, (_, _, terminated, truncated, info) = steps = [*steps, env.step(HOME)]
            assert (env.render() != away).any()
        assert (terminated, truncated, info["outcome"], info["room"]) == (True, False, "docked", "a")
        assert info["pieces"] > 0
        used.append(info["pieces"] - sum(step[1] for step in steps))
    assert used[0] == pytest.approx(used[1], rel=0.15)


@pytest.mark.parametrize("physics", [False, True])
def test_a_stranded_robot_forfeits_its_pieces(ring, physics):
    world = ring(MISSION.replace("2.5", "1.1"))
    with gymnasium.make("robot_ql/Collect-v0", world=world, physics=physics, stranded_cost=4) as env:
        first, *_, last = steps = play(env, [SWEEP, A_B, SWEEP], seed=1)
        assert first[1] > 0
        assert (last[2], last[4]["outcome"], last[4]["pieces"]) == (True, "stranded", 0)
        assert sum(step[1] for step in steps) == pytest.approx(-4.3, abs=0.05)
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(HOME)


def test_dawdling_to_the_step_limit_forfeits_them_too(ring):
    env = gymnasium.make("robot_ql/Collect-v0", world=ring(MISSION.replace("2.5", "600")))
    steps = play(env, [SWEEP] * 200)
    assert [step[3] for step in steps] == [False] * 199 + [True]
    assert steps[0][1] > 0
    assert sum(step[1] for step in steps) == pytest.approx(-10, abs=0.1)


def test_the_mask_and_the_observations(ring):
    world = ring(MISSION.replace("{rubbish", "{doors_open: {a-b: 0}, rubbish"))
    discrete, vector = (
        play(gymnasium.make("robot_ql/Collect-v0", world=world, observation=form), [A_B, A_D, SWEEP, SWEEP, A_D])
        for form in ("discrete", "vector")
    )
    masks = [step[4]["action_mask"].nonzero()[0].tolist() for step in discrete]
    assert masks == [[A_D, SWEEP, HOME], [C_D, A_D, SWEEP, HOME], *[[C_D, A_D, HOME]] * 2, [A_D, SWEEP, HOME]]
    assert [step[4]["illegal"] for step in discrete] == [False, False, False, True, False]
    charge = discrete[2][4]["charge"]
    assert discrete[2][0] == (3 * 10 + int(10 * charge)) * 2 + 1
    assert vector[2][0].tolist() == pytest.approx([0, 0, 0, 1, 0, 0, 0, 1, -1, 0, 0, 1, charge])


def test_a_table_learns_to_come_home():
    env = gymnasium.make("robot_ql/Collect-v0")
    learner = GymLearner(env, Settings(alpha=0.05, epsilon=0.2), gamma=1)
    learner.train(6000)
    endings = []
    for seed in range(50):
        observation, info = env.reset(seed=seed)
        while "outcome" not in info:
            observation, *_, info = env.step(learner.act(observation, info))
        endings.append(info)
    assert {info["outcome"] for info in endings} == {"docked"}
    # The charger's own room has two.
    assert sum(info["pieces"] for info in endings) / len(endings) > 4
