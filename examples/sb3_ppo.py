"""Stable-Baselines3's PPO on TargetGame-v0, fed by evoarena's vector env and scored on its test episodes.

python examples/sb3_ppo.py [--steps N] [--seed N]
"""

import argparse
import time

import torch
from sb3_vec_env import TaskVecEnv
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecMonitor

import evoarena

ENV = "TargetGame-v0"


def train(steps: int, seed: int = 0) -> PPO:
    torch.set_num_threads(1)  # more only slow down a network this small
    model = PPO(
        "MlpPolicy",
        VecMonitor(TaskVecEnv(ENV, 256)),
        n_steps=16,
        batch_size=1024,
        n_epochs=4,
        learning_rate=lambda remaining: 5e-3 * max(remaining, 0),  # the last rollout may overshoot
        gamma=0.9,  # the next target is a few turns away
        gae_lambda=0.8,
        policy_kwargs={"log_std_init": -0.5},
        seed=seed,
        device="cpu",
    )
    return model.learn(steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=1_500_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    start = time.perf_counter()
    model = train(arguments.steps, arguments.seed)
    print(f"Trained for {model.num_timesteps:,} steps in {time.perf_counter() - start:.0f} s")
    for name, policy in ("PPO", model), ("random", "random"):
        score = evoarena.evaluate(policy, ENV)
        print(f"{name}: {score.mean:.1f} (95%: {score.low:.1f} to {score.high:.1f})")


if __name__ == "__main__":
    main()
