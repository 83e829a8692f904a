"""Dataset-v0: a user's table as labelled rows."""

import hashlib
import os
from functools import cached_property, lru_cache
from typing import Annotated, Any, Self

import numpy as np
from gymnasium.spaces import Box
from pydantic import BeforeValidator, ConfigDict, Field, field_validator

from evoarena import tables
from evoarena.envs.labelled_rows import LabelledRows
from evoarena.errors import UserError, unknown
from evoarena.limits import read_file
from evoarena.options import Options
from evoarena.tables.limits import FILE_BYTES

SPLITS = ("train", "validation", "test")
_MANY_ROWS = 1_000


def _absolute(path: Any) -> Any:
    """So that a run can be resumed or evaluated from another folder."""
    return os.path.abspath(os.path.expanduser(path)) if isinstance(path, str | os.PathLike) else path


File = Annotated[str | None, BeforeValidator(_absolute)]
Columns = str | list[str] | None


class TableArguments(Options):
    """Those that `load_dataset` takes."""

    model_config = ConfigDict(coerce_numbers_to_str=True)  # a column may be named 2020

    path: File = Field(None, description="A CSV or FANN file. Without one, synthetic house prices")
    target: Columns = Field(None, description="The column or columns to predict. A FANN file needs none")
    test_path: File = Field(None, description="A file of test rows, in place of a share of the first")
    split_seed: int = Field(0, ge=0, description="Decides which rows are held out")
    ignore: Columns = Field(None, description="Columns to leave out")
    categories: Columns = Field(None, description="Columns whose numbers are labels")
    decimal: str | None = Field(None, description="The decimal mark, where the file leaves doubt")
    day_first: bool | None = Field(None, description="Whether 02/03/2024 is in March")
    separator: str | None = Field(None, description="What stands between cells")
    header_line: int | None = Field(None, description="The line of the column names, from 1")
    charset: str | None = Field(None, description="The text encoding, such as cp1251")
    encoding: dict[str, Any] | None = Field(
        None, description="A champion's scaling and categories, in place of the file's own"
    )

    @field_validator("encoding", mode="before")
    @classmethod
    def _is_no_charset(cls, encoding: Any) -> Any:
        if isinstance(encoding, str):
            raise ValueError("a text encoding is given as `charset`.")
        return encoding


class Origin(Options):
    """Which rows a champion learnt from."""

    path: File = None
    checksum: str | None = None
    split_seed: int = Field(0, ge=0)
    had_test_file: bool = False


