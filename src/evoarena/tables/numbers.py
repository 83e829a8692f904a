"""Reads a column as numbers, with the decimal mark and unit that its cells agree on."""

import re
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from evoarena.errors import UserError
from evoarena.tables import limits
from evoarena.tables.spelling import (
    NO_VALUE,
    NumberSpelling,
    is_currency,
    is_like_a_code,
    is_word,
    number_spelling,
    plain_punctuation,
    singular,
)
from evoarena.tables.table import Table, factorize, first, fold, quote

_NOT_PLAIN = re.compile(r"[^-+0-9.eE\0]")
_SURE_DECIMAL_POINT = re.compile(r"\.(?:(?!\d{3}(?!\d))|(?<=\d{4}\.)|(?<![1-9]\.)(?<!\d\d\.))")
_LEADING_ZERO = re.compile(r"0(?<![0-9.,]0)")
_DIGITS_TO_NINES = bytes.maketrans(b"012345678", b"999999999")
_MOST_UNITS = 3  # with more, cells such as "12 Elm St" are text
_PLAUSIBLE_FACTOR = 10
_PLAIN = NumberSpelling(slice(None), 1, frozenset("."), False, "")

OTHER_WAYS = "or name the column in the option `ignore` or `categories`"


@dataclass(frozen=True)
class Known:
    """What the training rows of a column held, which settles doubts about another file."""

    low: float
    high: float
    unit: str

    def fits(self, values: np.ndarray) -> bool:
        low = min(self.low * _PLAUSIBLE_FACTOR, self.low / _PLAUSIBLE_FACTOR)
        high = max(self.high * _PLAUSIBLE_FACTOR, self.high / _PLAUSIBLE_FACTOR)
        return not np.any((values < low) | (values > high))


@dataclass
class _Scan:
    """Cells that differ only in their digits share a shape, so each shape is examined once."""

    spellings: list[NumberSpelling | None]  # of each shape
    shapes: np.ndarray  # of each row
    is_empty: np.ndarray
    decimal_marks: set[str]  # those that some cell leaves no doubt about
    readings: dict[str, np.ndarray]  # by decimal mark


# Fitting and encoding both read each column, and reading is most of the work.
_scans: WeakKeyDictionary[Table, dict[int, _Scan]] = WeakKeyDictionary()


