"""A table's cells as they were typed, and where each came from."""

import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from evoarena.errors import UserError, nearest

TEXT = np.dtypes.StringDType()  # a quarter of the memory of Python strings
_ITEMS_PER_BATCH = 250  # larger batches keep the garbage collector busy
_LONGEST_QUOTE = 60
_LINES_LISTED = 5
_ROWS_SEARCHED_FOR_NAMES = 20

Item = TypeVar("Item", bound=Hashable)


@dataclass(eq=False)
class Table:
    source: str
    header: list[str]
    cells: np.ndarray  # text, (rows, columns)
    lines: np.ndarray  # the line of the file for each cell, or (rows, 1) if a row's cells share one
    separator: str = ","
    decimal: str | None = None
    day_first: bool | None = None
    notes: list[str] = field(default_factory=list)
    fann_counts: list[int] | None = None  # of inputs and outputs
    decimal_marks_seen: set[str] | None = None  # worked out once, if a column cannot tell by itself

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def names(self) -> list[str]:
        return [" ".join(name.split()) or f"column {index + 1}" for index, name in enumerate(self.header)]

    @cached_property
    def _columns_by_key(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            columns.setdefault(fold(name), []).append(index)
        return columns

    def find(self, name: str) -> int:
        """The position of a column, whatever its letter case."""
        found = self._columns_by_key.get(fold(name))
        if not found:
            raise UserError(f"{self.source} has no column {quote(name)}. {self._advice_on_missing(name)}")
        if len(found) > 1:
            raise UserError(
                f"{self.source}: columns {found[0] + 1} and {found[1] + 1} are both named {quote(name)}. "
                "Rename or delete one."
            )
        return found[0]

    def _advice_on_missing(self, name: str) -> str:
        for row, cells in enumerate(self.cells[:_ROWS_SEARCHED_FOR_NAMES].tolist()):
            if fold(name) in map(fold, cells):
                line = self.line(row)
                return f"If line {line} holds the column names, set the option `header_line` to {line}."
        return nearest(name, self.names)

    def texts(self, column: int) -> list[str]:
        return self.cells[:, column].tolist()

    def line(self, row: int, column: int = 0) -> int:
        return int(np.broadcast_to(self.lines, self.cells.shape)[row, column])

    def list_lines(self, chosen: np.ndarray, column: int = 0) -> str:
        """Words for the lines of the rows in a mask."""
        rows = np.flatnonzero(chosen)
        listed = ", ".join(str(self.line(row, column)) for row in rows[:_LINES_LISTED])
        more = f" and {len(rows) - _LINES_LISTED:,} more" if len(rows) > _LINES_LISTED else ""
        return f"line{'s' if len(rows) > 1 else ''} {listed}{more}"

    def note(self, column: int, remark: str) -> str:
        return f"{self.source}, column {quote(self.names[column])}: {remark}"

    def cell_error(self, row: int, column: int, complaint: str) -> UserError:
        return UserError(
            f"{self.source}, line {self.line(row, column)}, column {quote(self.names[column])}: "
            f"{quote(self.cells[row, column])} {complaint}"
        )


def fold(text: str) -> str:
    """What is left of a name or label once letter case and stray spaces are set aside."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def quote(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def factorize(items: Sequence[Item]) -> tuple[list[Item], np.ndarray]:
    """The distinct items in order of appearance, and each item's index among them."""
    codes = {item: code for code, item in enumerate(dict.fromkeys(items))}
    return list(codes), np.fromiter(map(codes.__getitem__, items), np.intp, len(items))


def first(mask: np.ndarray) -> int:
    return int(np.argmax(mask))


def text_array(items: Iterable[Any], width: int) -> np.ndarray:
    """Rows or single cells as a (rows, width) array, without holding them all as Python strings."""
    remaining = iter(items)
    batches: list[np.ndarray] = [np.empty(0, TEXT)]
    while batch := list(islice(remaining, _ITEMS_PER_BATCH)):
        batches.append(np.array(batch, TEXT).ravel())
    return np.concatenate(batches).reshape(-1, width)
