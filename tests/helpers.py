"""What several test files use."""

import re
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces

import evoarena
from evoarena.cli import main

ROOT = Path(__file__).parent.parent


def code_blocks(page, *languages):
    pattern = rf"^```(?:{'|'.join(languages)})\n(.*?)^```"
    return re.findall(pattern, (ROOT / page).read_text("utf-8"), re.M | re.S)


def plain_loop(policy, env, seeds):
    returns = []
    for seed in seeds:
        observation, _ = env.reset(seed=int(seed))
        policy.reset()
        total, done = 0.0, False
        while not done:
            action = policy.act(observation)
            assert env.action_space.contains(action)
            observation, reward, terminated, truncated, _ = env.step(action)
            total, done = total + float(reward), terminated or truncated
        returns.append(total)
    return returns


def quick_run(env, **options):
    """A tiny run that writes and prints nothing, unless told otherwise."""
    settings = {"validation_episodes": 8, "test_episodes": 8} | options.pop("settings", {})
    small = {"generations": 3, "population": 12, "episodes": 2, "out": False, "quiet": True, "workers": 1}
    return evoarena.train(env, settings=settings, **small | {"report": False} | options)


def stored_genome(policy):
    return policy.agent.genome_to_json(policy.genomes)


def command(capsys, *arguments):
    """Runs the command line in this process. Returns the exit status and all that it printed."""
    try:
        main([str(argument) for argument in arguments])
    except SystemExit as ending:
        return ending.code, "".join(capsys.readouterr())


def start_command(*arguments, **options):
    line = [sys.executable, "-m", "evoarena", *map(str, arguments)]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


class Toy(gym.Env):
    """Any spaces, five steps, and a reward that depends on the action. `trouble(env)` is called in each step."""

    def __init__(self, observation_space=None, action_space=None, trouble=None):
        self.observation_space = observation_space or spaces.Box(-1, 1, (3,))
        self.action_space = action_space or spaces.Discrete(3)
        self.trouble, self.lifetime = trouble, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        self.steps = 0
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action), action
        self.steps, self.lifetime = self.steps + 1, self.lifetime + 1
        numbers = spaces.flatten(self.action_space, action)
        reward = self.trouble and self.trouble(self)
        reward = reward or float(np.cos(np.arange(len(numbers)) + self.steps) @ numbers)
        return self.observation_space.sample(), reward, self.steps == 5, False, {}
