"""Shapes in world coordinates, kept until something paints them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from evoarena.drawing.colours import INK, PAPER, RULE, tint

Align = Literal["left", "centre", "right"]


class Rect(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def holds(self, x: float, y: float) -> bool:
        return 0 <= x - self.left <= self.width and 0 <= y - self.top <= self.height


class Layer:
    """Places and radii are in the world's units. Line widths and text sizes are in points.

    Colours are "#rrggbb", and later shapes cover earlier ones.
    """

    def __init__(self) -> None:
        self.shapes: list[tuple[Any, ...]] = []

    def circle(
        self, x: Any, y: Any, radius: float, fill: str | Sequence[str] | None = None,
        edge: str | None = None, width: float = 1,
    ) -> None:  # fmt: skip
        """One circle, or one for each element of `x` and `y`, with one fill or a fill each."""
        xs, ys = _numbers(x), _numbers(y)
        fills = [fill] * len(xs) if fill is None or isinstance(fill, str) else fill
        self.shapes.append(("circles", xs, ys, float(radius), fills, edge, width))

    def line(self, xs: Any, ys: Any, colour: str = INK, width: float = 1.5) -> None:
        """A line through any number of points."""
        self.shapes.append(("line", _numbers(xs), _numbers(ys), colour, width))

    def trail(self, xs: Any, ys: Any, colour: str = INK, width: float = 2, fresh: int = 12) -> None:
        """A pale line whose last `fresh` points stand out."""
        for steps, strength in (len(xs), 0.35), (fresh, 0.6), (fresh // 2, 0.9):
            self.line(xs[-steps:], ys[-steps:], tint(colour, strength), width)

    def polygon(self, xs: Any, ys: Any, fill: str) -> None:
        self.shapes.append(("polygon", _numbers(xs), _numbers(ys), fill))

    def arrow(
        self, x: float, y: float, dx: float, dy: float, head: float, colour: str, width: float = 2
    ) -> None:
        """From (x, y) by (dx, dy), with a head of length `head`."""
        if reach := complex(dx, dy):
            tip, back = complex(x, y) + reach, -head * reach / abs(reach)
            corners = np.array([tip, tip + back * (1 + 0.6j), tip + back * (1 - 0.6j)])
            self.line([x, (tip + back).real], [y, (tip + back).imag], colour, width)
            self.polygon(corners.real, corners.imag, colour)

    def box(
        self, x: float, y: float, width: float, height: float, fill: str | None,
        edge: str | None = None, rounding: float = 0,
    ) -> None:  # fmt: skip
        """A rectangle from the corner (x, y). `rounding` is in points."""
        self.shapes.append(("box", [x, x + width], [y, y + height], fill, edge, rounding))

    def text(
        self, x: float, y: float, text: str, colour: str = INK, size: float = 13,
        align: Align = "centre", bold: bool = False,
    ) -> None:  # fmt: skip
        """One line, with `y` at half its height."""
        self.shapes.append(("text", [x], [y], " ".join(text.split()), colour, size, align, bold))

    def image(
        self, x: float, y: float, width: float, height: float, pixels: np.ndarray, smooth: bool = True
    ) -> None:
        """An array (rows, columns, 3) of uint8, stretched over a rectangle."""
        self.shapes.append(("image", [x, x + width], [y, y + height], pixels, smooth))

    def inset(self, other: Canvas, place: Rect) -> None:
        """Another canvas, as large as fits in the middle of `place`."""
        left, top, width, height = place
        self.shapes.append(("inset", [left, left + width], [top, top + height], other))


class Canvas(Layer):
    """What a task draws on. It shows the unit square with y upwards, until `span` says otherwise.

    Shapes on `sensors` can be switched off in a window. Those on `front` stay above a crowd.
    """

    def __init__(self) -> None:
        super().__init__()
        self.sensors, self.front = Layer(), Layer()
        self.points = 480.0  # along the longer side
        self.span(0, 1, 0, 1)

    @classmethod
    def page(cls, width: float, height: float) -> Self:
        """A canvas whose units are points, with y downwards."""
        page = cls()
        page.span(0, width, height, 0)
        page.points = max(width, height)
        return page

    def span(self, left: float, right: float, bottom: float, top: float) -> None:
        """The part of the world to show. With `bottom` above `top` in value, y points downwards."""
        self.left, self.right, self.bottom, self.top = left, right, bottom, top

    def field(self, left: float, right: float, bottom: float, top: float, margin: float = 0.03) -> None:
        """Show this part of the world as a pale ground. `margin` is a share of its longer side."""
        gap = margin * max(abs(right - left), abs(top - bottom))
        rise = gap if top > bottom else -gap
        self.span(left - gap, right + gap, bottom - rise, top + rise)
        self.box(left, bottom, right - left, top - bottom, PAPER, RULE, 6)

    @property
    def extent(self) -> tuple[float, float]:
        return abs(self.right - self.left), abs(self.top - self.bottom)

    def size(self, longer_side: float) -> tuple[int, int]:
        """Pixels across and down. Both are even, as video encoders require."""
        across, down = (max(2, 2 * round(longer_side * side / max(self.extent) / 2)) for side in self.extent)
        return across, down


def _numbers(values: Any) -> list[float]:
    if isinstance(values, list):
        return list(map(float, values))  # pygame refuses NumPy's float32
    return [values] if isinstance(values, int | float) else np.ravel(values).tolist()
