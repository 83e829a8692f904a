"""The hill climber and the genetic algorithm, for real and discrete genes."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from pydantic import Field

from evoarena.errors import UserError
from evoarena.kernels.compiling import compiled, kernel
from evoarena.optimizers.optimizer import Optimizer, ShrinkingSettings

_EACH_BYTE = np.uint64(0x0101010101010101)


@kernel
def _mark_fathers_genes(cuts: np.ndarray, marks: np.ndarray) -> None:
    """1 where an odd number of cuts has been passed. A product adds up eight marks at a time."""
    words, passed = marks.view(np.uint64), np.uint64(0)
    words[:] = 0
    for cut in cuts:
        marks[cut] ^= 1
    for index in range(len(words)):
        words[index] = ((words[index] + passed) * _EACH_BYTE) & _EACH_BYTE
        passed = words[index] >> np.uint64(56)


@compiled
def _breed(
    parents: np.ndarray, couples: np.ndarray, cuts: np.ndarray, fathers: np.ndarray, offsets: np.ndarray,
    coins: np.ndarray, rate: float, changes: np.ndarray, kept: Any, scale: np.ndarray, shift: np.ndarray,
    children: np.ndarray,
) -> None:  # fmt: skip
    """A child takes its genes from each parent in turn, changing at its `cuts`.

    Where its coin is below `rate`, a gene then becomes `kept * gene + scale * change + shift`.
    """
    for child in range(len(children)):
        genes, mother, father = children[child], parents[couples[child, 0]], parents[couples[child, 1]]
        _mark_fathers_genes(cuts[child], fathers)
        own_coins, own_changes = coins[offsets[child, 0] :], changes[offsets[child, 1] :]
        for gene in range(len(genes)):
            hers, his = mother[gene], father[gene]
            inherited = his if fathers[gene] else hers
            mutated = kept * inherited + scale[gene] * own_changes[gene] + shift[gene]
            genes[gene] = mutated if own_coins[gene] < rate else inherited


class MutationSettings(ShrinkingSettings):
    mutation_rate: float = Field(0.1, ge=0, le=1, description="The chance that a gene mutates")
    mutation: Literal["nudge", "redraw"] = Field(
        "nudge", description="Add normal noise to a real gene, or draw it anew. Choices are always drawn anew"
    )
    sigma: float = Field(0.1, ge=0, le=1e6, description="The size of a nudge")
    restart_every: int | None = Field(
        None, ge=1, description="Generations after which a new population starts. The champion stays"
    )


class Breeder(Optimizer):
    """Steps that shrink are smaller nudges, or else fewer mutations."""

    takes_choices = True
    saved_arrays = ("genomes",)

    def set_up(self) -> None:
        space, self.genomes = self.space, self.first_genomes(self.population)
        self._spare = np.empty_like(self.genomes)
        self._nudges = self.settings.mutation == "nudge" and not space.choices
        self._changes: np.ndarray = self.noise_table()
        self._coins = self.random(3).random(len(self._changes), np.float32)
        scale, shift = np.ones(space.size), np.zeros(space.size)
        if space.choices:
            self._changes = self.random(4).integers(space.choices, size=len(self._coins), dtype=space.dtype)
        elif not self._nudges:
            self._changes = self.random(4).random(len(self._coins), np.float32)
            shift += np.where(np.isfinite(space.low), space.low, -2 * space.spread)
            scale = np.where(np.isfinite(space.high), space.high, 2 * space.spread) - shift
        self._scale, self._shift = scale.astype(space.dtype), shift.astype(space.dtype)

    def ask(self) -> np.ndarray:
        return self.genomes

    def breed(self, survivors: np.ndarray, couples: np.ndarray, cuts: np.ndarray) -> None:
        """Replace the population with the survivors, and a mutated child of each couple."""
        lifetime = self.settings.restart_every or math.inf
        shrinkage, size, young = (
            self.settings.shrinkage(self.generation % lifetime),
            self.space.size,
            self._spare,
        )
        scale = self._scale * np.float32(self.settings.sigma * shrinkage) if self._nudges else self._scale
        rate = np.float32(self.settings.mutation_rate * (1 if self._nudges else shrinkage))
        offsets = self.random(5).integers(len(self._coins) - size, size=(len(couples), 2))
        young[: len(survivors)] = self.genomes[survivors]
        change = self._changes, self.space.dtype(self._nudges), scale, self._shift
        crossover = couples, cuts, np.empty(8 * (size // 8 + 1), np.uint8)
        _breed(self.genomes, *crossover, offsets, self._coins, rate, *change, young[len(survivors) :])
        if self._nudges and np.isfinite(self.space.low).any():
            np.clip(young, self.space.low, self.space.high, out=young)
        self.genomes, self._spare = young, self.genomes
        self.generation += 1
        if self.generation % lifetime == 0:
            self.genomes = self.first_genomes(self.population)

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        if self.space.choices and not ((self.genomes >= 0) & (self.genomes < self.space.choices)).all():
            raise UserError("a gene is not one of the choices")


class HillClimber(Breeder):
    """The parent plays beside its mutated children, and gives way to one that does strictly better."""

    name = "hill"
    Settings = MutationSettings

    def tell(self, scores: np.ndarray) -> None:
        best, children = scores.argmax(0, keepdims=True), self.population - 1
        self.breed(best, np.full((children, 2), best), np.empty((children, 0), np.int64))


class GeneticAlgorithm(Breeder):
    name = "ga"

    class Settings(MutationSettings):
        elites: int = Field(2, ge=0, description="The best candidates, which survive unchanged")
        parent_share: float = Field(0.2, gt=0, le=1, description="The best share, from which parents come")
        tournament: int = Field(
            2, ge=1, le=1000, description="Each parent is the best of this many from that share"
        )
        crossover_rate: float = Field(0.5, ge=0, le=1, description="The chance that a child has two parents")
        crossover_points: int = Field(2, ge=1, le=1000, description="Places where a child changes parent")

    def tell(self, scores: np.ndarray) -> None:
        settings, random, ranked = self.settings, self.random(), np.argsort(-scores, kind="stable")
        elites = min(settings.elites, self.population - 1)
        children, parents = self.population - elites, max(1, round(settings.parent_share * self.population))
        couples = ranked[random.integers(parents, size=(settings.tournament, children, 2)).min(axis=0)]
        alone = random.random(children) >= settings.crossover_rate
        couples[alone, 1] = couples[alone, 0]
        cuts = random.integers(self.space.size + 1, size=(children, settings.crossover_points))
        self.breed(ranked[:elites], couples, cuts)
