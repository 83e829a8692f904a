"""What checkpoints cost, and how time and memory grow with the population and the generations.

    python benchmarks/scaling.py

Each run is a process of its own. The base is the default population for a few seconds.
"""

import multiprocessing
import resource
import tempfile
import time
from typing import Any

from measuring import heading, row

import evoarena
from evoarena.training.planning import new_plan
from evoarena.training.request import Request
from evoarena.training.safekeeping import Keeper

CASES = (("TargetGame-v0", "mlp", 100), ("Forager-v0", "table", 100), ("Dots-v0", "neat", 30))


def measure(options: dict[str, Any]) -> tuple[float, int, float, float]:
    """Seconds, steps, seconds in checkpoints, and peak megabytes."""
    spent, checkpoint = [], Keeper.checkpoint

    def timed(keeper: Keeper) -> None:
        started = time.perf_counter()
        checkpoint(keeper)
        spent.append(time.perf_counter() - started)

    evoarena.train(
        **options | {"generations": 2, "population": 8}, out=False, quiet=True
    )  # loads the kernels
    Keeper.checkpoint = timed
    with tempfile.TemporaryDirectory() as folder:
        summary = evoarena.train(**options, out=folder, report=False, quiet=True).summary
    return (
        summary["seconds"],
        summary["steps"],
        sum(spent),
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    )


def main() -> None:
    heading("Run", "Population", "Generations", "Seconds", "ns per step", "In checkpoints", "Peak memory")
    for env, agent, base in CASES:
        usual = new_plan(Request(env=env, agent=agent), print)[0].schedule.population
        for population, generations in (usual, base), (10 * usual, base), (usual, 10 * base):
            options = {"env": env, "agent": agent, "population": population, "generations": generations}
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                seconds, steps, saving, megabytes = pool.apply(measure, [options])
            row(
                f"{env}, {agent}", f"{population:,}", f"{generations:,}", f"{seconds:.1f}",
                f"{1e9 * seconds / steps:.1f}", f"{saving / seconds:.2%}", f"{megabytes:.0f} MB",
            )  # fmt: skip


if __name__ == "__main__":
    main()
