"""The kernel that runs NEAT networks, in float64 and with neat-python's own formulas."""

import math
from typing import Any

import numba
import numpy as np

from evoarena.agents.brain import Brain, Mind
from evoarena.agents.neat_genes import ACTIVATIONS, AGGREGATIONS
from evoarena.kernels import (
    Pack,
    clamp,
    constant,
    exp,
    kernel,
    lane_bits,
    lane_of,
    maximum,
    minimum,
    multiply_add,
    per_lane,
    rows,
    table,
    where,
)
from evoarena.kernels.maths import exp_parts
from evoarena.kernels.packs import first_lane

SIGMOID, TANH, SIN, GAUSS, RELU, ELU, LELU, SELU, SOFTPLUS = range(9)
IDENTITY, CLAMPED, INV, LOG, EXP, ABS, HAT, SQUARE, CUBE = range(9, len(ACTIVATIONS))
SUM, PRODUCT, MAX, MIN, MAXABS, MEDIAN, MEAN = range(len(AGGREGATIONS))
SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


class Graph(Brain):
    """The tables are a `Wiring`'s, and `precise_values` has its slots."""

    inputs = constant(np.int64)
    recurrent = constant(bool)
    first_node = table(np.int32)
    slot = table(np.int32)
    activation = table(np.int32)
    aggregation = table(np.int32)
    bias = table(np.float64)
    response = table(np.float64)
    first_link = table(np.int32)
    source = table(np.int32)
    weight = table(np.float64)
    sigmoid_outputs = table(np.int32)

    next_values = rows(np.float64)
    sorted_terms = rows(np.float64)
    scratch = per_lane(np.float64)


@numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")
def _call_library(graph: Any, lanes: int, function: int) -> None:
    while lanes:
        lane = lane_of(graph, first_lane(lanes))
        if function == EXP:
            lane.scratch = math.exp(lane.scratch)
        elif function == TANH:
            lane.scratch = math.tanh(lane.scratch)
        else:
            lane.scratch = math.sin(lane.scratch) if function == SIN else math.log(lane.scratch)
        lanes &= lanes - 1


@kernel
def library(graph: Any, lanes: int, function: int, z: Pack) -> Pack:
    """The C library's function, as Python calls it, one lane at a time.

    Recurrent nets always use it: a chaotic one would blow up a difference in the last bit.
    """
    graph.scratch = z
    _call_library(graph, lanes, np.int64(function))
    return graph.scratch


@kernel
def precise_tanh(z: Pack) -> Pack:
    """Rounds to 1 where the C library's does, so that saturated outputs tie in the same places."""
    scale, rest = exp_parts(2 * abs(z))
    grown, large = multiply_add(scale, rest, scale - 1), abs(z) >= 1
    part = where(large, 2.0, grown) / (grown + 2)
    size = where(large, 1 - part, part)
    return where(z < 0, -size, size)


@kernel
def exponent_of(kind: int, z: Pack) -> Pack:
    if kind == GAUSS:
        return -5 * (clamp(z, -3.4, 3.4) * clamp(z, -3.4, 3.4))
    if kind == SIGMOID:
        return -clamp(5 * z, -60, 60)
    if kind == SOFTPLUS:
        return clamp(5 * z, -60, 60)
    return clamp(z, -60, 60) if kind == EXP else minimum(maximum(z, -700), 0)


@kernel
def activate(graph: Any, lanes: int, kind: int, z: Pack) -> Pack:
    if kind == TANH:
        z = clamp(2.5 * z, -60, 60)
        return library(graph, lanes, TANH, z) if graph.recurrent else precise_tanh(z)
    if kind in (SIGMOID, GAUSS, ELU, SELU, SOFTPLUS, EXP):
        exponent = exponent_of(kind, z)
        power = library(graph, lanes, EXP, exponent) if graph.recurrent else exp(exponent)
        if kind == SIGMOID:
            return 1 / (1 + power)
        if kind == ELU:
            return where(z > 0, z, power - 1)
        if kind == SELU:
            return where(z > 0, SELU_SCALE * z, SELU_SCALE * SELU_ALPHA * (power - 1))
        return 0.2 * library(graph, lanes, LOG, 1 + power) if kind == SOFTPLUS else power
    if kind == RELU:
        return where(z > 0, z, 0)
    if kind == LELU:
        return where(z > 0, z, 0.005 * z)
    if kind == CLAMPED:
        return clamp(z, -1, 1)
    if kind == SIN:
        return library(graph, lanes, SIN, clamp(5 * z, -60, 60))
    if kind == LOG:
        return library(graph, lanes, LOG, maximum(1e-7, z))
    if kind == INV:
        return where(z == 0, 0, 1 / z)
    if kind == ABS:
        return abs(z)
    if kind == HAT:
        return maximum(0, 1 - abs(z))
    if kind == SQUARE:
        return z * z
    return z * z * z if kind == CUBE else z


@kernel
def term(graph: Any, link: int) -> Pack:
    return graph.precise_values[graph.source[link]] * graph.weight[link]


@kernel
def median(graph: Any, first: int, last: int) -> Pack:
    ordered, count = graph.sorted_terms, last - first
    for placed in range(count):
        value = term(graph, first + placed)
        for place in range(placed):
            ordered[place], value = minimum(ordered[place], value), maximum(ordered[place], value)
        ordered[placed] = value
    return ordered[count // 2] if count % 2 else (ordered[count // 2 - 1] + ordered[count // 2]) / 2


@kernel
def aggregate(graph: Any, kind: int, first: int, last: int) -> Pack:
    if first == last:
        return 1.0 if kind == PRODUCT else 0.0
    if kind == MEDIAN:
        return median(graph, first, last)
    total = term(graph, first)
    if kind in (SUM, MEAN):
        for link in range(first + 1, last):
            total += term(graph, link)
        return total / (last - first) if kind == MEAN else total
    for link in range(first + 1, last):
        value = term(graph, link)
        if kind == PRODUCT:
            total *= value
        elif kind == MAXABS:
            total = where(abs(value) > abs(total), value, total)
        else:
            total = maximum(total, value) if kind == MAX else minimum(total, value)
    return total


@kernel
def begin(graph: Any) -> None:
    for slot in range(graph.inputs, len(graph.precise_values)):
        graph.precise_values[slot] = 0
    for slot in range(len(graph.next_values)):
        graph.next_values[slot] = 0
    graph.outputs_from_zero = graph.sigmoid_outputs[graph.genome]


@kernel
def act(graph: Any) -> None:
    """Each genome in the block runs once, on all lanes, and keeps the results of those that it plays."""
    written = graph.next_values if graph.recurrent else graph.precise_values
    waiting = lane_bits(graph.live)
    while waiting:
        genome = lane_of(graph, first_lane(waiting)).genome
        plays = graph.genome == genome
        lanes = waiting & lane_bits(plays)
        for node in range(graph.first_node[genome], graph.first_node[genome + 1]):
            total = aggregate(
                graph, graph.aggregation[node], graph.first_link[node], graph.first_link[node + 1]
            )
            value = activate(
                graph, lanes, graph.activation[node], graph.bias[node] + graph.response[node] * total
            )
            written[graph.slot[node]] = where(plays, value, written[graph.slot[node]])
        waiting &= ~lanes
    for slot in range(graph.inputs, len(graph.next_values)):
        graph.precise_values[slot] = graph.next_values[slot]
    for output in range(len(graph.outputs)):
        graph.outputs[output] = graph.precise_values[graph.inputs + output]


MIND = Mind(Graph, begin, act)
