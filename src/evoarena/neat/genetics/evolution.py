"""A NEAT run that is stepped from outside and has a random stream of its own."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import neat
import numpy as np

from evoarena import global_streams
from evoarena.agents.neat_genes import Genes
from evoarena.neat.genetics.genome import Genome, is_compiled
from evoarena.neat.genetics.reproduction import Reproduction, Stagnation
from evoarena.neat.genetics.species import SpeciesSet
from evoarena.neat.genetics.state import population_state, restore_population, species_ids

_PARTS = ("genome_type", "reproduction_type", "species_set_type", "stagnation_type")
_FASTER = {
    neat.DefaultGenome: Genome,
    neat.DefaultReproduction: Reproduction,
    neat.DefaultSpeciesSet: SpeciesSet,
    neat.DefaultStagnation: Stagnation,
}


class Evolution:
    """Goes through the generations of `neat.Population(config, seed=seed).run`, and leaves `config` as it is."""

    def __init__(self, config: neat.Config, seed: int) -> None:
        self._stream = stream = random.Random(int(seed))
        self.config = own = _shallow_copy(config)
        own.genome_config = _shallow_copy(config.genome_config)
        own.seed = own.genome_config.node_indexer = None
        for part in _PARTS:
            setattr(own, part, _FASTER.get(getattr(own, part), getattr(own, part)))
        self._private = is_compiled(own) and all(getattr(own, part) in _FASTER.values() for part in _PARTS)
        if self._private:
            own.reproduction_type = type(Reproduction.__name__, (Reproduction,), {"stream": stream})
        with self._own_stream():
            self.population = neat.Population(own)

    def genes(self) -> Genes:
        return Genes.from_genomes(self.population.population.values())

    def species_ids(self) -> np.ndarray:
        return species_ids(self.population)

    def advance(self, fitnesses: np.ndarray) -> None:
        """Breed the next generation from these fitnesses, or start afresh if every species has stagnated."""
        run, config = self.population, self.config
        for genome, fitness in zip(
            run.population.values(), np.asarray(fitnesses, float).tolist(), strict=True
        ):
            genome.fitness = fitness
        with self._own_stream():
            run.population = run.reproduction.reproduce(config, run.species, config.pop_size, run.generation)
            if not run.species.species:
                run.population = run.reproduction.create_new(
                    config.genome_type, config.genome_config, config.pop_size
                )
            run.species.speciate(config, run.population, run.generation)
        run.generation += 1

    def state(self) -> dict[str, Any]:
        with self._own_stream():
            return population_state(self.population)

    def restore(self, state: Any) -> None:
        with self._own_stream():
            self.population = restore_population(self.config, state)

    @contextmanager
    def _own_stream(self) -> Iterator[None]:
        """A user's own classes draw from `random` itself, so it stands in for our stream while they run."""
        if self._private:
            yield
            return
        with global_streams.borrowed():
            random.setstate(self._stream.getstate())
            try:
                yield
            finally:
                self._stream.setstate(random.getstate())


def _shallow_copy(original: Any) -> Any:
    """`copy.copy` would advance a genome config's node counter."""
    duplicate = object.__new__(type(original))
    vars(duplicate).update(vars(original))
    return duplicate
