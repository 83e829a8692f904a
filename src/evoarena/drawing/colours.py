"""The one palette. Its hues are Okabe and Ito's, which stay apart for colour-blind readers."""

from functools import lru_cache

WHITE = "#ffffff"
PAPER = "#f5f7fa"  # the ground of a world
RULE = "#dde3ea"
FAINT = "#b4bec9"
MUTED = "#5f6c7b"
INK = "#1d2733"

BLUE = "#0072b2"
RED = "#d55e00"
GREEN = "#009e73"
AMBER = "#e69f00"
SKY = "#56b4e9"
PINK = "#cc79a7"

SERIES = (BLUE, AMBER, GREEN, PINK, SKY, RED, "#6b5b95", "#8a8f3c")
_LEVELS = 10  # few enough for a GIF's palette


def channels(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])


@lru_cache(maxsize=4096)
def tint(colour: str, strength: float, ground: str = PAPER) -> str:
    """How a "#rrggbb" colour looks at this opacity on the ground."""
    pairs = zip(channels(colour), channels(ground), strict=True)
    return "#" + bytes(round(under + strength * (over - under)) for over, under in pairs).hex()


def signed(value: float, ground: str = WHITE) -> str:
    """Blue above zero and red below, at full strength from 1."""
    size = min(abs(value), 1) if value == value else 0
    return tint(BLUE if value > 0 else RED, round(size * _LEVELS) / _LEVELS, ground)


def series(index: int) -> str:
    return SERIES[index % len(SERIES)]
