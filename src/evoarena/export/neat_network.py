"""A NEAT genome as ONNX nodes: in float64, and adding in neat-python's order, so that ties fall alike."""

import operator
from collections.abc import Callable
from functools import reduce

import numpy as np

from evoarena.agents.neat_agent import Neat
from evoarena.agents.neat_genes import ACTIVATIONS, AGGREGATIONS, Genes
from evoarena.agents.neat_network import SELU_ALPHA, SELU_SCALE
from evoarena.agents.neat_wiring import wire
from evoarena.errors import UserError
from evoarena.export.graph import Tensor, clamp, maximum, minimum, side_by_side, where
from evoarena.export.network import Network


def _exp(z: Tensor) -> Tensor:
    return z.through("Exp")


def _tanh(z: Tensor) -> Tensor:
    """A runtime's own Tanh may reach 1 sooner or later than the C library's, and this form does not."""
    near_one = 1 - 2 / (_exp(2 * abs(z)) + 1)
    return where(abs(z) < 1, z.through("Tanh"), where(z < 0, 0 - near_one, near_one))


def _square(z: Tensor) -> Tensor:
    return z * z


def _median(terms: list[Tensor]) -> Tensor:
    middle = len(terms) // 2
    count = terms[0].graph.constant([middle + 1], np.int64)
    lower_half = side_by_side(terms).through("TopK", count, axis=1, largest=0)
    upper = lower_half.columns([middle])
    return upper if len(terms) % 2 else (lower_half.columns([middle - 1]) + upper) / 2


_ACTIVATE: dict[str, Callable[[Tensor], Tensor]] = {
    "sigmoid": lambda z: 1 / (1 + _exp(0 - clamp(5 * z, -60, 60))),
    "tanh": lambda z: _tanh(clamp(2.5 * z, -60, 60)),
    "sin": lambda z: clamp(5 * z, -60, 60).through("Sin"),
    "gauss": lambda z: _exp(-5 * _square(clamp(z, -3.4, 3.4))),
    "relu": lambda z: where(z > 0, z, 0),
    "elu": lambda z: where(z > 0, z, _exp(z) - 1),
    "lelu": lambda z: where(z > 0, z, 0.005 * z),
    "selu": lambda z: where(z > 0, SELU_SCALE * z, SELU_SCALE * SELU_ALPHA * (_exp(z) - 1)),
    "softplus": lambda z: 0.2 * (1 + _exp(clamp(5 * z, -60, 60))).through("Log"),
    "identity": lambda z: z,
    "clamped": lambda z: clamp(z, -1, 1),
    "inv": lambda z: where(z.equals(0), 0, 1 / z),
    "log": lambda z: maximum(1e-7, z).through("Log"),
    "exp": lambda z: _exp(clamp(z, -60, 60)),
    "abs": abs,
    "hat": lambda z: maximum(0, 1 - abs(z)),
    "square": _square,
    "cube": lambda z: z * z * z,
}
_AGGREGATE: dict[str, Callable[[list[Tensor]], Tensor]] = {
    "sum": lambda terms: reduce(operator.add, terms),
    "product": lambda terms: reduce(operator.mul, terms),
    "max": lambda terms: reduce(maximum, terms),
    "min": lambda terms: reduce(minimum, terms),
    "maxabs": lambda terms: reduce(lambda a, b: where(abs(b) > abs(a), b, a), terms),
    "median": _median,
    "mean": lambda terms: reduce(operator.add, terms) / len(terms),
}


def neat_network(agent: Neat, genes: Genes) -> Network:
    """Its memory is the last value of each node: the outputs, then the hidden nodes that reach one."""
    if not agent.can_compile(genes):
        raise UserError("This genome uses a function of your own, and only neat-python's can be exported.")
    inputs, outputs = agent.interface.inputs, agent.settings.outputs
    wiring = wire(genes, inputs, outputs, agent.settings.feed_forward)
    nodes = range(inputs, wiring.slots)

    def tick(observed: Tensor, memory: Tensor | None) -> tuple[Tensor, Tensor | None]:
        zero = observed.zeros(1)
        written = dict.fromkeys(nodes, zero)

        def value_of(slot: int) -> Tensor:
            if slot < inputs:
                return observed.columns([slot])
            return memory.columns([slot - inputs]) if memory else written[slot]

        for node, slot in enumerate(wiring.slot):
            links = range(wiring.first_link[node], wiring.first_link[node + 1])
            terms = [value_of(wiring.source[link]) * wiring.weight[link] for link in links]
            aggregation = AGGREGATIONS[wiring.aggregation[node]]
            total = _AGGREGATE[aggregation](terms) if terms else zero + (aggregation == "product")
            activate = _ACTIVATE[ACTIVATIONS[wiring.activation[node]]]
            written[slot] = activate(total * wiring.response[node] + wiring.bias[node])
        values = list(written.values())
        return side_by_side(values[:outputs]), memory and side_by_side(values)

    return Network(tick, np.float64, len(nodes) * agent.has_memory, outputs, bool(wiring.sigmoid_outputs[0]))
