"""CMA-ES, from the `cmaes` library, started afresh whenever it has converged."""

from collections.abc import Mapping
from typing import Any

import cmaes
import numpy as np
from pydantic import Field

from evoarena import limits
from evoarena.optimizers.optimizer import Optimizer, StartSettings, like

_LARGEST_FULL_COVARIANCE = 300
_LEARNT = ("_mean", "_C", "_sigma", "_p_sigma", "_pc", "_g", "_funhist_values")


class CmaEs(Optimizer):
    name = "cma"
    least_population = 4
    saved_arrays = ()

    class Settings(StartSettings):
        sigma: float = Field(0.5, ge=1e-9, le=1e6, description="The first spread of the samples")
        diagonal: bool | None = Field(
            None, description=f"Learn no correlations. By default, above {_LARGEST_FULL_COVARIANCE} genes"
        )

    def set_up(self) -> None:
        size, diagonal = self.space.size, self.settings.diagonal
        diagonal = size > _LARGEST_FULL_COVARIANCE if diagonal is None else diagonal
        if not diagonal:
            what = "Without --set diagonal=true, population times the square of the genome size"
            limits.check(what, self.population * size**2, limits.CMA_PRODUCTS)
        # The library needs two dimensions, so a single gene gets a companion that nothing reads.
        mean = np.resize(self.first_genomes(1)[0].astype(float), max(2, size))
        strategy: Any = cmaes.SepCMA if diagonal else cmaes.CMA
        self._cma = strategy(mean, self.settings.sigma, population_size=self.population)
        self._cma._funhist_values.fill(0)  # left unset by the library, and part of a checkpoint
        self._note_learnt()

    def ask(self) -> np.ndarray:
        if self._cma.generation and self._cma.should_stop():
            self.set_up()
        # The library's own `ask` rebuilds the whole transform for each sample.
        cma, noise = self._cma, self.random().standard_normal((self.population, self._cma.dim))
        if isinstance(cma, cmaes.SepCMA):
            steps = noise * cma._eigen_decomposition()
        else:
            axes, lengths = cma._eigen_decomposition()
            steps = (noise * lengths) @ axes.T
        self._samples = cma._mean + cma._sigma * steps
        return self._as_genomes(self._samples)

    def tell(self, scores: np.ndarray) -> None:
        self._cma.tell(list(zip(self._samples, (-scores).tolist(), strict=True)))
        self.generation += 1
        self._note_learnt()

    def _note_learnt(self) -> None:
        # Asking rounds the covariance matrix, and a checkpoint may be taken after an interrupted `ask`.
        self._learnt = {name: np.array(getattr(self._cma, name)) for name in _LEARNT}

    def centre(self) -> np.ndarray:
        return self._as_genomes(self._cma._mean[None])

    def _as_genomes(self, samples: np.ndarray) -> np.ndarray:
        return samples[:, : self.space.size].clip(-1e30, 1e30).astype(np.float32)

    def state(self) -> dict[str, Any]:
        return super().state() | self._learnt

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        for name in _LEARNT:
            setattr(self._cma, name, like(np.asarray(getattr(self._cma, name)), state[name], name)[()])
        self._note_learnt()
