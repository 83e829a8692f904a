"""The general path: any Gymnasium env, stepped from Python in this process."""

import math
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import nullcontext, suppress
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from evoarena import global_streams
from evoarena.errors import EnvError, UserError
from evoarena.harness.arena import Arena, Match
from evoarena.harness.episodes import Episodes
from evoarena.harness.source import EnvSource, blamed_on, close_quietly
from evoarena.kernels import LANES

_LOOK_EVERY_SECONDS = 0.25


class _Episode:
    __slots__ = ("env", "episode", "genome", "steps", "timed_total", "total")

    def __init__(self, env: Any, genome: int, episode: int) -> None:
        self.env, self.genome, self.episode = env, genome, episode
        self.total, self.timed_total, self.steps = 0.0, 0.0, 0


class SteppedArena(Arena):
    """With `hang_seconds`, the env runs on a thread of its own, which the caller's thread watches."""

    path = "stepped in Python, in this process"

    def __init__(self, source: EnvSource, hang_seconds: float | None) -> None:
        super().__init__(source)
        self.on_watch: Callable[[], None] = lambda: None
        self._hang_seconds = hang_seconds
        self._envs: dict[str, list[Any]] = {}
        self._requests: queue.SimpleQueue[Any] | None = None
        self._progress = 0
        self._abandoned = threading.Event()
        # Other people's envs may keep state in globals, so only these are known to be safe side by side.
        self._self_contained = source.is_gymnasiums_own or source.task is not None

    def close(self) -> None:
        if self._requests is not None:
            self._requests.put(None)
            self._requests = None
        envs, self._envs = self._envs, {}
        if not self._abandoned.is_set():
            for env in (env for listed in envs.values() for env in listed):
                close_quietly(env)

    def play(self, match: Match) -> Episodes:
        self._abandoned = (
            threading.Event()
        )  # a new one, so that an earlier play that wakes up stays abandoned
        with nullcontext() if self._self_contained else global_streams.borrowed():
            return self._play(match) if self._hang_seconds is None else self._watch(match, self._hang_seconds)

    def _watch(self, match: Match, hang_seconds: float) -> Episodes:
        if self._requests is None:
            self._requests = queue.SimpleQueue()
            # Not an executor's thread, which would keep Python from exiting while the env hangs.
            threading.Thread(target=_serve, args=(self._requests,), daemon=True).start()
        result: Future[Episodes] = Future()
        self._requests.put((result, lambda: self._play(match)))
        seen, since = -1, 0.0
        try:
            while not result.done():
                self.on_watch()
                if seen != self._progress:
                    seen, since = self._progress, time.monotonic()
                elif time.monotonic() - since > hang_seconds:
                    raise EnvError(
                        f"{self.source.name} hangs: a step or reset took more than {hang_seconds:g} s. "
                        "If it is only slow, allow more with --set hang_seconds=N."
                    )
                with suppress(TimeoutError):
                    result.exception(_LOOK_EVERY_SECONDS)
        except BaseException:
            self._abandoned.set()
            self.close()
            raise
        return result.result()

    def _play(self, match: Match) -> Episodes:
        results = self.blank_results(match)
        side_by_side = self._self_contained and getattr(match.agent, "plays_side_by_side", True)
        lanes = min(LANES if side_by_side else 1, results.returns.size)
        players = match.agent.players(match.genomes, lanes)
        waiting = product(range(len(match.genomes)), range(len(match.seeds)))
        envs = self._envs.setdefault(match.split, [])
        make = partial(self.source.make_bare, match.split, streams_borrowed=not self._self_contained)
        envs += [make() for _ in range(lanes - len(envs))]
        observations: list[Any] = [None] * lanes
        playing: dict[int, _Episode] = {}
        name, step_limit, abandoned = self.source.name, self.source.step_limit, self._abandoned

        def start_next(lane: int) -> None:
            playing.pop(lane, None)
            for genome, episode in () if abandoned.is_set() else waiting:
                seed = int(match.seeds[episode])
                if self.source.keeps_statistics or _remembers_old_episodes(envs[lane]):
                    envs[lane] = make()
                if not self._self_contained:  # home-made envs often pass the seed on to nothing
                    global_streams.seed(seed)
                    envs[lane].unwrapped.np_random = np.random.default_rng(seed)
                with blamed_on(name, f"in reset(seed={seed})"):
                    observations[lane] = _first_observation(envs[lane].reset(seed=seed), name)
                players.seat(lane, genome, seed)
                playing[lane] = _Episode(envs[lane], genome, episode)
                return

        for lane in range(lanes):
            start_next(lane)
        while playing and not abandoned.is_set():
            self._progress += 1
            try:
                actions = players.act(observations)
            except UserError as error:
                raise EnvError(f"{name}: {error}") from None
            ended, result = [], None
            try:
                for lane, now in playing.items():
                    now.steps += 1
                    result = now.env.step(actions[lane])
                    observations[lane], reward, terminated, truncated, info = result
                    now.total += (reward := float(reward.item() if type(reward) is np.ndarray else reward))
                    now.timed_total += reward * now.steps
                    if terminated or truncated or now.steps >= step_limit:
                        ended.append((lane, now, info))
            except (Exception, SystemExit):
                if isinstance(result, tuple) and len(result) != 5:
                    raise EnvError(
                        f"{name}'s step must return (observation, reward, terminated, truncated, info), "
                        f"not {len(result)} values."
                    ) from None
                with blamed_on(name, f"in step {now.steps} after reset(seed={match.seeds[now.episode]})"):
                    raise
            for lane, now, info in ended:
                if not math.isfinite(now.total):
                    raise EnvError(
                        f"{name} gave a reward that is NaN or infinite (seed {match.seeds[now.episode]})."
                    )
                measures = [info.get(measure, 0) for measure in results.measure_names]
                results.table[:, now.genome, now.episode] = now.total, now.steps, now.timed_total, *measures
                start_next(lane)
        return results


def _remembers_old_episodes(env: Any) -> bool:
    """Box2D's solver depends on the bodies that its world once held, and these envs keep one world."""
    return type(env).__name__ in ("BipedalWalker", "CarRacing") and bool(
        getattr(env, "terrain", None) or getattr(env, "road", None)
    )


def _serve(requests: queue.SimpleQueue[Any]) -> None:
    for result, work in iter(requests.get, None):
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)
        del result, work


def _first_observation(result: Any, name: str) -> Any:
    if not (isinstance(result, tuple) and len(result) == 2):
        raise EnvError(f"{name}'s reset must return (observation, info), not {repr(result)[:60]}.")
    return result[0]
