"""The fast path: a task's and an agent's kernels in one loop, on threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from evoarena.envs.task import Task
from evoarena.envs.worlds import begin_lanes
from evoarena.errors import EnvError
from evoarena.harness import rollout
from evoarena.harness.arena import Arena, Match, Rivals
from evoarena.harness.episodes import Episodes
from evoarena.harness.source import EnvSource
from evoarena.kernels import LANES
from evoarena.kernels.blocks import Blocks

_LEVEL_BYTES_AT_ONCE = 2**21  # drawn levels are read by every genome, so they should stay in the cache
_TICKETS_PER_LANE = 12  # enough that all lanes finish at about the same time
_STEPS_WORTH_A_THREAD = 10_000
_GENES_IN_FIRST_CACHE = 350  # with a copy in each lane
_EVEN_LENGTHS = 0.75  # below this ratio of mean to longest episode, waiting costs more than copies
_NO_RIVALS = np.empty(0, np.int64)


class CompiledArena(Arena):
    """`open_slower` gives the arena for genomes that no kernel can run."""

    def __init__(self, source: EnvSource, workers: int, open_slower: Callable[[], Arena]) -> None:
        super().__init__(source)
        self._open_slower = open_slower
        self._slower: Arena | None = None
        self.path = f"compiled, {workers} thread{'s' * (workers > 1)}"
        self._workers = workers
        self._threads = ThreadPoolExecutor(max(1, workers - 1), "evoarena")
        self._tasks: dict[str, tuple[Task, Blocks]] = {}
        self._levels: dict[tuple[int, int], Blocks] = {}
        self._usual_steps = self._longest_steps = float(source.step_limit)

    def close(self) -> None:
        self._threads.shutdown(wait=False)
        if self._slower:
            self._slower.close()

    def play(self, match: Match) -> Episodes:
        if not match.agent.can_compile(match.genomes):
            self._slower = self._slower or self._open_slower()
            return self._slower.play(match)
        episodes = self.blank_results(match)
        if not episodes.table.size:
            return episodes
        task, worlds = self._task_for(match.split)
        rivals = match.rivals
        if rivals is None and task.rival is not None:
            rivals = Rivals(task.rival.agent, task.rival.genomes, np.zeros(len(match.seeds), np.int64))
        worth_threads = episodes.returns.size * self._usual_steps > _STEPS_WORTH_A_THREAD
        threads = self._workers if worth_threads else 1
        brains = match.agent.allocate(match.genomes, threads * LANES)
        rival_brains = rivals.agent.allocate(rivals.genomes, threads * LANES) if rivals else brains

        at_once = LANES * max(4, _LEVEL_BYTES_AT_ONCE // worlds.block_bytes)
        for first in range(0, len(match.seeds), at_once):
            part = slice(first, first + at_once)
            starts = self._draw_levels(task, match.seeds[part])
            results = np.ascontiguousarray(episodes.table[:, :, part])
            seating, run_length = self._seating(match, starts.lanes, threads * LANES)
            jobs = [
                [
                    *(worlds.header_address, worlds.address + thread * worlds.block_bytes, starts.address),
                    *(brains.header_address, brains.address + thread * brains.block_bytes),
                    *(rival_brains.header_address, rival_brains.address + thread * rival_brains.block_bytes),
                    *(self.source.step_limit, run_length, seating),
                ]
                for thread in range(threads)
            ]
            rival_genomes = rivals.by_episode[part].astype(np.int64) if rivals else _NO_RIVALS
            self._play_on_threads(np.array(jobs, np.int64), rival_genomes, results)
            episodes.table[:, :, part] = results

        self._usual_steps, self._longest_steps = episodes.steps.mean(), episodes.steps.max(axis=1).mean()
        if not np.isfinite(episodes.returns).all():
            raise EnvError(f"{self.source.name} gave a reward that is NaN or infinite.")
        return episodes

    def _seating(self, match: Match, episodes: int, lanes: int) -> tuple[int, int]:
        """How lanes are filled, and the episodes on a ticket."""
        genomes = len(match.genomes)
        if not match.agent.copies_genome or genomes == 1:
            return rollout.SHARED_TICKET, min(episodes, LANES)
        is_large = match.agent.genome_space.size > _GENES_IN_FIRST_CACHE
        if is_large and episodes % LANES == 0 and self._usual_steps > _EVEN_LENGTHS * self._longest_steps:
            return rollout.ONE_GENOME, LANES
        runs = min(episodes, -(-_TICKETS_PER_LANE * lanes // genomes))
        return rollout.OWN_TICKETS, -(-episodes // runs)

    def _draw_levels(self, task: Task, seeds: np.ndarray) -> Blocks:
        if (id(task), len(seeds)) not in self._levels:
            self._levels[id(task), len(seeds)] = task.allocate(len(seeds))
        return _begun(self._levels[id(task), len(seeds)], seeds)

    def _task_for(self, split: str) -> tuple[Task, Blocks]:
        if split not in self._tasks:
            assert self.source.task is not None
            task = self.source.task.for_split(split)
            # Idle lanes are stepped along with the others, so they start from a valid state too.
            worlds = _begun(task.allocate(self._workers * LANES), np.zeros(self._workers * LANES))
            self._tasks[split] = task, worlds
        self._tasks[split][1].view("live")[:] = False
        return self._tasks[split]

    def _play_on_threads(self, jobs: np.ndarray, rival_genomes: np.ndarray, results: np.ndarray) -> None:
        _, genomes, episodes = results.shape
        ticket_count = genomes * -(-episodes // jobs[0, rollout.RUN_LENGTH])
        tickets = np.zeros(1, np.int64)

        def work(job: np.ndarray) -> None:
            while tickets[0] < ticket_count:
                rollout.play(job, tickets, rival_genomes, results, np.zeros((4, LANES), np.int64))

        others: list[Any] = []
        try:
            others.extend(self._threads.submit(work, job) for job in jobs[1:])
            work(jobs[0])
        finally:
            tickets[0] = ticket_count  # after Ctrl-C too, no thread may outlive the memory that it writes
            wait(others)
        for other in others:
            other.result()


def _begun(blocks: Blocks, seeds: np.ndarray) -> Blocks:
    everywhere = np.ones(len(seeds), bool)
    begin_lanes(blocks.header_address, blocks.address, everywhere, everywhere, seeds.astype(np.uint64))
    return blocks
