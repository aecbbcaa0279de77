import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from robot_ql.envs.learners import GymLearner
from robot_ql.errors import InputError
from robot_ql.learning.settings import Decay, Settings

GAMMA = 0.99


def newest(name):
    return max(each for each in gymnasium.registry if each.startswith(f"{name}-v"))


def policy_and_best_values(world, learner):
    """The mean value of the starts, worked out from the environment's own transition table."""
    states, actions = world.observation_space.n, world.action_space.n
    rewards, onward = np.zeros((states, actions)), np.zeros((states, actions, states))
    for state, action in np.ndindex(states, actions):
        for chance, next_state, reward, terminated in world.P[state][action]:
            rewards[state, action] += chance * reward
            onward[state, action, next_state] += chance * GAMMA * (not terminated)

    def values_of(policy):
        chosen = np.arange(states), policy
        return np.linalg.solve(np.eye(states) - onward[chosen], rewards[chosen])

    def info(state):
        return {"action_mask": world.action_mask(state)} if hasattr(world, "action_mask") else {}

    learned = best = values_of([learner.act(state, info(state)) for state in range(states)])
    while ((better := values_of((rewards + onward @ best).argmax(axis=1))) > best + 1e-9).any():
        best = better
    return world.initial_state_distrib @ learned, world.initial_state_distrib @ best


@pytest.mark.parametrize(
    ("name", "settings", "episodes"),
    [
        ("Taxi", Settings(alpha=1, epsilon=0.1), 4000),
        ("CliffWalking", Settings(alpha=0.5, epsilon=0.1), 500),
        ("FrozenLake", Settings(alpha=Decay(0.5, 100), epsilon=Decay(1, 1000, 0.1)), 6000),
    ],
)
def test_the_learned_policy_is_within_one_percent_of_the_optimum(name, settings, episodes):
    env = gymnasium.make(newest(name))
    learner = GymLearner(env, settings, gamma=GAMMA)
    assert len(learner.train(episodes).returns) == episodes
    learned, best = policy_and_best_values(env.unwrapped, learner)
    assert learned == pytest.approx(best, rel=0.01)


def greedy_episode(env, learner):
    observation, info = env.reset()
    for steps in range(1, 100):
        observation, reward, terminated, _, info = env.step(learner.act(observation, info))
        if terminated:
            return reward, steps
    return None, steps


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("algorithm", ["q-learning", "sarsa", "double-q", "q-lambda", "dyna-q", "dyna-q+"])
@pytest.mark.parametrize("alpha", [0.1, 1])
def test_undiscounted_ties_and_near_ties_do_not_lead_in_a_circle(algorithm, alpha, seed):
    env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    alpha = min(alpha, 0.3) if algorithm in ("sarsa", "double-q") else alpha  # at 1 they forget the way
    learner = GymLearner(env, Settings(algorithm, alpha=alpha, epsilon=0.3), gamma=1, seed=seed)
    learner.act(0)
    assert learner.train(600).returns.any()
    assert greedy_episode(env, learner)[0] == 1


def test_among_equals_the_shortest_way_is_taken():
    env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    learner = GymLearner(env, Settings(alpha=1, epsilon=1), gamma=1)
    learner.train(2000)
    assert set(learner.values(0).values()) == {1}
    assert greedy_episode(env, learner) == (1, 6)


class StayOrLeave(gymnasium.Env):
    """Action 0 stays and action 1 ends the episode, each for its own pay."""

    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(2)

    def __init__(self, *pay):
        self.pay = pay

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, self.pay[action], action == 1, False, {}


@pytest.mark.parametrize("pay", [(1, 9.9), (0, -0.01), (-1, -11)])
def test_a_circle_that_earns_its_value_is_kept_to(pay):
    learner = GymLearner(StayOrLeave(*pay), Settings(alpha=1, epsilon=1), gamma=0.9)
    learner.train(300)
    assert learner.act(0) == 0


class OneStep(gymnasium.Env):
    """Pays 1 and stays put, and the episode is over one way or the other. Action 6 is masked."""

    observation_space = spaces.Dict({"at": spaces.MultiDiscrete([3, 3])})
    action_space = spaces.Discrete(2, start=5)

    def __init__(self, terminates, **info):
        self.terminates, self.info = terminates, {"action_mask": np.array([1, 0], np.int8), **info}

    def reset(self, *, seed=None, options=None):
        return {"at": np.array([1, 2])}, self.info

    def step(self, action):
        assert action == 5
        return {"at": np.array([1, 2])}, 1, self.terminates, not self.terminates, self.info


@pytest.mark.parametrize(
    ("env", "value"), [(OneStep(True), 1), (OneStep(False), 2), (OneStep(False, discount=0.75), 4)]
)
def test_truncation_bootstraps_and_termination_does_not(env, value):
    learner = GymLearner(env, Settings(alpha=1, epsilon=1), gamma=0.5)
    learner.train(100)
    assert learner.values(*env.reset()) == pytest.approx({5: value})
    with pytest.raises(InputError, match="info"):
        learner.act(env.reset()[0])


def test_tuple_observations_and_a_growing_model_repeat_with_the_seed():
    def learned(seed):
        learner = GymLearner(gymnasium.make("Blackjack-v1"), Settings("prioritized-sweeping"), gamma=1, seed=seed)
        returns = learner.train(3000).returns.tolist()
        assert learner.act((20, 10, 0)) == 0
        return returns

    assert learned(1) == learned(1) != learned(2)


@pytest.mark.parametrize(("name", "space"), [("CartPole-v1", "observation"), ("Pendulum-v1", "action")])
def test_continuous_spaces_are_refused(name, space):
    with pytest.raises(InputError, match=f"{space} space"):
        GymLearner(gymnasium.make(name))
