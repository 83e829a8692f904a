"""Writes predictions beside the rows that they are for."""

import csv
import re
from typing import TextIO

import numpy as np

from evoarena.errors import UserError
from evoarena.tables.spelling import CURRENCY_SIGNS
from evoarena.tables.table import Table, fold

_FORMULA_SIGN = "[-=+@\uff1d\uff0b\uff0d\uff20]"
# A spreadsheet that splits at semicolons, tabs or line ends starts a new cell after each of them.
_FORMULA_START = re.compile(rf'^(?=[\t\r\n])|(?:^|(?<=[;\t\r\n]))(?=[^\S\t\r\n]*+"*+{_FORMULA_SIGN})')
_NUMBER = rf" *+[-+]?[\d.,' \xa0\u202f%{CURRENCY_SIGNS}]*+(?:(?<=\d)[eE][-+]?\d+)?"
_HARMLESS_CELLS = re.compile(rf"(?:(?:\w[^\0;\t\r\n]*+|{_NUMBER})\0)*+")
_ROWS_PER_BATCH = 2_000


def write_predictions(table: Table, predictions: np.ndarray, stream: TextIO) -> None:
    """Comma-separated: the table's columns as typed, then `prediction` (numbered if there are several)."""
    if len(predictions) != len(table):
        raise UserError(f"Expected a prediction for each of {len(table):,} rows, not {len(predictions):,}.")
    predictions = np.asarray(predictions).reshape(len(table), -1)
    count = predictions.shape[1]
    names = ["prediction"] if count == 1 else [f"prediction_{n + 1}" for n in range(count)]
    while set(names) & set(map(fold, table.header)):
        names = [f"new_{name}" for name in names]
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(_defused([*table.header, *names]))
    for start in range(0, len(table), _ROWS_PER_BATCH):
        batch = slice(start, start + _ROWS_PER_BATCH)
        for cells, answers in zip(table.cells[batch].tolist(), predictions[batch].tolist(), strict=True):
            cells += [
                f"{answer:.10g}" if isinstance(answer, float) else str(answer).replace("\0", "")
                for answer in answers
            ]
            writer.writerow(_defused(cells))


def _defused(cells: list[str]) -> list[str]:
    """An apostrophe in front makes a spreadsheet show a formula as text."""
    if _are_harmless(cells):
        return cells
    return [
        cell if _are_harmless([cell]) else _FORMULA_START.sub("'", cell).replace("\r", "\n") for cell in cells
    ]


def _are_harmless(cells: list[str]) -> bool:
    return _HARMLESS_CELLS.fullmatch("\0".join(cells) + "\0") is not None
