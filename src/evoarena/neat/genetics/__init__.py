"""neat-python's four classes with compiled insides: the same populations from the same seed, far sooner."""

from evoarena.neat.genetics.evolution import Evolution
from evoarena.neat.genetics.genome import Genome
from evoarena.neat.genetics.reproduction import Reproduction, Stagnation
from evoarena.neat.genetics.species import SpeciesSet
from evoarena.neat.genetics.state import population_state, restore_population

__all__ = [
    "Evolution",
    "Genome",
    "Reproduction",
    "SpeciesSet",
    "Stagnation",
    "population_state",
    "restore_population",
]
