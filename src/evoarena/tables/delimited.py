"""Finds the separator, the header and the rows of a CSV file."""

import csv
import io
import re
import statistics
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from evoarena.errors import UserError
from evoarena.limits import check
from evoarena.tables import limits
from evoarena.tables.spelling import is_number, number_spelling
from evoarena.tables.table import Table, quote, text_array

SEPARATORS = "\t;|,"  # in order of preference on a tie
_EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=([\t;|,])"?[\t;|,]*(?=\n)', re.IGNORECASE)
_SAMPLE_CHARACTERS = 100_000
_SAMPLE_ROWS = 60

Row = tuple[int, list[str]]  # its first line, and its cells


def read_delimited(source: str, text: str, separator: str | None, header_line: int | None) -> Table:
    if stated := _EXCEL_SEPARATOR_LINE.match(text):
        separator, text = separator or stated[1], text[stated.end() :]
    separator = separator or _find_separator(text[:_SAMPLE_CHARACTERS], header_line or 1)
    check(f"The number of cells in {source}", text.count(separator) + text.count("\n"), limits.CELLS)

    notes: list[str] = []
    blank_lines: list[int] = []
    rows = _rows(source, text, separator, header_line or 1, notes, blank_lines)
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        raise UserError(f"{source} is empty" + (f" from line {header_line} on." if header_line else "."))
    position = 0 if header_line else _find_header(source, sample)
    for line, cells in sample[:position]:
        notes.append(f"{source}, line {line}: skipped {quote(_filled(cells)[0])}, above the column names.")
    header = _trimmed(sample[position][1])
    if separator == " ":
        header = _rejoin_output_names(header)
    check(f"The number of columns in {source}", len(header), limits.COLUMNS)

    lines: list[int] = []

    def data_rows() -> Iterator[list[str]]:
        for line, cells in chain(sample[position + 1 :], rows):
            if cells == sample[position][1]:
                notes.append(f"{source}, line {line}: skipped a repeat of the column names.")
                continue
            lines.append(line)
            yield (
                cells if len(cells) == len(header) else _fit_to_header(source, line, cells, header, separator)
            )

    cells_array = text_array(data_rows(), len(header))
    if not lines:
        raise UserError(f"{source} has no rows below its column names, on line {sample[position][0]}.")
    table = Table(source, header, cells_array, np.array(lines)[:, None], separator, notes=notes)
    if len(header) == 1:
        _restore_empty_cells(table, sample[position][0], blank_lines)
    return table


def _restore_empty_cells(table: Table, header_line: int, blank_lines: list[int]) -> None:
    """With one column, an empty cell is saved as an empty line."""
    lines = table.lines[:, 0]
    between = [line for line in blank_lines if header_line < line < lines[-1]]
    if len(lines) > 1 and (np.diff(lines, prepend=header_line) == 2).all() and between:
        table.notes.append(f"{table.source}: every second line is empty; skipped.")
    elif between:
        every = np.concatenate([lines, between])
        order = np.argsort(every)
        table.cells = np.vstack([table.cells, text_array([""] * len(between), 1)])[order]
        table.lines = every[order, None]


def _find_separator(sample: str, first_line: int) -> str:
    """The one that leaves the smallest share of cells with another separator still inside."""
    lines = [line for line in sample.split("\n") if line.strip()][:_SAMPLE_ROWS]
    if _is_numbers_between_spaces(lines):
        return " "
    if _is_one_column_of_numbers([line for line in sample.split("\n")[first_line - 1 :] if line.strip()]):
        return ";"

    def share_of_clean_cells(separator: str) -> float:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        cells = [cell.strip() for row in rows for cell in row]
        clean = sum(is_number(cell) or not any(other in cell for other in SEPARATORS) for cell in cells)
        return clean / max(len(cells), 1)

    present = [separator for separator in SEPARATORS if separator in sample]
    # The semicolon stands for "one column" in a file whose only commas are decimal marks.
    return max([*present, ";"], key=share_of_clean_cells) if present else ","


def _is_one_column_of_numbers(lines: list[str]) -> bool:
    """A name without a separator, above numbers such as 80,5."""
    divided = [line for line in lines if any(separator in line for separator in SEPARATORS)]
    if not divided or divided[0] == lines[0]:
        return False
    return all("\t" not in line and number_spelling(line) for line in divided)


def _is_numbers_between_spaces(lines: list[str]) -> bool:
    """As a table looks when it is pasted from a web page."""
    if len(lines) < 2 or any(separator in line for line in lines for separator in SEPARATORS):
        return False
    return not is_number(lines[-1]) and all(map(is_number, lines[-1].split()))


def _rejoin_output_names(words: list[str]) -> list[str]:
    return re.findall(r"(?i)output (?!output)\S+|\S+", " ".join(words))


def _rows(
    source: str, text: str, separator: str, first_line: int, notes: list[str], blank_lines: list[int]
) -> Iterator[Row]:
    # StringIO would take four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")
    reader = csv.reader(
        islice(lines, first_line - 1, None), delimiter=separator, skipinitialspace=True, strict=True
    )
    line, noted = first_line, False
    try:
        for cells in reader:
            next_line = first_line + reader.line_num
            if next_line > line + 1 and not noted:
                notes.append(f"{source}: a quoted cell makes one row of lines {line} to {next_line - 1}.")
                noted = True
            if any(map(str.strip, cells)):
                yield line, cells
            else:
                blank_lines.append(line)
            line = next_line
    except csv.Error as error:
        raise UserError(
            f"{source}, line {line}: cannot read this row ({error}). "
            "Check that each quoted cell ends with a quote, and that quotes inside it are doubled."
        ) from error


def _find_header(source: str, sample: list[Row]) -> int:
    """The fullest row above the first full row with numbers. Titles and export details are narrower."""
    filled = [_filled(cells) for _, cells in sample]
    usual = statistics.median_high(map(len, filled[len(filled) // 2 :]))
    wide = [position for position, cells in enumerate(filled) if 2 * len(cells) > usual]
    numeric = [position for position in wide if any(map(is_number, filled[position]))]
    data_start = next((position for position in numeric if len(filled[position]) >= usual), len(sample))
    above = [position for position in wide if position < data_start] or [data_start]
    # The first cell does not count: a column of row names often has no name.
    position = max(above, key=lambda position: len(_filled(sample[position][1][1:])))
    if all(map(is_number, filled[position])):
        line = sample[position][0]
        raise UserError(
            f"{source}, line {line}: expected column names, but found numbers. Add a line of names above it, "
            f"or for FANN's format the counts of pairs, inputs and outputs, as in '8 3 2'. "
            f"If these are the names, set the option `header_line` to {line}."
        )
    return position


def _fit_to_header(source: str, line: int, cells: list[str], header: list[str], separator: str) -> list[str]:
    counts = f"{source}, line {line}: the header has {len(header)} columns, but this row has"
    if len(cells) < len(header):
        raise UserError(
            f"{counts} {len(cells)}, and ends before column {quote(header[len(cells)])}. "
            f"Add a {separator!r} for each empty cell, or delete the line if it is not data."
        )
    if extra := _filled(cells[len(header) :]):
        raise UserError(
            f"{counts} {len(_trimmed(cells))}: {quote(extra[0])} comes after the last column, "
            f"{quote(header[-1])}. Put quotes around any cell that holds {separator!r}, or name the column. "
            "If the names are on another line, give it as the option `header_line`."
        )
    return cells[: len(header)]


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max(index for index, cell in enumerate(cells) if cell.strip()) + 1]
