"""What a run says about a table: its sets at the start, and the champion's test at the end."""

from typing import Any

import numpy as np

from evoarena.tables.dataset import Dataset, evenly_spaced
from evoarena.tables.encoding import Encoding
from evoarena.tables.scoring import linear_baseline, score
from evoarena.tables.targets import NumberTarget

_MOST_ROWS_LISTED = 2_000
_NAMES_LISTED = 3


def outline(dataset: Dataset) -> str:
    encoding, inputs = dataset.encoding, len(dataset.encoding.input_names)
    target = encoding.target
    kind = "numbers" if isinstance(target, NumberTarget) else f"{len(target.labels)} classes"
    sets = f"{len(dataset.train):,} to train, {len(dataset.validation):,} to validate, {len(dataset.test):,} to test"
    rows = f"{len(dataset.train):,}" if dataset.whole else sets
    return f"Predicting {_target_name(encoding)} ({kind}) from {inputs:,} input{'s' * (inputs > 1)}. Rows: {rows}."


def overlap(dataset: Dataset, seen: int | None) -> list[str]:
    """A line on the `seen` test rows that training used too, if any. None stands for an unknown number."""
    rows = f"{len(dataset.test):,} test rows"
    if seen is None:
        return [
            f"The champion may have been trained on any of the {rows}: its training rows cannot be compared with them."
        ]
    line = (
        f"{seen:,} of the {rows} are identical to training or validation rows, so the score may be too high."
    )
    return [line] if seen else []


def assessment(dataset: Dataset, actions: np.ndarray, seen: int | None = 0) -> dict[str, Any]:
    """Scores for these actions on the test rows. Of several number targets, the first one's rows are listed."""
    encoding, test = dataset.encoding, dataset.test
    champion, linear = score(encoding, test, actions), linear_baseline(dataset)
    listed = evenly_spaced(len(test), _MOST_ROWS_LISTED)
    actual, predicted = (
        encoding.decode(outputs[listed]).reshape(len(listed), -1)[:, 0].tolist()
        for outputs in (test.targets, actions)
    )
    is_classes = encoding.is_classification
    rows = f"all {len(test):,} rows" if dataset.whole else f"{len(test):,} test rows"
    return {
        "lines": [
            f"Predicting {_target_name(encoding)} on {rows}:",
            f"  {'champion:':<21}{_in_words(encoding, champion)}",
            f"  {'logistic regression:' if is_classes else 'linear regression:':<21}{_in_words(encoding, linear)}",
            *overlap(dataset, seen),
        ],
        "kind": "classification" if is_classes else "regression",
        "target": _target_name(encoding) if is_classes else encoding.target.columns[0],
        "rows": len(test),
        "rows_seen": seen,
        "actual": actual,
        "predicted": predicted,
        "champion": champion,
        "linear": linear,
    }


def _target_name(encoding: Encoding) -> str:
    columns = encoding.target.columns
    more = f" and {len(columns) - _NAMES_LISTED} more" if len(columns) > _NAMES_LISTED else ""
    return ", ".join(columns[:_NAMES_LISTED]) + more


def _in_words(encoding: Encoding, scores: dict[str, float]) -> str:
    if not isinstance(encoding.target, NumberTarget):
        return f"accuracy {scores['accuracy']:.1%}"
    error, units = scores["mean_absolute_error"], {scale.unit for scale in encoding.target.scales}
    amount = f"{error:,.0f}" if 1e3 <= error < 1e15 else f"{error:.4g}"
    unit = units.pop() if len(units) == 1 else ""
    return f"R² {scores['r2']:.3f}, mean absolute error {amount} {unit}".rstrip()
