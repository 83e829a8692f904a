"""What the export needs to know of a network, and that for mlp and rnn."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from evoarena.agents.layered import Mlp
from evoarena.export.graph import Tensor, side_by_side


class Network(NamedTuple):
    """`tick` turns inputs and memory into outputs and the next memory. Without memory, that is None."""

    tick: Callable[[Tensor, Any], tuple[Tensor, Any]]
    dtype: type
    memory: int
    outputs: int
    outputs_from_zero: bool


_OPERATORS = {"linear": "Identity", "tanh": "Tanh", "sigmoid": "Sigmoid", "relu": "Relu"}


def layered_network(agent: Mlp, genome: np.ndarray) -> Network:
    def tick(inputs: Tensor, memory: Tensor | None) -> tuple[Tensor, Tensor | None]:
        values = [side_by_side([inputs, memory]) if memory else inputs]
        for weights, biases, activation in agent.layers(genome):
            values.append(values[-1].through("Gemm", weights.T, biases).through(_OPERATORS[activation]))
        return values[-1], memory and values[1]

    return Network(tick, np.float32, agent.memory, agent.sizes[-1], agent.activations[-1] == "sigmoid")
