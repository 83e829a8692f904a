"""From a canvas to pixels: the geometry that both backends share."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from evoarena.drawing.canvas import Align, Canvas, Rect

Point = tuple[float, float]
Corners = tuple[int, int, int, int]
SHIFTS = {"left": 0.0, "centre": 0.5, "right": 1.0}
_FARTHEST_PIXEL = 30_000


@cache
def font_path(bold: bool) -> Path:
    """Matplotlib's font, so that all pictures share one. Finding it does not import matplotlib."""
    package: Any = find_spec("matplotlib")
    return Path(package.origin).parent / "mpl-data/fonts/ttf" / f"DejaVuSans{'-Bold' * bold}.ttf"


class Fit:
    """The map from a canvas's world to the middle of a rectangle, and back."""

    def __init__(self, canvas: Canvas, place: Rect) -> None:
        across, down = canvas.extent
        self.scale = min(place.width / across, place.height / down)
        self.point = self.scale * max(across, down) / canvas.points
        self.x_scale = self.scale if canvas.right > canvas.left else -self.scale
        self.y_scale = self.scale if canvas.bottom > canvas.top else -self.scale
        self.x_start = place.left + (place.width - self.x_scale * (canvas.left + canvas.right)) / 2
        self.y_start = place.top + (place.height - self.y_scale * (canvas.top + canvas.bottom)) / 2

    def outwards(self, xs: list[float], ys: list[float]) -> list[Point]:
        x_start, x_scale, y_start, y_scale = self.x_start, self.x_scale, self.y_start, self.y_scale
        return [(x_start + x * x_scale, y_start + y * y_scale) for x, y in zip(xs, ys, strict=True)]

    def inwards(self, x: float, y: float) -> Point:
        return (x - self.x_start) / self.x_scale, (y - self.y_start) / self.y_scale


class Painter:
    """A backend defines the six kinds of shape, in pixels."""

    def paint(self, canvas: Canvas, place: Rect) -> None:
        fit = Fit(canvas, place)
        for kind, xs, ys, *style in (*canvas.shapes, *canvas.sensors.shapes, *canvas.front.shapes):
            points = fit.outwards(xs, ys)
            if kind == "circles":
                radius, fills, edge, width = style
                radius, width = min(radius * fit.scale, _FARTHEST_PIXEL), width * fit.point
                for (x, y), fill in zip(points, fills, strict=True):
                    if abs(x) + abs(y) < _FARTHEST_PIXEL:
                        self.circle(x, y, radius, fill, edge, width)
            elif points and all(abs(x) + abs(y) < _FARTHEST_PIXEL for x, y in points):  # NaN fails too
                self._paint_shape(kind, points, style, fit.point)

    def _paint_shape(self, kind: str, points: list[Point], style: list[Any], point: float) -> None:
        if kind == "line" and len(points) > 1:
            self.line(points, style[0], style[1] * point)
        elif kind == "polygon" and len(points) > 2:
            self.polygon(points, *style)
        elif kind == "text":
            text, colour, size, align, bold = style
            self.text(*points[0], text, colour, max(1, round(size * point)), align, bold)
        elif kind in ("box", "image", "inset"):
            (left, right), (top, bottom) = map(sorted, zip(*points, strict=True))
            corners = round(left), round(top), round(right), round(bottom)
            if corners[0] == corners[2] or corners[1] == corners[3]:
                return
            if kind == "box":
                self.box(corners, style[0], style[1], max(1, round(point)), round(style[2] * point))
            elif kind == "image":
                self.image(corners, *style)
            else:
                self.paint(style[0], Rect(left, top, right - left, bottom - top))

    def circle(
        self, x: float, y: float, radius: float, fill: str | None, edge: str | None, width: float
    ) -> None:
        raise NotImplementedError

    def line(self, points: list[Point], colour: str, width: float) -> None:
        raise NotImplementedError

    def polygon(self, points: list[Point], fill: str) -> None:
        raise NotImplementedError

    def box(self, corners: Corners, fill: str | None, edge: str | None, width: int, rounding: int) -> None:
        raise NotImplementedError

    def text(self, x: float, y: float, text: str, colour: str, size: int, align: Align, bold: bool) -> None:
        raise NotImplementedError

    def image(self, corners: Corners, pixels: np.ndarray, smooth: bool) -> None:
        raise NotImplementedError
