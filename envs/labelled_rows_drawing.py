"""How labelled rows look: a few as a table that fills up, and many as answers against targets."""

from typing import Any

import numpy as np

from evoarena.drawing import Canvas
from evoarena.drawing.colours import AMBER, BLUE, FAINT, GREEN, INK, MUTED, RED, RULE, WHITE, tint
from evoarena.drawing.words import shortened
from evoarena.envs.task import Past

_MOST_ROWS, _MOST_INPUTS, _MOST_OUTPUTS = 16, 5, 3  # that a table has room for
Names = tuple[list[str], list[str]] | None


def draw_lesson(canvas: Canvas, world: Any, past: Past, names: Names) -> None:
    inputs, targets = (table.reshape(world.row_count, -1) for table in (world.inputs, world.targets))
    # An action answers the row that was shown a step before.
    rows, answers = past["row"][:-1], past["action"][1:].clip(world.lowest, world.highest)
    canvas.field(0, 480, 360, 0, margin=0.01)
    if len(inputs) <= _MOST_ROWS and inputs.shape[1] <= _MOST_INPUTS and targets.shape[1] <= _MOST_OUTPUTS:
        _draw_table(canvas, world, inputs, targets, dict(zip(rows.tolist(), answers, strict=True)), names)
    elif np.isin(targets, (0, 1)).all():
        _draw_classes(canvas, world, targets[rows], answers)
    else:
        _draw_scatter(canvas, targets, targets[rows], answers)


def _draw_table(
    canvas: Canvas,
    world: Any,
    inputs: np.ndarray,
    targets: np.ndarray,
    answers: dict[int, np.ndarray],
    names: Names,
) -> None:
    pitch, first_bar = min(64, 280 / len(inputs)), 36 + 50 * inputs.shape[1]
    bar_pitch, thickness = (464 - first_bar) / targets.shape[1], min(14, pitch / 2)
    if names:
        for column, name in enumerate(names[0]):
            canvas.text(44 + 50 * column, 26, shortened(name, 6), bold=True)
        for column, name in enumerate(names[1]):
            canvas.text(
                first_bar + bar_pitch * column,
                26,
                shortened(name, int(bar_pitch / 9)),
                align="left",
                bold=True,
            )
    for row in range(len(inputs)):
        y = 44 + pitch * (row + 0.5)
        if row == world.row and not world.terminated:
            canvas.box(12, y - pitch / 2, 456, pitch, WHITE, FAINT, 6)
        for column, value in enumerate(inputs[row].tolist()):
            canvas.text(44 + 50 * column, y, f"{value:.2g}", INK if value else MUTED, 15, bold=value == 1)
        for column, (low, high) in enumerate(zip(world.lowest.tolist(), world.highest.tolist(), strict=True)):
            left, length = first_bar + bar_pitch * column, bar_pitch - 20
            canvas.box(left, y - thickness / 2, length, thickness, RULE, rounding=3)
            if row in answers:
                filled = length * (answers[row][column] - low) / (high - low)
                canvas.box(left, y - thickness / 2, max(3, filled), thickness, BLUE, rounding=3)
            mark = left + length * (targets[row, column] - low) / (high - low)
            canvas.line([mark, mark], [y - 0.8 * thickness, y + 0.8 * thickness], AMBER, 3)
    for x, colour, label in (first_bar, BLUE, "answer"), (first_bar + 90, AMBER, "target"):
        canvas.box(x, 336, 10, 10, colour, rounding=2)
        canvas.text(x + 16, 341, label, MUTED, align="left")


def _draw_classes(canvas: Canvas, world: Any, targets: np.ndarray, answers: np.ndarray) -> None:
    """A tile for each row answered so far."""
    if targets.shape[1] == 1:
        right = (answers[:, 0] > 0.5) == (targets[:, 0] > 0.5)
    else:
        right = targets[np.arange(len(targets)), answers.argmax(axis=1)] > 0.5
    count = min(world.rows_shown, 1024)
    across = int(np.ceil(np.sqrt(1.6 * count)))
    pitch = min(440 / across, 290 / np.ceil(count / across))
    ys, xs = 20 + pitch * (np.array(np.divmod(np.arange(count), across)) + 0.5)
    canvas.circle(xs[len(right) :], ys[len(right) :], 0.15 * pitch, RULE)
    xs, ys = xs[: len(right)], ys[: len(right)]
    canvas.circle(xs[right], ys[right], 0.36 * pitch, GREEN)
    canvas.circle(xs[~right], ys[~right], 0.36 * pitch, WHITE, RED, 2)
    canvas.text(240, 336, f"{right.sum():,} of {len(right):,} rows right", MUTED)


def _draw_scatter(canvas: Canvas, all_targets: np.ndarray, targets: np.ndarray, answers: np.ndarray) -> None:
    low, spread = all_targets.min(), np.ptp(all_targets) or 1
    canvas.line([44, 44, 460], [34, 322, 322], FAINT, 1)
    canvas.line([60, 444], [306, 46], FAINT, 1)
    canvas.text(252, 340, "target", MUTED)
    canvas.text(44, 20, "answer", MUTED)
    xs = 60 + 384 * (targets - low) / spread
    ys = (306 - 260 * (answers - low) / spread).clip(34, 322)
    canvas.circle(xs, ys, 4, tint(BLUE, 0.6), WHITE, 0.5)
    canvas.circle(xs[-1:], ys[-1:], 7, AMBER, WHITE, 1.5)
