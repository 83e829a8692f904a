"""Where things are in a window, and the parts that all windows draw alike."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evoarena.drawing import Canvas
from evoarena.drawing.canvas import Rect
from evoarena.drawing.colours import AMBER, BLUE, FAINT, INK, MUTED, RULE, SKY, WHITE, tint
from evoarena.drawing.raster import text_width
from evoarena.drawing.words import number

SIZE = (1200, 740)
SCENE = Rect(12, 62, 744, 600)
UPPER_CARD = Rect(768, 72, 412, 376)
LOWER_CARD = Rect(768, 460, 412, 192)
BRAIN = Rect(UPPER_CARD.left + 8, UPPER_CARD.top + 34, UPPER_CARD.width - 16, UPPER_CARD.height - 42)
HINT_LINE, BUTTON_LINE = 675, 712
_MOST_POINTS = 160
_CURVES = (("mean", FAINT, 1), ("best", SKY, 1), ("validation", BLUE, 2))


class Button(NamedTuple):
    key: str  # as pygame names it
    label: str
    press: Callable[[], None]
    is_on: bool = False


def card(page: Canvas, place: Rect, title: str) -> None:
    page.box(*place, WHITE, RULE, 10)
    page.text(place.left + 16, place.top + 20, title, INK, 14, "left", bold=True)


def button_places(buttons: Sequence[Button]) -> list[Rect]:
    places, left = [], 22.0
    for button in buttons:
        places.append(
            Rect(left, BUTTON_LINE - 15, _key_width(button) + text_width(button.label, 13) + 24, 30)
        )
        left += places[-1].width + 6
    return places


def _key_width(button: Button) -> int:
    return 10 + max(9, text_width(button.key.capitalize(), 11, bold=True))


def draw_buttons(page: Canvas, buttons: Sequence[Button]) -> None:
    for button, place in zip(buttons, button_places(buttons), strict=True):
        left, key_width = place.left + 6, _key_width(button)
        page.box(*place, *((tint(BLUE, 0.1, WHITE), BLUE) if button.is_on else (WHITE, RULE)), 7)
        page.box(left, BUTTON_LINE - 9, key_width, 18, BLUE if button.is_on else RULE, rounding=4)
        page.text(
            left + key_width / 2,
            BUTTON_LINE,
            button.key.capitalize(),
            WHITE if button.is_on else INK,
            11,
            bold=True,
        )
        page.text(left + key_width + 7, BUTTON_LINE, button.label, INK, 13, "left")


def draw_scores(page: Canvas, title: str, scores: Sequence[tuple[str, float | None, str]]) -> None:
    """Up to five rows of (label, score, colour), as bars."""
    card(page, LOWER_CARD, title)
    ends = [0, *(score for _, score, _ in scores if score is not None)]
    left, scale = LOWER_CARD.left + 104, 220 / (max(ends) - min(ends) or 1)
    for row, (label, score, colour) in enumerate(scores):
        y = LOWER_CARD.top + 56 + 28 * row
        page.text(LOWER_CARD.left + 16, y, label, INK, 13, "left")
        if score is not None:
            page.box(left - scale * min(ends), y - 8, scale * score or 2, 16, colour, rounding=3)
            page.text(LOWER_CARD.left + LOWER_CARD.width - 16, y, number(score), INK, 13, "right", bold=True)


def draw_curves(page: Canvas, curves: Mapping[str, list[float]], edits: Sequence[int]) -> None:
    """Scores from before the level's last edit are pale, since they no longer count."""
    card(page, LOWER_CARD, "Fitness")
    for x, (name, colour, _) in zip((156, 226, 290), _CURVES, strict=True):
        page.line([LOWER_CARD.left + x, LOWER_CARD.left + x + 12], [LOWER_CARD.top + 20] * 2, colour, 3)
        page.text(LOWER_CARD.left + x + 18, LOWER_CARD.top + 20, name, MUTED, 12, "left")
    count = min(map(len, curves.values()))
    shown = np.unique(np.linspace(0, count - 1, min(count, _MOST_POINTS)).astype(int))
    values = np.array([[curves[name][at] for at in shown.tolist()] for name, *_ in _CURVES])
    if not np.isfinite(values).any():
        return
    left, top, width, height = LOWER_CARD.left + 64, LOWER_CARD.top + 46, LOWER_CARD.width - 82, 116
    low, high = np.nanmin(values), np.nanmax(values)
    for y, value in (top, high), (top + height / 2, (low + high) / 2), (top + height, low):
        page.line([left, left + width], [y, y], RULE, 1)
        page.text(left - 8, y, number(float(f"{round(value, 2):.3g}")), MUTED, 11, "right")
    page.text(left, top + height + 15, "1", MUTED, 11, "left")
    page.text(left + width, top + height + 15, f"generation {count:,}", MUTED, 11, "right")
    per_generation = width / max(1, count - 1)
    for generation in edits:
        page.line(
            [left + per_generation * min(generation - 0.5, count - 1)] * 2, [top, top + height], AMBER, 1
        )
    xs, stale = left + per_generation * shown, shown < max(edits, default=0)
    for ys, (_, colour, line_width) in zip(
        top + height * (high - values) / (high - low or 1), _CURVES, strict=True
    ):
        page.line(xs[stale], ys[stale], tint(colour, 0.3, WHITE), line_width)
        page.line(xs[~stale], ys[~stale], colour, line_width)
        page.circle(xs[-1], ys[-1], 3, colour)
