"""The pygame-ce backend: a window that shows canvases."""

import os
from functools import lru_cache
from typing import Any, Self

import numpy as np

from evoarena.drawing.canvas import Align, Canvas, Rect
from evoarena.drawing.colours import WHITE, tint
from evoarena.drawing.painter import SHIFTS, Corners, Painter, Point, font_path
from evoarena.drawing.sdl import quiet_start
from evoarena.errors import UserError, import_extra

os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # SDL would turn SIGTERM into a click on "close"
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
pygame: Any = import_extra("pygame", "window")


def require_display() -> None:
    """With no display, SDL quietly picks a driver that shows nothing. That is fine only if it was asked for."""
    try:
        with quiet_start():
            pygame.display.init()
        unseen = pygame.display.get_driver() in ("offscreen", "dummy") and not os.environ.get(
            "SDL_VIDEODRIVER"
        )
    except pygame.error:
        unseen = True
    if unseen:
        pygame.display.quit()
        raise UserError(
            "There is no display to open a window on. To see a champion without one, write an animation: "
            "evoarena watch RUN --gif FILE"
        )


class Screen(Painter):
    """A window that can be resized. Close it, or use it in a `with` block."""

    def __init__(self, title: str, size: tuple[int, int]) -> None:
        require_display()
        pygame.font.init()
        pygame.display.set_caption(title)
        room = pygame.display.get_desktop_sizes()[0]
        shrink = min(1, *(0.95 * free / side for free, side in zip(room, size, strict=True)))
        self.surface = pygame.display.set_mode([round(shrink * side) for side in size], pygame.RESIZABLE)
        self._clock = pygame.time.Clock()
        # Fonts die with pygame.quit, which any env may call, so they are kept no longer than the window.
        self._font = lru_cache(64)(lambda size, bold: pygame.font.Font(font_path(bold), size))
        self._label = lru_cache(1024)(
            lambda text, colour, *font: self._font(*font).render(text, True, colour)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def place(self) -> Rect:
        return Rect(0, 0, *self.surface.get_size())

    def show(self, canvas: Canvas, frames_per_second: float) -> float:
        """Paint a frame and wait for the next one's turn. Returns the seconds since the last."""
        self.surface = pygame.display.get_surface()
        self.surface.fill(WHITE)
        self.paint(canvas, self.place)
        pygame.display.flip()
        return self._clock.tick(frames_per_second) / 1000

    def events(self) -> list[Any]:
        return pygame.event.get()

    def close(self) -> None:
        pygame.display.quit()

    def circle(
        self, x: float, y: float, radius: float, fill: str | None, edge: str | None, width: float
    ) -> None:
        centre, radius, width = (round(x), round(y)), max(1, round(radius)), max(1, round(width))
        if edge:
            pygame.draw.aacircle(self.surface, edge, centre, radius, 0 if fill else width)
        if fill:
            pygame.draw.aacircle(self.surface, fill, centre, radius - width * bool(edge))

    def line(self, points: list[Point], colour: str, width: float) -> None:
        if width < 1.5:
            pygame.draw.aalines(self.surface, tint(colour, min(1, round(width, 1))), False, points)
            return
        start = points[0]
        for end in points[1:]:
            if start != end:
                pygame.draw.aaline(self.surface, colour, start, end, round(width))
            start = end
        for x, y in points if width >= 2.5 else ():
            self.circle(x, y, width // 2, colour, None, 0)

    def polygon(self, points: list[Point], fill: str) -> None:
        whole = [(round(x), round(y)) for x, y in points]
        pygame.draw.aalines(self.surface, fill, True, whole)
        pygame.draw.polygon(self.surface, fill, whole)

    def box(self, corners: Corners, fill: str | None, edge: str | None, width: int, rounding: int) -> None:
        left, top, right, bottom = corners
        for colour, thickness in (fill, 0), (edge, width):
            if colour:
                pygame.draw.rect(
                    self.surface, colour, (left, top, right - left, bottom - top), thickness, rounding
                )

    def text(self, x: float, y: float, text: str, colour: str, size: int, align: Align, bold: bool) -> None:
        label = self._label(text.replace("\0", ""), colour, size, bold)
        self.surface.blit(
            label, (round(x - SHIFTS[align] * label.get_width()), round(y - label.get_height() / 2))
        )

    def image(self, corners: Corners, pixels: np.ndarray, smooth: bool) -> None:
        left, top, right, bottom = corners
        image = pygame.image.frombuffer(np.ascontiguousarray(pixels), pixels.shape[1::-1], "RGB")
        if image.get_size() != (size := (right - left, bottom - top)):
            image = (pygame.transform.smoothscale if smooth else pygame.transform.scale)(image, size)
        self.surface.blit(image, (left, top))
