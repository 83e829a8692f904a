"""TargetGame-v0: collect the good targets and miss the bad ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from pydantic import Field

from evoarena import limits
from evoarena.envs.task import Task
from evoarena.envs.world import Rules, World
from evoarena.errors import UserError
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
from evoarena.options import Options, checked_array

GONE = 1e6  # added to the squared distance of a target that is used up, which spares a branch
ABSENT = -1.0  # the place of a target that a reset option left out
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
def squared_distance(board: Any, target: int) -> Pack:
    dx, dy = board.target_x[target] - board.x, board.target_y[target] - board.y
    return multiply_add(dx, dx, multiply_add(dy, dy, board.gone[target]))


@kernel
def reset(board: Any) -> None:
    board.x, board.y, board.good_left = board.start_x, board.start_y, board.good_targets
    for target in range(len(board.gone)):
        while True:
            board.target_x[target], board.target_y[target] = uniform(board, 0, 1), uniform(board, 0, 1)
            if squared_distance(board, target) >= board.start_gap * board.start_gap:
                break


@kernel
def use_up_touched(board: Any, first: int, last: int) -> Pack:
    count = 0
    for target in range(first, last):
        touched = squared_distance(board, target) < board.reach * board.reach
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
def four_nearest(board: Any, first: int, last: int, beyond: Pack, skip_nearer: bool) -> tuple[Pack, ...]:
    """Keys of the nearest targets. A key is a squared distance with the target's index in its lowest bits."""
    a = b = c = d = 0 * board.x + 2 * GONE
    for target in range(first, last):
        bits = reinterpret(squared_distance(board, target), np.int32)
        key = reinterpret(bits & ~board.index_bits | target - first, np.float32)
        if skip_nearer:
            key = where(key > beyond, key, GONE)
        a, key = minimum(a, key), maximum(a, key)
        b, key = minimum(b, key), maximum(b, key)
        c, key = minimum(c, key), maximum(c, key)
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


class TargetGame(Task):
    """Steer across a square, picking up good targets and avoiding bad ones."""

    kernels = Rules(Board, reset, step, observe)
    reset_options = ("good", "bad")
    action_is_direction = True

    class Arguments(Options):
        good_targets: int = Field(20, ge=1, le=limits.TARGETS, description="Targets that pay")
        bad_targets: int = Field(20, ge=0, le=limits.TARGETS, description="Targets that cost")
        sensed: int = Field(4, ge=1, le=limits.TARGETS, description="Nearest targets seen, of each kind")
        start_x: float = Field(0.5, ge=0, le=1, description="Where the player starts")
        start_y: float = Field(0.5, ge=0, le=1, description="Where the player starts")
        start_gap: float = Field(0.06, ge=0, le=0.5, description="No target lies nearer to the start")
        speed: float = Field(0.05, gt=0, le=2, description="The length of a full move")
        reach: float = Field(0.03, gt=0, le=2, description="A nearer target is used up")
        good_points: float = Field(3, description="Reward for a good target")
        bad_points: float = Field(-5, description="Reward for a bad target")
        sensor_gain: float = Field(0.08, gt=0, le=1e3, description="A target shows as gain / (softening + distance)")
        sensor_softening: float = Field(0.05, gt=0, le=1e3, description="See sensor_gain")

    def spaces(self) -> tuple[Box, Box]:
        return Box(-1, 1, (FIRST_SENSOR + 4 * self.arguments.sensed,)), Box(-1, 1, (2,))

    def layout(self) -> dict[str, Any]:
        counts = self.arguments.good_targets, self.arguments.bad_targets
        index_bits = 2 ** (max(counts) - 1).bit_length() - 1
        return {"index_bits": index_bits} | dict.fromkeys(("target_x", "target_y", "gone"), sum(counts))

    def check_option(self, key: str, value: Any) -> np.ndarray:
        places = checked_array(value, f"The option {key}", (None, 2), 0, 1)
        if len(places) > getattr(self.arguments, f"{key}_targets"):
            raise UserError(f"The option {key} needs an env made with {key}_targets={len(places)} or more.")
        return places

    def arrange(self, lane: Any, options: Mapping[str, Any]) -> None:
        for key, places in options.items():
            kind = slice(lane.good_targets) if key == "good" else slice(lane.good_targets, None)
            for field, given, otherwise in (
                (lane.target_x, places[:, 0], ABSENT),
                (lane.target_y, places[:, 1], ABSENT),
                (lane.gone, 0, GONE),
            ):
                field[kind] = otherwise
                field[kind][: len(places)] = given
        lane.good_left = np.count_nonzero(lane.gone[: lane.good_targets] == 0)

    def scripted(self, observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """Take the move that ends nearest to the nearest good target, of those that touch no bad one."""
        rules = self.arguments
        pulls = observations[:, FIRST_SENSOR::2] + 1j * observations[:, FIRST_SENSOR + 1 :: 2]
        strength = np.maximum(abs(pulls), 1e-9)
        offsets = pulls / strength * (rules.sensor_gain / strength - rules.sensor_softening)
        goal, bad = offsets[:, :1], np.where(pulls == 0, 9, offsets)[:, rules.sensed :]
        turns = np.exp(2j * np.pi * np.arange(16) / 16)
        moves = goal / np.maximum(abs(goal), rules.speed) * np.concatenate([turns, turns / 2])
        ends = rules.speed * moves
        touches = (abs(ends[:, :, None] - bad[:, None]) < 1.01 * rules.reach).any(axis=2)
        best = moves[np.arange(len(moves)), (abs(ends - goal) + touches).argmin(axis=1)]
        return np.stack([best.real, best.imag], axis=1).clip(-1, 1)

    def names(self) -> tuple[list[str], list[str]]:
        ranks = range(1, self.arguments.sensed + 1)
        targets = [f"{kind} {rank} {axis}" for kind in ("good", "bad") for rank in ranks for axis in "xy"]
        return ["x", "y", "last move x", "last move y", *targets], ["move x", "move y"]
