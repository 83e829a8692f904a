"""What every task's state has in common, and the three moves that all faces and the harness make with it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from evoarena.kernels import LANES, constant, kernel, lane_of, per_lane, rows
from evoarena.kernels.records import Record, opener, run_kernel
from evoarena.kernels.streams import scramble


class World(Record):
    """The fields that a task shares with its callers. Subclass it to add the task's own."""

    reset_kernel = constant(np.int64)
    step_kernel = constant(np.int64)
    observe_kernel = constant(np.int64)
    lane_by_lane = constant(bool)

    observation = rows(np.float32)
    action = rows(np.float32)  # a Discrete action is one row, holding its number
    rival_action = rows(np.float32)  # in a two-player task, if the caller plays the other side too
    measures = rows(np.float64)
    reward = per_lane(np.float64)
    terminated = per_lane(bool)
    steps = per_lane(np.int32)  # counts the step that is being made
    live = per_lane(bool)
    total = per_lane(np.float64)  # the harness adds up rewards here,
    timed_total = per_lane(np.float64)  # and here each times the number of its step
    episode = per_lane(np.uint64)  # the seed
    stream = per_lane(np.uint64)


class Rules(NamedTuple):
    """A task's kernels.

    `reset` gets one zeroed lane and draws a level. `step` reads `action` and sets `reward` and `terminated`.
    `observe` fills `observation` from the state alone. The last two get a whole block, lanes whose episode is
    over included, so an index must stay in range whatever the action. With `lane_by_lane` they get one live
    lane at a time instead, which allows `if` and the `math` module, and gives up SIMD.
    """

    world: type[World]
    reset: Callable[[Any], None]
    step: Callable[[Any], None]
    observe: Callable[[Any], None]
    lane_by_lane: bool = False


open_world = opener(World)


@kernel
def begin_episode(lane: Any, seed: Any) -> None:
    """Draw a new level. The first observation needs `observe` as well."""
    for row in range(len(lane.narrow_rows)):
        lane.narrow_rows[row] = 0
    for row in range(len(lane.wide_rows)):
        lane.wide_rows[row] = 0
    lane.episode, lane.stream, lane.live = seed, scramble(seed), True
    run_kernel(lane.reset_kernel, lane)


@kernel
def next_seed(lane: Any) -> Any:
    """The seed of an unseeded reset. It follows from the last seed, not from how that episode was played."""
    return scramble(~lane.episode)


@kernel
def _run_rule(address: int, world: Any) -> None:
    if world.lane_by_lane:
        for index in range(LANES):
            if lane_of(world, index).live:
                run_kernel(address, lane_of(world, index))
    else:
        run_kernel(address, world)


@kernel
def observe(world: Any) -> None:
    _run_rule(world.observe_kernel, world)


@kernel
def move(world: Any) -> None:
    world.steps += 1
    _run_rule(world.step_kernel, world)


@kernel
def advance(world: Any) -> None:
    move(world)
    observe(world)
