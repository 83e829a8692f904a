"""Turns a file into encoded training, validation and test rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np

from evoarena.errors import UserError
from evoarena.tables import synthetic
from evoarena.tables.encoding import Encoding
from evoarena.tables.fitting import RawNumbers, fit_features, read_target, target_columns
from evoarena.tables.labels import EMPTY_CELL
from evoarena.tables.reading import ReadOptions, read_table
from evoarena.tables.splitting import FEWEST_ROWS_TO_SPLIT, split_rows
from evoarena.tables.table import Table, fold, quote
from evoarena.tables.targets import ClassTarget

_CLASSES_LISTED = 20

Names = str | Sequence[str] | None


@dataclass(frozen=True, eq=False)
class Rows:
    inputs: np.ndarray  # float32, (rows, inputs)
    targets: np.ndarray  # float32, (rows, outputs)
    positions: np.ndarray  # among the data rows of the file, from 0

    def __len__(self) -> int:
        return len(self.positions)

    def at(self, positions: np.ndarray) -> "Rows":
        chosen = np.searchsorted(self.positions, positions)
        return Rows(self.inputs[chosen], self.targets[chosen], positions)

    def count_among(self, *others: "Rows") -> int:
        """How many of these rows the others hold too, with the same inputs and targets."""
        known = {row.tobytes() for rows in others for row in np.hstack([rows.inputs, rows.targets])}
        return sum(row.tobytes() in known for row in np.hstack([self.inputs, self.targets]))

    def thinned(self, most: int) -> "Rows":
        return self.at(self.positions[evenly_spaced(len(self), most)])


def evenly_spaced(count: int, most: int) -> np.ndarray:
    """Indices from all over a file, which may be sorted."""
    kept = min(count, most)
    return np.arange(kept) * count // kept


@dataclass(frozen=True, eq=False)
class Dataset:
    train: Rows
    validation: Rows
    test: Rows
    encoding: Encoding
    whole: bool  # all three sets are the same rows
    notes: list[str]


def load_dataset(
    path: str | Path | None = None,
    target: Names = None,
    test_path: str | Path | None = None,
    split_seed: int = 0,
    *,
    encoding: Encoding | None = None,
    ignore: Names = None,
    categories: Names = None,
    **options: Unpack[ReadOptions],
) -> Dataset:
    """Read, split and encode a table. A stored `encoding` replaces the one that would be fitted."""
    table = synthetic.synthetic_houses() if path is None else read_table(path, **options)
    notes = list(table.notes)
    if encoding is None:
        columns = target_columns(
            table, _columns(table, target) or ([synthetic.TARGET] if path is None else [])
        )
        as_categories = set(map(table.find, _columns(table, categories)))
        raw, classes = read_target(table, columns, as_categories)
        sets = split_rows(table, columns, classes, split_seed, test_path is None, notes)
        left_out = {*columns, *map(table.find, _columns(table, ignore))}
        inputs = [column for column in range(len(table.header)) if column not in left_out]
        encoding = Encoding(
            features=fit_features(table, inputs, sets[0], as_categories, notes),
            target=raw.fit(sets[0]) if isinstance(raw, RawNumbers) else raw,
            fann_counts=table.fann_counts,
        )
        if isinstance(raw, ClassTarget) and len(columns) == 1 and not raw.numbers:
            more = " and more" if len(raw.labels) > _CLASSES_LISTED else ""
            listed = ", ".join(map(quote, raw.labels[:_CLASSES_LISTED]))
            notes.append(table.note(columns[0], f"read as the classes {listed}{more}."))
    else:
        classes, columns = (
            _stored_classes(table, encoding, target),
            target_columns(table, encoding.target.columns),
        )
        sets = split_rows(table, columns, classes, split_seed, test_path is None, notes)

    rows = labelled_rows(encoding, table, notes)
    train, validation, test = map(rows.at, sets)
    few = len(rows) < FEWEST_ROWS_TO_SPLIT
    if few:
        uses = "training and validation" if test_path else "training, validation and the test"
        notes.append(
            f"{table.source} has fewer than {FEWEST_ROWS_TO_SPLIT} rows, so all are used for {uses}."
        )
    if test_path is not None:
        test_table = read_table(test_path, **options)
        notes += test_table.notes
        test = labelled_rows(encoding, test_table, notes)
    return Dataset(train, validation, test, encoding, few and test_path is None, notes)


def labelled_rows(encoding: Encoding, table: Table, notes: list[str]) -> Rows:
    """Every row that has a target. The others are listed in `notes`."""
    encoding.check_fann_counts(table, with_outputs=True)
    inputs = encoding.encode(table, notes)
    targets, labelled = encoding.target.encode(table)
    column = table.find(encoding.target.columns[0])
    if not labelled.any():
        raise UserError(table.note(column, "the target is empty in every row."))
    if not labelled.all():
        notes.append(table.note(column, f"no target on {table.list_lines(~labelled, column)}; left out."))
    return Rows(inputs[labelled], targets[labelled].astype(np.float32), np.flatnonzero(labelled))


def _stored_classes(table: Table, encoding: Encoding, target: Names) -> np.ndarray:
    """What to stratify by, so that the training file splits as it did in training."""
    trained = encoding.target.columns
    if (named := _columns(table, target)) and target_columns(table, named) != target_columns(table, trained):
        raise UserError(f"The champion was trained to predict {', '.join(trained)}, not {target}.")
    if isinstance(encoding.target, ClassTarget):
        return encoding.target.read(table)
    return np.where(encoding.target.encode(table)[1], 0, EMPTY_CELL)


def _columns(table: Table, names: Names) -> list[str]:
    """From a list, one name, or names with commas between them, as on a command line."""
    if names is None or isinstance(names, list | tuple):
        return [str(name) for name in names or ()]
    text = str(names)
    return [text] if fold(text) in map(fold, table.names) else text.strip("[]").split(",")
