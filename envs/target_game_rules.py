"""The rules of TargetGame-v0, as kernels."""

from typing import Any

import numpy as np

from evoarena.envs.world import Rules, World
from evoarena.kernels import (
    Pack,
    clamp,
    constant,
    kernel,
    maximum,
    minimum,
    multiply_add,
    per_lane,
    reinterpret,
    rows,
    sqrt,
    squared_length,
    uniform,
    where,
)

GONE = 1e6  # added to the squared distance of a target that is used up, which spares a branch
FIRST_SENSOR = 4


class Board(World):
    good_targets = constant(np.int64)
    sensed = constant(np.int64)
    index_bits = constant(np.int32)
    start_x = constant(np.float32)
    start_y = constant(np.float32)
    start_gap = constant(np.float32)
    speed = constant(np.float32)
    reach = constant(np.float32)
    good_points = constant(np.float64)
    bad_points = constant(np.float64)
    sensor_gain = constant(np.float32)
    sensor_softening = constant(np.float32)

    x = per_lane(np.float32)
    y = per_lane(np.float32)
    move_x = per_lane(np.float32)
    move_y = per_lane(np.float32)
    good_left = per_lane(np.int32)
    target_x = rows(np.float32)  # the good targets, then the bad ones
    target_y = rows(np.float32)
    gone = rows(np.float32)


@kernel
def squared_distance(board: Any, target: int, x: Pack, y: Pack) -> Pack:
    dx, dy = board.target_x[target] - x, board.target_y[target] - y
    return multiply_add(dx, dx, multiply_add(dy, dy, board.gone[target]))


@kernel
def reset(board: Any) -> None:
    board.x, board.y, board.good_left = board.start_x, board.start_y, board.good_targets
    for target in range(len(board.gone)):
        while True:
            board.target_x[target], board.target_y[target] = uniform(board, 0, 1), uniform(board, 0, 1)
            if squared_distance(board, target, board.x, board.y) >= board.start_gap * board.start_gap:
                break


@kernel
def use_up_touched(board: Any, first: int, last: int) -> Pack:
    count, x, y = 0, board.x, board.y
    for target in range(first, last):
        touched = squared_distance(board, target, x, y) < board.reach * board.reach
        board.gone[target] = where(touched, GONE, board.gone[target])
        count += where(touched, 1, 0)
    return count


@kernel
def step(board: Any) -> None:
    length = maximum(1, sqrt(squared_length(board.action[0], board.action[1])))
    board.move_x, board.move_y = board.action[0] / length, board.action[1] / length
    board.x = clamp(board.x + board.speed * board.move_x, 0, 1)
    board.y = clamp(board.y + board.speed * board.move_y, 0, 1)
    good = use_up_touched(board, 0, board.good_targets)
    bad = use_up_touched(board, board.good_targets, len(board.gone))
    board.reward = board.good_points * good + board.bad_points * bad
    board.good_left -= good
    board.terminated = board.good_left == 0


@kernel
def in_order(a: Pack, b: Pack) -> tuple[Pack, Pack]:
    """Positive floats sort as their bits do, so the integer units can take half of the work."""
    return minimum(a, b), reinterpret(maximum(reinterpret(a, np.int32), reinterpret(b, np.int32)), np.float32)


@kernel
def four_nearest(board: Any, first: int, last: int, beyond: Pack, skip_nearer: bool) -> tuple[Pack, ...]:
    """Keys of the nearest targets. A key is a squared distance with the target's index in its lowest bits."""
    a = b = c = d = 0 * board.x + 2 * GONE
    for target in range(first, last):
        bits = reinterpret(squared_distance(board, target, board.x, board.y), np.int32)
        key = reinterpret(bits & ~board.index_bits | target - first, np.float32)
        if skip_nearer:
            key = where(key > beyond, key, GONE)
        a, key = in_order(a, key)
        b, key = in_order(b, key)
        c, key = in_order(c, key)
        d = minimum(d, key)
    return a, b, c, d


@kernel
def show_target(board: Any, first: int, key: Pack, row: int) -> None:
    exists = key < GONE / 2
    target = where(exists, first + (reinterpret(key, np.int32) & board.index_bits), 0)
    dx, dy = board.target_x[target] - board.x, board.target_y[target] - board.y
    distance = sqrt(squared_length(dx, dy))
    scale = board.sensor_gain / (distance * (board.sensor_softening + distance))
    scale = where(exists & (distance > 0), scale, 0)
    # Only a target put within reach by a reset option could exceed the space's bounds.
    board.observation[row], board.observation[row + 1] = clamp(dx * scale, -1, 1), clamp(dy * scale, -1, 1)


@kernel
def observe(board: Any) -> None:
    board.observation[0], board.observation[1] = 2 * board.x - 1, 2 * board.y - 1
    board.observation[2], board.observation[3] = board.move_x, board.move_y
    row = FIRST_SENSOR
    for first, last in (0, board.good_targets), (board.good_targets, len(board.gone)):
        beyond = board.x
        for shown in range(0, board.sensed, 4):
            keys = four_nearest(board, first, last, beyond, shown > 0)
            for rank in range(min(4, board.sensed - shown)):
                show_target(board, first, keys[rank], row)
                row += 2
            beyond = keys[3]


RULES = Rules(Board, reset, step, observe)
