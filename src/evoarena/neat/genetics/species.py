"""neat-python's speciation, with compiled distances."""

from bisect import bisect_left
from typing import Any

import neat
import numpy as np
from neat.species import Species

from evoarena.agents.neat_genes import Genes
from evoarena.neat.genetics.distance import divide
from evoarena.neat.genetics.genome import is_compiled


class SpeciesSet(neat.DefaultSpeciesSet):
    """Gives `DefaultSpeciesSet`'s species."""

    species: dict[int, Any]

    def speciate(self, config: Any, population: dict[int, Any], generation: int) -> None:
        if not is_compiled(config):
            super().speciate(config, population, generation)
            return
        keys, species_keys = sorted(population), sorted(self.species)
        genomes = [population[key] for key in keys]
        old_leaders = []
        for key in species_keys:
            leader = self.species[key].representative
            if leader.key in population and population[leader.key] is leader:
                old_leaders.append(bisect_left(keys, leader.key))
            else:
                old_leaders.append(len(genomes))
                genomes.append(leader)
        threshold = self.species_set_config.compatibility_threshold
        genes = Genes.from_genomes(genomes)
        division = divide(genes, len(keys), np.array(old_leaders, np.int64), config.genome_config, threshold)

        for _ in range(len(species_keys), division.leads.sum()):
            species_keys.append(next(self.indexer))
            self.species[species_keys[-1]] = Species(species_keys[-1], generation)
        owners = np.array(species_keys)[division.species].tolist()
        self.assign(population, keys, owners, [keys[index] for index in np.flatnonzero(division.leads)])
        if len(population) > 1:
            self.reporters.info(
                f"Mean genetic distance {division.mean:.3f}, standard deviation {division.deviation:.3f}"
            )

    def assign(
        self, population: dict[int, Any], keys: list[int], owners: list[int], leaders: list[int]
    ) -> None:
        """Put the genomes with these ascending keys into the `owners` species, each after its representative."""
        self.genome_to_species = dict(zip(keys, owners, strict=True))
        for key in leaders:
            self.get_species(key).update(population[key], {key: population[key]})
        for key, owner in self.genome_to_species.items():
            self.species[owner].members[key] = population[key]


SpeciesSet.__name__ = "DefaultSpeciesSet"
