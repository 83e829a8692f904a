"""Decides what kind each column is, and fits its rule to the training rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from evoarena.errors import UserError
from evoarena.tables import limits
from evoarena.tables.codes import check_amounts, check_texts
from evoarena.tables.dates import DateColumn
from evoarena.tables.features import CategoryFeature, Feature, NumberFeature, Scale, read_flags
from evoarena.tables.labels import EMPTY_CELL, LabelColumn
from evoarena.tables.numbers import NumberColumn
from evoarena.tables.splitting import FEWEST_ROWS_TO_SPLIT
from evoarena.tables.table import Table, first, quote
from evoarena.tables.targets import ClassTarget, NumberTarget, target_numbers

_OUTPUT_NAME = re.compile(r"output(?:[ _]\w+|\d+)?", re.IGNORECASE)
_ID_NAME = re.compile(
    r"(?i:(?:.*[ _.-])?(?:uu)?id|#|no\.?|nr\.?|index|row(?:[ _]?(?:names?|number))?|unnamed: \d+)"
    r"|.*[a-z]I[dD]"
)


@dataclass
class RawNumbers:
    """Number targets, which cannot be scaled until the rows are split."""

    names: list[str]
    units: list[str]
    values: np.ndarray

    def fit(self, training: np.ndarray) -> NumberTarget:
        columns = zip(self.names, self.units, self.values[training].T, strict=True)
        return NumberTarget(scales=[Scale.fit(name, unit, values) for name, unit, values in columns])


def target_columns(table: Table, names: Sequence[str]) -> list[int]:
    names = names or [name for name in table.names if _OUTPUT_NAME.fullmatch(name)]
    if not names:
        listed = ", ".join(table.names[:60])
        raise UserError(f"Name the column of {table.source} to predict as the target. Choices: {listed}.")
    return list(dict.fromkeys(map(table.find, names)))


def read_target(
    table: Table, columns: list[int], categories: Collection[int]
) -> tuple[ClassTarget | RawNumbers, np.ndarray]:
    """The target, and each row's class to stratify by: 0 for numbers, EMPTY_CELL without a target."""
    names = [table.names[column] for column in columns]
    numbers = [NumberColumn(table, column) for column in columns]
    if len(columns) == 1 and (columns[0] in categories or not _holds_numbers(numbers[0])):
        target = ClassTarget(columns=names, labels=_class_labels(table, columns[0], categories))
        return target, target.read(table)

    for each in numbers:
        if len(columns) > 1 and each.is_text.any() and read_flags(table, each.column) is None:
            complaint = (
                "is not a number. Several targets need numbers, or yes and no. Correct it, or name one."
            )
            raise table.cell_error(first(each.is_text), each.column, complaint)
    values = np.column_stack([target_numbers(table, column) for column in columns])
    if len(columns) == 1:
        check_amounts(numbers[0])
    labelled = ~np.isnan(values).any(axis=1)
    distinct = np.unique(values[labelled]).tolist()
    if len(distinct) < 2:
        raise _nothing_to_learn(table, columns[0])
    is_one_hot = distinct in ([0, 1], [-1, 1]) and ((values[labelled] == 1).sum(axis=1) == 1).all()
    if len(columns) == 1 and len(distinct) == 2:
        labels = [repr(number).removesuffix(".0") for number in distinct]
        target = ClassTarget(columns=names, labels=labels, numbers=distinct)
    elif is_one_hot and len(columns) <= limits.CATEGORIES:
        target = ClassTarget(columns=names, labels=names)
    else:
        units = [column.unit() for column in numbers]
        return RawNumbers(names, units, values), np.where(labelled, 0, EMPTY_CELL)
    return target, target.read(table)


def fit_features(
    table: Table, columns: list[int], training: np.ndarray, categories: Collection[int], notes: list[str]
) -> list[Feature]:
    features, ignored = [], []
    for column in columns:
        fitted = _fit_feature(table, column, training, column in categories)
        if isinstance(fitted, str):
            ignored.append(table.note(column, f"ignored, because {fitted}."))
            continue
        features.append(fitted)
        if fitted.kind == "date":
            notes.append(table.note(column, "read as dates, and used as a count of days."))
        elif isinstance(fitted, CategoryFeature) and len(fitted.labels) > 2:
            examples = ", ".join(map(quote, fitted.labels[:3]))
            notes.append(table.note(column, f"read as {len(fitted.labels)} categories, such as {examples}."))
        elif isinstance(fitted, CategoryFeature) and not fitted.labels[0]:
            remark = f"read as a tick box: {quote(fitted.labels[1])}, or else empty (as NA, ? and - are)."
            notes.append(table.note(column, remark))
    if not features:
        raise UserError(" ".join([f"{table.source} has no column to learn from.", *ignored[:5]]))
    notes += ignored
    return features


