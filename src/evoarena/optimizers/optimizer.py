"""The ask/tell interface, and what optimizers of fixed-length genomes share."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from evoarena import limits
from evoarena.agents.agent import Agent, Genomes, GenomeSpace
from evoarena.errors import UserError
from evoarena.options import Options

_NOISE_LENGTH = 2**18


class Search:
    """What the training loop calls: `ask`, then `tell`, once per generation."""

    def ask(self) -> Genomes:
        """This generation's candidates. They stay valid until the next `ask`."""
        raise NotImplementedError

    def tell(self, scores: np.ndarray) -> None:
        """One score per candidate; higher is better."""
        raise NotImplementedError

    def centre(self) -> Genomes | None:
        """A genome to validate in place of the best candidate, if the search keeps a better guess."""
        return None

    def species(self) -> np.ndarray | None:
        """After `ask`, the species of each candidate."""
        return None

    def forget_scores(self) -> None:
        """The task has changed, so any record of past scores is void."""

    def state(self) -> dict[str, Any]:
        """Between generations, all that `restore` needs: JSON values and arrays."""
        raise NotImplementedError

    def restore(self, state: Mapping[str, Any]) -> None:
        raise NotImplementedError


class StartSettings(Options):
    start: Literal["random", "zeros"] = Field("random", description="The first genomes")


class ShrinkingSettings(StartSettings):
    shrink_to: float = Field(1, gt=0, le=1, description="The share of their first size that steps shrink to")
    shrink_generations: int = Field(1000, ge=1, description="The generations that this takes")

    def shrinkage(self, generation: int) -> float:
        # Not tied to the budget, so that a longer run begins exactly as a shorter one does.
        return float(self.shrink_to ** min(1, generation / self.shrink_generations))


class Optimizer(Search):
    """A search over genomes of fixed length. Random numbers follow from the seed and the generation alone."""

    name: ClassVar[str]
    Settings: ClassVar[type[Options]] = StartSettings
    takes_choices: ClassVar[bool] = False
    least_population: ClassVar[int] = 2
    saved_arrays: ClassVar[tuple[str, ...]]

    def __init__(self, space: GenomeSpace, population: int, seed: int, settings: Mapping[str, Any]) -> None:
        self.settings: Any = self.Settings.checked(settings, f"{self.name} setting")
        if space.choices and not self.takes_choices:
            raise UserError(
                f"{self.name} needs real-valued genes, and this agent's are choices. Use ga or hill."
            )
        if population < self.least_population:
            raise UserError(f"{self.name} needs a population of at least {self.least_population}.")
        limits.check("Population times genome size", population * space.size, limits.GENES_PER_POPULATION)
        self.space, self.population, self.seed = space, population, seed
        self.generation = 0
        self.set_up()

    @classmethod
    def for_agent(
        cls, agent: Agent, task: Any, population: int, seed: int, settings: Mapping[str, Any]
    ) -> Self:
        """Only an optimizer that looks inside the agent or the task, as gradients do, overrides this."""
        return cls(agent.genome_space, population, seed, settings)

    def set_up(self) -> None:
        raise NotImplementedError

    def random(self, purpose: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.generation, purpose])

    def first_genomes(self, count: int) -> np.ndarray:
        space, random = self.space, self.random(1)
        if self.settings.start == "zeros":
            return np.zeros((count, space.size), space.dtype)
        if space.choices:
            return random.integers(space.choices, size=(count, space.size), dtype=space.dtype)
        genomes = random.standard_normal((count, space.size), space.dtype)
        genomes *= space.spread.astype(space.dtype)
        if np.isfinite(space.low).all() and np.isfinite(space.high).all():
            genomes += (space.low + space.high) / 2
        return genomes

    def noise_table(self) -> np.ndarray:
        """Normal numbers to cut stretches from, which costs far less than drawing new ones for each genome."""
        random = np.random.default_rng([self.seed, 0, 2])
        table = random.standard_normal(_NOISE_LENGTH + 4 * self.space.size, np.float32)
        return table - table.mean()

    def state(self) -> dict[str, Any]:
        return {"generation": self.generation} | {name: getattr(self, name) for name in self.saved_arrays}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.generation = limits.checked_count("The generation", state["generation"] + 1) - 1
        for name in self.saved_arrays:
            setattr(self, name, like(getattr(self, name), state[name], name))


def like(model: np.ndarray, stored: Any, name: str) -> np.ndarray:
    """A stored array, if it can take the place of `model`."""
    if not isinstance(stored, np.ndarray) or (stored.shape, stored.dtype) != (model.shape, model.dtype):
        raise UserError(f"its {name} is not {model.dtype} of shape {model.shape}")
    if not np.isfinite(stored).all():
        raise UserError(f"its {name} holds NaN or infinity")
    return np.array(stored, order="C")
