"""The lookup table: one action for each situation."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from evoarena import limits
from evoarena.agents.agent import Agent, Genomes, GenomeSpace
from evoarena.agents.brain import Brain, Mind
from evoarena.agents.interface import SIMPLE, Interface, elements, leaves
from evoarena.errors import UserError
from evoarena.kernels import clamp, constant, convert, floor, kernel, multiply_add, table

DIGITS = "0123456789"
EXACT_IN_FLOAT32 = 2**22


class Lookup(Brain):
    entries = constant(np.int32)
    bases = table(np.float32)  # how many values each element of the observation can take
    genomes = table(np.int32)


@kernel
def begin(lookup: Any) -> None:
    pass


@kernel
def act(lookup: Any) -> None:
    index = 0.0
    for element in range(len(lookup.bases) - 1, -1, -1):
        value, base = lookup.values[element], lookup.bases[element]
        digit = value - base * floor((value + 0.5) / base)
        index = multiply_add(index, base, digit)
    entry = convert(clamp(index, 0, lookup.entries - 1), np.int32)
    lookup.actions[0] = lookup.genomes[lookup.genome * lookup.entries + entry]
    lookup.actions[0] += lookup.lowest[0]


class Table(Agent):
    name = "table"
    kernels = Mind(Lookup, begin, act)

    def __init__(self, interface: Interface, settings: Mapping[str, Any] | None = None) -> None:
        super().__init__(interface, settings)
        observed, action_space = interface.observation_space, interface.action_space
        if not all(
            isinstance(leaf, SIMPLE) and np.dtype(leaf.dtype).kind != "f" for leaf in leaves(observed)
        ):
            raise UserError(f"A table needs whole-number observations, not {observed}. Try mlp, rnn or neat.")
        if not isinstance(action_space, spaces.Discrete):
            raise UserError(f"A table needs Discrete actions, not {action_space}. Try mlp, rnn or neat.")
        low, high, _ = elements(observed)
        self.bases = [int(base) for base in high - low + 1]
        if sum(map(math.log, self.bases)) > math.log(limits.TABLE_ENTRIES + 0.5):
            raise UserError(f"A table for {observed} is past the limit of {limits.TABLE_ENTRIES:,} entries.")
        limits.check("The largest observation for a table", abs(np.r_[low, high]).max(), EXACT_IN_FLOAT32)
        self.genome_space = GenomeSpace(np.ones(math.prod(self.bases)), choices=int(action_space.n))

    def layout(self, genomes: Genomes) -> dict[str, Any]:
        return {
            "entries": self.genome_space.size,
            "bases": self.bases,
            "genomes": genomes,
            "values": len(self.bases),
        }

    def encode(self, observations: Sequence[Any] | np.ndarray) -> np.ndarray:
        return self.interface.raw(observations)

    def describe(self) -> str:
        return f"table of {self.genome_space.size:,} entries"

    def genome_to_json(self, genomes: Genomes) -> Any:
        entries = genomes[0].tolist()
        return "".join(map(str, entries)) if self.genome_space.choices <= len(DIGITS) else entries

    def genome_from_json(self, stored: Any) -> Genomes:
        if isinstance(stored, str):
            if len(stored) != self.genome_space.size or stored.strip(DIGITS):
                raise UserError(
                    f"This table has {self.genome_space.size} digits, not {len(stored)} characters."
                )
            stored = list(map(int, stored))
        return super().genome_from_json(stored)
