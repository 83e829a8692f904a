"""Networks of dense layers: the MLP, and the recurrent net whose first hidden layer also sees itself.

A genome lists the layers in order. A layer lists the weights from each of its inputs to all of its units, and
then any biases.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from evoarena import limits
from evoarena.agents.agent import Agent, Genomes, GenomeSpace
from evoarena.agents.brain import Brain, Mind
from evoarena.agents.interface import Interface
from evoarena.agents.weighted_sums import MOST_UNITS, weighted_sums
from evoarena.errors import UserError
from evoarena.kernels import Pack, constant, kernel, lane_bits, lane_of, maximum, per_lane, rows, table, tanh
from evoarena.kernels.packs import first_lane
from evoarena.options import Options

ACTIVATIONS = ("linear", "tanh", "sigmoid", "relu")
LINEAR, TANH, SIGMOID, RELU = range(4)


class Network(Brain):
    """`values` holds the inputs, then any memory, then each layer's units."""

    memory = constant(np.int64)
    genome_size = constant(np.int64)
    biases = constant(np.int64)
    sizes = table(np.int64)  # what the first layer sees, then each layer's units
    activations = table(np.int64)
    genomes = table(np.float32)

    weights = rows(np.float32)  # each lane's copy of its genome, made only once lanes differ
    copied = per_lane(np.int32)  # which genome that is, plus one


@kernel
def begin(net: Any) -> None:
    for unit in range(net.memory):
        net.values[net.sizes[0] - net.memory + unit] = 0
    net.outputs_from_zero = net.activations[len(net.activations) - 1] == SIGMOID


@kernel
def activate(kind: int, total: Pack) -> Pack:
    if kind == TANH:
        return tanh(total)
    if kind == SIGMOID:
        return 0.5 + 0.5 * tanh(0.5 * total)
    return maximum(total, 0) if kind == RELU else total


@kernel
def forward(net: Any, weights: Any, gene: int) -> None:
    """`gene` is where the genome starts in `weights`."""
    source = 0
    for layer in range(len(net.activations)):
        fan_in, units, activation = net.sizes[layer], net.sizes[layer + 1], net.activations[layer]
        target, done = source + fan_in, 0
        for unit in range(units):
            net.values[target + unit] = weights[gene + fan_in * units + unit] if net.biases else 0
        while done < units:
            left = units - done
            count = left if left <= MOST_UNITS else min(MOST_UNITS, (left + 1) >> 1)
            weighted_sums(net.values, source, fan_in, target + done, count, weights, gene + done, units)
            done += count
        for unit in range(target, target + units):
            net.values[unit] = activate(activation, net.values[unit])
        gene, source = gene + (fan_in + net.biases) * units, target
    for unit in range(len(net.outputs)):
        net.outputs[unit] = net.values[source + unit]
    for unit in range(net.sizes[0], net.sizes[0] + net.memory):
        net.values[unit - net.memory] = net.values[unit]


@kernel
def act(net: Any) -> None:
    """If all lanes play one genome, each weight is loaded once for all of them."""
    live, size = lane_bits(net.live), net.genome_size
    genome = lane_of(net, first_lane(live) if live else 0).genome
    if not live & lane_bits(net.genome != genome):
        forward(net, net.genomes, genome * size)
        return
    stale = live & lane_bits(net.copied != net.genome + 1)
    while stale:
        lane, stale = lane_of(net, first_lane(stale)), stale & (stale - 1)
        lane.copied, first = lane.genome + 1, lane.genome * size
        for gene in range(size):
            lane.weights[gene] = net.genomes[first + gene]
    forward(net, net.weights, 0)


def _sizes(hidden: Any) -> Any:
    """Layer sizes as people give them: "20,5", 16 or [20, 5]; "" or 0 for no hidden layer."""
    if isinstance(hidden, str):
        hidden = hidden.strip("[]()").replace(",", " ").split()
    listed = list(hidden) if np.iterable(hidden) else [hidden]
    return [] if listed in ([0], ["0"]) else listed


class Layer(NamedTuple):
    weights: np.ndarray  # (units, fan in); in a recurrent layer the last columns weigh its own past values
    biases: np.ndarray
    activation: str


class Mlp(Agent):
    name = "mlp"
    kernels = Mind(Network, begin, act)
    copies_genome = True

    class Settings(Options):
        hidden: Annotated[tuple[Annotated[int, Field(ge=1)], ...], BeforeValidator(_sizes)] = Field(
            (16,), max_length=limits.LAYERS, description="Units in each hidden layer"
        )
        activation: Literal["tanh", "sigmoid", "relu", "linear"] = Field(
            "tanh", description="Of hidden units"
        )
        output_activation: Literal["linear", "tanh", "sigmoid"] = Field(
            "linear", description="tanh or sigmoid squashes each output by itself"
        )
        biases: bool = Field(True, description="Give each unit a bias")
        init_scale: float = Field(
            1, ge=0, le=1e3, description="First weights: this over the root of the fan-in"
        )

    def __init__(self, interface: Interface, settings: Mapping[str, Any] | None = None) -> None:
        super().__init__(interface, settings)
        hidden = self.settings.hidden
        if self.has_memory and not hidden:
            raise UserError("A recurrent net needs a hidden layer.")
        self.memory = hidden[0] if self.has_memory else 0
        self.sizes = [interface.inputs + self.memory, *hidden, interface.output_counts[0]]
        self.activations = [self.settings.activation] * len(hidden) + [self.settings.output_activation]
        genes = [(fan_in + self.settings.biases) * units for fan_in, units in pairwise(self.sizes)]
        limits.check("The number of weights", sum(genes), limits.WEIGHTS)
        self._layer_ends = np.cumsum(genes)
        self.genome_space = GenomeSpace(np.repeat(self.settings.init_scale / np.sqrt(self.sizes[:-1]), genes))

    def layout(self, genomes: Genomes) -> dict[str, Any]:
        return {
            "memory": self.memory,
            "biases": self.settings.biases,
            "sizes": self.sizes,
            "activations": [ACTIVATIONS.index(name) for name in self.activations],
            "genomes": genomes,
            "genome_size": self.genome_space.size,
            "weights": self.genome_space.size if len(genomes) > 1 else 0,
            "values": sum(self.sizes),
            "outputs": self.sizes[-1],
        }

    def layers(self, genome: np.ndarray) -> list[Layer]:
        """One genome as matrices. They are views of it, but for the zeros that stand in for absent biases."""
        layers = []
        parts = np.split(genome, self._layer_ends[:-1])
        for genes, (fan_in, units), activation in zip(
            parts, pairwise(self.sizes), self.activations, strict=True
        ):
            by_input = genes.reshape(-1, units)
            biases = by_input[fan_in] if self.settings.biases else np.zeros(units, genome.dtype)
            layers.append(Layer(by_input[:fan_in].T, biases, activation))
        return layers

    def describe(self) -> str:
        shape = "-".join(map(str, [self.interface.inputs, *self.sizes[1:]]))
        return f"{self.name} {shape} of {self.genome_space.size:,} weights"


class Rnn(Mlp):
    name = "rnn"
    has_memory = True
