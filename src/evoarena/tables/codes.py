"""Refuses columns that could hold either amounts or codes."""

import re
from collections import Counter

from evoarena.tables.labels import LabelColumn
from evoarena.tables.numbers import OTHER_WAYS, NumberColumn
from evoarena.tables.spelling import number_spelling, plain_punctuation
from evoarena.tables.table import Table, factorize, first

_ROUND_A_NUMBER = re.compile(r"(\D*+)(\d(?:[.,' ]?\d)*+)(.*)", re.DOTALL)
_DIGITS_AND_LETTER = re.compile(r"\s*\d\d?(?![ghlms])[A-Za-z]\s*")  # 5g and 12m are amounts
_TEXTS_EXAMINED = 1_000
_FEWEST_AMOUNTS = 3
_SHARED = 0.8
_ADVICE = f"could be an amount or a code. Leave only the numbers in the cells, {OTHER_WAYS}."


def check_amounts(numbers: NumberColumn) -> None:
    """1A, 2A and 3A read as numbers, but may as well be seats as currents."""
    cells = numbers.table.cells[:, numbers.column]
    if len(numbers.unit()) == 1 and all(map(_DIGITS_AND_LETTER.fullmatch, cells[numbers.is_number])):
        raise numbers.table.cell_error(first(numbers.is_number), numbers.column, _ADVICE)


def check_texts(table: Table, column: int, cells: LabelColumn) -> None:
    """The same words round varying numbers may be a unit that we do not know."""
    filled = table.cells[~cells.is_empty, column].tolist()
    texts = factorize(filled)[0]
    examined = texts[:_TEXTS_EXAMINED]
    matches = [_ROUND_A_NUMBER.fullmatch(plain_punctuation(text).strip()) for text in examined]
    parts = [
        (text, (match[1].rstrip("-+ "), match[3].strip()), match[2])
        for text, match in zip(examined, matches, strict=True)
        if match and number_spelling(match[2])
    ]
    for usual, count in Counter(words for _, words, _ in parts).most_common(1):
        shared = {digits: text for text, words, digits in parts if words == usual}
        if count < _SHARED * len(examined) or len(shared) < _FEWEST_AMOUNTS:
            return
        if not _is_numbering(list(shared), len(texts), never_repeats=len(texts) == len(filled)):
            row = table.texts(column).index(next(iter(shared.values())))
            raise table.cell_error(row, column, _ADVICE)


def _is_numbering(numbers: list[str], count: int, never_repeats: bool) -> bool:
    """As in Q1 to Q4, or house 1001 to house 1400."""
    if not all(number.isdecimal() and len(number) < 20 for number in numbers):
        return False
    low, high = min(map(int, numbers)), max(map(int, numbers))
    return high < 10 or (high - low < 2 * count and (low <= 1 or never_repeats))
