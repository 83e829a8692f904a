"""The commands that show a run or a task."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evoarena.cli.parsing import Champion, Env, EnvArgs, pairs

Seed = Annotated[int, Option(metavar="N", help="Picks another level.")]


def report(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder, finished or not.")],
    env: Env = None,
    env_args: EnvArgs = None,
) -> None:
    """Write a run's report.html and figures anew."""
    from evoarena.report.pictures import Pictures
    from evoarena.report.run_page import write_run_page

    pictures = Pictures(run, env, pairs(env_args, "--env-arg"))
    if env or env_args:
        print(f"Replaying on {pictures.source.name}")  # an env that was named must work
    path, problems = write_run_page(pictures)
    print(*problems, f"Report: {path}", sep="\n")


def watch(
    run: Champion,
    env: Env = None,
    env_args: EnvArgs = None,
    seed: Seed = 0,
    gif: Annotated[
        Path | None, Option(metavar="FILE", help="Write an animation, and open no window.")
    ] = None,
) -> None:
    """Watch a champion play. With --env, RUN may also be scripted or random."""
    from evoarena.window import watch

    watch(run, env, env_args=pairs(env_args, "--env-arg"), seed=seed, gif=gif)
    if gif:
        print(f"Animation: {gif}")


def play(
    env: Annotated[str, Argument(metavar="ID", help="The task, such as Dots-v0.")],
    env_args: EnvArgs = None,
    champion: Annotated[
        str | None,
        Option(metavar="RUN", help="Who plays after you. Default: the zoo's best, else the script."),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Play a task by keyboard or mouse, then see a champion play the same level."""
    from evoarena.window import play

    play(env, env_args=pairs(env_args, "--env-arg"), champion=champion, seed=seed)
