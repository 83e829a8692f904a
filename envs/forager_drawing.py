"""How Forager-v0 and Robby-v0 look, and how their lookup tables do."""

import math
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from evoarena.drawing import Canvas
from evoarena.drawing.colours import AMBER, BLUE, INK, MUTED, PAPER, RULE, SKY, WHITE, channels, tint
from evoarena.envs.task import Past

_SEEN = {"here": (0, 0), "up": (0, -1), "right": (1, 0), "down": (0, 1), "left": (-1, 0)}
_SQUARES = {0: tint(RULE, 0.8, WHITE), 1: tint(AMBER, 0.7, WHITE), -1: tint(MUTED, 0.7, WHITE)}
_MOST_CRUMBS = 2500  # past this many squares, food is drawn as pixels
_SQUARE, _CELL, _CELLS_ACROSS = 12, 45, 11


def draw_grid(canvas: Canvas, board: np.ndarray, world: Any, past: Past) -> None:
    """Food is amber. The squares that the bot sees are outlined, and a wall that it sees is a dark bar."""
    height, width = board.shape
    canvas.field(-0.5, width - 0.5, height - 0.5, -0.5)
    if board.size > _MOST_CRUMBS:
        shades = np.array([list(channels(colour)) for colour in (PAPER, AMBER)], np.uint8)
        canvas.image(-0.5, -0.5, width, height, shades[board], smooth=False)
    canvas.trail(past["column"], past["row"], BLUE, 2.5)
    if board.size <= _MOST_CRUMBS:
        rows, columns = np.nonzero(board)
        canvas.circle(columns, rows, 0.24, AMBER)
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
    opposites = [pair for pair in product((0, 1, -1), repeat=2) if pair != (-1, -1)]
    around = [[up, right, down, left] for (up, down), (left, right) in product(opposites, repeat=2)]
    around.sort(key=lambda seen: (seen.count(-1), seen.count(1)))
    block = 30 + _CELL * math.ceil(len(around) / _CELLS_ACROSS)
    page, used = Canvas.page(_CELL * _CELLS_ACROSS + 8, 2 * block + 30), set()
    for here, title in enumerate(("No food underfoot", "Food underfoot")):
        page.text(8, here * block + 16, title, size=14, align="left", bold=True)
        for index, neighbours in enumerate(around):
            row, column = divmod(index, _CELLS_ACROSS)
            x, y = 4 + _CELL * (column + 0.5), here * block + 30 + _CELL * (row + 0.5)
            for (dx, dy), seen in zip(_SEEN.values(), [here, *neighbours], strict=True):
                _draw_square(page, x + dx * _SQUARE, y + dy * _SQUARE, seen)
            used.add(action := choose([here, *neighbours]))
            _draw_action(page, x, y, action)
    y = 2 * block + 17
    for x, seen, label in (14, 0, "empty"), (86, 1, "food"), (146, -1, "wall"):
        _draw_square(page, x, y, seen)
        page.text(x + 11, y, label, MUTED, align="left")
    for x, action, label in (
        (212, "right", "move"),
        (294, "eat", "eat"),
        (350, "stay", "stay"),
        (412, "random move", "random"),
    ):
        if action in used:
            _draw_action(page, x, y, action)
            page.text(x + (18 if label == "move" else 12), y, label, MUTED, align="left")
    return page


def _draw_square(page: Canvas, x: float, y: float, seen: int) -> None:
    page.box(
        x - _SQUARE / 2 + 0.5, y - _SQUARE / 2 + 0.5, _SQUARE - 1, _SQUARE - 1, _SQUARES[seen], rounding=1.5
    )


def _draw_action(page: Canvas, x: float, y: float, action: str) -> None:
    if action in _SEEN:
        dx, dy = _SEEN[action]
        page.arrow(x - 2 * dx, y - 2 * dy, 17 * dx, 17 * dy, 7.5, INK)
    elif action == "eat":
        page.circle(x, y, 8, None, BLUE, 2.5)
    else:
        page.text(x, y, "=" if action == "stay" else "?", INK, 15, bold=True)
