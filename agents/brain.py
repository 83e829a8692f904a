"""What every agent's state has in common, and how a network's outputs become an action."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from evoarena.kernels import (
    LANES,
    Pack,
    clamp,
    constant,
    kernel,
    lane_of,
    maximum,
    per_lane,
    rows,
    table,
    where,
)
from evoarena.kernels.records import Record, opener, run_kernel

LARGEST_OUTPUT = 1e30


class Brain(Record):
    """The fields that an agent shares with its callers. Subclass it to add the agent's own."""

    begin_kernel = constant(np.int64)
    act_kernel = constant(np.int64)
    settling_ticks = constant(np.int64)  # if not 0, memory is cleared for each observation and runs this long
    keeps_direction = constant(bool)
    widths = table(np.int32)  # outputs per action element
    choices = table(np.int32)
    lowest = table(np.float64)
    highest = table(np.float64)

    # The observation goes into the first rows of whichever of these two the agent gives a length.
    values = rows(np.float32)
    precise_values = rows(np.float64)
    outputs = rows(np.float64)  # an agent without outputs writes `actions` itself
    outputs_from_zero = per_lane(bool)  # they range from 0 to 1, not from -1 to 1
    actions = rows(np.float64)
    genome = per_lane(np.int32)
    live = per_lane(bool)


class Mind(NamedTuple):
    """An agent's kernels.

    `begin` gets one lane at the start of an episode, and clears any memory. `act` gets a whole block, and turns
    `values` into `outputs`; `genome` says which genome each lane plays.
    """

    brain: type[Brain]
    begin: Callable[[Any], None]
    act: Callable[[Any], None]


open_brain = opener(Brain)


@kernel
def seat(lane: Any, genome: int) -> None:
    """Start an episode for this genome."""
    lane.genome = genome
    run_kernel(lane.begin_kernel, lane)


@kernel
def _output(brain: Any, index: int) -> Pack:
    """An output on the scale from -1 to 1, with NaN as the middle."""
    raw = brain.outputs[index]
    return where(
        raw == raw,
        clamp(where(brain.outputs_from_zero, 2 * raw - 1, raw), -LARGEST_OUTPUT, LARGEST_OUTPUT),
        0,
    )


@kernel
def _first_largest(brain: Any, first: int, count: int) -> Pack:
    largest, choice = -np.inf, 0
    for index in range(count):
        value = brain.outputs[first + index]
        largest, choice = maximum(largest, value), where(value > largest, index, choice)
    return choice


@kernel
def _choose_actions(brain: Any) -> None:
    shrink = 1.0
    if brain.keeps_direction:
        for index in range(len(brain.outputs)):
            shrink = maximum(shrink, abs(_output(brain, index)))
        shrink = 1 / shrink
    first = 0
    for element in range(len(brain.actions)):
        low, high = brain.lowest[element], brain.highest[element]
        if brain.choices[element] == 0:
            value = _output(brain, first) * shrink
            if np.isfinite(high - low):
                value = (low + high) / 2 + (high - low) / 2 * value
            brain.actions[element] = clamp(value, low, high)
        elif brain.widths[element] < brain.choices[element]:
            brain.actions[element] = where(_output(brain, first) > 0, high, low)
        else:
            brain.actions[element] = _first_largest(brain, first, brain.widths[element])
            brain.actions[element] += low
        first += brain.widths[element]


@kernel
def think(brain: Any) -> None:
    """From the observation in place to `actions`."""
    if brain.settling_ticks:
        for index in range(LANES):
            seat(lane_of(brain, index), lane_of(brain, index).genome)
    for _ in range(max(1, brain.settling_ticks)):
        run_kernel(brain.act_kernel, brain)
    if len(brain.outputs):
        _choose_actions(brain)


@kernel
def sense(brain: Any, index: int, value: Pack) -> None:
    if len(brain.values):
        brain.values[index] = value
    else:
        brain.precise_values[index] = value
