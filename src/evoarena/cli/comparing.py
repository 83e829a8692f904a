"""The command that compares agents."""

from pathlib import Path
from typing import Annotated

from typer import Option

import evoarena
from evoarena.cli.parsing import EnvArgs, Workers, pairs


def compare(
    env: Annotated[str, Option(metavar="ID", help="Any Gymnasium id, module:ID too.")],
    env_args: EnvArgs = None,
    agents: Annotated[str | None, Option(metavar="mlp,neat", help="Default: every agent that fits.")] = None,
    steps: Annotated[int | None, Option(metavar="N", help="Training steps for each run.")] = None,
    seeds: Annotated[int, Option(metavar="N", help="Runs for each agent.")] = 3,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: a new folder in runs/.")] = None,
    workers: Workers = None,
) -> None:
    """Train every agent that fits on the same step budget, and score all on the same test episodes."""
    names = agents.replace(",", " ").split() if agents else None
    arguments = pairs(env_args, "--env-arg")
    evoarena.compare(
        env, env_args=arguments, agents=names, steps=steps, seeds=seeds, out=out, workers=workers
    )
