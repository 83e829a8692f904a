"""PPO in one file, in the style of CleanRL, on Gymnasium's own vector interface. For Discrete actions.

python examples/cleanrl_style_ppo.py [--env ID] [--steps N] [--seed N]
"""

import argparse

import gymnasium as gym
import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

import evoarena

ENVS, HORIZON, EPOCHS, MINIBATCH = 256, 16, 4, 1024
DISCOUNT, TRACE_DECAY, CLIP, ENTROPY_BONUS, LEARNING_RATE = 0.95, 0.9, 0.2, 0.01, 3e-3


def network(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, outputs)
    )


def tensor(array: np.ndarray) -> torch.Tensor:
    return torch.as_tensor(array, dtype=torch.float32)


def train(env_id: str, steps: int, seed: int = 0) -> nn.Module:
    """Returns the actor, which gives the logits of the actions."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    envs = gym.wrappers.vector.RecordEpisodeStatistics(gym.make_vec(env_id, ENVS))
    inputs, choices = map(gym.spaces.flatdim, (envs.single_observation_space, envs.single_action_space))
    actor, critic = network(inputs, choices), network(inputs, 1)
    optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], LEARNING_RATE)
    seen, ended = tensor(envs.reset(seed=seed)[0]), torch.zeros(ENVS, dtype=torch.bool)

    for update in range(1, steps // (ENVS * HORIZON) + 1):
        rollout = []
        with torch.no_grad():
            for _ in range(HORIZON):
                policy = Categorical(logits=actor(seen))
                actions = policy.sample()
                # After an episode ends, the next step only resets that env, and there is nothing to learn from it.
                before, counts = seen, ~ended
                observations, rewards, terminated, truncated, _ = envs.step(actions.numpy())
                seen, ended = tensor(observations), torch.as_tensor(terminated | truncated)
                values = critic(before)[:, 0]
                surprises = tensor(rewards) + DISCOUNT * tensor(~terminated) * critic(seen)[:, 0] - values
                rollout.append((before, actions, policy.log_prob(actions), values, surprises, ended, counts))
        states, taken, old_log_probs, values, advantages, ends, counts = map(
            torch.stack, zip(*rollout, strict=True)
        )
        for step in reversed(range(HORIZON - 1)):
            advantages[step] += DISCOUNT * TRACE_DECAY * ~ends[step] * advantages[step + 1]
        batch = [each[counts] for each in (states, taken, old_log_probs, advantages, values + advantages)]

        for _ in range(EPOCHS):
            for rows in torch.randperm(int(counts.sum())).tensor_split(ENVS * HORIZON // MINIBATCH):
                state, action, old_log_prob, advantage, target = (each[rows] for each in batch)
                advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
                policy = Categorical(logits=actor(state))
                ratio = (policy.log_prob(action) - old_log_prob).exp()
                gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
                value_error = (critic(state)[:, 0] - target).square()
                optimizer.zero_grad()
                (0.5 * value_error - gain - ENTROPY_BONUS * policy.entropy()).mean().backward()
                optimizer.step()
        if update % 25 == 0 and envs.return_queue:
            print(f"{update * ENVS * HORIZON:>9,} steps: training return {np.mean(envs.return_queue):.1f}")
    return actor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--env", default="Robby-v0")
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    actor = train(arguments.env, arguments.steps, arguments.seed)

    @torch.no_grad()
    def act(observation: np.ndarray) -> int:
        return int(Categorical(logits=actor(tensor(observation)), validate_args=False).sample())

    for name, policy in ("PPO", act), ("random", "random"):
        score = evoarena.evaluate(policy, arguments.env, episodes=30)
        print(f"{name}: {score.mean:.1f} (95%: {score.low:.1f} to {score.high:.1f})")


if __name__ == "__main__":
    main()
