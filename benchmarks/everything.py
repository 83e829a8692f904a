"""Every task with every agent that fits, through each interface, with the peers in the same run.

    python benchmarks/everything.py [--no-peers] [ID ...]

Training cells give millions of live steps per second on all cores, and the share of time outside rollouts.
"""

import argparse
import contextlib
import io
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import headline
import neat
from measuring import command_cost, heading, row, training_pace

import envs
import evoarena
from evoarena.comparison import fitting_agents
from evoarena.envs import TASK_IDS
from evoarena.harness.source import EnvSource
from evoarena.neat import Evaluator, load_config
from evoarena.training import planning, tuning
from evoarena.training.request import Request

SECONDS = 0.25
# A balanced pole would otherwise make one episode as long as a whole cell.
ENV_ARGS = {"DoublePole-v0": {"max_episode_steps": 1000}}
BRIEF_TEST = {"test_episodes": 1}


def per_second(work: Callable[[], float]) -> float:
    work()
    count, started = 0.0, time.perf_counter()
    while (spent := time.perf_counter() - started) < SECONDS / 2:
        count += work()
    return count / spent


def training_cells(env_id: str, agent: str) -> list[str]:
    usual = planning.new_plan(Request(env=env_id, agent=agent), print)[0].schedule
    odd = {"population": 101, "episodes": 7} | ({"hidden": (13, 7)} if agent in ("mlp", "rnn") else {})
    common = {"agent": agent, "env_args": ENV_ARGS.get(env_id), "seconds": SECONDS, "settings": BRIEF_TEST}
    sizes = {"population": 16, "episodes": 2}, {}, {"population": 10 * usual.population}, odd
    paces = [training_pace(env_id, **common, **size) for size in sizes]
    return [f"{pace.steps_per_second / 1e6:.3g} ({pace.outside_rollouts:.0%})" for pace in paces]


def champion_cells(env_id: str, agent: str) -> list[str]:
    """Of a champion of ten generations."""
    env_args = ENV_ARGS.get(env_id, {})
    brief = {"generations": 10, "out": False, "quiet": True, "settings": BRIEF_TEST}
    policy = evoarena.train(env_id, agent=agent, env_args=env_args, **brief).policy
    observation, _ = gym.make(env_id).reset(seed=0)
    acts = per_second(lambda: len([policy.act(observation) for _ in range(200)]))
    steps = per_second(lambda: 1000 * evoarena.evaluate(policy, episodes=1000).steps)
    cost = command_cost(["train", "--env", env_id, "--agent", agent, "--generations", 2, "--no-report"])
    return [
        f"{steps / 1e6:.3g}",
        f"{1e6 / acts:.1f}",
        f"{cost.first_generation:.1f} s, {cost.megabytes:.0f} MB",
    ]


def plugin_cell(env_id: str) -> str:
    path = tuning.neat_config_path(tuning.tuned(EnvSource(env_id), agent="neat")["neat_config"])
    with (
        contextlib.redirect_stdout(io.StringIO()),
        Evaluator(env_id, env_args=ENV_ARGS.get(env_id)) as evaluator,
    ):
        population = neat.Population(load_config(path, env_id), seed=0)

        def generation() -> int:
            before = evaluator.steps
            population.run(evaluator, 1)
            return evaluator.steps - before

        return f"{per_second(generation) / 1e6:.3g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("ids", nargs="*", default=TASK_IDS)
    parser.add_argument("--no-peers", action="store_true", help="leave out JAX, start-up and the envs alone")
    options = parser.parse_args()
    heading(
        "Task",
        "Agent",
        "Small",
        "Default",
        "Large",
        "Odd",
        "`evaluate`",
        "`act`, µs",
        "Command line",
        "Plugin",
    )
    for env_id in options.ids:
        for agent in fitting_agents(EnvSource(env_id)):
            cells: list[Any] = [*training_cells(env_id, agent), *champion_cells(env_id, agent)]
            row(env_id, agent, *cells, plugin_cell(env_id) if agent == "neat" else "")
    if not options.no_peers:
        envs.compare(options.ids)
        headline.main()


if __name__ == "__main__":
    main()
