"""What a run says while it works: a bar on a terminal, and plain lines elsewhere."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from evoarena.kernels.compiling import on_first_compile

_SECONDS_BETWEEN_LINES = 5.0
_SECONDS_BETWEEN_FRAMES = 0.1


class Display:
    def __init__(self, quiet: bool = False) -> None:
        self._console = Console(
            quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True, force_jupyter=False
        )
        self._bar: Any = None
        self._shown_at = -math.inf
        self._first: tuple[float, int, float] | None = None

    def say(self, line: str) -> None:
        self._console.print(line)

    @contextmanager
    def announcing_compilation(self) -> Iterator[None]:
        with on_first_compile(
            lambda: self.say("Compiling kernels. This happens once; later runs start at once.")
        ):
            yield

    def show(
        self, generation: int, of: int | None, done: float, best: float, steps: int, last: bool = False
    ) -> None:
        """`done` is the share of the budget that is used, or NaN if none is known."""
        now, on_terminal = time.monotonic(), self._console.is_terminal
        if not last and now - self._shown_at < (
            _SECONDS_BETWEEN_FRAMES if on_terminal else _SECONDS_BETWEEN_LINES
        ):
            return
        # Rates count from the end of the first generation, which may have waited for the compiler.
        self._shown_at, self._first = now, self._first or (now, steps, done)
        spent, new_steps, gained = now - self._first[0], steps - self._first[1], done - self._first[2]
        parts = [f"generation {generation:,}" + (f"/{of:,}" if of else ""), f"best {best:.5g}"]
        parts += [f"{_short(new_steps / spent)} steps/s"] if new_steps else []
        parts += [f"{_clock(spent * (1 - done) / gained)} left"] if gained > 0 and not last else []
        if not on_terminal:
            self.say(", ".join(parts))
            return
        if self._bar is None:
            self._bar = Progress(
                BarColumn(20), TextColumn("{task.description}"), console=self._console, auto_refresh=False
            )
            self._bar.add_task("", total=None if math.isnan(done) else 1)
            self._bar.start()
        self._bar.update(
            0, description="  ".join(parts), completed=0 if math.isnan(done) else done, refresh=True
        )

    def end_bar(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


def _short(number: float) -> str:
    for size, suffix in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if number >= size:
            return f"{number / size:.1f}{suffix}"
    return f"{number:.0f}"


def _clock(seconds: float) -> str:
    minutes, rest = divmod(max(0, round(seconds)), 60)
    return f"{minutes}:{rest:02}"
