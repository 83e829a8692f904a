"""CatMouse-v0 through PettingZoo, with a policy on each side.

    python examples/pettingzoo_loop.py [--cat POLICY] [--mouse POLICY] [--episodes N]

A policy is "scripted", "random", or anything else that `evoarena.load` takes, such as a coevolved run.
"""

import argparse
from collections.abc import Mapping
from typing import Any

import evoarena
from evoarena.envs import cat_mouse


def play(env: Any, policies: Mapping[str, Any], seed: int) -> dict[str, float]:
    observations, _ = env.reset(seed=seed)
    for policy in policies.values():
        policy.reset()
    returns = dict.fromkeys(env.agents, 0.0)
    while env.agents:
        actions = {role: policies[role].act(observations[role]) for role in env.agents}
        observations, rewards, _, _, _ = env.step(actions)
        for role, reward in rewards.items():
            returns[role] += reward
    return returns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cat", default="scripted")
    parser.add_argument("--mouse", default="random")
    parser.add_argument("--episodes", type=int, default=100)
    arguments = parser.parse_args()
    env = cat_mouse.parallel_env()
    policies = {
        role: evoarena.load(getattr(arguments, role), "CatMouse-v0", env_args={"role": role}, role=role)
        for role in env.possible_agents
    }
    episodes = [play(env, policies, seed) for seed in range(arguments.episodes)]
    for role in env.possible_agents:
        print(f"{role}: {sum(returns[role] for returns in episodes) / len(episodes):.2f} of 4")


if __name__ == "__main__":
    main()
