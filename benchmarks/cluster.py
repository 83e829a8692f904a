"""LunarLander-v3 on a Dask cluster on this machine: one worker, two, and two of which one is killed midway.

python benchmarks/cluster.py [--generations N]
"""

import argparse
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import cloudpickle
import distributed
import numpy as np
from measuring import heading, row

import evoarena
from evoarena.harness.spread import ClusterArena

ENV = "LunarLander-v3"


def train(generations: int | None, **options: Any) -> tuple[np.ndarray, float]:
    started = time.perf_counter()
    run = evoarena.train(ENV, generations=generations, out=False, quiet=True, **options)
    return run.policy.genomes, time.perf_counter() - started


@contextmanager
def warm_cluster(workers: int) -> Iterator[Any]:
    private = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with distributed.LocalCluster(
        n_workers=workers, threads_per_worker=1, silence_logs=50, **private
    ) as cluster:
        train(1, cluster=cluster.scheduler_address, settings={"test_episodes": 2, "validation_episodes": 2})
        yield cluster


def traffic(generations: int, cluster: Any, workers: int) -> tuple[float, float, float]:
    """Blocks, and bytes out and back, in a generation whose work is cut for so many workers."""
    sizes, play = [], ClusterArena._play_blocks

    def counted(arena: Any, match: Any, blocks: Any, results: Any) -> None:
        play(arena, match, blocks, results)
        for block in blocks if match.split == "train" else ():
            sizes.append(
                (1, len(cloudpickle.dumps(arena._work(match, block))), results.table[:, *block].nbytes)
            )

    with mock.patch.multiple(ClusterArena, _play_blocks=counted, workers=workers):
        train(
            generations,
            cluster=cluster.scheduler_address,
            settings={"test_episodes": 2, "validation_episodes": 2},
        )
    return tuple(np.sum(sizes, axis=0) / generations)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--generations", type=int, help="by default, until it is solved")
    generations = parser.parse_args().generations
    results = {"No cluster": train(generations)}
    with warm_cluster(1) as cluster:
        results["One worker"] = train(generations, cluster=cluster.scheduler_address)
    with warm_cluster(2) as cluster:
        results["Two workers"] = train(generations, cluster=cluster.scheduler_address)
        sent = {workers: traffic(20, cluster, workers) for workers in (2, 100)}
        victim = next(iter(cluster.workers.values())).pid
        threading.Timer(results["Two workers"][1] / 2, os.kill, (victim, signal.SIGKILL)).start()
        results["Two, one killed"] = train(generations, cluster=cluster.scheduler_address)
    heading("", "Seconds", "Against one worker", "Same champion")
    for name, (champion, seconds) in results.items():
        same = np.array_equal(champion, results["No cluster"][0])
        row(name, f"{seconds:.1f}", f"{results['One worker'][1] / seconds:.2f}", same)
    heading("Cut for", "Blocks per generation", "Bytes out", "Bytes of results")
    for workers, figures in sent.items():
        row(f"{workers} workers", *(f"{figure:,.0f}" for figure in figures))


if __name__ == "__main__":
    main()
