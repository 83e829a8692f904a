"""The two ends of an exported model: from observations to a network's inputs, and from its outputs to actions."""

from typing import Any

import numpy as np
from gymnasium import spaces

from evoarena.agents.brain import LARGEST_OUTPUT
from evoarena.agents.interface import SIMPLE, Interface, elements, leaves
from evoarena.errors import UserError
from evoarena.export.graph import Graph, Tensor, clamp, maximum, side_by_side, where
from evoarena.export.network import Network


def _shape(space: Any) -> tuple[int, ...]:
    """A Tuple or a Dict is one row of all its parts' numbers."""
    return tuple(space.shape or ()) if isinstance(space, SIMPLE) else (len(elements(space).low),)


def take_observations(graph: Graph, space: Any) -> Tensor:
    """The model's first input, flattened as by Gymnasium."""
    if not all(isinstance(leaf, SIMPLE) for leaf in leaves(space)):
        raise UserError(
            f"An ONNX model takes observations made of Box, Discrete or MultiBinary, not {space}."
        )
    column, stands_for = [], []  # per input: the number that it shows, and its choice, or NaN if not one-hot
    count = 0
    for leaf in leaves(space):
        own, is_one_hot = elements(leaf), isinstance(leaf, spaces.Discrete | spaces.MultiDiscrete)
        for low, choices in zip(own.low, own.choices, strict=True):
            stands_for += [low + choice for choice in range(choices)] if is_one_hot else [np.nan]
            column += [count] * (choices if is_one_hot else 1)
            count += 1
    numbers = graph.input("observations", np.float32, _shape(space)).reshaped(count)
    if np.isnan(stands_for).all():
        return numbers
    shown = numbers.columns(column)
    one_hot = where(shown.equals(stands_for), 1, shown.zeros(1))
    return where(graph.constant(np.isnan(stands_for), bool), shown, one_hot)


def give_actions(outputs: Tensor, network: Network, interface: Interface) -> None:
    """The model's first output, by the rules of `agents.brain`."""
    graph, space, (low, high, is_choice) = outputs.graph, interface.action_space, interface.actions
    if (np.r_[low, high].astype(np.float32) != np.r_[low, high]).any():
        outputs = outputs.astype(np.float64)  # or an action could be rounded to outside its bounds
    widths = interface.output_widths(network.outputs)
    first = np.cumsum(widths) - widths
    is_threshold = widths < interface.actions.choices
    is_number = outputs.equals(outputs)
    scaled = 2 * outputs - 1 if network.outputs_from_zero else outputs
    scaled = where(is_number, clamp(scaled, -LARGEST_OUTPUT, LARGEST_OUTPUT), 0)

    def as_number(chosen: np.ndarray) -> Tensor:
        value = scaled.columns(first[chosen])
        if interface.action_is_direction:
            value = value * (1 / maximum(1, abs(scaled).through("ReduceMax", axes=[1])))
        bounded = np.isfinite(high - low)[chosen]
        start, end = np.where(bounded, low[chosen], -1), np.where(bounded, high[chosen], 1)
        return clamp(value * ((end - start) / 2) + (start + end) / 2, low[chosen], high[chosen])

    def by_threshold(chosen: np.ndarray) -> Tensor:
        return where(
            scaled.columns(first[chosen]) > 0, graph.constant(high[chosen], scaled.dtype), low[chosen]
        )

    def first_largest(chosen: np.ndarray) -> Tensor:
        # An element with fewer choices repeats its last output, which then cannot be the first largest.
        offsets = np.minimum(np.arange(widths.max()), widths[chosen, None] - 1)
        rivals = where(is_number, outputs, -np.inf).columns(first[chosen, None] + offsets)
        return (
            rivals.through("ArgMax", axis=2, keepdims=0, gives=np.int64).astype(outputs.dtype) + low[chosen]
        )

    rules = {as_number: ~is_choice, by_threshold: is_threshold, first_largest: is_choice & ~is_threshold}
    by_rule = side_by_side([rule(chosen) for rule, chosen in rules.items() if chosen.any()])
    actions = by_rule.columns(np.concatenate([np.flatnonzero(chosen) for chosen in rules.values()]).argsort())
    is_whole = [np.full(len(elements(leaf).low), leaf.dtype.kind != "f") for leaf in leaves(space)]
    if (is_rounded := np.concatenate(is_whole) & ~is_choice).any():
        actions = where(graph.constant(is_rounded, bool), actions.through("Round"), actions)
    dtype = space.dtype if isinstance(space, SIMPLE) else np.result_type(np.float32, *_float_types(space))
    graph.output("actions", actions.reshaped(*_shape(space)).astype(dtype), _shape(space))


def _float_types(space: Any) -> list[Any]:
    return [leaf.dtype for leaf in leaves(space) if leaf.dtype.kind == "f"]
