"""Takes a spreadsheet's totals, averages and the like off the foot of a table."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from evoarena.tables.numbers import NumberColumn
from evoarena.tables.spelling import number_spelling
from evoarena.tables.table import Table, fold

Statistic = Callable[[np.ndarray], float | np.floating]

_DEVIATION = r"(?:std?|standard)\.? ?(?:dev(?:iation)?)?|sd"
_STATISTICS: list[tuple[str, Statistic]] = [
    (r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totaal|totale|somme|suma", np.sum),
    (r"average|avg|mean|mittelwert|durchschnitt|moyenne|gemiddelde", np.mean),
    (r"median|médiane|mediaan", np.median),
    (r"max(?:imum)?|highest", np.max),
    (r"min(?:imum)?|lowest", np.min),
    (r"count|anzahl", len),
    (_DEVIATION, np.std),
    (_DEVIATION, partial(np.std, ddof=1)),
]
_SUBTOTAL = re.compile(r"\s*sub-? ?total\b", re.IGNORECASE)
_MOST_SUMMARY_ROWS = 8
_FEWEST_ROWS_FOR_UNLABELLED_TOTAL = 5
_ROWS_THAT_RULE_OUT_CHANCE = 20
_ROUNDING = 0.005


def without_totals(table: Table, only_labelled: bool) -> Table:
    for row, cell in enumerate(table.texts(0)):
        if _SUBTOTAL.match(cell):
            raise table.cell_error(row, 0, "marks a subtotal. Delete the rows that sum up other rows.")
    end = _end_of_data(table)
    if end == len(table) and not only_labelled and _ends_in_its_sum(table):
        if end > _ROWS_THAT_RULE_OUT_CHANCE or _ends_in_a_gap(table):
            end -= 1
        else:
            table.notes.append(
                f"{table.source}, line {table.line(end - 1)}: equals the sum of the rows above, and is used "
                "as data. If it is a total, delete it."
            )
    if end == len(table):
        return table
    left_out = table.list_lines(np.arange(len(table)) >= end)
    notes = [*table.notes, f"{table.source}, {left_out}: left out as a summary of the rows above."]
    return replace(table, cells=table.cells[:end], lines=table.lines[:end], notes=notes)


def _end_of_data(table: Table) -> int:
    """The first of the labelled summary rows, if there are any."""
    start = len(table)
    while start > max(2, len(table) - _MOST_SUMMARY_ROWS) and _label(table, start - 1)[1]:
        start -= 1
    rows = range(start, len(table))
    for end in rows:  # the last row of data may be about someone called Max
        if all(_is_summary(table, row, end) for row in range(end, len(table))):
            return end
    for row in rows:
        column, statistics = _label(table, row)
        is_telling = np.sum in statistics or len(rows) > 1
        if is_telling and _numbers_and_words(table, row)[1] == 1 and not _is_summary(table, row, start):
            complaint = "looks like a total row, but does not fit the rows above. Delete or rename it."
            raise table.cell_error(row, column, complaint)
    return len(table)


def _label(table: Table, row: int) -> tuple[int, list[Statistic]]:
    """The row's first filled column, and what its word stands for, unless it is an ordinary category."""
    for column, cell in enumerate(table.cells[row].tolist()):
        if key := fold(cell):
            meant = [statistic for words, statistic in _STATISTICS if re.fullmatch(words, key.rstrip(":."))]
            return column, meant if meant and np.count_nonzero(table.cells[:, column] == cell) == 1 else []
    return 0, []


def _is_summary(table: Table, row: int, end: int) -> bool:
    statistics = _label(table, row)[1]
    numbers, words = _numbers_and_words(table, row)
    agreeing = [any(_agrees(table, row, column, end, each) for each in statistics) for column in numbers]
    if np.sum in statistics:
        return any(agreeing)
    # The other words are also grades and names, so every number has to agree.
    return bool(agreeing) and all(agreeing) and words == 1


def _ends_in_its_sum(table: Table) -> bool:
    row = len(table) - 1
    numbers, _ = _numbers_and_words(table, row)
    blanks = sum(not cell.strip() for cell in table.cells[row].tolist())
    if row < _FEWEST_ROWS_FOR_UNLABELLED_TOTAL or not numbers or len(numbers) + blanks < 2:
        return False

    def is_sum(row: int, tolerance: float) -> bool:
        return all(_agrees(table, row, column, row, np.sum, tolerance) for column in numbers)

    # In a doubling series the row before is near its sum too, and a lone one among zeros is its own sum.
    return (
        is_sum(row, _ROUNDING)
        and not is_sum(row - 1, 10 * _ROUNDING)
        and any(table.cells[row, column] not in table.texts(column)[:row] for column in numbers)
    )


def _ends_in_a_gap(table: Table) -> bool:
    """Whether the last row leaves a column blank that every other row fills."""
    blank = [column for column, cell in enumerate(table.cells[-1].tolist()) if not cell.strip()]
    return any(all(map(str.strip, table.texts(column)[:-1])) for column in blank)


def _numbers_and_words(table: Table, row: int) -> tuple[list[int], int]:
    """The columns where the row has a number, and how many other cells it fills."""
    cells = table.cells[row].tolist()
    numbers = [column for column, cell in enumerate(cells) if number_spelling(cell)]
    return numbers, sum(bool(cell.strip()) for cell in cells) - len(numbers)


def _agrees(
    table: Table, row: int, column: int, end: int, statistic: Statistic, tolerance: float = _ROUNDING
) -> bool:
    numbers = NumberColumn(table, column)
    for mark in ".,":
        values = numbers.read_with(mark)
        above = values[:end][np.isfinite(values[:end])]
        if len(above) < 2:
            continue
        decimals = re.search(rf"[{mark}](\d*)", table.cells[row, column])
        half_a_digit = 0.5 * 0.1 ** len(decimals[1] if decimals else "")
        with np.errstate(over="ignore", invalid="ignore"):
            expected = float(statistic(above))
            allowed = max(tolerance * abs(expected), 0 if statistic is np.sum else half_a_digit)
            if abs(values[row] - expected) <= allowed:
                return True
    return False
