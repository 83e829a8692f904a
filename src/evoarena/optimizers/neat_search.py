"""neat-python's evolution behind the ask/tell interface."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evoarena.agents.neat_genes import Genes
from evoarena.neat.genetics import Evolution
from evoarena.optimizers.optimizer import Search


class NeatSearch(Search):
    def __init__(self, config: Any, seed: int) -> None:
        self._evolution = Evolution(config, seed)

    def ask(self) -> Genes:
        return self._evolution.genes()

    def species(self) -> np.ndarray:
        return self._evolution.species_ids()

    def tell(self, scores: np.ndarray) -> None:
        self._evolution.advance(scores)

    def forget_scores(self) -> None:
        population = self._evolution.population
        for species in population.species.species.values():
            species.fitness_history, species.last_improved = [], population.generation

    def state(self) -> dict[str, Any]:
        return self._evolution.state()

    def restore(self, state: Mapping[str, Any]) -> None:
        self._evolution.restore(dict(state))
