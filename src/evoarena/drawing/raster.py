"""The Pillow backend, which needs no display. It paints too large and shrinks, for smooth edges."""

import math
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from evoarena.drawing.canvas import Align, Canvas, Rect
from evoarena.drawing.colours import WHITE
from evoarena.drawing.painter import SHIFTS, Corners, Painter, Point, font_path

_ROUND_ENDS_FROM = 6  # pixels of width


def picture(canvas: Canvas, longer_side: float | None = None, oversampling: int = 2) -> Image.Image:
    """The canvas as an RGB image, by default at a pixel per point."""
    across, down = (oversampling * side for side in canvas.size(longer_side or canvas.points))
    image = Image.new("RGB", (across, down), WHITE)
    _PillowPainter(image).paint(canvas, Rect(0, 0, across, down))
    return image.reduce(oversampling)


def text_width(text: str, size: int, bold: bool = False) -> int:
    return _stencil(text, size, bold).width


@lru_cache(maxsize=64)
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_path(bold), size, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=1024)
def _stencil(text: str, size: int, bold: bool) -> Image.Image:
    font = _font(size, bold)
    stencil = Image.new("L", (math.ceil(font.getlength(text)) + 1, 2 * size))
    ImageDraw.Draw(stencil).text((0, size), text, 255, font, "lm")
    return stencil


class _PillowPainter(Painter):
    def __init__(self, image: Image.Image) -> None:
        self._image, self._draw = image, ImageDraw.Draw(image)

    def circle(
        self, x: float, y: float, radius: float, fill: str | None, edge: str | None, width: float
    ) -> None:
        # Pillow rounds each side by itself, which would make a moving circle wobble.
        left, top, across = round(x - radius), round(y - radius), max(0, round(2 * radius) - 1)
        self._draw.ellipse((left, top, left + across, top + across), fill, edge, max(1, round(width)))

    def line(self, points: list[Point], colour: str, width: float) -> None:
        self._draw.line(points, colour, max(1, round(width)))
        if width >= _ROUND_ENDS_FROM:
            for x, y in points:
                self.circle(x, y, width / 2, colour, None, 0)

    def polygon(self, points: list[Point], fill: str) -> None:
        self._draw.polygon(points, fill)

    def box(self, corners: Corners, fill: str | None, edge: str | None, width: int, rounding: int) -> None:
        left, top, right, bottom = corners
        self._draw.rounded_rectangle((left, top, right - 1, bottom - 1), rounding, fill, edge, width)

    def text(self, x: float, y: float, text: str, colour: str, size: int, align: Align, bold: bool) -> None:
        stencil = _stencil(text, size, bold)
        self._draw.bitmap((round(x - SHIFTS[align] * stencil.width), round(y) - size), stencil, colour)

    def image(self, corners: Corners, pixels: np.ndarray, smooth: bool) -> None:
        left, top, right, bottom = corners
        way = Image.Resampling.BILINEAR if smooth else Image.Resampling.NEAREST
        self._image.paste(Image.fromarray(pixels).resize((right - left, bottom - top), way), (left, top))
