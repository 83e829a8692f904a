"""Text that has to fit a picture."""


def shortened(text: str, most: int) -> str:
    """At most this many characters. The end stays, since it often tells columns and categories apart."""
    tail = (most - 1) // 2
    return text if len(text) <= most else f"{text[: most - 1 - tail]}…{text[len(text) - tail :]}"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 and abs(value) < 1e9 else f"{value + 0:.4g}"


def score(value: float) -> str:
    """Few enough digits to read while they change."""
    return number(round(value, 2))


def compact(value: float) -> str:
    """For an axis: 2,500, 25k or 2.5M."""
    for least, size, suffix in (1e9, 1e9, "G"), (1e6, 1e6, "M"), (1e4, 1e3, "k"):
        if least <= abs(value) < 1e12:
            return f"{value / size:.6g}{suffix}"
    return f"{round(value, 12) + 0:,.6g}"
