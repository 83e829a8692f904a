"""Networks of dense layers: the MLP, and the recurrent net whose first hidden layer also sees itself.

A genome lists the layers in order. A layer lists its units, and a unit its weights and then any bias.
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
from evoarena.errors import UserError
from evoarena.kernels import Pack, constant, kernel, maximum, multiply_add, rows, table, tanh
from evoarena.options import Options

ACTIVATIONS = ("linear", "tanh", "sigmoid", "relu")
LINEAR, TANH, SIGMOID, RELU = range(4)


class Network(Brain):
    """`values` holds the inputs, then any memory, then each layer's units."""

    memory = constant(np.int64)
    biases = constant(np.int64)
    sizes = table(np.int64)  # what the first layer sees, then each layer's units
    activations = table(np.int64)
    genomes = table(np.float32)

    weights = rows(np.float32)


@kernel
def begin(net: Any) -> None:
    if net.genome_is_new:
        size = len(net.weights)
        for gene in range(size):
            net.weights[gene] = net.genomes[net.genome * size + gene]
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
def bias(net: Any, unit_start: int, fan_in: int) -> Pack:
    return net.weights[unit_start + fan_in] if net.biases else 0


@kernel
def sum_one_unit(net: Any, gene: int, source: int, fan_in: int, target: int) -> None:
    total = bias(net, gene, fan_in)
    for link in range(fan_in):
        total = multiply_add(net.weights[gene + link], net.values[source + link], total)
    net.values[target] = total


@kernel
def sum_five_units(net: Any, gene: int, source: int, fan_in: int, target: int) -> None:
    """Five sums in registers share each loaded value, and none waits for another."""
    stride, weights = fan_in + net.biases, net.weights
    a, b, c = bias(net, gene, fan_in), bias(net, gene + stride, fan_in), bias(net, gene + 2 * stride, fan_in)
    d, e = bias(net, gene + 3 * stride, fan_in), bias(net, gene + 4 * stride, fan_in)
    for link in range(fan_in):
        value, first = net.values[source + link], gene + link
        a = multiply_add(weights[first], value, a)
        b = multiply_add(weights[first + stride], value, b)
        c = multiply_add(weights[first + 2 * stride], value, c)
        d = multiply_add(weights[first + 3 * stride], value, d)
        e = multiply_add(weights[first + 4 * stride], value, e)
    for offset, total in enumerate((a, b, c, d, e)):
        net.values[target + offset] = total


@kernel
def act(net: Any) -> None:
    gene = source = 0
    for layer in range(len(net.activations)):
        fan_in, units = net.sizes[layer], net.sizes[layer + 1]
        target, stride = source + fan_in, fan_in + net.biases
        in_fives = units - units % 5
        for unit in range(0, in_fives, 5):
            sum_five_units(net, gene + unit * stride, source, fan_in, target + unit)
        for unit in range(in_fives, units):
            sum_one_unit(net, gene + unit * stride, source, fan_in, target + unit)
        for unit in range(target, target + units):
            net.values[unit] = activate(net.activations[layer], net.values[unit])
        gene, source = gene + units * stride, target
    for unit in range(len(net.outputs)):
        net.outputs[unit] = net.values[source + unit]
    for unit in range(net.sizes[0], net.sizes[0] + net.memory):
        net.values[unit - net.memory] = net.values[unit]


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
            "weights": self.genome_space.size,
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
            by_unit = genes.reshape(units, -1)
            biases = by_unit[:, fan_in] if self.settings.biases else np.zeros(units, genome.dtype)
            layers.append(Layer(by_unit[:, :fan_in], biases, activation))
        return layers

    def describe(self) -> str:
        shape = "-".join(map(str, [self.interface.inputs, *self.sizes[1:]]))
        return f"{self.name} {shape} of {self.genome_space.size:,} weights"


class Rnn(Mlp):
    name = "rnn"
    has_memory = True
