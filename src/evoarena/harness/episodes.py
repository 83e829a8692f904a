"""What playing gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

RETURN, STEPS, TIMED_RETURN, FIRST_MEASURE = range(4)


@dataclass(frozen=True)
class Episodes:
    """`table` is (figure, genome, episode): the figures above, then the task's measures in order."""

    table: np.ndarray
    measure_names: tuple[str, ...] = ()

    @classmethod
    def empty(cls, genomes: int, episodes: int, measure_names: Sequence[str] = ()) -> Self:
        return cls(np.zeros((FIRST_MEASURE + len(measure_names), genomes, episodes)), tuple(measure_names))

    @property
    def returns(self) -> np.ndarray:
        return self.table[RETURN]

    @property
    def steps(self) -> np.ndarray:
        return self.table[STEPS]

    @property
    def timed_returns(self) -> np.ndarray:
        """Sums of each reward times the number of its step, which tell early scoring from late."""
        return self.table[TIMED_RETURN]

    @property
    def measures(self) -> Mapping[str, np.ndarray]:
        return dict(zip(self.measure_names, self.table[FIRST_MEASURE:], strict=True))

    def followed_by(self, more: Self) -> Self:
        return type(self)(np.concatenate([self.table, more.table], axis=2), self.measure_names)
