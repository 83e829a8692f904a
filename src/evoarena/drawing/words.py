"""Text that has to fit a picture."""


def shortened(text: str, most: int) -> str:
    """At most this many characters. The end stays, since it often tells columns and categories apart."""
    tail = (most - 1) // 2
    return text if len(text) <= most else f"{text[: most - 1 - tail]}…{text[len(text) - tail :]}"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 and abs(value) < 1e9 else f"{value + 0:.4g}"
