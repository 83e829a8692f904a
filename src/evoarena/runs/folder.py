"""The run folder: who may write it, and the files in it."""

import csv
import io
import itertools
import math
import os
import re
from array import array
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self

import filelock
import numpy as np

from evoarena import limits, stored
from evoarena.errors import UserError
from evoarena.policy import Policy
from evoarena.runs.champions import CHAMPION, SIDES, write_champion

SETTINGS, HISTORY, SUMMARY = "settings.json", "history.csv", "summary.json"
CHECKPOINT, NEAT_CONFIG, REPORT = "checkpoint.npz", "neat.cfg", "report.html"
MILESTONES, FIGURES, COMPARISON = "milestones", "figures", "comparison.json"
_LOCK = ".lock"
_OURS = (
    SETTINGS,
    HISTORY,
    SUMMARY,
    CHAMPION,
    CHECKPOINT,
    NEAT_CONFIG,
    REPORT,
    MILESTONES,
    FIGURES,
    COMPARISON,
    *SIDES,
)


class History:
    """A row of figures per generation. NaN is an empty cell."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns, self._cells = tuple(columns), array("d")

    def append(self, row: Mapping[str, float]) -> list[float]:
        cells = [float(row.get(column, math.nan)) for column in self.columns]
        self._cells.extend(cells)
        return cells

    def restore(self, table: np.ndarray) -> None:
        self._cells = array("d", table.astype(float).reshape(len(table), len(self.columns)).tobytes())

    def table(self) -> np.ndarray:
        return np.array(self._cells).reshape(-1, len(self.columns))

    def by_column(self) -> dict[str, np.ndarray]:
        return dict(zip(self.columns, self.table().T, strict=True))

    def __len__(self) -> int:
        return len(self._cells) // len(self.columns)


class RunFolder:
    """Holds the folder's lock from creation to `close`, so that only one run writes there."""

    def __init__(self, path: str | Path, *, resuming: bool = False) -> None:
        self.path = Path(path).expanduser()
        self._is_new = not os.path.exists(self.path)
        self._history_file: Any = None
        self._lock = filelock.FileLock(self.path / _LOCK, blocking=False, thread_local=False)
        if not resuming:
            self.check_is_free(self.path)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
            if not resuming:
                self.check_is_free(self.path)
        except filelock.Timeout:
            raise UserError(f"Another run is writing to {self.path} right now.") from None
        except OSError as error:
            raise stored.write_failure(self.path, error) from error
        except UserError:
            self.close()
            raise

    @staticmethod
    def check_is_free(path: Path) -> None:
        if held := [name for name in _OURS if os.path.exists(path / name)]:
            raise UserError(
                f"{path} already holds a run ({held[0]}), and nothing was overwritten. "
                f"Choose another --out, or continue that run with --resume {path}"
            )

    @classmethod
    def for_new_run(cls, out: str | Path | Literal[False] | None, *words: str) -> Self | None:
        """`out`, or by default the first unused folder runs/WORDS-N. False asks for no folder."""
        if out is not None:
            return None if out is False else cls(out)
        stem = re.sub(r"[^\w.-]+", "-", "-".join(words))
        for number in itertools.count(1):
            path = Path("runs", f"{stem}-{number}")
            try:
                path.mkdir(parents=True)
            except FileExistsError as error:
                if not path.parent.is_dir():
                    raise stored.write_failure(path, error) from error
            except OSError as error:
                raise stored.write_failure(path, error) from error
            else:
                break
        folder = cls(path)
        folder._is_new = True
        return folder

    def start_history(self, history: History) -> None:
        """Write the rows so far, in place of any that a killed run wrote after its last checkpoint."""
        lines = [",".join(history.columns) + "\n", *map(_line, history.table().tolist())]
        stored.write_bytes(self.path / HISTORY, "".join(lines).encode())
        if self._history_file:
            self._history_file.close()
        self._history_file = open(self.path / HISTORY, "ab", buffering=0)  # noqa: SIM115 (open for the whole run)

    def add_history_row(self, cells: Sequence[float]) -> None:
        try:
            self._history_file.write(_line(cells).encode())
        except OSError as error:
            raise stored.write_failure(self.path / HISTORY, error) from error

    def write_champion(self, name: str, policy: Policy) -> None:
        """`name` may lie in a subfolder."""
        path = self.path / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise stored.write_failure(path, error) from error
        write_champion(path, policy)

    def discard(self) -> None:
        """Undo the start of a run that never played a generation, so that the same command can be given again."""
        self.close()
        with suppress(OSError):
            for name in SETTINGS, NEAT_CONFIG, HISTORY, _LOCK:
                (self.path / name).unlink(missing_ok=True)
            if self._is_new:
                self.path.rmdir()

    def close(self) -> None:
        if self._history_file:
            self._history_file.close()
        self._lock.release()


def read_history(folder: Path) -> dict[str, np.ndarray]:
    """history.csv by column, without a last row that is still being written."""
    text = limits.read_file(folder / HISTORY, "history").decode("utf-8-sig", "replace")
    try:
        columns, *rows = csv.reader(io.StringIO(text[: text.rfind("\n") + 1]))
        table = np.array([[float(cell or "nan") for cell in row] for row in rows if row]).reshape(
            -1, len(columns)
        )
    except (ValueError, csv.Error) as error:
        raise UserError(f"{folder / HISTORY} is damaged: {error}. Resuming the run writes it anew.") from None
    return dict(zip(columns, table.T, strict=True))


def _line(cells: Sequence[float]) -> str:
    return (
        ",".join("" if math.isnan(cell) else f"{cell:.{15 if cell % 1 == 0 else 7}g}" for cell in cells)
        + "\n"
    )
