"""sb3-contrib's RecurrentPPO on Forager-v0, where a bot that sees five squares gains from memory.

python examples/sb3_recurrent_ppo.py [--steps N] [--seed N]
"""

import argparse
import time

import torch
from sb3_contrib import RecurrentPPO
from sb3_vec_env import TaskVecEnv
from stable_baselines3.common.vec_env import VecMonitor

import evoarena

ENV = "Forager-v0"


def train(steps: int, seed: int = 0) -> RecurrentPPO:
    torch.set_num_threads(1)  # more only slow down a network this small
    model = RecurrentPPO(
        "MlpLstmPolicy",
        VecMonitor(TaskVecEnv(ENV, 64)),
        n_steps=32,
        batch_size=1024,
        n_epochs=4,
        learning_rate=3e-3,
        gamma=0.95,
        ent_coef=0.01,
        policy_kwargs={"lstm_hidden_size": 32, "net_arch": [32]},
        seed=seed,
        device="cpu",
    )
    return model.learn(steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=500_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    start = time.perf_counter()
    model = train(arguments.steps, arguments.seed)
    print(f"Trained for {model.num_timesteps:,} steps in {time.perf_counter() - start:.0f} s")
    for name, policy in ("RecurrentPPO", model), ("random", "random"):
        score = evoarena.evaluate(policy, ENV)
        print(
            f"{name}: eats {score.measures['food_share']:.0%} of the food, for a return of {score.mean:.1f}"
        )


if __name__ == "__main__":
    main()
