"""What a user asks for: the options of `train`, the same in Python and on the command line."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from evoarena.options import Options

UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class Request(Options):
    """None leaves the choice to the env's tuned defaults."""

    env: Any = None
    env_args: dict[str, Any] | None = None
    agent: str | None = None
    hidden: Any = None
    optimizer: str | None = None
    neat_config: UserPath | None = None
    settings: dict[str, Any] | None = None
    preset: str | None = None
    population: int | None = None
    episodes: int | None = None
    generations: int | None = None
    seconds: float | None = None
    seed: int | None = None
    out: UserPath | Literal[False] | None = None
    resume: UserPath | None = None
    workers: int | None = None
    cluster: str | None = None
    data: UserPath | None = None
    target: str | int | None = None
    test_data: UserPath | None = None
    coevolve: bool = False
    live: bool = False
    paced: bool = False
    report: bool = True
    quiet: bool = False
