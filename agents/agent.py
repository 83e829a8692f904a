"""The one interface behind which all agents stand."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from evoarena.agents.brain import Mind
from evoarena.agents.interface import Interface
from evoarena.agents.players import CompiledPlayers, Players
from evoarena.errors import UserError
from evoarena.kernels.blocks import Blocks, KernelAddress
from evoarena.options import Options, checked_array

# A batch with `len` that a slice or an index array can select from: an array (genomes, genes), or NEAT's Genes.
Genomes: TypeAlias = Any

SETTLING_TICKS = 3
LARGEST_GENE = float(np.finfo(np.float32).max)


class GenomeSpace(NamedTuple):
    """What an optimizer needs to know of a genome of fixed length."""

    spread: np.ndarray  # per gene, the standard deviation of a first guess
    choices: int = 0  # if not 0, each gene is a whole number below this
    low: Any = -np.inf
    high: Any = np.inf

    @property
    def size(self) -> int:
        return len(self.spread)

    @property
    def dtype(self) -> Any:
        return np.int32 if self.choices else np.float32


class Agent:
    """Subclass this with a `name`, `kernels`, a `genome_space` and a `layout`, and register it."""

    name: ClassVar[str]
    kernels: ClassVar[Mind]
    copies_genome: ClassVar[bool] = (
        False  # it copies genomes into lanes, so a lane should keep one for many episodes
    )

    genome_space: GenomeSpace
    has_memory = False

    class Settings(Options):
        """What `--set` can change."""

    def __init__(self, interface: Interface, settings: Mapping[str, Any] | None = None) -> None:
        self.interface = interface
        self.settings: Any = self.Settings.checked(settings or {}, f"{self.name} setting")

    def layout(self, genomes: Genomes) -> dict[str, Any]:
        """The brain's constants, tables and lengths of `rows`, for playing these genomes."""
        raise NotImplementedError

    def encode(self, observations: Sequence[Any] | np.ndarray) -> np.ndarray:
        """The numbers that the kernel gets, a row for each observation."""
        return self.interface.flatten(observations)

    def describe(self) -> str:
        return self.name

    def genome_to_json(self, genomes: Genomes) -> Any:
        """The first of these genomes, for a champion file."""
        return genomes[0].tolist()

    def genome_from_json(self, stored: Any) -> Genomes:
        """A batch of one. The file may come from anyone, and kernels do not check bounds."""
        space = self.genome_space
        low, high = (0, space.choices - 1) if space.choices else (-LARGEST_GENE, LARGEST_GENE)
        genes = checked_array(stored, f"The genome of this {self.name}", (space.size,), low, high)
        if space.choices and (genes % 1).any():
            raise UserError(f"The genome of this {self.name} must hold whole numbers.")
        return genes.astype(space.dtype)[None]

    def join(self, batches: Sequence[Genomes]) -> Genomes:
        return np.concatenate(batches)

    def can_compile(self, genomes: Genomes) -> bool:
        return True

    def players(self, genomes: Genomes, lanes: int) -> Players:
        return CompiledPlayers(self, self.allocate(genomes, lanes))

    @property
    def settling_ticks(self) -> int:
        return SETTLING_TICKS if self.has_memory and self.interface.independent_steps else 0

    def allocate(self, genomes: Genomes, lanes: int) -> Blocks:
        own, actions, brain = self.layout(genomes), self.interface.actions, self.kernels.brain
        shared = {
            "begin_kernel": KernelAddress(type(self), "begin", brain, True),
            "act_kernel": KernelAddress(type(self), "act", brain, False),
            "settling_ticks": self.settling_ticks,
            "keeps_direction": self.interface.action_is_direction,
            "widths": self.interface.output_widths(own.get("outputs")),
            "choices": actions.choices,
            "lowest": actions.low,
            "highest": actions.high,
            "actions": len(actions.low),
        }
        return Blocks(brain, shared | own, lanes)
