"""Novelty search: while no candidate succeeds, reward ending up where few have ended before."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evoarena.errors import UserError
from evoarena.harness.episodes import Episodes
from evoarena.harness.source import EnvSource
from evoarena.optimizers.optimizer import like

_CELLS_PER_SIDE = 24
_SUCCESS_BONUS = 4.0  # more than any novelty, which is at most 1


class Novelty:
    """Counts the endings in each cell of a grid over the task's `is_place` measures."""

    def __init__(self, source: EnvSource) -> None:
        self._places = [name for name, measure in source.measures.items() if measure.is_place]
        self._successes = [name for name, measure in source.measures.items() if measure.kind is bool]
        if not (self._places and self._successes):
            raise UserError(
                f"Novelty search needs final positions, which Dots-v0 has and {source.name} has not."
            )
        self.endings = np.zeros(_CELLS_PER_SIDE ** len(self._places), np.int64)

    def successes(self, played: Episodes) -> np.ndarray:
        """For each genome, the share of its episodes that succeeded."""
        return played.measures[self._successes[0]].mean(axis=1)

    def judge(self, played: Episodes) -> tuple[np.ndarray, np.ndarray]:
        """Scores, and what `endings` will be once this generation counts."""
        cells = np.zeros(played.returns.shape, np.int64)
        for name in self._places:
            along = (played.measures[name] * _CELLS_PER_SIDE).clip(0, _CELLS_PER_SIDE - 1)
            cells = cells * _CELLS_PER_SIDE + along.astype(np.int64)
        endings = self.endings + np.bincount(cells.ravel(), minlength=len(self.endings))
        rarity = (endings[cells] ** -0.5).mean(axis=1)
        return rarity / rarity.max() + _SUCCESS_BONUS * self.successes(played), endings

    def restore(self, state: Mapping[str, Any]) -> None:
        self.endings = abs(like(self.endings, state["endings"], "endings"))
