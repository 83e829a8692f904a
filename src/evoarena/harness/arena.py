"""The harness's one interface, and the choice of the path that serves it."""

import os
from typing import Any, NamedTuple, Self

import numpy as np

from evoarena import limits
from evoarena.agents.agent import Agent, Genomes
from evoarena.harness.episodes import Episodes
from evoarena.harness.source import EnvSource

HANG_SECONDS = 120.0


class Rivals(NamedTuple):
    """The other side of a two-player task: which of these genomes plays in each episode."""

    agent: Agent
    genomes: Genomes
    by_episode: np.ndarray


class Match(NamedTuple):
    """Every genome plays every seed."""

    agent: Any
    genomes: Genomes
    seeds: np.ndarray
    split: str = "train"
    rivals: Rivals | None = None

    def part(self, genomes: slice, episodes: slice) -> "Match":
        rivals = self.rivals and self.rivals._replace(by_episode=self.rivals.by_episode[episodes])
        return self._replace(genomes=self.genomes[genomes], seeds=self.seeds[episodes], rivals=rivals)


class Arena:
    """Results depend on the match alone: never on the path, the workers or the order of work."""

    path: str  # how it plays, in words

    def __init__(self, source: EnvSource) -> None:
        self.source = source

    def play(self, match: Match) -> Episodes:
        raise NotImplementedError

    def close(self) -> None:
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def blank_results(self, match: Match) -> Episodes:
        limits.check(
            "Genomes times episodes", len(match.genomes) * len(match.seeds), limits.EPISODES_PER_GENERATION
        )
        return Episodes.empty(len(match.genomes), len(match.seeds), list(self.source.measures))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_arena(
    source: EnvSource,
    workers: int | None = None,
    *,
    cluster: str | None = None,
    hang_seconds: float = HANG_SECONDS,
) -> Arena:
    from evoarena.harness.compiled import CompiledArena
    from evoarena.harness.spread import ClusterArena, ProcessArena
    from evoarena.harness.stepped import SteppedArena

    count = usable_cores() if workers is None else limits.checked_count("workers", workers, limits.WORKERS)

    def stepped() -> Arena:
        return SteppedArena(source, hang_seconds) if count == 1 else ProcessArena(source, count, hang_seconds)

    if cluster:
        return ClusterArena(source, cluster, hang_seconds)
    return stepped() if source.task is None else CompiledArena(source, count, stepped)
