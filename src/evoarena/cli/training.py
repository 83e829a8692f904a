"""The commands that train."""

from pathlib import Path
from typing import Annotated

from typer import Option

import evoarena
from evoarena.cli.parsing import Env, EnvArgs, Workers, pairs

Count = int | None
Text = str | None
File = Path | None


def train(
    env: Env = None,
    env_args: EnvArgs = None,
    agent: Annotated[Text, Option(metavar="table|mlp|rnn|neat|vector", help="What is evolved.")] = None,
    hidden: Annotated[Text, Option(metavar="20,5", help="Hidden layers of an mlp or rnn.")] = None,
    optimizer: Annotated[Text, Option(metavar="hill|ga|es|cma|backprop", help="NEAT brings its own.")] = None,
    neat_config: Annotated[
        File, Option(metavar="FILE", help="A neat-python config. Implies --agent neat.")
    ] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any other setting.")
    ] = None,
    preset: Annotated[Text, Option(metavar="blog", help="The post's own agent, method and budget.")] = None,
    population: Annotated[Count, Option(metavar="N", help="Candidates per generation.")] = None,
    episodes: Annotated[Count, Option(metavar="N", help="Episodes that each candidate plays.")] = None,
    generations: Annotated[Count, Option(metavar="N", help="Run this long, even once solved.")] = None,
    seconds: Annotated[float | None, Option(metavar="S", help="Run this long, or until solved.")] = None,
    seed: Annotated[Count, Option(metavar="N", help="The same seed gives the same champion.")] = None,
    out: Annotated[File, Option(metavar="DIR", help="The run folder. Default: a new one in runs/.")] = None,
    resume: Annotated[File, Option(metavar="DIR", help="Go on with this run.")] = None,
    workers: Workers = None,
    cluster: Annotated[Text, Option(metavar="ADDRESS", help="Play on a Dask scheduler's workers.")] = None,
    data: Annotated[File, Option(metavar="FILE", help="Learn from a CSV or FANN file.")] = None,
    target: Annotated[Text, Option(metavar="COLUMN", help="The column to predict.")] = None,
    test_data: Annotated[File, Option(metavar="FILE", help="Test on this file's rows.")] = None,
    coevolve: Annotated[bool, Option("--coevolve", help="Evolve both sides of CatMouse-v0.")] = False,
    live: Annotated[bool, Option("--live", help="Watch in a window.")] = False,
    paced: Annotated[
        bool, Option("--paced", help="As --live, and training waits for the animation.")
    ] = False,
    report: Annotated[bool, Option(" /--no-report", help="Write no report.html.", show_default=False)] = True,
    quiet: Annotated[bool, Option("--quiet", help="Print nothing but errors.")] = False,
) -> None:
    """Evolve a champion, test it and write a run folder.

    Each env has tuned defaults, so only --env is ever needed. With no options it trains an MLP on TargetGame-v0.
    """
    options = dict(locals())
    evoarena.train(
        **options | {"env_args": pairs(env_args, "--env-arg"), "settings": pairs(settings, "--set")}
    )
