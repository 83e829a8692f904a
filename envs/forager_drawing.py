"""How Forager-v0 and Robby-v0 look, and how their lookup tables do."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from evoarena.drawing import Canvas
from evoarena.drawing.colours import AMBER, BLUE, INK, MUTED, PAPER, RULE, SKY, WHITE, channels, tint
from evoarena.envs.task import Past

_SEEN = {"here": (0, 0), "up": (0, -1), "right": (1, 0), "down": (0, 1), "left": (-1, 0)}
_SQUARES = {0: RULE, 1: AMBER, -1: MUTED}
_MOST_CRUMBS = 2500  # past this many squares, food is drawn as pixels
_SQUARE, _CELL = 9, 33


def draw_grid(canvas: Canvas, board: np.ndarray, world: Any, past: Past) -> None:
    """Food is amber. The squares that the bot sees are outlined, and a wall that it sees is a dark bar."""
    height, width = board.shape
    canvas.field(-0.5, width - 0.5, height - 0.5, -0.5)
    if board.size > _MOST_CRUMBS:
        shades = np.array([list(channels(colour)) for colour in (PAPER, AMBER)], np.uint8)
        canvas.image(-0.5, -0.5, width, height, shades[board], smooth=False)
    canvas.trail(past["column"], past["row"], BLUE, 2.5)
    if board.size <= _MOST_CRUMBS:
        canvas.circle(*np.nonzero(board)[::-1], 0.24, AMBER)
    column, row = world.column, world.row
    for (dx, dy), seen in zip(_SEEN.values(), world.observation.tolist(), strict=True):
        if seen < 0:
            x, y = column + dx / 2, row + dy / 2
            canvas.sensors.line([x - dy / 2, x + dy / 2], [y - dx / 2, y + dx / 2], INK, 4)
        else:
            canvas.sensors.box(
                column + dx - 0.47, row + dy - 0.47, 0.94, 0.94, None, BLUE if seen else SKY, 3
            )
    canvas.front.circle(column, row, 0.4, INK, WHITE, 1.5)
    if board[row, column]:
        canvas.front.circle(column, row, 0.15, AMBER)


def draw_table(choose: Callable[[list[int]], str]) -> Canvas:
    """Each situation as the five squares that the bot sees, with its action on top."""
    opposite_pairs = [pair for pair in product((0, 1, -1), repeat=2) if pair != (-1, -1)]
    block = _CELL * len(opposite_pairs)
    page = Canvas.page(2 * block + 32, block + 76)
    for here, title in enumerate(("No food underfoot", "Food underfoot")):
        start = 4 + here * (block + 24)
        page.text(start + 3, 14, title, size=14, align="left", bold=True)
        for (row, (up, down)), (column, (left, right)) in product(enumerate(opposite_pairs), repeat=2):
            x, y = start + _CELL * (column + 0.5), 32 + _CELL * (row + 0.5)
            situation = [here, up, right, down, left]
            for (dx, dy), seen in zip(_SEEN.values(), situation, strict=True):
                _draw_square(page, x + dx * _SQUARE, y + dy * _SQUARE, seen)
            _draw_action(page, x, y, choose(situation))
    y = block + 58
    for x, seen, label in (12, 0, "empty"), (90, 1, "food"), (156, -1, "wall"):
        _draw_square(page, x, y, seen)
        page.text(x + 10, y, label, MUTED, align="left")
    for x, action, label in (
        (240, "right", "move"),
        (320, "eat", "eat"),
        (384, "stay", "stay"),
        (454, "?", "random move"),
    ):
        _draw_action(page, x, y, action)
        page.text(x + 13, y, label, MUTED, align="left")
    return page


def _draw_square(page: Canvas, x: float, y: float, seen: int) -> None:
    page.box(x - _SQUARE / 2, y - _SQUARE / 2, _SQUARE, _SQUARE, tint(_SQUARES[seen], 0.75, WHITE))


def _draw_action(page: Canvas, x: float, y: float, action: str) -> None:
    if action in _SEEN:
        dx, dy = _SEEN[action]
        page.arrow(x - 4 * dx, y - 4 * dy, 15 * dx, 15 * dy, 7, INK)
    elif action == "eat":
        page.circle(x, y, 6.5, None, BLUE, 2.5)
    else:
        page.text(x, y, "=" if action == "stay" else "?", INK, 15, bold=True)
