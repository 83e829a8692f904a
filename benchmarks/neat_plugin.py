"""Whole NEAT runs: the plugin beside the usual script, with the same config, episodes and cores.

    python benchmarks/neat_plugin.py [--generations 30] [--populations 150 1500] [ID ...]

The usual script has neat-python's networks, a `gym.make` loop and `ParallelEvaluator`. It steps our compiled envs,
which is quicker than the pure-Python ones that it would otherwise have. Both sides start their workers on the clock.
"""

import argparse
import contextlib
import io
import itertools
import os
import tempfile
import time
from functools import cache, partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import neat
import numpy as np
from measuring import heading, row

from evoarena.harness.source import EnvSource
from evoarena.neat import Evaluator, load_config
from evoarena.training import tuning

EPISODES = {
    "Dots-v0": 8,
    "TargetGame-v0": 8,
    "Forager-v0": 8,
    "CartPole-v1": 2,
    "Xor-v0": 1,
    "LunarLander-v3": 1,
}
STOCK = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
XOR_ROWS = ((0, 0), 0), ((0, 1), 1), ((1, 0), 1), ((1, 1), 0)
make = cache(gym.make)


def usual_fitness(env_id: str, genome: Any, config: Any) -> float:
    kind = neat.nn.FeedForwardNetwork if config.genome_config.feed_forward else neat.nn.RecurrentNetwork
    if env_id == "Xor-v0":  # nobody would step an env for this
        net = kind.create(genome, config)
        return 4 - sum((net.activate(bits)[0] - answer) ** 2 for bits, answer in XOR_ROWS)
    env, net, total = make(env_id), kind.create(genome, config), 0.0
    is_discrete = isinstance(env.action_space, gym.spaces.Discrete)
    for seed in range(EPISODES[env_id]):
        (observation, _), done = env.reset(seed=seed), False
        if kind is neat.nn.RecurrentNetwork:
            net.reset()
        while not done:
            outputs = net.activate(observation.tolist())
            action = outputs.index(max(outputs)) if is_discrete else np.array(outputs, np.float32)
            observation, reward, terminated, truncated, _ = env.step(action)
            total, done = total + reward, terminated or truncated
    return total / EPISODES[env_id]


def usual_script(env_id: str, path: Path, generations: int) -> None:
    config, fitness = neat.Config(*STOCK, path), partial(usual_fitness, env_id)
    if env_id == "Xor-v0":  # quicker than sending four rows to another process

        def evaluate(genomes: Any, config: Any) -> None:
            for _, genome in genomes:
                genome.fitness = fitness(genome, config)

        neat.Population(config, seed=1).run(evaluate, generations)
        return
    with neat.ParallelEvaluator(len(os.sched_getaffinity(0)), fitness) as evaluator:
        neat.Population(config, seed=1).run(evaluator.evaluate, generations)


def with_plugin(env_id: str, path: Path, generations: int) -> None:
    with Evaluator(env_id, seeds=range(EPISODES[env_id])) as evaluator:
        neat.Population(load_config(path, env_id), seed=1).run(evaluator, generations)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("ids", nargs="*", default=list(EPISODES))
    parser.add_argument("--generations", type=int, default=30)
    parser.add_argument("--populations", type=int, nargs="+", default=[150, 1500])
    options = parser.parse_args()
    heading("Env", "Population", "Generations", "Usual script", "Plugin", "Ratio")
    for population, env_id in itertools.product(options.populations, options.ids):
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
            tuned = tuning.neat_config_path(tuning.tuned(EnvSource(env_id), agent="neat")["neat_config"])
            load_config(tuned, env_id, settings={"pop_size": population}).save(
                path := Path(folder, "neat.cfg")
            )
            make(env_id).reset()  # both sides load their kernels before the clock starts
            with_plugin(env_id, path, 1)
            seconds = []
            for script in usual_script, with_plugin:
                started = time.perf_counter()
                script(env_id, path, options.generations)
                seconds.append(time.perf_counter() - started)
        usual, ours = seconds
        row(
            env_id,
            f"{population:,}",
            options.generations,
            f"{usual:.2f} s",
            f"{ours:.2f} s",
            f"{usual / ours:.1f}",
        )


if __name__ == "__main__":
    main()
