"""How genomes get better. An optimizer sees genomes and scores, and nothing else."""

import pkgutil
from typing import TYPE_CHECKING

from evoarena.errors import unknown

if TYPE_CHECKING:
    from evoarena.optimizers.optimizer import Optimizer

OPTIMIZERS = {
    "hill": "evoarena.optimizers.genetic:HillClimber",
    "ga": "evoarena.optimizers.genetic:GeneticAlgorithm",
    "es": "evoarena.optimizers.es:EvolutionStrategy",
    "cma": "evoarena.optimizers.cma:CmaEs",
    "backprop": "evoarena.optimizers.backprop:Backprop",
}


def optimizer_class(name: str) -> "type[Optimizer]":
    if name not in OPTIMIZERS:
        raise unknown("optimizer", name, OPTIMIZERS)
    return pkgutil.resolve_name(OPTIMIZERS[name])
