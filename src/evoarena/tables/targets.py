"""The stored rules that turn target columns into network outputs, and outputs into predictions."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from evoarena.tables import limits
from evoarena.tables.features import (
    Amount,
    Bounds,
    Labels,
    Scale,
    Stored,
    indicator_labels,
    indicators,
    read_flags,
)
from evoarena.tables.labels import EMPTY_CELL, UNSEEN, LabelColumn
from evoarena.tables.numbers import NumberColumn
from evoarena.tables.table import Table, first

_TARGET_ROOM = 0.15  # training ranges on each side: a tanh output never quite reaches its bounds


class NumberTarget(Stored):
    kind: Literal["numbers"] = "numbers"
    scales: Annotated[list[Scale], Field(min_length=1, max_length=limits.COLUMNS)]

    @property
    def columns(self) -> list[str]:
        return [scale.name for scale in self.scales]

    @property
    def output_names(self) -> list[str]:
        return self.columns

    @property
    def bounds(self) -> Bounds:
        ranges = [scale.scaled_range(_TARGET_ROOM) for scale in self.scales]
        return [low for low, _ in ranges], [high for _, high in ranges]

    def encode(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """The outputs to learn, and which rows have them."""
        scaled = np.column_stack([scale.scaled(scale.read(table)) for scale in self.scales])
        return scaled, ~np.isnan(scaled).any(axis=1)

    def decode(self, actions: np.ndarray) -> np.ndarray:
        values = actions * [scale.spread for scale in self.scales] + [scale.mean for scale in self.scales]
        return values[:, 0] if len(self.scales) == 1 else values


class ClassTarget(Stored):
    """Classes named by the labels in one column, by two numbers in one column, or by one-hot columns."""

    kind: Literal["classes"] = "classes"
    columns: Annotated[list[str], Field(min_length=1)]
    labels: Labels
    numbers: list[Amount] = Field(default_factory=list, max_length=2)

    @model_validator(mode="after")
    def _check_counts(self) -> Self:
        if len(self.columns) not in (1, len(self.labels)) or len(self.numbers) not in (0, len(self.labels)):
            raise ValueError("columns and numbers do not fit the labels")
        return self

    @property
    def output_names(self) -> list[str]:
        prefix = f"{self.columns[0]}=" if len(self.columns) == 1 else ""
        return [prefix + label for label in indicator_labels(self.labels)]

    @property
    def bounds(self) -> Bounds:
        return [0.0] * len(self.output_names), [1.0] * len(self.output_names)

    def encode(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """The outputs to learn, and which rows have them."""
        classes = self.read(table)
        return indicators(classes, len(self.labels)), classes != EMPTY_CELL

    def read(self, table: Table) -> np.ndarray:
        """Each row's class, or EMPTY_CELL."""
        columns = [table.find(name) for name in self.columns]
        if len(columns) == 1 and not self.numbers:
            classes = LabelColumn(table, columns[0]).positions_in(self.labels)
        else:
            values = np.column_stack([target_numbers(table, column) for column in columns])
            matches = values == (self.numbers or 1)
            classes = np.where(matches.sum(axis=1) == 1, matches.argmax(axis=1), UNSEEN)
            classes[np.isnan(values).any(axis=1)] = EMPTY_CELL
        if (unseen := classes == UNSEEN).any():
            listed = ", ".join(self.labels[:12])
            raise table.cell_error(
                first(unseen),
                columns[0],
                f"does not give one of the trained classes ({listed}). Correct the row.",
            )
        return classes

    def decode(self, actions: np.ndarray) -> np.ndarray:
        return np.array(self.labels, dtype=object)[chosen_classes(actions)]


Target = Annotated[NumberTarget | ClassTarget, Field(discriminator="kind")]


def target_numbers(table: Table, column: int) -> np.ndarray:
    flags = read_flags(table, column)
    return NumberColumn(table, column).values() if flags is None else flags


def chosen_classes(actions: np.ndarray) -> np.ndarray:
    return (actions[:, 0] > 0.5).astype(np.intp) if actions.shape[1] == 1 else actions.argmax(axis=1)
