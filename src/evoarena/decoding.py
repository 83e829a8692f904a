"""Turns the bytes of a user's text file into text."""

from bs4.dammit import UnicodeDammit


def decode(data: bytes, charset: str | None = None) -> tuple[str, str | None]:
    """The text, and the encoding that it turned out to have."""
    decoded = UnicodeDammit(data, [charset] if charset else [], user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup or "", decoded.original_encoding
