"""An evolution strategy: mirrored samples, ranks in place of scores, and Adam."""

import numpy as np
from pydantic import Field

from evoarena.kernels.compiling import compiled
from evoarena.optimizers.optimizer import Optimizer, ShrinkingSettings

_MOMENTUM, _SQUARE_MOMENTUM = 0.9, 0.999


@compiled
def _mirror(
    mean: np.ndarray, sigma: float, noise: np.ndarray, offsets: np.ndarray, genomes: np.ndarray
) -> None:
    for pair in range(len(offsets)):
        own, plus, minus = noise[offsets[pair] :], genomes[2 * pair], genomes[2 * pair + 1]
        for gene in range(len(mean)):
            plus[gene], minus[gene] = mean[gene] + sigma * own[gene], mean[gene] - sigma * own[gene]


@compiled
def _add_weighted(weights: np.ndarray, noise: np.ndarray, offsets: np.ndarray, total: np.ndarray) -> None:
    for pair in range(len(offsets)):
        own, weight = noise[offsets[pair] :], weights[pair]
        for gene in range(len(total)):
            total[gene] += weight * own[gene]


def centred_ranks(scores: np.ndarray) -> np.ndarray:
    """From -0.5 to 0.5. Equal scores share a rank, so that a tie pulls nowhere."""
    ordered = np.sort(scores)
    ranks = (ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right") - 1) / 2
    return ranks / (len(scores) - 1) - 0.5


class EvolutionStrategy(Optimizer):
    name = "es"
    saved_arrays = ("mean", "momentum", "square_momentum")

    class Settings(ShrinkingSettings):
        sigma: float = Field(0.1, gt=0, le=1e6, description="The spread of the samples")
        sigma_shrink_to: float = Field(1, gt=0, le=1, description="Like shrink_to, for sigma")
        learning_rate: float = Field(
            0.03, gt=0, le=1e6, description="Adam's step, to which shrink_to applies"
        )
        weight_decay: float = Field(0, ge=0, le=1, description="Pull towards zero, relative to the step")

    def set_up(self) -> None:
        self.mean = self.first_genomes(1)[0]
        self.momentum, self.square_momentum = np.zeros((2, self.space.size), np.float32)
        self._noise = self.noise_table()
        self._genomes = np.empty((self.population, self.space.size), np.float32)

    def ask(self) -> np.ndarray:
        settings = self.settings
        sigma = settings.sigma * settings.sigma_shrink_to ** min(
            1, self.generation / settings.shrink_generations
        )
        self._offsets = self.random().integers(len(self._noise) - self.space.size, size=self.population // 2)
        self._genomes[-1] = self.mean  # stays if the population is odd
        _mirror(self.mean, np.float32(sigma), self._noise, self._offsets, self._genomes)
        return self._genomes

    def tell(self, scores: np.ndarray) -> None:
        ranks = centred_ranks(scores[: 2 * len(self._offsets)]).astype(np.float32)
        gradient = np.zeros_like(self.mean)
        _add_weighted((ranks[::2] - ranks[1::2]) / len(ranks), self._noise, self._offsets, gradient)
        rate = self.settings.learning_rate * self.settings.shrinkage(self.generation)
        self.generation += 1
        self.momentum += (1 - _MOMENTUM) * (gradient - self.momentum)
        self.square_momentum += (1 - _SQUARE_MOMENTUM) * (gradient * gradient - self.square_momentum)
        direction = self.momentum / (1 - _MOMENTUM**self.generation)
        size = np.sqrt(abs(self.square_momentum) / (1 - _SQUARE_MOMENTUM**self.generation))
        self.mean += rate * (direction / (size + 1e-8) - self.settings.weight_decay * self.mean)
        np.clip(self.mean, self.space.low, self.space.high, out=self.mean)

    def centre(self) -> np.ndarray:
        return self.mean[None]
