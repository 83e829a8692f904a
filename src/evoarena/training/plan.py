"""Everything that decides a run's result. It is what settings.json holds."""

import os
import platform
from importlib import metadata
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from evoarena import limits, stored
from evoarena.errors import UserError
from evoarena.harness.arena import HANG_SECONDS
from evoarena.options import Options
from evoarena.runs.folder import SETTINGS

OWN_SCRIPT = "Population.run"  # the optimizer of a run that the NEAT plugin's Reporter wrote
_PACKAGES = ("evoarena", "numpy", "numba", "gymnasium", "neat-python", "cmaes")


class Schedule(Options):
    population: int = Field(64, ge=1, le=limits.POPULATION, description="Candidates per generation")
    episodes: int = Field(8, ge=1, le=limits.EPISODES, description="Episodes that each candidate plays")
    generations: int | None = Field(None, ge=1, description="Budget")
    seconds: float | None = Field(None, gt=0, description="Budget")
    steps: int | None = Field(None, ge=1, description="Budget of live training steps")
    seed: int = Field(0, ge=0, lt=2**63, description="Decides every random choice")
    stop_when_solved: bool = Field(True, description="An explicit budget of generations turns this off")
    threshold: float | None = Field(
        None, description="The return that solves the task, in place of the env's"
    )
    fixed_episodes: int = Field(
        0, ge=0, description="Training episodes that are the same in every generation"
    )
    early_bonus: float = Field(0, description="In training, a reward at step 0 counts this share more")
    novelty: bool = Field(False, description="Search for new final positions until a candidate succeeds")
    validate_every: int = Field(10, ge=1, description="Generations between validations; fewer at first")
    validation_episodes: int = Field(
        1000, ge=1, le=limits.EPISODES, description="Episodes that pick the champion"
    )
    test_episodes: int = Field(1000, ge=1, le=limits.EPISODES, description="Episodes behind the final score")
    hang_seconds: float = Field(HANG_SECONDS, gt=0, le=1e6, description="The longest wait for an env's step")
    checkpoint_seconds: float = Field(10, ge=0, description="Time between checkpoints")

    def validates(self, generation: int) -> bool:
        """Progress is quickest at first, so that is followed at generations 1, 2, 3, 4, 6, 8, 12 and so on."""
        early_gap = 1 << max(0, generation.bit_length() - 2)
        return generation % min(self.validate_every, early_gap) == 0


class Rivalry(Options):
    """The settings of coevolution."""

    random_share: float = Field(0.5, ge=0, le=1, description="Training episodes against random play")
    archive: bool = Field(True, description="Also play past champions, and not just the present rival")
    era_generations: int = Field(10, ge=1, description="Generations between additions to the archive")


class Plan(Options):
    env: str | None
    env_args: dict[str, Any]
    agent: str
    agent_settings: dict[str, Any]
    optimizer: str
    optimizer_settings: dict[str, Any]
    schedule: Schedule
    coevolution: Rivalry | None = None
    neat_config: str | None = None  # the whole text
    preset: str | None = None
    env_edits: list[int] = []  # noqa: RUF012 (generations after which the user changed the level)

    def with_budget(self, generations: int) -> Self:
        return self.model_copy(
            update={"schedule": self.schedule.model_copy(update={"generations": generations})}
        )

    def write(self, folder: Path) -> None:
        versions = {"python": platform.python_version()} | {
            name: metadata.version(name) for name in _PACKAGES
        }
        stored.write_json(
            folder / SETTINGS, "settings", stored.plain(self.model_dump()) | {"versions": versions}
        )

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not os.path.exists(folder / SETTINGS):
            raise UserError(f"{folder} holds no run: it has no {SETTINGS}.")
        content = stored.read_json(folder / SETTINGS, "settings")
        content.pop("versions", None)
        return cls.checked(content, f"entry in {folder / SETTINGS}")
