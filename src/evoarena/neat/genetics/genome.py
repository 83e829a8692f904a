"""neat-python's genome, with its gene objects made only for those who ask for them."""

from typing import Any

import neat
import numpy as np

from evoarena.agents.neat_genes import LINK, NODE, Packed, unpack
from evoarena.neat.genetics.attributes import has_compiled_rules


class Genome(neat.DefaultGenome):
    """Its genes are `packed` until `nodes` or `connections` is touched. From then on those two are the truth."""

    packed: Packed | None

    def __init__(self, key: int, packed: Packed | None = None) -> None:
        self.key = key
        self.fitness: Any = None
        self.packed = packed
        self._dicts: list[Any] | None = None

    @property
    def nodes(self) -> dict[int, Any]:
        return self._opened()[0]

    @nodes.setter
    def nodes(self, nodes: dict[int, Any]) -> None:
        self._opened()[0] = nodes

    @property
    def connections(self) -> dict[tuple[int, int], Any]:
        return self._opened()[1]

    @connections.setter
    def connections(self, connections: dict[tuple[int, int], Any]) -> None:
        self._opened()[1] = connections

    def size(self) -> tuple[int, int]:
        if self.packed is None:
            return super().size()
        nodes, links, _ = self.packed
        return len(nodes) // NODE.itemsize, int(np.frombuffer(links, LINK)["enabled"].sum())

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Copies and pickles are plain `neat.DefaultGenome`s, so a saved winner loads without evoarena."""
        if type(self) is not Genome:
            return super().__reduce_ex__(protocol)
        state = {name: value for name, value in vars(self).items() if name not in ("packed", "_dicts")}
        state["nodes"], state["connections"] = unpack(self.packed) if self.packed else self._opened()
        return neat.DefaultGenome, (self.key,), state

    def _opened(self) -> list[Any]:
        if self._dicts is None:
            self._dicts = list(unpack(self.packed)) if self.packed else [{}, {}]
            self.packed = None
        return self._dicts


# neat-python finds a class's config section by `__name__`; pickle finds the class by `__qualname__`.
Genome.__name__ = "DefaultGenome"


def is_compiled(config: neat.Config) -> bool:
    """Whether kernels may stand in for the genome's methods, which a user's own class may have changed."""
    return config.genome_type is Genome and has_compiled_rules(config.genome_config)
