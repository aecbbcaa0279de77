"""The book's cliff and maze, and the learners on Gymnasium's toy problems beside the exact optimum."""

import argparse
import subprocess
import sys

import gymnasium
import numpy as np
from common import add_scale, say, scaled

from robot_ql.envs.learners import GymLearner
from robot_ql.learning.exact import value_iteration
from robot_ql.learning.problem import Outcome, Problem
from robot_ql.learning.settings import Decay, Settings

GAMMA = 0.99
TOYS = [
    ("Taxi", Settings(alpha=1, epsilon=0.1), 4000),
    ("CliffWalking", Settings(alpha=0.5, epsilon=0.1), 500),
    ("FrozenLake", Settings(alpha=Decay(0.5, 100), epsilon=Decay(1, 1000, 0.1)), 6000),
]


def start_value(world, actions):
    """The starts' mean value, by the environment's own transition table, with only these actions in each state."""
    states = [
        [
            [
                Outcome(after, reward, GAMMA * (not ends), chance, ends)
                for chance, after, reward, ends in world.P[state][action]
            ]
            for action in allowed
        ]
        for state, allowed in enumerate(actions)
    ]
    q = value_iteration(Problem.from_outcomes(states, starts=np.flatnonzero(world.initial_state_distrib).tolist())).q
    return world.initial_state_distrib @ q.reshape(len(states), -1).max(axis=1)


def toy(name, settings, episodes):
    env = gymnasium.make(max(each for each in gymnasium.registry if each.startswith(f"{name}-v")))
    world, learner = env.unwrapped, GymLearner(env, settings, gamma=GAMMA)
    learner.train(episodes)
    states = range(world.observation_space.n)
    infos = [{"action_mask": world.action_mask(state)} if hasattr(world, "action_mask") else {} for state in states]
    learned = start_value(world, [[learner.act(state, infos[state])] for state in states])
    best = start_value(world, [range(world.action_space.n) for _ in states])
    say(f"{name}, {episodes} episodes: the policy is worth {learned:.3f}, and the optimum {best:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_scale(parser)
    scale = parser.parse_args().scale
    for problem in ("cliff", "dyna_maze"):
        seeds = max(scaled(30, scale), 2)
        subprocess.run([sys.executable, "-m", "robot_ql", "compare", problem, "--seeds", str(seeds)], check=True)
    for name, settings, episodes in TOYS:
        toy(name, settings, scaled(episodes, scale))
