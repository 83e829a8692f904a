"""A champion's answers for the rows of a new file, in the units of the table that it was trained on."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Unpack

import numpy as np
from gymnasium.spaces import Box

from evoarena.errors import UserError
from evoarena.policy import Policy
from evoarena.runs.champions import champion_path, read_champion
from evoarena.tables import Encoding, ReadOptions, Table, read_table

Champion = Policy | str | os.PathLike[str]


def to_standard_error(note: str) -> None:
    print(note, file=sys.stderr)


def predict(
    champion: Champion,
    path: str | Path,
    *,
    say: Callable[[str], None] = to_standard_error,
    **options: Unpack[ReadOptions],
) -> np.ndarray:
    """A number or label for each row of a CSV or FANN file, or (rows, targets) numbers for several targets.

    `champion` is a policy, a run folder or a champion file. `say` gets a note of whatever was skipped,
    filled in or clipped.
    """
    return read_and_predict(champion, path, say, options)[1]


def read_and_predict(
    champion: Champion, path: str | Path, say: Callable[[str], None], options: ReadOptions
) -> tuple[Table, np.ndarray]:
    policy = champion if isinstance(champion, Policy) else read_champion(champion_path(os.fspath(champion)))
    encoding, table = _encoding_of(policy), read_table(path, to_predict=True, **options)
    inputs = encoding.encode(table, table.notes)
    for note in table.notes:
        say(note)
    return table, encoding.decode(policy.act_on_rows(inputs))


def _encoding_of(policy: Policy) -> Encoding:
    stored = policy.about.get("extras", {}).get("encoding")
    if stored is None:
        raise UserError(
            f"This champion was trained on {policy.about.get('env') or 'an env'}, and predict needs one that "
            "was trained on a table, with --data FILE."
        )
    encoding = Encoding.from_json(stored)
    if (policy.observation_space, policy.action_space) != (
        Box(*encoding.input_bounds),
        Box(*encoding.target_bounds),
    ):
        raise UserError("The champion is damaged: its table encoding does not fit its network.")
    return encoding
