"""The gradient of an MLP's mean squared error on labelled rows, by backpropagation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evoarena.agents.layered import Layer, Mlp

_VALUES_AT_ONCE = 2**17  # of all units together, so that they stay in the cache


class Activation(NamedTuple):
    value: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray], np.ndarray | int]  # from the value


_ACTIVATIONS = {
    "linear": Activation(lambda total: total, lambda value: 1),
    "tanh": Activation(np.tanh, lambda value: 1 - value * value),
    "sigmoid": Activation(lambda total: 0.5 + 0.5 * np.tanh(0.5 * total), lambda value: value * (1 - value)),
    "relu": Activation(lambda total: np.maximum(total, 0), lambda value: value > 0),
}


def error_gradient(agent: Mlp, genome: np.ndarray, inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The error is that of the agent's actions: 1 minus the mean reward."""
    gradient = np.zeros_like(genome)
    layers, sums = agent.layers(genome), agent.layers(gradient)
    at_once = max(64, _VALUES_AT_ONCE // sum(agent.sizes))
    for first in range(0, len(inputs), at_once):
        part = slice(first, first + at_once)
        values = [inputs[part]]
        for layer in layers:
            values.append(_ACTIVATIONS[layer.activation].value(values[-1] @ layer.weights.T + layer.biases))
        _add_backwards(layers, values, _output_blame(agent, values[-1], targets[part]), sums)
    return gradient / targets.size


def _output_blame(agent: Mlp, outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The slope of each squared miss against its output.

    An output beyond the action's bounds keeps the slope that it had at the bound. Its true slope is zero,
    which would leave a row that is very wrong wrong for good.
    """
    low, high = (bound.astype(outputs.dtype) for bound in agent.interface.actions[:2])
    start = 0 if agent.activations[-1] == "sigmoid" else -1
    stretch = (high - low) / (1 - start)
    actions = low + stretch * (outputs.clip(start, 1) - start)
    return 2 * (actions - targets) * stretch


def _add_backwards(
    layers: list[Layer], values: list[np.ndarray], blame: np.ndarray, sums: list[Layer]
) -> None:
    for index in reversed(range(len(layers))):
        blame = blame * _ACTIVATIONS[layers[index].activation].slope(values[index + 1])
        sums[index].weights[...] += blame.T @ values[index]
        sums[index].biases[...] += blame.sum(axis=0)
        if index:
            blame = blame @ layers[index].weights
