"""Reads a column as labels, in which letter case and stray spaces make no difference."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from evoarena.tables.spelling import EMPTY, yes_or_no
from evoarena.tables.table import Table, factorize, fold

EMPTY_CELL = -1
UNSEEN = -2


class LabelColumn:
    def __init__(self, table: Table, column: int) -> None:
        self._distinct, self._codes = factorize(table.texts(column))
        self._is_empty = [fold(text) in EMPTY for text in self._distinct]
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
        positions = {key: position for position, key in enumerate(_keys(labels, two_way))}
        found = [positions.get(key, UNSEEN) for key in _keys(self._distinct, two_way)]
        return np.where(self.is_empty, positions.get("", EMPTY_CELL), np.array(found)[self._codes])


def _keys(texts: Sequence[str], as_yes_or_no: bool) -> list[str]:
    return [(as_yes_or_no and yes_or_no(text)) or _key(text) for text in texts]


def _key(text: str) -> str:
    """A spreadsheet may save the code 7 as 7.0."""
    key = fold(text)
    return key[:-2] if key.endswith(".0") and key[:-2].removeprefix("-").isdigit() else key
