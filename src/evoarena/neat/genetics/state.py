"""A population as JSON values and numeric arrays, from which a run goes on exactly as it would have."""

from itertools import count, pairwise
from typing import Annotated, Any, Literal

import neat
import numpy as np
from neat.reporting import ReporterSet
from neat.species import Species
from pydantic import Field

from evoarena.agents.neat_files import LARGEST_KEY, Floats, Integers, Stored, parse, read_columns
from evoarena.agents.neat_genes import Genes, offsets
from evoarena.errors import UserError, unknown
from evoarena.neat.genetics.breeding import peek
from evoarena.neat.genetics.genome import Genome, is_compiled
from evoarena.neat.genetics.reproduction import Reproduction
from evoarena.neat.genetics.species import SpeciesSet
from evoarena.neat.genetics.stream import WORDS, put_state, take_state

_Count = Annotated[int, Field(ge=0, le=LARGEST_KEY)]


class _Stream(Stored):
    words: Integers
    position: int = Field(ge=0, le=WORDS)
    has_spare: bool
    spare: float = Field(allow_inf_nan=False)


class _Species(Stored):
    key: Integers
    representative: Integers
    created: Integers
    last_improved: Integers
    fitness: Floats
    adjusted_fitness: Floats
    history_length: Integers


class _State(Stored):
    version: Literal[1]
    generation: _Count
    genes: dict[str, Any]  # the population, then the best genome so far if it has died
    keys: Integers
    fitness: Floats
    species_of: Integers
    best: _Count | None
    species: _Species
    histories: Floats
    next_genome: _Count
    next_species: _Count
    next_node: _Count | None
    last_innovation: _Count
    stream: _Stream


def population_state(population: neat.Population) -> dict[str, Any]:
    """Take it between calls of `run`, or in `start_generation`: in `end_generation` the count still lags."""
    _check_types(population.config)
    genomes, best = list(population.population.values()), population.best_genome
    if best is not None and best.key not in population.population:
        genomes.append(best)
    species = list(population.species.species.values())
    reproduction, node_counter = population.reproduction, population.config.genome_config.node_indexer
    return {
        "version": 1,
        "generation": population.generation,
        "genes": Genes.from_genomes(genomes).to_columns(),
        "keys": np.array([genome.key for genome in genomes], np.int64),
        "fitness": np.array([genome.fitness for genome in genomes], np.float64),  # None becomes NaN
        "species_of": species_ids(population),
        "best": None if best is None else best.key,
        "species": {
            **{name: _column(species, name, np.int64) for name in ("key", "created", "last_improved")},
            **{name: _column(species, name, np.float64) for name in ("fitness", "adjusted_fitness")},
            "representative": np.array([one.representative.key for one in species], np.int64),
            "history_length": np.array([len(one.fitness_history) for one in species], np.int64),
        },
        "histories": np.array([value for one in species for value in one.fitness_history], np.float64),
        "next_genome": peek(reproduction.genome_indexer),
        "next_species": peek(population.species.indexer),
        "next_node": None if node_counter is None else peek(node_counter),
        "last_innovation": reproduction.innovation_tracker.global_counter,
        "stream": dict(zip(_Stream.model_fields, take_state(reproduction.stream), strict=True)),
    }


def species_ids(population: neat.Population) -> np.ndarray:
    return np.array(list(map(population.species.get_species_id, population.population)), np.int64)


def restore_population(config: neat.Config, state: Any) -> neat.Population:
    """The population of an untrusted state. It sets the stream that it draws from: normally `random`'s."""
    _check_types(config)
    stored, genome_config = parse(_State, state, "NEAT population"), config.genome_config
    genes = read_columns(stored.genes, genome_config.num_inputs, genome_config.num_outputs)
    _check_fit(stored, genes, genome_config)

    genomes = dict(
        zip(stored.keys.tolist(), map(Genome, stored.keys.tolist(), genes.to_packed()), strict=True)
    )
    for genome, fitness in zip(genomes.values(), stored.fitness.tolist(), strict=True):
        genome.fitness = _none_for_nan(fitness)
    owners = dict(zip(genomes, stored.species_of.tolist(), strict=False))
    living, keys = {key: genomes[key] for key in owners}, sorted(owners)
    species_set = config.species_set_type(config.species_set_config, ReporterSet())
    species_set.species, species_set.indexer = _read_species(stored), count(stored.next_species)
    species_set.assign(living, keys, [owners[key] for key in keys], stored.species.representative.tolist())

    population = neat.Population(config, (living, species_set, stored.generation))
    if stored.best is not None and genomes[stored.best].fitness is not None:
        population.best_genome = genomes[stored.best]
    reproduction = population.reproduction
    reproduction.genome_indexer = count(stored.next_genome)
    reproduction.innovation_tracker.global_counter = stored.last_innovation
    genome_config.innovation_tracker = reproduction.innovation_tracker
    genome_config.node_indexer = None if stored.next_node is None else count(stored.next_node)
    put_state(reproduction.stream, **dict(stored.stream))
    return population


def _read_species(stored: _State) -> dict[int, Species]:
    columns, all_species = stored.species, {}
    for index, (start, stop) in enumerate(pairwise(offsets(columns.history_length))):
        species = Species(int(columns.key[index]), int(columns.created[index]))
        species.last_improved = int(columns.last_improved[index])
        species.fitness = _none_for_nan(float(columns.fitness[index]))
        species.adjusted_fitness = _none_for_nan(float(columns.adjusted_fitness[index]))
        species.fitness_history = stored.histories[start:stop].tolist()
        all_species[species.key] = species
    return all_species


def _check_types(config: neat.Config) -> None:
    ours = issubclass(config.reproduction_type, Reproduction) and issubclass(
        config.species_set_type, SpeciesSet
    )
    if not (ours and is_compiled(config)):
        raise UserError(
            "Only a population of evoarena's own genome, reproduction and species classes can be stored "
            "without pickle. Make the config with evoarena.neat.load_config."
        )


def _check_fit(stored: _State, genes: Genes, genome_config: Any) -> None:
    keys, species, words = stored.keys.tolist(), stored.species, stored.stream.words
    owners = dict(zip(keys, stored.species_of.tolist(), strict=False))
    species_keys, lengths = species.key.tolist(), species.history_length.tolist()
    checks = {
        "genomes": len(genes) == len(set(keys)) == len(keys) == len(stored.fitness)
        and 0 < len(stored.species_of) <= len(keys)
        and (stored.best is None or stored.best in keys),
        "species": all(len(column) == len(species_keys) for _, column in species)
        and sorted(set(owners.values())) == sorted(species_keys)
        and [owners.get(key) for key in species.representative.tolist()] == species_keys,
        "fitness histories": min(lengths, default=0) >= 0 and sum(lengths) == len(stored.histories),
        "counters": max(keys, default=0) < stored.next_genome
        and max(species_keys, default=0) < stored.next_species,
        "random numbers": len(words) == WORDS and words[1:].any() and not (words >> 32).any(),
    }
    for part, holds in checks.items():
        if not holds:
            raise UserError(f"The NEAT population is damaged: its {part} do not add up.")
    defined = (genome_config.activation_defs.functions, genome_config.aggregation_function_defs.functions)
    for kind, used, known in zip(genes.names._fields, genes.function_names(), defined, strict=True):
        if missing := used.difference(known):
            raise unknown(kind, min(missing), known)


def _column(items: list[Any], name: str, dtype: type) -> np.ndarray:
    return np.array([getattr(item, name) for item in items], dtype)


def _none_for_nan(value: float) -> float | None:
    return None if np.isnan(value) else value
