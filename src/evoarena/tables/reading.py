"""Opens a user's file as a table."""

import re
from pathlib import Path
from typing import TypedDict, Unpack

from evoarena.decoding import decode
from evoarena.errors import UserError, unknown
from evoarena.limits import read_file
from evoarena.tables import limits
from evoarena.tables.delimited import SEPARATORS, read_delimited
from evoarena.tables.fann import is_fann, read_fann
from evoarena.tables.table import Table
from evoarena.tables.totals import without_totals

_BINARY_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"%PDF", b"PAR1\x15")
_INVISIBLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\ufeff]")
_CODE_FENCE = re.compile(r"```(?<![^\n]```)\w*$", re.MULTILINE)


class ReadOptions(TypedDict, total=False):
    """What to say where the file itself cannot."""

    decimal: str | None
    day_first: bool | None
    separator: str | None
    header_line: int | None
    charset: str | None


def read_table(path: str | Path, *, to_predict: bool = False, **options: Unpack[ReadOptions]) -> Table:
    """Read a CSV file, or one in FANN's training format. `to_predict` keeps a total that has no label."""
    _check_options(options)
    text, charset = _read_text(path, options.get("charset"))
    is_delimited = options.get("header_line") or not is_fann(text)
    if is_delimited:
        table = read_delimited(str(path), text, options.get("separator"), options.get("header_line"))
    else:
        table = read_fann(str(path), text)
    table.decimal, table.day_first = options.get("decimal"), options.get("day_first")
    if charset and not charset.startswith("utf") and not options.get("charset"):
        table.notes.append(f"{path} was read as {charset}. If letters look wrong, set the option `charset`.")
    return without_totals(table, only_labelled=to_predict) if is_delimited else table


def _read_text(path: str | Path, charset: str | None) -> tuple[str, str | None]:
    data = read_file(path, "table", limits.FILE_BYTES)
    if data.startswith(_BINARY_SIGNATURES):
        raise UserError(f"{path} is a workbook or another binary file. Save it as CSV.")
    text, charset = decode(data, charset)
    text = _INVISIBLE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return _CODE_FENCE.sub("", text), charset


def _check_options(options: ReadOptions) -> None:
    for name in options.keys() - ReadOptions.__annotations__.keys():
        raise unknown("table option", name, ReadOptions.__annotations__)
    allowed = {"decimal": ".,", "separator": SEPARATORS + " ", "day_first": (True, False)}
    for name, choices in allowed.items():
        if options.get(name) not in (None, *choices):
            listed = " or ".join(map(repr, choices))
            raise UserError(f"The option `{name}` must be {listed}, not {options.get(name)!r}.")
    line = options.get("header_line")
    if line is not None and not (isinstance(line, int) and 1 <= line <= limits.CELLS):
        raise UserError(f"The option `header_line` must be a line number from 1 on, not {line!r}.")
    try:
        "".encode(options.get("charset") or "utf-8")
    except (LookupError, TypeError, ValueError) as error:
        raise UserError(f"The option `charset` must name an encoding, such as cp1251: {error}.") from error
