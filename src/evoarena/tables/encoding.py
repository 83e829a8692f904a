"""Everything that a champion needs to read a table and to answer in the user's units."""

import re
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, ValidationError

from evoarena.errors import UserError
from evoarena.limits import check
from evoarena.tables import limits
from evoarena.tables.features import Feature, Stored
from evoarena.tables.table import Table
from evoarena.tables.targets import ClassTarget, Target


class Encoding(Stored):
    version: Literal[1] = 1
    features: Annotated[list[Feature], Field(min_length=1, max_length=limits.COLUMNS)]
    target: Target
    # The features do not tell these, since a constant input has none.
    fann_counts: Annotated[list[int], Field(min_length=2, max_length=2)] | None = None

    def to_json(self) -> dict[str, Any]:
        """Plain lists and dicts, to be stored inside another JSON file."""
        return self.model_dump(mode="json", exclude=None if self.fann_counts else {"fann_counts"})

    @classmethod
    def from_json(cls, stored: object) -> Self:
        try:
            encoding = cls.model_validate(stored)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"])) or "its top level"
            raise UserError(f"The stored table encoding is damaged at {place}: {fault['msg']}.") from error
        encoding.check_size(rows=1)
        return encoding

    @property
    def input_names(self) -> list[str]:
        return [name for feature in self.features for name in feature.input_names]

    @property
    def output_names(self) -> list[str]:
        return self.target.output_names

    @property
    def is_classification(self) -> bool:
        return isinstance(self.target, ClassTarget)

    @property
    def input_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        low, high = np.hstack([feature.bounds for feature in self.features]).astype(np.float32)
        return low, high

    @property
    def target_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        low, high = np.array(self.target.bounds, np.float32)
        return low, high

    def check_size(self, rows: int) -> None:
        inputs = len(self.input_names)
        check("The number of inputs, with one for each category,", inputs, limits.INPUTS)
        cells = rows * (inputs + len(self.output_names))
        check("The number of encoded cells (rows times inputs and outputs)", cells, limits.ENCODED_CELLS)

    def check_fann_counts(self, table: Table, with_outputs: bool) -> None:
        """FANN's columns have only positions, so with other counts they mean other things."""
        if not table.fann_counts:
            return
        names = [*self.input_names, *self.target.columns]
        trained = self.fann_counts or [
            max(
                (int(match[1]) for name in names if (match := re.match(rf"{kind}_(\d{{1,9}})", name))),
                default=0,
            )
            for kind in ("input", "output")
        ]
        kinds = ("inputs", "outputs") if with_outputs else ("inputs",)
        for kind, found, wanted in zip(kinds, table.fann_counts, trained, strict=False):
            if wanted and found != wanted:
                raise UserError(f"{table.source} has {found} {kind}, but the training file had {wanted}.")

    def encode(self, table: Table, notes: list[str] | None = None) -> np.ndarray:
        """Network inputs for every row. What was filled in or clipped is added to `notes`."""
        self.check_size(len(table))
        self.check_fann_counts(table, with_outputs=False)
        inputs = np.empty((len(table), len(self.input_names)), np.float32)
        start = 0
        for feature in self.features:
            block = feature.encode(table, [] if notes is None else notes)
            inputs[:, start : start + block.shape[1]] = block
            start += block.shape[1]
        return inputs

    def decode(self, actions: ArrayLike) -> np.ndarray:
        """A label or number for each row of actions; (rows, targets) numbers for several targets."""
        return self.target.decode(self.as_actions(actions))

    def as_actions(self, actions: ArrayLike) -> np.ndarray:
        array, outputs = np.asarray(actions, float), len(self.output_names)
        if array.ndim == 1 and outputs == 1:
            array = array[:, None]
        if array.ndim != 2 or array.shape[1] != outputs:
            raise UserError(f"Expected actions of shape (rows, {outputs}), not {array.shape}.")
        if not np.isfinite(array).all():
            raise UserError("The agent gave an action that is not a finite number.")
        return array
