"""What the benchmarks share. They need Linux, for core affinity and peak memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from evoarena.harness.compiled import CompiledArena
from evoarena.training.progress import Display
from evoarena.training.request import Request
from evoarena.training.session import Session

EVOARENA = (sys.executable, "-m", "evoarena")
# A child's peak memory starts at its parent's, so a small process stands between us and the command.
_WITH_PEAK = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
)


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    first_generation: float  # seconds until it had ended
    output: str


class Pace(NamedTuple):
    steps_per_second: float  # live training steps, over the time of whole generations
    outside_rollouts: float  # the share of that time
    rollout_nanoseconds: float  # per step


def heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def row(*cells: Any) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def reference_data() -> Path:
    if "EVOARENA_REFERENCE_DATA" not in os.environ:
        sys.exit("Set EVOARENA_REFERENCE_DATA to the folder of reference files.")
    return Path(os.environ["EVOARENA_REFERENCE_DATA"])


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Threads and processes started inside inherit the limit."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def command_cost(arguments: Iterable[Any], variables: Mapping[str, str] | None = None) -> Cost:
    """Of `evoarena ARGUMENTS` as a whole process, in a scratch folder."""
    with tempfile.TemporaryDirectory() as folder:
        started, first, lines = time.perf_counter(), float("nan"), []
        line = [sys.executable, "-S", "-c", _WITH_PEAK, *EVOARENA, *map(str, arguments)]
        environment = {**os.environ, **(variables or {})}
        with subprocess.Popen(
            line, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
        ) as process:
            for text in process.stdout:
                first = time.perf_counter() - started if text.startswith("generation 1/") else first
                lines.append(text)
        assert process.returncode == 0, "".join(lines)
        return Cost(time.perf_counter() - started, int(lines.pop()) / 1024, first, "".join(lines))


def training_pace(env: str, **options: Any) -> Pace:
    """From the end of the first generation to the end of the last. Validation counts as time, not as steps."""
    marks, in_rollouts, play = [], [0.0], CompiledArena._play_on_threads

    def timed(*arguments: Any) -> None:
        started = time.perf_counter()
        play(*arguments)
        in_rollouts[0] += time.perf_counter() - started

    seconds = options.pop("seconds", None)
    request = Request(env=env, out=False, **{"generations": 10**9} | options)
    with (
        mock.patch.object(CompiledArena, "_play_on_threads", timed),
        Session(request, Display(True)) as session,
    ):

        def mark(generation: Any) -> None:
            marks.append((time.perf_counter(), in_rollouts[0], generation.steps))
            if seconds and len(marks) > 2 and marks[-1][0] - marks[1][0] > seconds:
                session.stop("seconds")

        session.watchers.append(mark)
        session.run()
    del marks[0]  # the second generation is the first to breed, which loads kernels
    whole, rollouts = (marks[-1][part] - marks[0][part] for part in (0, 1))
    steps = sum(mark[2] for mark in marks[1:])
    return Pace(steps / whole, 1 - rollouts / whole, 1e9 * rollouts / steps)


def jax_nanoseconds(cores: int) -> float:
    """Per step of the hand-tuned JAX TargetGame among the reference files, in a process of its own."""
    with on_cores(cores):
        peer = subprocess.run(
            [sys.executable, reference_data() / "spikes/jax_target_game.py"],
            stdout=subprocess.PIPE,
            check=True,
        )
    return json.loads(peer.stdout)["tuned"]