def _fit_feature(table: Table, column: int, training: np.ndarray, is_category: bool) -> Feature | str:
    """The column's rule, or the reason to ignore it."""
    name = table.names[column]
    table.find(name)  # refuses a name that two columns share
    if is_category:
        return _fit_categories(table, column, LabelColumn(table, column, is_declared=True), training)
    is_named_as_id = _ID_NAME.fullmatch(name) or (column == 0 and not table.header[0].strip())
    if is_named_as_id and 2 * len(set(table.texts(column))) > len(table):
        return "it names or numbers the rows"
    numbers = NumberColumn(table, column)
    if numbers.is_text.any() and (dates := DateColumn(table, column)).is_meant_as_dates():
        days, day_first = dates.read()
        return _fit_numbers(name, "", days[training], kind="date", day_first=day_first)
    if _holds_numbers(numbers):
        values = numbers.values()
        check_amounts(numbers)
        return _fit_numbers(name, numbers.unit(), values[training], kind="number")
    cells = LabelColumn(table, column)
    check_texts(table, column, cells)
    if _is_mostly_unique(cells):
        return "most of its cells are different texts, like names or notes"
    return _fit_categories(table, column, cells, training)


def _holds_numbers(numbers: NumberColumn) -> bool:
    if numbers.is_text.any() and LabelColumn(numbers.table, numbers.column).is_yes_or_no():
        return False
    return numbers.is_meant_as_numbers()


def _is_mostly_unique(column: LabelColumn) -> bool:
    filled = np.count_nonzero(~column.is_empty)
    return bool(filled >= FEWEST_ROWS_TO_SPLIT and 2 * len(column.labels()) > filled)


def _fit_numbers(name: str, unit: str, values: np.ndarray, **kind: object) -> NumberFeature | str:
    values = values[~np.isnan(values)]
    if not len(values) or values.min() == values.max():
        return "it does not vary in the training rows"
    scale = Scale.fit(name, unit, values)
    return NumberFeature.model_validate({"scale": scale, "fill": float(np.median(values)), **kind})


def _fit_categories(
    table: Table, column: int, cells: LabelColumn, training: np.ndarray
) -> CategoryFeature | str:
    labels = cells.labels(training)
    _check_label_count(table, column, labels, "Merge some, or name the column in the option `ignore`.")
    if len(labels) == 1 and cells.is_empty[training].any():
        labels = ["", *labels]  # a tick box: "x" or nothing
    if len(labels) < 2:
        return "it does not vary in the training rows"
    return CategoryFeature(name=table.names[column], labels=labels)


def _class_labels(table: Table, column: int, categories: Collection[int]) -> list[str]:
    cells = LabelColumn(table, column, is_declared=column in categories)
    is_date = column not in categories and DateColumn(table, column).is_meant_as_dates()
    if column not in categories and not is_date:
        check_texts(table, column, cells)
    if is_date or _is_mostly_unique(cells):
        example = quote(table.cells[np.argmin(cells.is_empty), column])
        raise UserError(
            table.note(column, f"holds dates or mostly different texts, such as {example}. ")
            + "A target needs numbers, or labels that repeat."
        )
    labels = cells.labels()
    _check_label_count(table, column, labels, "Merge some.")
    if len(labels) < 2:
        raise _nothing_to_learn(table, column)
    return labels


def _check_label_count(table: Table, column: int, labels: list[str], advice: str) -> None:
    if len(labels) > limits.CATEGORIES:
        remark = f"has {len(labels):,} categories, past the limit of {limits.CATEGORIES}. {advice}"
        raise UserError(table.note(column, remark))


def _nothing_to_learn(table: Table, column: int) -> UserError:
    return UserError(table.note(column, "the target needs at least two different values."))
