"""Reads a column of dates as days since 1970."""

import re
from datetime import datetime

import numpy as np

from evoarena.tables.spelling import NO_VALUE
from evoarena.tables.table import Table, factorize, first, fold

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_YEAR = r"(?:\d{4}|\d\d)"
_DATE = re.compile(
    rf"""(?: (?P<year_first> \d{{4}}[-/.]\d\d?[-/.]\d\d? )
           | (?P<either> \d\d?[-/.]\d\d?[-/.]{_YEAR} )
           | (?P<day_first> \d\d?\.?[- ]{_MONTH}\.?,?[- ]{_YEAR} )
           | (?P<month_first> {_MONTH}\.?[ ]\d\d?,?[ ]\d{{4}} )
           | (?P<month_only> (?:19|20)\d\d-(?:0\d|1[0-2]) ) )
    (?: (?:t|,?[ ]) (?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d) (?::(?P<second>[0-5]\d(?:\.\d+)?))?
        [ ]?(?P<half>am|pm)? (?: z | utc | (?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)? )? )?""",
    re.VERBOSE,
)
_FORMATS = {
    "year_first": "%Y %m %d",
    "day_first": "%d %b %Y",
    "month_first": "%b %d %Y",
    "month_only": "%Y %m",
}
_EPOCH = datetime(1970, 1, 1)


class DateColumn:
    def __init__(self, table: Table, column: int) -> None:
        self.table, self.column = table, column
        distinct, self._codes = factorize(table.texts(column))
        keys = [fold(text) for text in distinct]
        self._matches = [_DATE.fullmatch(key) for key in keys]
        self.is_empty = np.array([key in NO_VALUE for key in keys])[self._codes]
        self.is_date = np.array([match is not None for match in self._matches])[self._codes]

    def is_meant_as_dates(self) -> bool:
        return bool(self.is_date.any() and 2 * self.is_date.sum() >= (~self.is_empty).sum())

    def read(self, day_first_in_training: bool | None = None) -> tuple[np.ndarray, bool | None]:
        """The days, with NaN for empty cells, and whether the day comes first, where that matters."""
        stated = self.table.day_first
        has_order = any(match and match["either"] for match in self._matches)
        orders = [stated] if stated is not None or not has_order else [True, False]
        readings = {order: self._days(bool(order)) for order in orders}
        failures = {order: np.isnan(days) & ~self.is_empty for order, days in readings.items()}
        valid = [order for order in orders if not failures[order].any()]
        if not valid:
            row = first(min(failures.values(), key=np.count_nonzero))
            raise self.table.cell_error(
                row, self.column, "is not a date like the others. Write it as 2024-01-31."
            )
        if len(valid) == 1:
            return readings[valid[0]], valid[0]
        differs = (readings[True] != readings[False]) & ~self.is_empty
        if differs.any() and day_first_in_training is None:
            raise self.table.cell_error(
                first(differs),
                self.column,
                "could have the day or the month first. Set the option `day_first` to true or false.",
            )
        return readings[bool(day_first_in_training)], day_first_in_training

    def _days(self, day_first: bool) -> np.ndarray:
        formats = {**_FORMATS, "either": "%d %m %Y" if day_first else "%m %d %Y"}
        midnights: dict[str, float] = {}
        days = np.full(len(self._matches), np.nan)
        for index, match in enumerate(self._matches):
            if match:
                form = next(form for form in formats if match[form])
                if match[form] not in midnights:
                    midnights[match[form]] = _midnight(match[form], formats[form])
                days[index] = midnights[match[form]] + _time_of_day(match)
        return days[self._codes]


def _midnight(date: str, form: str) -> float:
    parts = [part[:3] if part.isalpha() else part for part in re.findall(r"\w+", date)]
    if form.endswith("%Y") and len(parts[-1]) == 2:
        form = form.replace("%Y", "%y")
    try:
        return (datetime.strptime(" ".join(parts), form) - _EPOCH).days
    except ValueError:
        return np.nan


def _time_of_day(match: re.Match[str]) -> float:
    if not match["hour"]:
        return 0.0
    hours = float(match["hour"])
    if match["half"]:
        hours = hours % 12 + (12 if match["half"] == "pm" else 0)
    if match["zone"]:
        hours -= int(match["zone"]) + int(match["zone"][0] + (match["zone_minute"] or "0")) / 60
    return (hours + int(match["minute"]) / 60 + float(match["second"] or 0) / 3600) / 24