class NumberColumn:
    def __init__(self, table: Table, column: int) -> None:
        self.table, self.column = table, column
        scans = _scans.setdefault(table, {})
        if column not in scans:
            scans[column] = _scan(table.texts(column), table.decimal)
        scan = scans[column]
        self._spellings, self._shapes, self._readings = scan.spellings, scan.shapes, scan.readings
        self.is_empty, self.decimal_marks = scan.is_empty, scan.decimal_marks
        self.is_number = self._per_row([each is not None for each in self._spellings]) & ~self.is_empty
        self.is_text = ~self.is_number & ~self.is_empty

    def is_meant_as_numbers(self) -> bool:
        if self.is_number.sum() >= self.is_text.sum():
            return True
        # Many different numbers beside one frequent word, such as "pending".
        cells = self.table.cells[:, self.column]
        return len(set(cells[self.is_number].tolist())) > len(set(cells[self.is_text].tolist()))

    def unit(self) -> str:
        spelt = [each.unit if each else "" for each in self._spellings]
        units, codes = factorize([singular(unit) for unit in spelt])
        codes = codes[self._shapes]
        # People type a currency sign on some rows and not on others.
        counted = self.is_number
        if any(map(is_currency, units)):
            counted = counted & np.array([unit != "" for unit in units])[codes]
        usual = np.bincount(codes[counted], minlength=1).argmax()
        if (odd := counted & (codes != usual)).any():
            example = quote(self.table.cells[first(counted & ~odd), self.column])
            raise self._error(odd, f"is not a number like {example}. Correct it, {OTHER_WAYS}.")
        return max((unit for unit in spelt if singular(unit) == units[usual]), key=len)

    def values(self, known: Known | None = None) -> np.ndarray:
        """The numbers, with NaN for empty cells."""
        if self.is_text.any():
            raise self._text_error(known)
        unit = self.unit()
        values = self.read_with(self._decimal_mark(known))
        if (huge := np.abs(values) > limits.LARGEST_NUMBER).any():
            raise self._error(huge, f"is past the limit of {limits.LARGEST_NUMBER:g}. Correct the cell.")
        if known and singular(unit) != singular(known.unit) and self.is_number.any():
            return self._in_known_unit(values, unit, known)
        return values

    def read_with(self, mark: str) -> np.ndarray:
        """The numbers under one decimal mark, with NaN for each cell that is not such a number."""
        if mark not in self._readings:
            self._readings[mark] = self._parse(mark)
        return self._readings[mark]

    def _parse(self, mark: str) -> np.ndarray:
        usable = [each if each and mark in each.decimal_marks else None for each in self._spellings]
        spans = [each.span if each and each.sign else None for each in usable]
        cells = zip(self.table.texts(self.column), map(spans.__getitem__, self._shapes.tolist()), strict=True)
        digits = plain_punctuation("\0".join([text[span] if span else "nan" for text, span in cells]))
        for thousands in " '.,".replace(mark, ""):
            digits = digits.replace(thousands, "")
        sizes = np.fromiter(map(float, digits.replace(",", ".").split("\0")), float)
        signs = self._per_row([each.sign if each else 1 for each in usable])
        return np.where(signs == 0, 0.0, sizes * signs)

    def _decimal_mark(self, known: Known | None) -> str:
        if not self.table.decimal and not self.decimal_marks:
            return self._decimal_mark_from_elsewhere(known)
        misfits = {
            mark: self._per_row([bool(each and mark not in each.decimal_marks) for each in self._spellings])
            for mark in ".,"
        }
        mark = self.table.decimal or min(misfits, key=lambda mark: misfits[mark].sum())
        if misfits[mark].any():
            raise self._error(misfits[mark], f"does not fit this column's decimal mark {mark!r}. Retype it.")
        return mark

    def _decimal_mark_from_elsewhere(self, known: Known | None) -> str:
        doubtful = self._per_row([bool(each and each.is_ambiguous) for each in self._spellings])
        if not doubtful.any():
            return "."
        # Commas between cells go with a decimal point, but a price such as €250.000 speaks against it.
        is_price = is_currency(self.unit().partition("/")[0])
        is_odd_price = is_price and "." in self.table.cells[first(doubtful), self.column]
        usual = {"."} if self.table.separator == "," and not is_odd_price else {".", ","}
        marks = _decimal_marks_of_file(self.table) or usual
        if known:
            plausible = {mark for mark in ".," if known.fits(self.read_with(mark)[doubtful])}
            marks = marks & plausible if plausible else marks
        if len(marks) == 1:
            return next(iter(marks))
        row = first(doubtful)
        point, comma = (self.read_with(mark)[row] for mark in ".,")
        raise self._error(
            doubtful, f"could be {point:g} or {comma:g}. Set the option `decimal` to '.' or ',' to say which."
        )

    def _in_known_unit(self, values: np.ndarray, unit: str, known: Known) -> np.ndarray:
        if not unit or not known.unit:
            if is_currency(unit or known.unit):
                return values
            # Beside 12%, a bare number may be 12 or 0.12.
            factors = (1, 0.01) if unit == "%" else (1, 100) if known.unit == "%" else (1,)
            plausible = [factor for factor in factors if known.fits(values * factor)]
            if len(plausible) == 1:
                return values * plausible[0]
        trained = f"the unit {known.unit!r}" if known.unit else "no unit"
        raise self._error(
            self.is_number, f"does not match the training file, which had {trained}. Retype it."
        )

    def _text_error(self, known: Known | None) -> UserError:
        advice = "Correct or empty the cell" + ("." if known else f", {OTHER_WAYS}.")
        if self.is_text[0] and not known and not any(map(number_spelling, self.table.cells[0].tolist())):
            advice = (
                "If this line holds units, delete it; if column names, give it as the option `header_line`."
            )
        return self._error(self.is_text, f"is not a number. {advice}")

    def _per_row(self, per_shape: list) -> np.ndarray:
        return np.array(per_shape)[self._shapes]

    def _error(self, rows: np.ndarray, complaint: str) -> UserError:
        return self.table.cell_error(first(rows), self.column, complaint)


def _scan(texts: list[str], decimal: str | None) -> _Scan:
    joined = "\0".join(texts)
    if decimal != "," and (plain := _plain_numbers(texts, joined)) is not None:
        marks = {"."} if "." in joined else set()
        return _Scan([_PLAIN], np.zeros(len(texts), np.uint8), np.isnan(plain), marks, {".": plain})
    shapes = factorize(_LEADING_ZERO.sub("\1", joined).encode().translate(_DIGITS_TO_NINES).split(b"\0"))[1]
    examples = [texts[row] for row in np.unique(shapes, return_index=True)[1]]
    spellings = _without_codes(examples)
    is_empty = np.array([fold(example) in NO_VALUE for example in examples])[shapes]
    marks = {
        mark for each in spellings if each and len(each.decimal_marks) == 1 for mark in each.decimal_marks
    }
    return _Scan(spellings, shapes.astype(np.int32), is_empty, marks, {})


def _plain_numbers(texts: list[str], joined: str) -> np.ndarray | None:
    """The fast way, for a column of bare numbers whose points cannot be thousands separators."""
    if _NOT_PLAIN.search(joined) or ("." in joined and not _SURE_DECIMAL_POINT.search(joined)):
        return None
    try:
        return np.array([float(text or "nan") for text in texts])
    except ValueError:
        return None


def _without_codes(cells: list[str]) -> list[NumberSpelling | None]:
    spellings = [number_spelling(cell) for cell in cells]
    if all(is_like_a_code(cell) for cell, each in zip(cells, spellings, strict=True) if each):
        return [None] * len(cells)
    words = {singular(each.unit) for each in spellings if each and is_word(each.unit)}
    if len(words) <= _MOST_UNITS:
        return spellings
    return [None if each and singular(each.unit) in words else each for each in spellings]


def _decimal_marks_of_file(table: Table) -> set[str]:
    if table.decimal_marks_seen is None:
        columns = (NumberColumn(table, column) for column in range(len(table.header)))
        table.decimal_marks_seen = {
            mark for column in columns if not column.is_text.any() for mark in column.decimal_marks
        }
    return table.decimal_marks_seen