class Dataset(LabelledRows):
    """Predict a column of a table from the others.

    Actions: The prediction: a scaled number, or a number for each class. Both spaces follow from the table.
    Without `path`, that is a synthetic one of house prices.

    Observations: One row in each step, in shuffled order, with numbers scaled from the training rows alone
    and categories one-hot. [Tables](../tables.md) has the rules.

    Rewards: 1 minus the mean squared error between the action and the row's targets. A run also reports R²
    and the mean absolute error, or the accuracy, beside a linear baseline.

    End: It terminates after the training rows, or after `rows_per_episode` of them. Validation and test
    episodes show rows of their own.

    Origin: Evolving a network to predict house prices is an idea from the blog post "Explanation of a
    self-learning, evolving neural network" by Mike. The synthetic table, the encoding and the reward are
    ours.
    """

    independent_steps = True
    compares_with_random = False
    split = "train"

    class Arguments(TableArguments):
        rows_per_episode: int = Field(512, ge=1, description="The most rows that a training episode shows")
        validation_rows: int = Field(5000, ge=1, description="The most rows that pick the champion")
        checksums: dict[str, str] = Field(
            {}, description="By path, the SHA-256 that a file must have. A run records them"
        )
        trained_on: Origin | None = Field(
            None, description="A champion's training file and split. The champion records them"
        )

    def __init__(self, render_mode: str | None = None, **arguments: Any) -> None:
        super().__init__(render_mode, **arguments)
        data, given = self.data, self.arguments
        self._check_split_seed()
        is_new_to_champion = given.encoding is not None and given.path not in given.checksums
        self.nothing_held_out = data.whole and not is_new_to_champion
        self.has_many_rows = len(data.train) > _MANY_ROWS  # tuned defaults depend on it
        self.notes = [*data.notes, tables.outline(data)]
        scored = {"accuracy": LabelledRows.measures["accuracy"]} if data.encoding.is_classification else {}
        self.measures = scored  # type: ignore[misc]

    @cached_property
    def checksums(self) -> dict[str, str]:
        paths, recorded = (self.arguments.path, self.arguments.test_path), self.arguments.checksums
        return {path: _checksum(path, recorded.get(path)) for path in paths if path is not None}

    @cached_property
    def data(self) -> tables.Dataset:
        wanted = self.arguments.model_dump_json(include=set(TableArguments.model_fields))
        return _load(wanted, *self.checksums.values())

    @property
    def origin(self) -> Origin:
        given = self.arguments
        return Origin(
            path=given.path,
            checksum=self.checksums.get(given.path),
            split_seed=given.split_seed,
            had_test_file=given.test_path is not None,
        )

    def _check_split_seed(self) -> None:
        given, trained = self.arguments, self.arguments.trained_on
        if given.encoding is None or given.test_path or self.data.whole or self.split != "train":
            return
        if trained:
            is_redealt = trained.checksum == self.origin.checksum and trained.split_seed != given.split_seed
        else:  # without a record, the scaling tells which rows it was fitted on
            is_own_file = given.path is None or given.path in given.checksums
            is_redealt = (
                is_own_file
                and given.split_seed != 0
                and self._reread(encoding=None).encoding != self.data.encoding
            )
        if is_redealt:
            raise UserError(
                f"The champion was not trained with split_seed={given.split_seed}, which would deal its "
                "training rows into the test set. Leave split_seed out, or train a new run with it."
            )

    def _test_rows_seen(self) -> int | None:
        """How many test rows training used too, or None if there is no telling."""
        given, data, trained = self.arguments, self.data, self.arguments.trained_on
        if given.encoding is not None and trained is None:
            if given.checksums != self.checksums or (given.path and given.path == given.test_path):
                return None
        elif trained and trained != self.origin:
            try:
                if trained.path is not None:
                    _checksum(trained.path, trained.checksum)
                own = self._reread(path=trained.path, test_path=None, split_seed=trained.split_seed)
            except UserError:
                return None
            return data.test.count_among(own.train, own.validation, *[own.test] * trained.had_test_file)
        return 0 if self.nothing_held_out else data.test.count_among(data.train, data.validation)

    def _reread(self, **changes: Any) -> tables.Dataset:
        wanted = self.arguments.model_copy(update=changes)
        return _load.__wrapped__(wanted.model_dump_json(include=set(TableArguments.model_fields)))

    def spaces(self) -> tuple[Box, Box]:
        return Box(*self.data.encoding.input_bounds), Box(*self.data.encoding.target_bounds)

    def names(self) -> tuple[list[str], list[str]]:
        return self.data.encoding.input_names, self.data.encoding.output_names

    def labelled_rows(self) -> tuple[np.ndarray, np.ndarray]:
        rows: tables.Rows = getattr(self.data, self.split)
        if self.split == "validation":
            rows = rows.thinned(self.arguments.validation_rows)
        return rows.inputs, rows.targets

    def layout(self) -> dict[str, Any]:
        layout = super().layout()
        if self.split == "train":
            layout["rows_shown"] = min(layout["row_count"], self.arguments.rows_per_episode)
        return layout

    def for_split(self, split: str) -> Self:
        if split not in SPLITS:
            raise unknown("split", split, SPLITS)
        twin = type(self).__new__(type(self))
        twin.split, twin.data, twin.checksums = split, self.data, self.checksums  # so it opens no file
        Dataset.__init__(twin, self.render_mode, **dict(self.arguments))
        return twin

    def pinned_arguments(self) -> dict[str, Any]:
        return {"checksums": self.checksums} if self.checksums else {}

    def champion_extras(self) -> dict[str, Any]:
        trained_on = self.origin.model_dump()
        return {"encoding": self.data.encoding.to_json(), "trained_on": trained_on, **self.pinned_arguments()}

    def test_rewards(self, policy: Any) -> np.ndarray | None:
        if self.nothing_held_out:
            return None
        return 1 - np.mean((self._test_answers(policy) - self.data.test.targets) ** 2, axis=1)

    def assess(self, policy: Any) -> dict[str, Any]:
        return tables.assessment(self.data, self._test_answers(policy), self._test_rows_seen())

    def _test_answers(self, policy: Any) -> np.ndarray:
        actions = policy.act_on_rows(self.data.test.inputs).astype(float)
        return actions.clip(self.action_space.low, self.action_space.high)


def _checksum(path: str, recorded: str | None) -> str:
    if os.path.exists(path) and not os.path.isfile(path):
        raise UserError(f"The table {path} must be a file, not a folder or a pipe.")
    checksum = hashlib.sha256(read_file(path, "table", FILE_BYTES)).hexdigest()
    if recorded not in (None, checksum):
        raise UserError(
            f"{path} has changed since the run began, so its rows would split differently. Put the old file "
            "back, or start a new run. To evaluate the champion on it all the same, with test rows that it may "
            "have been trained on, add --env-arg checksums={}."
        )
    return checksum


@lru_cache(maxsize=1)
def _load(arguments_json: str, *checksums: str) -> tables.Dataset:
    """Envs that are made alike share one reading of a file, for as long as its checksum holds."""
    arguments = TableArguments.model_validate_json(arguments_json).model_dump(exclude_none=True)
    if "encoding" in arguments:
        arguments["encoding"] = tables.Encoding.from_json(arguments["encoding"])
    return tables.load_dataset(**arguments)
