"""The stored rules that turn one column into network inputs."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from evoarena.tables import limits
from evoarena.tables.dates import DateColumn
from evoarena.tables.labels import EMPTY_CELL, UNSEEN, LabelColumn
from evoarena.tables.numbers import Known, NumberColumn
from evoarena.tables.table import Table, first, quote

SMALLEST_SPREAD = 1 / limits.LARGEST_NUMBER
LARGEST_SCALED = 1e12  # its square fits in float32
_INPUT_ROOM = 1.0  # training ranges on each side, before an input is clipped

Amount = Annotated[float, Field(ge=-2 * limits.LARGEST_NUMBER, le=2 * limits.LARGEST_NUMBER)]
Labels = Annotated[list[str], Field(min_length=2, max_length=limits.CATEGORIES)]
Bounds = tuple[list[float], list[float]]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, strict=True)


class Scale(Stored):
    """Shifts and scales a column so that its training rows have mean 0 and standard deviation 1."""

    name: str
    unit: str = ""
    mean: Amount
    spread: Annotated[Amount, Field(ge=SMALLEST_SPREAD)]
    low: Amount
    high: Amount

    @classmethod
    def fit(cls, name: str, unit: str, values: np.ndarray) -> Self:
        low, high = float(values.min()), float(values.max())
        mean = min(max(float(values.mean()), low), high)
        spread = float(values.std()) if high > low else 0.0
        return cls(name=name, unit=unit, mean=mean, spread=max(spread, SMALLEST_SPREAD), low=low, high=high)

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if not self.low <= self.mean <= self.high or self.high - self.low > self.spread * 1e6:
            raise ValueError("mean and spread do not fit low and high")
        return self

    def read(self, table: Table) -> np.ndarray:
        column = table.find(self.name)
        flags = read_flags(table, column) if {self.low, self.high} <= {0, 1} else None
        known = Known(self.low, self.high, self.unit)
        return NumberColumn(table, column).values(known) if flags is None else flags

    def scaled(self, values: np.ndarray) -> np.ndarray:
        return np.clip((values - self.mean) / self.spread, -LARGEST_SCALED, LARGEST_SCALED)

    def scaled_range(self, room: float) -> tuple[float, float]:
        low, high = self.scaled(np.array([self.low, self.high]))
        margin = room * max(high - low, 1.0)
        return low - margin, high + margin


class NumberFeature(Stored):
    kind: Literal["number", "date"]
    scale: Scale
    fill: Amount  # for empty cells
    day_first: bool | None = None

    @property
    def input_names(self) -> list[str]:
        return [self.scale.name]

    @property
    def bounds(self) -> Bounds:
        low, high = self.scale.scaled_range(_INPUT_ROOM)
        return [low], [high]

    def encode(self, table: Table, notes: list[str]) -> np.ndarray:
        column = table.find(self.scale.name)
        is_date = self.kind == "date"
        values = DateColumn(table, column).read(self.day_first)[0] if is_date else self.scale.read(table)
        if (empty := np.isnan(values)).any():
            fill = "the median training date" if is_date else f"the training median, {self.fill:g}"
            notes.append(table.note(column, f"empty on {table.list_lines(empty, column)}; used {fill}."))
        scaled = self.scale.scaled(np.where(empty, self.fill, values))
        clipped = np.clip(scaled, *self.bounds)
        if (far := clipped != scaled).any():
            lines = table.list_lines(far, column)
            notes.append(table.note(column, f"far outside the training range on {lines}; clipped."))
        return clipped[:, None]


class CategoryFeature(Stored):
    """Two labels make one input of -1 or 1, and more make one input each. Anything else gives zeros."""

    kind: Literal["category"] = "category"
    name: str
    labels: Labels

    @property
    def input_names(self) -> list[str]:
        return [f"{self.name}={label}" for label in indicator_labels(self.labels)]

    @property
    def bounds(self) -> Bounds:
        count = len(self.labels)
        return ([-1.0], [1.0]) if count == 2 else ([0.0] * count, [1.0] * count)

    def encode(self, table: Table, notes: list[str]) -> np.ndarray:
        column = table.find(self.name)
        positions = LabelColumn(table, column).positions_in(self.labels)
        if (empty := positions == EMPTY_CELL).any():
            notes.append(table.note(column, f"empty on {table.list_lines(empty)}; counted as no category."))
        if (unseen := positions == UNSEEN).any():
            example = quote(table.cells[first(unseen), column])
            remark = f"a label that training never saw ({example}) on {table.list_lines(unseen)}"
            notes.append(table.note(column, f"{remark}; counted as no category."))
        hot = indicators(positions, len(self.labels))
        return hot.astype(np.int8) - (positions == 0)[:, None] if len(self.labels) == 2 else hot


Feature = Annotated[NumberFeature | CategoryFeature, Field(discriminator="kind")]


def read_flags(table: Table, column: int) -> np.ndarray | None:
    """A column such as True and False as 1 and 0, with NaN for empty cells. None for any other column."""
    if NumberColumn(table, column).is_text.any() and (cells := LabelColumn(table, column)).is_yes_or_no():
        return np.where(cells.is_empty, np.nan, cells.positions_in(["no", "yes"]))
    return None


def indicator_labels(labels: list[str]) -> list[str]:
    return labels[1:] if len(labels) == 2 else labels


def indicators(positions: np.ndarray, count: int) -> np.ndarray:
    """One-hot rows, or a single column for the second of two labels."""
    return positions[:, None] == np.arange(1 if count == 2 else 0, count)
