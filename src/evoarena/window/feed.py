"""Training on a thread of its own, and what a window may see of it."""

import math
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from evoarena.policy import Policy
from evoarena.report.episodes import Cast
from evoarena.training.results import Run
from evoarena.training.session import Session
from evoarena.training.trainer import Generation

_MOST_SHOWN = 500
_MOST_GENES_SHOWN = 20_000_000
_SECONDS_BETWEEN_SNAPSHOTS = 0.1
_SECONDS_TO_END_A_GENERATION = 0.5


class Snapshot(NamedTuple):
    generation: int
    cast: Cast  # copies, the best first
    species: np.ndarray | None
    seed: int


class Feed:
    """Training only hands over copies, so a window cannot change its result."""

    def __init__(self, session: Session, paced: bool) -> None:
        self.session = session
        self.latest: Snapshot | None = None
        self.run: Run | None = None
        self.champions: Mapping[str, Policy] = {}  # while training is over, or waits for an edit
        self._released = False
        self.error: BaseException | None = None
        self._paused, self._paced, self._shown = False, paced, 0
        self._gate = threading.Condition()
        self._copied_at = -math.inf
        side = "cat_" * bool(session.plan.coevolution)
        self._columns = {
            "mean": f"{side}mean",
            "best": f"{side}best",
            "validation": session.training.headline,
        }
        self.curves: dict[str, list[float]] = {name: [] for name in self._columns}
        history = session.log.history
        for row in history.table().tolist():
            self._extend_curves(dict(zip(history.columns, row, strict=True)))

        session.watchers.append(self._watch)
        self._whole = threading.Lock()  # training holds it whenever its state may be half changed
        self._abandoned = False
        self._save: Callable[[], None] | None = None
        self._allow_abandoning("play", lambda: session.keeper.keep_work(KeyboardInterrupt()))
        for after_the_last_checkpoint in "conclude", "test":
            self._allow_abandoning(after_the_last_checkpoint, session.keeper.say_how_to_resume)
        self.thread = threading.Thread(target=self._train, name="training", daemon=True)

    def _train(self) -> None:
        with self._whole:
            try:
                self.run = self.session.run()
                self.champions = self.run.champions
            except BaseException as error:  # the main thread raises it
                self.error = error

    def _allow_abandoning(self, name: str, save: Callable[[], None]) -> None:
        """During this long method of the training, the main thread may call `save` and walk away."""
        method = getattr(self.session.training, name)

        def abandonable(*arguments: Any) -> Any:
            self._save = save
            self._whole.release()
            try:
                return method(*arguments)
            finally:
                self._whole.acquire()
                self._save = None
                if self._abandoned:
                    raise SystemExit

        setattr(self.session.training, name, abandonable)

    def interrupt(self) -> None:
        """What Ctrl-C does to a run on the main thread. Signals do not reach this one."""
        self.session.stop("interrupted")
        self.release()
        self.thread.join(_SECONDS_TO_END_A_GENERATION)
        with self._whole:
            if self._save:
                self._abandoned, self.error = True, KeyboardInterrupt()
                self._save()

    def hold(self, paused: bool, paced: bool, shown: int = 0) -> None:
        """Training waits while `paused`, and if `paced`, until its generation has been shown."""
        with self._gate:
            self._paused, self._paced, self._shown = paused, paced, shown
            self._gate.notify()

    def release(self) -> None:
        """The window is gone, so nothing waits for it any longer."""
        self._released = True
        self.hold(paused=False, paced=False)

    def wait_for_edit(self) -> None:
        self.champions = self.session.training.champions()
        with self._gate:
            self._gate.wait_for(lambda: self._released or self.session.env_will_change)
        self.champions = {}

    def _watch(self, played: Generation) -> None:
        generation = self.session.log.generation + 1
        self._extend_curves(played.figures)
        if self._paced or self._paused or time.monotonic() - self._copied_at > _SECONDS_BETWEEN_SNAPSHOTS:
            self.latest, self._copied_at = self._snapshot(generation, played), time.monotonic()
        copied = self.latest.generation if self.latest else 0
        with self._gate:
            self._gate.wait_for(lambda: not self._paused and not (self._paced and self._shown < copied))

    def _extend_curves(self, figures: Any) -> None:
        for name, curve in self.curves.items():
            value = float(figures.get(self._columns[name], math.nan))
            curve.append(curve[-1] if curve and math.isnan(value) else value)

    def _snapshot(self, generation: int, played: Generation) -> Snapshot:
        training = self.session.training
        genes = played.genomes.shape[1] if isinstance(played.genomes, np.ndarray) else 1
        count = min(_MOST_SHOWN, _MOST_GENES_SHOWN // genes) if training.source.task else 1
        ranking = np.argsort(-played.scores, kind="stable")
        chosen = ranking[np.linspace(0, len(ranking) - 1, min(count, len(ranking))).astype(int)]
        rival = training.champions().get("mouse") if self.session.plan.coevolution else None
        species = None if played.species is None else played.species[chosen]
        return Snapshot(
            generation, Cast(training.agent, played.genomes[chosen], rival), species, int(played.seeds[0])
        )
