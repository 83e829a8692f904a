"""The agent whose genome is the action itself."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evoarena.agents.agent import Agent, Genomes, GenomeSpace
from evoarena.agents.brain import Brain, Mind
from evoarena.agents.interface import Interface
from evoarena.errors import UserError
from evoarena.kernels import clamp, kernel, table


class Fixed(Brain):
    genomes = table(np.float64)


@kernel
def begin(fixed: Any) -> None:
    size = len(fixed.actions)
    for element in range(size):
        low = fixed.lowest[element]
        gene = fixed.genomes[fixed.genome * size + element]
        fixed.actions[element] = clamp(
            gene + low if fixed.choices[element] else gene, low, fixed.highest[element]
        )


@kernel
def act(fixed: Any) -> None:
    pass


class Vector(Agent):
    name = "vector"
    kernels = Mind(Fixed, begin, act)

    def __init__(self, interface: Interface, settings: Mapping[str, Any] | None = None) -> None:
        super().__init__(interface, settings)
        low, high, choices = interface.actions.low, interface.actions.high, interface.actions.choices
        if len(set(choices)) > 1:
            raise UserError(f"A vector needs actions of one kind, not {interface.action_space}. Try mlp.")
        spread = np.where(np.isfinite(high - low), (high - low) / 4, 1)
        self.genome_space = GenomeSpace(spread, int(choices[0]), low, high)

    def layout(self, genomes: Genomes) -> dict[str, Any]:
        return {"genomes": genomes, "values": self.interface.inputs}

    def describe(self) -> str:
        return f"vector of {self.genome_space.size:,} gene{'s' * (self.genome_space.size > 1)}"
