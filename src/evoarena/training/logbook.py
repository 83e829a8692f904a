"""A run's counts and history, and the files and lines that tell of them."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import Any

from evoarena import stored
from evoarena.errors import UserError
from evoarena.harness.source import EnvSource
from evoarena.policy import Policy
from evoarena.runs.champions import CHAMPION
from evoarena.runs.folder import MILESTONES, NEAT_CONFIG, SUMMARY, History, RunFolder
from evoarena.training.plan import Plan
from evoarena.training.progress import Display
from evoarena.training.results import STOP_REASONS, Run, result_lines

_COUNTS = ("generation", "evaluations", "steps")
_MILESTONES = frozenset(3**power for power in range(20))


class Logbook:
    """Without a folder, nothing is written."""

    def __init__(self, plan: Plan, columns: Sequence[str], headline: str, display: Display) -> None:
        self.plan, self.display, self._headline = plan, display, headline
        self.folder: RunFolder | None = None
        self.history = History((*_COUNTS, *columns))
        self.generation = self.evaluations = self.steps = 0
        self.publishes_at_finish = True
        self._best = math.nan
        self._started = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def open(self, folder: RunFolder | None) -> None:
        self.folder = folder
        if folder:
            self.plan.write(folder.path)
            if self.plan.neat_config:
                stored.write_bytes(folder.path / NEAT_CONFIG, self.plan.neat_config.encode())
            folder.start_history(self.history)

    def note(self, evaluations: int, steps: int, figures: Mapping[str, float]) -> None:
        self.generation += 1
        self.evaluations += evaluations
        self.steps += steps
        cells = self.history.append({**figures, **{count: getattr(self, count) for count in _COUNTS}})
        self._best = figures.get(self._headline, self._best)
        if self.folder:
            self.folder.add_history_row(cells)
        self._show(last=False)

    def _show(self, last: bool) -> None:
        schedule = self.plan.schedule
        budgets = (
            (self.generation, schedule.generations),
            (self.seconds, schedule.seconds),
            (self.steps, schedule.steps),
        )
        done = max((used / budget for used, budget in budgets if budget), default=math.nan)
        self.display.show(self.generation, schedule.generations, done, self._best, self.steps, last)

    @property
    def at_milestone(self) -> bool:
        """Champions of these generations are kept, so that a report can show early, middle and late ones."""
        return self.generation in _MILESTONES

    def keep(self, champions: Mapping[str, Policy], *, as_milestone: bool = False) -> None:
        name = f"{MILESTONES}/generation-{self.generation}.json" if as_milestone else CHAMPION
        for side, policy in champions.items() if self.folder else ():
            self.folder.write_champion(f"{side}/{name}" if side else name, policy)  # type: ignore[union-attr]

    def forget_summary(self) -> None:
        if self.folder:
            (self.folder.path / SUMMARY).unlink(missing_ok=True)

    def end_progress(self) -> None:
        if self.generation > 1 and not math.isnan(self._best):
            self._show(last=True)
        self.display.end_bar()

    def summarise(self, reason: str, results: Mapping[str, Any]) -> dict[str, Any]:
        summary: dict[str, Any] = {
            "generations": self.generation,
            "evaluations": self.evaluations,
            "steps": self.steps,
        }
        summary |= {"seconds": round(self.seconds, 3), "stopped_because": reason, "test": None, **results}
        if self.folder:
            stored.write_json(self.folder.path / SUMMARY, "summary", _without_returns(summary))
        return summary

    def finish(
        self, reason: str, champions: Mapping[str, Policy], results: Mapping[str, Any], source: EnvSource
    ) -> Run:
        summary = self.summarise(reason, results)
        for line in result_lines(summary, source.measures):
            self.display.say(line)
        self._say_stopped(reason)
        run = Run(self.folder.path if self.folder else None, champions, summary, self.history.by_column())
        if self.publishes_at_finish:
            self.publish(run, source)
        return run

    def publish(self, run: Run, source: EnvSource, report: bool = True) -> None:
        """Write the report, and say where the files are. All else is saved, so no failure here may end the run."""
        if self.folder is None:
            return
        line = f"Files: {self.folder.path}"
        if report:
            try:
                from evoarena.report.pictures import Pictures
                from evoarena.report.run_page import write_run_page

                line += f" (report: {write_run_page(Pictures(run, source=source))[0]})"
            except Exception as error:
                line += f" (no report: {error if isinstance(error, UserError) else repr(error)})"
        self.display.say(line)

    def say_why(self, reason: str) -> None:
        self._say_stopped(reason)
        if self.folder:
            self.display.say(f"Files: {self.folder.path}")

    def _say_stopped(self, reason: str) -> None:
        self.display.say(
            f"Stopped after {self.generation:,} generation{'s' * (self.generation != 1)} "
            f"({self.steps:,} steps, {self.seconds:.1f} s) because {STOP_REASONS[reason]}."
        )

    def state(self) -> dict[str, Any]:
        return {"seconds": self.seconds, "history": self.history.table()}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.history.restore(state["history"])
        self._started = time.monotonic() - float(state["seconds"])
        if len(self.history):
            self.generation = len(self.history)
            _, self.evaluations, self.steps = map(int, state["history"][-1, : len(_COUNTS)])

    def close(self) -> None:
        self.display.end_bar()
        if self.folder:
            self.folder.close()


def _without_returns(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_returns(item) for key, item in value.items() if key != "returns"}
    return value
