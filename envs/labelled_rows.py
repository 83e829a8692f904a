"""One set of rules for learning from labelled rows: an episode shows them in shuffled order, one per step."""

from typing import Any, ClassVar

import numpy as np

from evoarena.drawing import Canvas
from evoarena.envs.labelled_rows_drawing import draw_lesson
from evoarena.envs.task import Measure, Past, Task
from evoarena.envs.world import Rules, World
from evoarena.kernels import (
    Pack,
    clamp,
    constant,
    convert,
    kernel,
    lane_bits,
    minimum,
    per_lane,
    random_bits,
    rows,
    table,
    where,
)

SHUFFLE_ROUNDS = 4
SHARE_RIGHT, ALL_RIGHT = range(2)  # a task may leave out the last measure, or both


class Lesson(World):
    row_count = constant(np.int32)
    rows_shown = constant(np.int32)
    shuffle_bits = constant(np.int32)
    inputs = table(np.float32)
    targets = table(np.float32)
    lowest = table(np.float32)
    highest = table(np.float32)

    row = per_lane(np.int32)
    right = per_lane(np.int32)
    shuffle_keys = rows(np.int32)


@kernel
def permuted(lesson: Any, number: Pack) -> Pack:
    """This episode's one-to-one map of the numbers below a power of two."""
    every_bit = (1 << lesson.shuffle_bits) - 1
    for turn in range(SHUFFLE_ROUNDS):
        key = lesson.shuffle_keys[turn]
        number = (number * (key | 1) + (key >> 7)) & every_bit
        number ^= number >> (lesson.shuffle_bits >> 1)
    return number


@kernel
def reset(lesson: Any) -> None:
    for turn in range(SHUFFLE_ROUNDS):
        lesson.shuffle_keys[turn] = random_bits(lesson) >> np.uint64(33)


@kernel
def step(lesson: Any) -> None:
    outputs = len(lesson.action)
    squared_error, largest, its_target = 0.0, -np.inf, 0.0
    for output in range(outputs):
        answer = clamp(lesson.action[output], lesson.lowest[output], lesson.highest[output])
        target = lesson.targets[lesson.row * outputs + output]
        miss = convert(answer, np.float64) - target
        squared_error += miss * miss
        largest, its_target = (
            where(answer > largest, answer, largest),
            where(answer > largest, target, its_target),
        )
    lesson.reward = 1 - squared_error / outputs
    lesson.terminated = lesson.steps >= lesson.rows_shown

    on_its_side = where(its_target > 0.5, largest > 0.5, largest < 0.5)
    lesson.right += on_its_side if outputs == 1 else its_target > 0.5
    if len(lesson.measures) > SHARE_RIGHT:
        lesson.measures[SHARE_RIGHT] = convert(lesson.right, np.float64) / lesson.steps
    if len(lesson.measures) > ALL_RIGHT:
        lesson.measures[ALL_RIGHT] = lesson.right == lesson.rows_shown


@kernel
def observe(lesson: Any) -> None:
    # Repeating the map until it lands on a row shuffles any number of rows without storing their order.
    row = permuted(lesson, minimum(lesson.steps, lesson.rows_shown - 1))
    while lane_bits(row >= lesson.row_count):
        row = where(row >= lesson.row_count, permuted(lesson, row), row)
    lesson.row = row
    for column in range(len(lesson.observation)):
        lesson.observation[column] = lesson.inputs[row * len(lesson.observation) + column]


class LabelledRows(Task):
    """Each step pays 1 minus the mean squared error between the action and the row's targets."""

    kernels = Rules(Lesson, reset, step, observe)
    measures: ClassVar = {
        "accuracy": Measure("rows right", is_share=True),
        "all_right": Measure("all rows right", bool, is_share=True),
    }
    traced = ("row", "action")
    render_fps = 4

    def labelled_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Inputs (rows, observation size) and targets (rows, action size)."""
        raise NotImplementedError

    def layout(self) -> dict[str, Any]:
        inputs, targets = self.labelled_rows()
        return {
            "row_count": len(inputs),
            "rows_shown": len(inputs),
            "shuffle_bits": max(4, (len(inputs) - 1).bit_length()),
            "shuffle_keys": SHUFFLE_ROUNDS,
            "inputs": inputs,
            "targets": targets,
            "lowest": self.action_space.low,
            "highest": self.action_space.high,
        }

    def draw(self, canvas: Canvas, world: Any, past: Past) -> None:
        draw_lesson(canvas, world, past, self.names())
