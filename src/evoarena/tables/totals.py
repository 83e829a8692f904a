"""Takes a spreadsheet's total and average rows off the foot of a table."""

import re
from dataclasses import replace

import numpy as np

from evoarena.tables.numbers import NumberColumn
from evoarena.tables.spelling import is_number
from evoarena.tables.table import Table, fold

_TOTAL = re.compile(r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totaal|totale|somme|suma")
_AVERAGE = re.compile(r"average|avg|mean|mittelwert|moyenne")
_SUBTOTAL = re.compile(r"\s*sub-? ?total\b", re.IGNORECASE)
_MOST_SUMMARY_ROWS = 3
_FEWEST_ROWS_FOR_UNLABELLED_TOTAL = 5
_ROUNDING = 0.005


def without_totals(table: Table) -> Table:
    for row, cell in enumerate(table.texts(0)):
        if _SUBTOTAL.match(cell):
            raise table.cell_error(row, 0, "marks a subtotal. Delete the rows that sum up other rows.")
    end = len(table)
    while end > max(2, len(table) - _MOST_SUMMARY_ROWS) and _summary_label(table, end - 1) is not None:
        end -= 1
    if end == len(table) and _is_unlabelled_total(table):
        end -= 1
    elif end == len(table) or not all(_is_summary(table, row, end) for row in range(end, len(table))):
        return table
    left_out = table.list_lines(np.arange(len(table)) >= end)
    notes = [*table.notes, f"{table.source}, {left_out}: left out as a summary of the rows above."]
    return replace(table, cells=table.cells[:end], lines=table.lines[:end], notes=notes)


def _summary_label(table: Table, row: int) -> int | None:
    """The column of a word such as "Total", unless it is one of that column's ordinary categories."""
    for column, cell in enumerate(table.cells[row].tolist()):
        key = fold(cell).rstrip(":")
        if _TOTAL.fullmatch(key) or _AVERAGE.fullmatch(key):
            return column if np.count_nonzero(table.cells[:, column] == cell) == 1 else None
        if key:
            break
    return None


def _is_summary(table: Table, row: int, end: int) -> bool:
    label = _summary_label(table, row)
    assert label is not None
    is_average = _AVERAGE.match(fold(table.cells[row, label])) is not None
    numbers, words = _numbers_and_words(table, row)
    agreeing = [_sums_up(table, row, column, end, is_average) for column in numbers]
    if is_average:  # also an ordinary grade, so every number has to agree
        return bool(agreeing) and all(agreeing) and words == 1
    if not any(agreeing) and words == 1:
        raise table.cell_error(
            row, label, "looks like a total row, but is not the sum of the rows above. Delete or rename it."
        )
    return any(agreeing)


def _is_unlabelled_total(table: Table) -> bool:
    row = len(table) - 1
    numbers, _ = _numbers_and_words(table, row)
    blanks = sum(not cell.strip() for cell in table.cells[row].tolist())
    if row < _FEWEST_ROWS_FOR_UNLABELLED_TOTAL or not numbers or len(numbers) + blanks < 2:
        return False
    # A sum of zeros and a lone one equals an ordinary row by chance.
    return all(_sums_up(table, row, column, row, False) for column in numbers) and any(
        table.cells[row, column] not in table.texts(column)[:row] for column in numbers
    )


def _numbers_and_words(table: Table, row: int) -> tuple[list[int], int]:
    """The columns where the row has a number, and how many other cells it fills."""
    cells = table.cells[row].tolist()
    numbers = [column for column, cell in enumerate(cells) if is_number(cell)]
    return numbers, sum(bool(cell.strip()) for cell in cells) - len(numbers)


def _sums_up(table: Table, row: int, column: int, end: int, is_average: bool) -> bool:
    numbers = NumberColumn(table, column)
    for mark in ".,":
        values = numbers.read_with(mark)
        above = values[:end][np.isfinite(values[:end])]
        with np.errstate(over="ignore", invalid="ignore"):
            expected = above.sum() / (max(len(above), 1) if is_average else 1)
            if len(above) and abs(values[row] - expected) <= _ROUNDING * abs(expected):
                return True
    return False
