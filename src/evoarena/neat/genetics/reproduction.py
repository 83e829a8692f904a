"""neat-python's selection and stagnation, with compiled breeding, bounded memory and no fatal species count."""

import math
import random
from contextlib import suppress
from itertools import cycle, islice
from typing import Any

import neat
import numpy as np
from neat.math_util import mean

from evoarena.agents.neat_genes import Genes
from evoarena.neat.genetics import breeding
from evoarena.neat.genetics.attributes import has_compiled_rules
from evoarena.neat.genetics.genome import Genome, is_compiled

RECENT_FITNESSES = 100


class Stagnation(neat.DefaultStagnation):
    """A species' `fitness_history` holds its recent values, after the best of all the earlier ones."""

    def update(self, species_set: Any, generation: int) -> list[tuple[int, Any, bool]]:
        for species in species_set.species.values():
            if earlier := species.fitness_history[:-RECENT_FITNESSES]:
                species.fitness_history[:-RECENT_FITNESSES] = [max(earlier)]
        return super().update(species_set, generation)


class Reproduction(neat.DefaultReproduction):
    """Gives `DefaultReproduction`'s genomes for the same seed. `ancestors` covers only the living ones."""

    stream: Any = random  # a subclass may draw from a `random.Random` of its own

    def create_new(self, genome_type: type, genome_config: Any, num_genomes: int) -> dict[int, Any]:
        if genome_type is Genome and has_compiled_rules(genome_config):
            genome_config.innovation_tracker = self.innovation_tracker
            genomes = self._named(breeding.create(genome_config, self.stream, num_genomes))
            population = {genome.key: genome for genome in genomes}
        else:
            population = super().create_new(genome_type, genome_config, num_genomes)
        self.ancestors: dict[int, tuple[int, ...]] = dict.fromkeys(population, ())
        return population

    def reproduce(self, config: Any, species: Any, pop_size: int, generation: int) -> dict[int, Any]:
        config.genome_config.innovation_tracker = self.innovation_tracker
        self.innovation_tracker.reset_generation()
        living = []
        for key, one, is_stagnant in self.stagnation.update(species, generation):
            if is_stagnant:
                self.reporters.species_stagnant(key, one)
            else:
                living.append(one)
        shares = self._share_places(living, pop_size) if living else []
        species.species = {one.key: one for one, _ in shares}

        settings = self.reproduction_config
        elites, pools, broods = [], [], []
        for one, places in shares:
            ranked = sorted(
                one.members.values(), key=lambda genome: (genome.fitness, genome.key), reverse=True
            )
            one.members = {}
            elites.append(ranked[: min(max(settings.elitism, 0), places)])
            pools.append(ranked[: max(2, math.ceil(settings.survival_threshold * len(ranked)))])
            broods.append(places - len(elites[-1]))

        ancestors = {genome.key: self.ancestors.get(genome.key, ()) for kept in elites for genome in kept}
        self.ancestors = ancestors
        breed = self._breed_compiled if is_compiled(config) and shares else self._breed_one_by_one
        children = iter(breed(config, pools, broods))
        return {
            genome.key: genome
            for kept, brood in zip(elites, broods, strict=True)
            for genome in (*kept, *islice(children, brood))
        }

    def _share_places(self, living: list[Any], pop_size: int) -> list[tuple[Any, int]]:
        """Each surviving species with its size in the next generation. They come weakest first."""
        least = min(
            max(self.reproduction_config.min_species_size, self.reproduction_config.elitism), pop_size
        )
        if len(living) * least > pop_size:
            # Keeping all that fit would fill the population with elites, and leave no place for a child.
            room = max(1, pop_size // (2 * least))
            self.reporters.info(
                f"{len(living)} species of at least {least} do not fit a population of {pop_size}: "
                f"keeping the best {room}"
            )
            living = living[-room:]

        fitnesses = [one.get_fitnesses() for one in living]
        lowest = min(map(min, fitnesses))
        spread = max(1.0, max(map(max, fitnesses)) - lowest)
        adjusted = [(mean(own) - lowest) / spread for own in fitnesses]
        for one, fitness in zip(living, adjusted, strict=True):
            one.adjusted_fitness = fitness
        self.reporters.info(f"Average adjusted fitness: {mean(adjusted):.3f}")

        sizes = [len(own) for own in fitnesses]
        with suppress(ZeroDivisionError):  # no species earned a place, which a minimum of 0 allows
            sizes = self.compute_spawn(adjusted, sizes, pop_size, least)
        sizes = self._adjust_spawn_exact(sizes, pop_size, least)
        return [(one, size) for one, size in zip(living, sizes, strict=True) if size > 0]

    def _adjust_spawn_exact(
        self, spawn_amounts: list[int], pop_size: int, min_species_size: int
    ) -> list[int]:
        """Go round the species until the total is right. neat-python gives up after taking one from each."""
        sizes, surplus = list(spawn_amounts), sum(spawn_amounts) - pop_size
        step = -1 if surplus > 0 else 1
        turns = cycle(sorted(range(len(sizes)), key=lambda index: step * sizes[index]))
        while surplus:
            index = next(turns)
            if step > 0 or sizes[index] > min_species_size:
                sizes[index] += step
                surplus += step
        return sizes

    def _breed_compiled(self, config: Any, pools: list[list[Any]], broods: list[int]) -> list[Any]:
        parents = [genome for pool in pools for genome in pool]
        fitness = np.array([genome.fitness for genome in parents], np.float64)
        genes, mothers, fathers = breeding.breed(
            config.genome_config,
            self.stream,
            Genes.from_genomes(parents),
            fitness,
            list(map(len, pools)),
            broods,
        )
        children = self._named(genes)
        for child, mother, father in zip(children, mothers.tolist(), fathers.tolist(), strict=True):
            self.ancestors[child.key] = (parents[mother].key, parents[father].key)
        return children

    def _breed_one_by_one(self, config: Any, pools: list[list[Any]], broods: list[int]) -> list[Any]:
        children = []
        for pool, brood in zip(pools, broods, strict=True):
            for key in islice(self.genome_indexer, brood):
                mother, father, child = random.choice(pool), random.choice(pool), config.genome_type(key)
                child.configure_crossover(mother, father, config.genome_config)
                child.mutate(config.genome_config)
                self.ancestors[key] = (mother.key, father.key)
                children.append(child)
        return children

    def _named(self, genes: Genes) -> list[Genome]:
        return list(map(Genome, islice(self.genome_indexer, len(genes)), genes.to_packed()))


Stagnation.__name__ = "DefaultStagnation"
Reproduction.__name__ = "DefaultReproduction"
