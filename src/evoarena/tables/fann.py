"""FANN's training format: the counts of pairs, inputs and outputs, then the numbers of each pair."""

import re

import numpy as np

from evoarena.errors import UserError
from evoarena.limits import check
from evoarena.tables import limits
from evoarena.tables.spelling import is_number
from evoarena.tables.table import Table, quote, text_array

_COMMENT = re.compile(r"#.*")
_COUNTS = re.compile(
    r"(?:\s|#.*+)*+([0-9]{1,18})\s+([0-9]{1,18})\s+([0-9]{1,18})(?=[-+\d. \teE]*+(?:[\n#]|$))\b"
)


def is_fann(text: str) -> bool:
    return _COUNTS.match(text) is not None


def read_fann(source: str, text: str) -> Table:
    lines = _COMMENT.sub("", text).split("\n")
    words_per_line = np.array([len(line.split()) for line in lines])
    check(f"The number of cells in {source}", int(words_per_line.sum()), limits.CELLS)
    words = text_array((word for line in lines for word in line.split()), 1).ravel()
    word_lines = np.repeat(np.arange(1, len(lines) + 1, dtype=np.int32), words_per_line)
    counts = _COUNTS.match(text)
    assert counts
    pairs, inputs, outputs = map(int, counts.groups())
    width = inputs + outputs
    check(f"The number of inputs and outputs in {source}", width, limits.COLUMNS)

    end = 3 + pairs * width
    if not pairs or not inputs or len(words) < end or any(map(is_number, words[end : end + 1].tolist())):
        raise UserError(
            f"{source}, line {word_lines[0]}: read as FANN's counts, this promises {pairs:,} pairs of "
            f"{inputs} inputs and {outputs} outputs, or {pairs * width:,} numbers, "
            f"but {len(words) - 3:,} follow."
            f"{_first_odd_line(words_per_line, word_lines[2], inputs, outputs)} "
            "Correct the counts or the pairs. If this is a plain table, add a line of column names."
        )
    header = [f"input_{n + 1}" for n in range(inputs)] + [f"output_{n + 1}" for n in range(outputs)]
    table = Table(source, header, words[3:end].reshape(pairs, width), word_lines[3:end].reshape(pairs, width))
    table.fann_counts = [inputs, outputs]
    if len(words) > end:
        table.notes.append(
            f"{source}, line {word_lines[end]}: ignored the text after the last pair, {quote(words[end])}."
        )
    return table


def _first_odd_line(words_per_line: np.ndarray, counts_line: int, inputs: int, outputs: int) -> str:
    odd = np.flatnonzero(~np.isin(words_per_line[counts_line:], (0, inputs, outputs, inputs + outputs)))
    if not len(odd):
        return ""
    return f" Line {counts_line + odd[0] + 1} has {words_per_line[counts_line + odd[0]]}."
