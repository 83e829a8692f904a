"""The commands that say what exists and how good it is."""

import inspect
from typing import Annotated

from typer import Option

from evoarena.cli.parsing import Champion, Env, EnvArgs, Workers, pairs


def list_all() -> None:
    """List the tasks, agents, optimizers and ready-made champions."""
    from evoarena.agents import AGENTS
    from evoarena.comparison import fitting_agents
    from evoarena.envs import TASK_IDS
    from evoarena.harness.source import EnvSource
    from evoarena.optimizers import OPTIMIZERS
    from evoarena.runs.champions import zoo_contents
    from evoarena.training.tuning import tuned

    print("Tasks (any other Gymnasium id works too):")
    for env_id in TASK_IDS:
        source = EnvSource(env_id)
        default = tuned(source)["agent"]
        agents = ", ".join(
            f"{name} (default)" if name == default else name for name in fitting_agents(source)
        )
        print(
            f"  {env_id:<15}{(inspect.getdoc(source.task) or '').partition(chr(10))[0]}\n  {'':<15}agents: {agents}"
        )
    print(f"Agents: {', '.join(AGENTS)}")
    print(f"Optimizers: {', '.join(OPTIMIZERS)}")
    print("Ready-made champions, their test scores, and the commands that made them:")
    for name, entry in zoo_contents().items():
        print(f"  {name:<24}{entry['score']:>8,.6g}  {entry['command']}")


def evaluate(
    run: Champion,
    env: Env = None,
    env_args: EnvArgs = None,
    episodes: Annotated[int | None, Option(metavar="N", help="Default: as many as a run's test.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Picks another set of test episodes.")] = 0,
    workers: Workers = None,
) -> None:
    """Score a champion on test episodes, with its own env and arguments unless others are given."""
    from evoarena.harness.arena import open_arena
    from evoarena.runs.champions import load_sides, source_of
    from evoarena.training.progress import Display
    from evoarena.training.results import result_lines, test_champion
    from evoarena.training.tuning import tuned

    arguments, display = pairs(env_args, "--env-arg"), Display()
    with display.announcing_compilation():
        for side, policy in load_sides(run, env, arguments).items():
            source = source_of(policy, env, arguments)
            policy.check_fits(source.interface.observation_space, source.interface.action_space)
            for note in source.task.notes if source.task else ():
                display.say(note)
            count = tuned(source)["test_episodes"] if episodes is None else episodes
            with open_arena(source, workers) as arena:
                results = test_champion(arena, policy, count, seed)
            title = f"Test score of the {side}" if side else "Test score"
            display.say("\n".join(result_lines(results, source.measures, f"{title} on {source.name}")))
