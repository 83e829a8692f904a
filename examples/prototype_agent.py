"""An agent from outside evoarena. Importing this registers it as "prototypes". From this folder:

    evoarena train --env prototype_agent:CatMouse-v0 --agent prototypes --optimizer ga --out runs/prototypes
    evoarena evaluate runs/prototypes --env prototype_agent:CatMouse-v0

Its genome is a few pairs of an observation and a response. It responds as the nearest observation says.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evoarena.extend import Agent, Brain, Field, GenomeSpace, Interface, Mind, Options, register_agent
from evoarena.kernels import constant, kernel, minimum, rows, table, where


class Pairs(Brain):
    count = constant(np.int64)
    genomes = table(np.float32)  # of the whole population, one after another
    genes = rows(np.float32)  # of each lane's own genome


@kernel
def begin(pairs: Any) -> None:
    size = len(pairs.genes)
    for gene in range(size):
        pairs.genes[gene] = pairs.genomes[pairs.genome * size + gene]


@kernel
def act(pairs: Any) -> None:
    inputs, outputs, nearest = len(pairs.values), len(pairs.outputs), np.inf
    for pair in range(pairs.count):
        first, distance = pair * (inputs + outputs), 0.0
        for row in range(inputs):
            distance += abs(pairs.values[row] - pairs.genes[first + row])
        wins = (distance < nearest) | (pair == 0)
        for row in range(outputs):
            pairs.outputs[row] = where(wins, pairs.genes[first + inputs + row], pairs.outputs[row])
        nearest = minimum(nearest, distance)


class Prototypes(Agent):
    name = "prototypes"
    kernels = Mind(Pairs, begin, act)

    class Settings(Options):
        count: int = Field(8, ge=1, le=1000, description="Pairs of an observation and a response")

    def __init__(self, interface: Interface, settings: Mapping[str, Any] | None = None) -> None:
        super().__init__(interface, settings)
        genes = self.settings.count * (interface.inputs + interface.output_counts[0])
        self.genome_space = GenomeSpace(spread=np.full(genes, 0.5))

    def layout(self, genomes: np.ndarray) -> dict[str, Any]:
        return {
            "count": self.settings.count,
            "genomes": genomes,
            "genes": self.genome_space.size,
            "values": self.interface.inputs,
            "outputs": self.interface.output_counts[0],
        }


register_agent(Prototypes.name, Prototypes)
