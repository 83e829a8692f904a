"""Scores in the user's units, and the linear model to compare them with."""

import numpy as np
from numpy.typing import ArrayLike

from evoarena.errors import UserError
from evoarena.tables.dataset import Dataset, Rows
from evoarena.tables.encoding import Encoding
from evoarena.tables.targets import chosen_classes

_MOST_LOGISTIC_STEPS = 300
_SETTLED = 1e-3  # change in any weight
_LOGISTIC_PENALTY = 0.1  # keeps weights finite when the classes can be separated


def score(encoding: Encoding, rows: Rows, actions: ArrayLike) -> dict[str, float]:
    """`accuracy` for classes; `r2` and `mean_absolute_error` for numbers, as means over the targets."""
    answers = encoding.as_actions(actions)
    if len(answers) != len(rows):
        raise UserError(f"Expected an action for each of {len(rows):,} rows, not {len(answers):,}.")
    if encoding.is_classification:
        return {"accuracy": float(np.mean(chosen_classes(answers) == chosen_classes(rows.targets)))}
    truth = rows.targets.astype(float)
    errors, variances = np.mean((answers - truth) ** 2, axis=0), truth.var(axis=0)
    # R² is undefined for a constant target; as is usual, it is then 1 if exact and 0 if not.
    unexplained = np.divide(errors, variances, out=(errors > 1e-12).astype(float), where=variances > 0)
    distance = np.abs(encoding.decode(answers) - encoding.decode(truth))
    return {"r2": float(1 - unexplained.mean()), "mean_absolute_error": float(distance.mean())}


def linear_baseline(dataset: Dataset) -> dict[str, float]:
    """The test score of least squares, or of logistic regression, fitted on the other rows."""
    train, validation = dataset.train, dataset.validation
    parts = [train] if np.array_equal(train.positions, validation.positions) else [train, validation]
    inputs = _with_bias(np.vstack([part.inputs for part in parts]))
    targets = np.vstack([part.targets for part in parts]).astype(float)
    test_inputs = _with_bias(dataset.test.inputs)
    if dataset.encoding.is_classification:
        actions = _probabilities(test_inputs @ _logistic_weights(inputs, targets))
    else:
        actions = test_inputs @ np.linalg.lstsq(inputs.T @ inputs, inputs.T @ targets, rcond=1e-12)[0]
    return score(dataset.encoding, dataset.test, actions)


def _with_bias(inputs: np.ndarray) -> np.ndarray:
    return np.column_stack([inputs, np.ones(len(inputs))])


def _probabilities(logits: np.ndarray) -> np.ndarray:
    if logits.shape[1] == 1:
        return 0.5 + 0.5 * np.tanh(logits / 2)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _logistic_weights(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Newton steps with a fixed upper bound on the curvature, so one inverse serves all, and momentum."""
    curvature = 0.25 if targets.shape[1] == 1 else 0.5
    inverse = np.linalg.inv(curvature * inputs.T @ inputs + _LOGISTIC_PENALTY * np.eye(inputs.shape[1]))
    weights = ahead = np.zeros((inputs.shape[1], targets.shape[1]))
    for step in range(_MOST_LOGISTIC_STEPS):
        gradient = inputs.T @ (_probabilities(inputs @ ahead) - targets) + _LOGISTIC_PENALTY * ahead
        change = ahead - inverse @ gradient - weights
        weights = weights + change
        if np.abs(change).max() < _SETTLED:
            break
        ahead = weights + step / (step + 3) * change
    return weights
