"""Small GIFs, fast: one palette for all frames, and only the pixels that change."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from evoarena import stored

_UNCHANGED = 255
_EXACT_COLOURS = 64  # the commonest, so that flat areas keep their colour


@dataclass(frozen=True, repr=False)
class Gif:
    """A notebook shows it as an animation."""

    content: bytes
    size: tuple[int, int]

    def save(self, path: str | Path) -> None:
        stored.write_bytes(Path(path), self.content)

    def _repr_html_(self) -> str:
        from evoarena.report.page import data_address

        return f'<img src="{data_address(self.content, ".gif")}" alt="A replay">'


class Film:
    """Collects frames. All must have the first one's size."""

    def __init__(self) -> None:
        self._changes: list[tuple[np.ndarray, np.ndarray]] = []
        self._last: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self._changes)

    def add(self, frame: Image.Image) -> None:
        if self._last is None:
            self._size = frame.size
        pixels = np.frombuffer(frame.resize(self._size).tobytes("raw", "RGBX"), np.uint32)
        places = np.arange(len(pixels)) if self._last is None else np.flatnonzero(pixels != self._last)
        self._changes.append((places, pixels[places]))
        self._last = pixels

    def gif(self, milliseconds: Sequence[int]) -> Gif:
        """`milliseconds` has each frame's time on screen. A GIF counts in tens of them."""
        colours, counts = np.unique(np.concatenate([new for _, new in self._changes]), return_counts=True)
        palette, codes = _palette(colours.view(np.uint8).reshape(-1, 4)[:, :3], counts)
        frames = []
        for places, new in self._changes:
            indices = np.full(self._size[0] * self._size[1], _UNCHANGED, np.uint8)
            indices[places] = codes[np.searchsorted(colours, new)]
            frames.append(Image.frombytes("P", self._size, indices))
            frames[-1].putpalette(palette)
        content = io.BytesIO()
        frames[0].save(
            content, "GIF", save_all=True, append_images=frames[1:], duration=list(milliseconds), loop=0,
            transparency=_UNCHANGED, disposal=1, optimize=False, interlace=False,
        )  # fmt: skip
        return Gif(content.getvalue(), self._size)


def _palette(colours: np.ndarray, counts: np.ndarray) -> tuple[bytes, np.ndarray]:
    """256 colours, and each given colour's place among them."""
    exact, rare = np.split(np.argsort(-counts, kind="stable"), [_EXACT_COLOURS])
    codes, palette = np.empty(len(colours), np.uint8), colours[exact].tobytes()
    codes[exact] = range(len(exact))
    if len(rare):
        merged = Image.fromarray(colours[None, rare]).quantize(
            _UNCHANGED - _EXACT_COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE
        )
        codes[rare] = _EXACT_COLOURS + np.asarray(merged)[0]
        palette += bytes(merged.getpalette() or ())
    return palette[: 3 * _UNCHANGED].ljust(3 * 256, b"\xff"), codes
