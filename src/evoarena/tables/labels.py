"""Reads a column as labels, in which letter case and stray spaces make no difference."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from evoarena.tables.spelling import EMPTY, is_number, yes_or_no
from evoarena.tables.table import Table, factorize, fold

EMPTY_CELL = -1
UNSEEN = -2
_REGION = re.compile(r"[A-Z]{2}|EMEA|APAC|LATAM")
_TICKS = ("x", "\N{CHECK MARK}", "\N{HEAVY CHECK MARK}")


class LabelColumn:
    def __init__(self, table: Table, column: int, is_declared: bool = False) -> None:
        """`is_declared`: the user has named the column in the option `categories`."""
        self._distinct, self._codes = factorize(table.texts(column))
        keys = [fold(text) for text in self._distinct]
        others = [text.strip() for text, key in zip(self._distinct, keys, strict=True) if key not in EMPTY]
        empty = EMPTY - _labels_beside(others, is_declared)
        self._is_empty = [key in empty for key in keys]
        self.is_empty = np.array(self._is_empty)[self._codes]

    def is_yes_or_no(self) -> bool:
        filled = [text for text, empty in zip(self._distinct, self._is_empty, strict=True) if not empty]
        if not all(map(yes_or_no, filled)):
            return False
        keys = set(map(fold, filled))
        return not (keys & {"y", "n"} and keys & {"t", "f"})  # more likely letter codes

    def labels(self, rows: np.ndarray | slice = slice(None)) -> list[str]:
        """The labels of some rows in sorted order, each in its most frequent spelling."""
        counts = np.bincount(self._codes[rows], minlength=len(self._distinct))
        by_frequency = np.argsort(-counts, kind="stable")
        used = [self._distinct[code] for code in by_frequency if counts[code] and not self._is_empty[code]]
        spellings: dict[str, str] = {}
        for key, text in zip(_keys(used, self.is_yes_or_no()), used, strict=True):
            spellings.setdefault(key, unicodedata.normalize("NFC", " ".join(text.split())))
        return [spellings[key] for key in sorted(spellings)]

    def positions_in(self, labels: Sequence[str]) -> np.ndarray:
        """For each row, the index of its label, or EMPTY_CELL or UNSEEN."""
        two_way = len(labels) <= 2 and {yes_or_no(label) for label in labels} == {"yes", "no"}
        positions = _other_spellings(labels) | {key: at for at, key in enumerate(_keys(labels, two_way))}

        def position(key: str) -> int:
            if key in positions:
                return positions[key]
            if key in EMPTY:
                return positions.get("", EMPTY_CELL)
            return positions.get(_without_zeros(key), positions.get(yes_or_no(key) or key, UNSEEN))

        return np.array([position(key) for key in _keys(self._distinct, two_way)])[self._codes]


def _labels_beside(others: list[str], is_declared: bool) -> frozenset[str]:
    """The spellings of an empty cell that are labels in a column with these other texts."""
    if is_declared and not (others and all(map(is_number, others))):
        return EMPTY - {""}
    if "+" in others:
        return frozenset({"-", "--", "\N{EN DASH}"})
    is_regions = all(map(_REGION.fullmatch, others)) and not all(map(yes_or_no, others))
    return frozenset({"na"} if is_regions else ())


def _other_spellings(labels: Sequence[str]) -> dict[str, int]:
    """Keys that can only mean one of the labels: 1 for 01, and yes and no for a tick box."""
    if len(labels) == 2 and not labels[0]:
        ticked = "yes" if fold(labels[1]) in _TICKS else yes_or_no(labels[1])
        if ticked:
            return {answer: int(answer == ticked) for answer in ("yes", "no")}
    keys = [_without_zeros(_key(label)) for label in labels]
    return {key: at for at, key in enumerate(keys) if key.isdecimal() and keys.count(key) == 1}


def _without_zeros(key: str) -> str:
    return (key.lstrip("0") or "0") if key.isdecimal() else key


def _keys(texts: Sequence[str], as_yes_or_no: bool) -> list[str]:
    return [(as_yes_or_no and yes_or_no(text)) or _key(text) for text in texts]


def _key(text: str) -> str:
    """A spreadsheet may save the code 7 as 7.0."""
    key = fold(text)
    return key[:-2] if key.endswith(".0") and key[:-2].removeprefix("-").isdigit() else key
