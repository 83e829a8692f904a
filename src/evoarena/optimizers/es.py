"""An evolution strategy: mirrored samples, ranks in place of scores, Adam, and PGPE's spread for each gene."""

import numpy as np
from pydantic import Field

from evoarena.kernels.compiling import compiled
from evoarena.optimizers.optimizer import Optimizer, ShrinkingSettings

_MOMENTUM, _SQUARE_MOMENTUM = 0.9, 0.999
_NARROWEST, _WIDEST = 0.05, 10  # a gene's spread, as a multiple of sigma


@compiled
def _mirror(
    mean: np.ndarray, sigmas: np.ndarray, noise: np.ndarray, offsets: np.ndarray, genomes: np.ndarray
) -> None:
    for pair in range(len(offsets)):
        own, plus, minus = noise[offsets[pair] :], genomes[2 * pair], genomes[2 * pair + 1]
        for gene in range(len(mean)):
            nudge = sigmas[gene] * own[gene]
            plus[gene], minus[gene] = mean[gene] + nudge, mean[gene] - nudge


@compiled
def _add_gradients(
    ranks: np.ndarray, noise: np.ndarray, offsets: np.ndarray, of_mean: np.ndarray, of_spread: np.ndarray
) -> None:
    """A pair's difference says which way to go, and its sum whether samples that far out do well."""
    for pair in range(len(offsets)):
        own, plus, minus = noise[offsets[pair] :], ranks[2 * pair], ranks[2 * pair + 1]
        for gene in range(len(of_mean)):
            of_mean[gene] += (plus - minus) * own[gene]
            of_spread[gene] += (plus + minus) * own[gene] * own[gene]


def centred_ranks(scores: np.ndarray) -> np.ndarray:
    """From -0.5 to 0.5. Equal scores share a rank, so that a tie pulls nowhere."""
    ordered = np.sort(scores)
    ranks = (ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right") - 1) / 2
    return ranks / (len(scores) - 1) - 0.5


class EvolutionStrategy(Optimizer):
    name = "es"
    saved_arrays = ("mean", "spreads", "momentum", "square_momentum")

    class Settings(ShrinkingSettings):
        sigma: float = Field(0.1, gt=0, le=1e6, description="The first spread of the samples")
        sigma_rate: float = Field(0, ge=0, le=10, description="How fast each gene's own spread adapts")
        learning_rate: float = Field(
            0.03, gt=0, le=1e6, description="Adam's step, to which shrink_to applies"
        )
        weight_decay: float = Field(0, ge=0, le=1, description="Pull towards zero, relative to the step")

    def set_up(self) -> None:
        self.mean = self.first_genomes(1)[0]
        self.momentum, self.square_momentum = np.zeros((2, self.space.size), np.float32)
        self.spreads = np.ones_like(self.mean)
        self._noise = self.noise_table()
        self._genomes = np.empty((self.population, self.space.size), np.float32)

    def ask(self) -> np.ndarray:
        self._offsets = self.random().integers(len(self._noise) - self.space.size, size=self.population // 2)
        self._genomes[-1] = self.mean  # stays if the population is odd
        _mirror(self.mean, self.settings.sigma * self.spreads, self._noise, self._offsets, self._genomes)
        return self._genomes

    def tell(self, scores: np.ndarray) -> None:
        ranks = centred_ranks(scores[: 2 * len(self._offsets)]).astype(np.float32)
        gradient, widening = np.zeros((2, self.space.size), np.float32)
        _add_gradients(ranks / len(ranks), self._noise, self._offsets, gradient, widening)
        rate = self.settings.learning_rate * self.settings.shrinkage(self.generation)
        self.generation += 1
        self.momentum += (1 - _MOMENTUM) * (gradient - self.momentum)
        self.square_momentum += (1 - _SQUARE_MOMENTUM) * (gradient * gradient - self.square_momentum)
        direction = self.momentum / (1 - _MOMENTUM**self.generation)
        size = np.sqrt(abs(self.square_momentum) / (1 - _SQUARE_MOMENTUM**self.generation))
        self.mean += rate * (
            self.spreads * direction / (size + 1e-8) - self.settings.weight_decay * self.mean
        )
        np.clip(self.mean, self.space.low, self.space.high, out=self.mean)
        self.spreads = (self.spreads * np.exp(self.settings.sigma_rate * widening)).clip(_NARROWEST, _WIDEST)

    def centre(self) -> np.ndarray:
        return self.mean[None]
