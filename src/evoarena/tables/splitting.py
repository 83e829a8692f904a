"""Deals rows into training, validation and test sets."""

import numpy as np

from evoarena.errors import UserError
from evoarena.tables.labels import EMPTY_CELL

FEWEST_ROWS_TO_SPLIT = 30
_TRAIN, _VALIDATION, _TEST = range(3)
_DEAL = [_TEST, _TRAIN, _VALIDATION, _TRAIN, _TRAIN]


def split_rows(classes: np.ndarray, seed: int, with_test: bool) -> list[np.ndarray]:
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
    if not with_test:
        sets[sets == _TEST] = _TRAIN
    return [np.sort(rows[sets == chosen]) for chosen in (_TRAIN, _VALIDATION, _TEST)]
