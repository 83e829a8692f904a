"""A match cut into blocks and spread over worker processes, here or on a Dask cluster."""

import math
import os
import time
from typing import Any

import cloudpickle

from evoarena.errors import EnvError, UserError, import_extra
from evoarena.harness import worker
from evoarena.harness.arena import Arena, Match
from evoarena.harness.episodes import Episodes
from evoarena.harness.source import EnvSource

_TRIES = 3
_IDLE_SECONDS = 300
_CONNECT_SECONDS = 10

Block = tuple[slice, slice]


class SpreadArena(Arena):
    seconds_worth_a_block = 0.02

    def __init__(self, source: EnvSource, hang_seconds: float) -> None:
        super().__init__(source)
        self._hang_seconds = hang_seconds
        self._seconds_per_episode = math.inf
        try:
            self._pickled_source = cloudpickle.dumps(source)
        except Exception as error:
            raise UserError(f"{source.name} cannot be sent to workers ({error}). Use workers=1.") from error

    @property
    def workers(self) -> int:
        raise NotImplementedError

    def _play_blocks(self, match: Match, blocks: list[Block], results: Episodes) -> None:
        raise NotImplementedError

    def play(self, match: Match) -> Episodes:
        results, started, workers = self.blank_results(match), time.perf_counter(), self.workers
        if size := results.returns.size:
            smallest = self.seconds_worth_a_block / self._seconds_per_episode
            self._play_blocks(match, cut(len(match.genomes), len(match.seeds), workers, smallest), results)
            self._seconds_per_episode = (time.perf_counter() - started) * workers / size
        return results

    def _work(self, match: Match, block: Block) -> tuple[Any, ...]:
        return worker.play_block, self._pickled_source, match.part(*block), self._hang_seconds

    def _crash(self) -> EnvError:
        return EnvError(
            f"Workers died {_TRIES} times on the same episodes: {self.source.name} crashes its process, "
            f"runs out of memory, or hangs for more than {self._hang_seconds:g} s."
        )


def cut(genomes: int, episodes: int, workers: int, smallest: float) -> list[Block]:
    """Blocks that get smaller towards the end, so that there are few and the workers still finish together."""
    by_genome = genomes >= min(episodes, 4 * workers)
    count, episodes_each = (genomes, episodes) if by_genome else (episodes, genomes)
    least = max(1, min(math.ceil(smallest / episodes_each), math.ceil(count / workers)))
    blocks, first = [], 0
    while first < count:
        part = slice(first, first + max(least, (count - first) // (2 * workers)))
        blocks.append((part, slice(None)) if by_genome else (slice(None), part))
        first = part.stop
    return blocks


class ProcessArena(SpreadArena):
    """loky starts each worker afresh without running the user's script again, so no main guard is needed."""

    def __init__(self, source: EnvSource, workers: int, hang_seconds: float) -> None:
        super().__init__(source, hang_seconds)
        self.path = f"stepped in Python, {workers} worker processes"
        self._workers = workers
        self._pool: Any = None

    @property
    def workers(self) -> int:
        return self._workers

    def close(self) -> None:
        if self._pool is not None:
            pool, self._pool = self._pool, None
            pool.shutdown(kill_workers=True)

    def _play_blocks(self, match: Match, blocks: list[Block], results: Episodes) -> None:
        import loky

        fruitless = 0
        while blocks:
            self._pool = self._pool or loky.ProcessPoolExecutor(
                self._workers,
                timeout=_IDLE_SECONDS,
                initializer=worker.prepare_process,
                initargs=(os.getpid(),),
                env=dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
            )
            unplayed = dict(enumerate(blocks))
            try:
                futures = {
                    self._pool.submit(*self._work(match, block)): index for index, block in unplayed.items()
                }
                for future in loky.as_completed(futures):
                    played = future.result()
                    results.table[:, *unplayed.pop(futures[future])] = played.table
            except loky.BrokenProcessPool as error:
                self.close()
                fruitless = fruitless + 1 if len(unplayed) == len(blocks) else 1
                if fruitless == _TRIES:
                    raise self._crash() from error
            except BaseException:
                self.close()
                raise
            blocks = list(unplayed.values())


class ClusterArena(SpreadArena):
    """Dask itself gives the blocks of a worker that dies to another."""

    seconds_worth_a_block = 0.1  # a task costs Dask some milliseconds

    def __init__(self, source: EnvSource, address: str, hang_seconds: float) -> None:
        super().__init__(source, hang_seconds)
        self._dask = import_extra("distributed", "cluster")
        self.path = f"on the cluster at {address}"
        try:
            self._client = self._dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        self._address = address

    @property
    def workers(self) -> int:
        deadline = time.monotonic() + self._hang_seconds
        while not (count := len(self._client.nthreads())):
            if time.monotonic() > deadline:
                raise UserError(
                    f"The cluster at {self._address} has had no worker for {self._hang_seconds:g} s."
                )
            time.sleep(0.1)
        return count

    def close(self) -> None:
        self._client.close()

    def play(self, match: Match) -> Episodes:
        try:
            return super().play(match)
        except self._dask.KilledWorker as error:
            raise self._crash() from error
        except (OSError, self._dask.CancelledError) as error:
            raise UserError(f"Lost the cluster at {self._address}: {error}") from error

    def _play_blocks(self, match: Match, blocks: list[Block], results: Episodes) -> None:
        # As one blob, which Dask passes on unopened: the scheduler needs neither evoarena nor the env.
        work = [cloudpickle.dumps(self._work(match, block)) for block in blocks]
        futures = self._client.map(_unpack_and_play(), work, pure=False)
        try:
            for block, played in zip(blocks, self._gathered(futures), strict=True):
                results.table[:, *block] = played.table
        finally:
            for future in futures:
                future.release()

    def _gathered(self, futures: list[Any]) -> list[Episodes]:
        """In one request, as each costs some milliseconds. A failure raises its own error."""
        while True:
            try:
                for future in futures:
                    if future.exception(timeout=2) is not None:
                        future.result()
                return self._client.gather(futures)
            except TimeoutError:
                _ = self.workers  # gives up if none is left


def _unpack_and_play() -> Any:
    """A function that is pickled by value."""

    def play_block(work: bytes) -> Episodes:
        import pickle

        function, *arguments = pickle.loads(work)
        return function(*arguments)

    return play_block
