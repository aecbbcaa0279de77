"""Train MaskablePPO on Rooms-v0, score it beside the planner and the table, and deploy it to the emulated board.

It needs the `peers` extra.
"""

import argparse
import time

import gymnasium
import numpy as np
import torch
from common import add_scale, say, scaled
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

import robot_ql
import robot_ql.envs
from robot_ql.experiments.evaluation import draw_trials

ENVIRONMENTS, SECONDS_A_UNIT = 16, 30


def train_network(world, steps, seed):
    def environment():
        env = gymnasium.make("robot_ql/Rooms-v0", world=world, observation="vector")
        return gymnasium.wrappers.TransformReward(env, lambda reward: reward / SECONDS_A_UNIT)

    model = MaskablePPO(
        "MlpPolicy",
        make_vec_env(environment, ENVIRONMENTS, seed),
        learning_rate=lambda left: 2e-3 * left,
        n_steps=256,
        batch_size=512,
        n_epochs=6,
        gamma=1.0,
        ent_coef=0.02,
        seed=seed,
    )
    began = time.process_time()
    model.learn(steps)
    say(f"MaskablePPO: {model.num_timesteps:,} steps in {time.process_time() - began:.0f} s of one core")

    def policy(observation, info):
        return model.predict(observation, action_masks=info["action_mask"], deterministic=True)[0]

    return policy


def score(table, policy, trips, seed):
    against = ["planner", "table", "informed"]
    result = robot_ql.evaluate(table, policy=policy, observation="vector", against=against, trips=trips, seed=seed)
    for name, figures in result.policies.items():
        line = (
            f"{'network' if name == 'learned' else name}: {figures['arrived']} of {trips - figures['impossible']} "
            f"arrived, {figures['mean_seconds']:.1f} s, {figures['collisions']} collisions, "
            f"{figures['false_claims']} false claims"
        )
        if difference := figures.get("learned_minus_this"):
            low, high = difference["interval"]
            line += f"; network minus this {difference['mean']:+.1f} s ({low:+.1f} to {high:+.1f})"
        say(line)


def deploy(table, policy, trips, seed):
    """Each trip is made by the network and by the table, with the same doors shut."""
    plan = table.world.plan
    for name, options in (("network", {"policy": policy, "observation": "vector"}), ("table", {})):
        arrived, collisions, seconds = 0, 0, []
        for number, trial in enumerate(draw_trials(table, table.world, trips, seed)):
            start = plan.rooms[plan.room_at(*trial.start.point)]
            emulation = robot_ql.Emulation(table.world, start, seed=(seed, number), lockstep=True)
            with emulation.in_background():
                result = robot_ql.deploy(table, emulation.connection, start, trial.goal.name, **options)
            arrived += result.success and plan.room_at(*emulation.simulator.pose.point) == trial.goal.room
            collisions += emulation.simulator.collisions
            seconds.append(result.seconds)
        say(f"emulated, {name}: {arrived} of {trips} arrived, {np.mean(seconds):.1f} s, {collisions} collisions")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--world", default="house")
    add_scale(parser)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_num_threads(1)
    world = robot_ql.load_world(args.world)
    policy = train_network(world, scaled(600_000, args.scale), args.seed)
    table = robot_ql.train(world, trips=100, seed=args.seed)
    score(table, policy, scaled(300, args.scale), args.seed)
    deploy(table, policy, scaled(20, args.scale), args.seed)


if __name__ == "__main__":
    main()
