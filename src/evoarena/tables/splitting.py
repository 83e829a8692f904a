"""Deals rows into training, validation and test sets."""

import numpy as np

from evoarena.errors import UserError
from evoarena.tables.labels import EMPTY_CELL
from evoarena.tables.table import Table, factorize

FEWEST_ROWS_TO_SPLIT = 30
_TRAIN, _VALIDATION, _TEST = range(3)
_DEAL = [_TEST, _TRAIN, _VALIDATION, _TRAIN, _TRAIN]
_SETTLED_BY_INPUTS = 0.9


def split_rows(
    table: Table, targets: list[int], classes: np.ndarray, seed: int, with_test: bool, notes: list[str]
) -> list[np.ndarray]:
    """Positions of the three sets, each with its share of every class. Few rows are all in each set."""
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise UserError(f"The split seed must be a whole number from 0 on, not {seed!r}.")
    rows = np.flatnonzero(classes != EMPTY_CELL)
    if len(rows) < FEWEST_ROWS_TO_SPLIT:
        return [rows, rows, rows]
    rows = np.random.default_rng(seed).permutation(rows)
    rows = rows[np.argsort(classes[rows], kind="stable")]
    # The first row of each class stays in training, however rare the class is.
    dealt = np.flatnonzero(np.diff(classes[rows]) == 0) + 1
    sets = np.full(len(rows), _TRAIN)
    sets[dealt] = np.resize(_DEAL, len(dealt))
    sets = _with_twins_together(table, targets, rows, sets, notes)
    if not with_test:
        sets[sets == _TEST] = _TRAIN
    return [np.sort(rows[sets == chosen]) for chosen in (_TRAIN, _VALIDATION, _TEST)]


def _with_twins_together(
    table: Table, targets: list[int], rows: np.ndarray, sets: np.ndarray, notes: list[str]
) -> np.ndarray:
    """Identical rows follow the one that was dealt first, so that no test row is also a training row."""
    same_inputs = _first_alike(
        table,
        rows,
        [column for column in range(len(table.header)) if column not in targets],
        np.zeros_like(rows),
    )
    twins = _first_alike(table, rows, targets, same_inputs)
    together = sets[twins]
    if np.array_equal(together == _TEST, sets == _TEST):
        return sets
    distinct = len(np.unique(twins))
    # Where equal inputs have different targets, rows repeat by chance. Keeping those together would
    # train on one outcome and test on the other.
    is_sensible = (
        distinct >= FEWEST_ROWS_TO_SPLIT
        and len(np.unique(same_inputs)) >= _SETTLED_BY_INPUTS * distinct
        and (2 * np.bincount(together, minlength=3) >= np.bincount(sets, minlength=3)).all()
    )
    outcome = "identical rows share a set" if is_sensible else "identical rows may be in different sets"
    notes.append(f"{table.source}: {distinct:,} of {len(rows):,} rows are different; {outcome}.")
    return together if is_sensible else sets


def _first_alike(table: Table, rows: np.ndarray, columns: list[int], groups: np.ndarray) -> np.ndarray:
    """For each of `rows`, the index of the first in its group that has the same cells in these columns."""
    groups = groups.copy()
    for column in columns:
        # Most rows are alone after a column or two, and need no further look.
        shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
        texts, codes = factorize(table.cells[rows[shared], column].tolist())
        _, firsts, parts = np.unique(
            groups[shared] * len(texts) + codes, return_index=True, return_inverse=True
        )
        groups[shared] = shared[firsts][parts]
    return groups
