"""The window of `train --live`."""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from evoarena.drawing import Canvas
from evoarena.drawing.colours import FAINT, GREEN, SKY, series, tint
from evoarena.drawing.screen import pygame
from evoarena.drawing.words import number
from evoarena.envs.dots import Dots
from evoarena.envs.dots_levels import Walls
from evoarena.report.episodes import Cast, TaskStage, open_stage
from evoarena.training.interruption import Interruption
from evoarena.training.results import Run
from evoarena.training.session import Session
from evoarena.window import panels
from evoarena.window.editing import EditingWindow
from evoarena.window.feed import Feed, Snapshot
from evoarena.window.panels import Button
from evoarena.window.window import FRAMES_PER_SECOND

_SECONDS_PER_GENERATION = 8  # the first speed fits the longest episode into this
_SECONDS_BEFORE_CLOSING = 8
_THREAD_SWITCH_SECONDS = 0.0005


def train_live(session: Session, paced: bool) -> Run:
    """Train on a thread, and show it on this one: some systems allow windows on no other."""
    feed = Feed(session, paced)
    with Interruption() as interruption:
        if isinstance(session.training.source.task, Dots):
            session.linger = feed.wait_for_edit  # a run is over before anyone has drawn a wall
        feed.thread.start()
        try:
            window = LiveWindow(feed, paced, interruption)
            with _quick_thread_switches(), closing(window.stage):
                window.run()
            session.stop("interrupted" if interruption.signal else "closed")
        except Exception as error:
            session.display.say(f"The window failed, and training goes on without it: {error!r}")
        feed.release()
        while feed.thread.is_alive() and not interruption.signal:
            feed.thread.join(0.05)
        if interruption.signal:
            feed.interrupt()
    if feed.run is None:
        assert feed.error is not None
        raise interruption.ending() if isinstance(feed.error, KeyboardInterrupt) else feed.error
    return feed.run


@contextmanager
def _quick_thread_switches() -> Iterator[None]:
    """A frame gives up the GIL many times, and by default would wait 5 ms to get it back for each."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(before)


class LiveWindow(EditingWindow):
    """Shows a generation's first training episode, and then whichever generation is the newest."""

    brain_title = "Best brain"
    rest_frames = FRAMES_PER_SECOND // 3

    def __init__(self, feed: Feed, paced: bool, interruption: Interruption) -> None:
        session = self._session = feed.session
        stage = open_stage(session.training.source, "train")
        super().__init__(stage, session.log.folder.path if session.log.folder else Path())
        self._feed, self._interruption = feed, interruption
        self.paced, self.champion_only, self.by_species = paced, False, True
        seconds = stage.last_step / stage.steps_per_second
        if stage.source.step_limit == stage.last_step:  # a far time limit says nothing of an episode's length
            self.speed = 2.0 ** min(4, max(0, math.ceil(math.log2(seconds / _SECONDS_PER_GENERATION))))
        self.showing: Snapshot | None = None
        self._shown_generation = 0
        self._frames_left: int | None = None  # counts once training has ended
        self._touched = False

    def frame(self) -> None:
        feed = self._feed
        if self._interruption.signal or feed.error:
            self.is_open = False
            return
        if not (champions := feed.champions):
            self._frames_left, self.brain_title = None, LiveWindow.brain_title
        elif self._frames_left is None:
            self._frames_left = _SECONDS_BEFORE_CLOSING * FRAMES_PER_SECOND
            self._show_champion(Cast.of(*champions.values()))
        super().frame()
        feed.hold(self.paused, self.paced, self._shown_generation)
        if self._frames_left is not None and not self._touched:
            self._frames_left -= 1
            self.is_open &= self._frames_left > 0

    def handle(self, event: Any) -> None:
        self._touched |= event.type in (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN)
        super().handle(event)

    def _show(self, snapshot: Snapshot) -> None:
        self.showing = snapshot
        self.begin(snapshot.cast, snapshot.seed)

    def _show_champion(self, cast: Cast) -> None:
        last, self.brain_title = self._feed.latest, "The champion's brain"
        if last is None or not isinstance(self.stage, TaskStage):
            self._show(Snapshot(self._session.log.generation, cast, None, 0))
            return
        crowd = cast._replace(genomes=cast.agent.join([cast.genomes, last.cast.genomes]))
        self._show(
            last._replace(cast=crowd, species=None if last.species is None else np.r_[0, last.species])
        )

    def next_episode(self) -> None:
        latest, showing = self._feed.latest, self.showing
        self._shown_generation = showing.generation if showing else 0
        if showing and self._frames_left is not None:
            self._show(showing._replace(seed=showing.seed + 1))
        elif latest and (latest is not showing or not self.paced):
            self._show(latest)

    @property
    def episode_is_over(self) -> bool:
        return self.stage.over or (self.champion_only and bool(self.stage.ended[0]))

    def level_changed(self, walls: Walls) -> None:
        self._session.change_env(level=walls)
        assert self.showing is not None
        self._show(self.showing)

    def level_saved(self, message: str) -> None:
        self._session.display.say(message)

    def crowd(self) -> Sequence[str] | None:
        stage, species = self.stage, self.showing.species if self.showing else None
        if self.champion_only or not isinstance(stage, TaskStage):
            return None
        stopped = stage.ended & (stage.steps < stage.last_step or not stage.ended.all())
        for row, measure in enumerate(stage.task.measures.values()):
            if measure.kind is bool:
                succeeded = stage.worlds.measures()[row] > 0
                break
        else:
            succeeded = np.zeros_like(stopped)
        failed = (stopped & ~succeeded).tolist()
        if self.by_species and species is not None:
            return [
                tint(series(kind), 0.3 if lost else 1)
                for kind, lost in zip(species.tolist(), failed, strict=True)
            ]
        return np.select([succeeded, failed], [GREEN, FAINT], SKY).tolist()

    def heading(self) -> str:
        run, showing = self._feed.run, self.showing
        if run:
            return f"finished after {run.summary['generations']:,} generations · test score {number(run.test.mean)}"
        if self._frames_left is not None:
            return f"the champion after {self._session.log.generation:,} generations"
        if showing is None:
            return self._session.training.agent.describe()
        parts = [f"generation {showing.generation:,}"]
        if isinstance(self.stage, TaskStage):
            parts += [f"{np.count_nonzero(~self.stage.ended):,} of {len(self.stage.ended):,} playing"]
        return " · ".join(
            parts + ([] if showing.species is None else [f"{len(set(showing.species.tolist()))} species"])
        )

    def hint(self) -> str:
        if self._frames_left is None:
            return super().hint()
        if self._touched:
            return f"Close the window to finish. {super().hint()}"
        seconds = math.ceil(self._frames_left / FRAMES_PER_SECOND)
        return f"This window closes in {seconds} s, unless you use it. {super().hint()}"

    def buttons(self) -> list[Button]:
        own = [
            Button("c", "Champion only", lambda: self.toggle("champion_only"), self.champion_only),
            Button("w", "Training waits", lambda: self.toggle("paced"), self.paced),
            Button("n", "Newest", self.next_episode),
        ]
        if self._session.plan.neat_config:
            own.insert(1, Button("b", "By species", lambda: self.toggle("by_species"), self.by_species))
        return super().buttons() + own

    def draw_more(self, page: Canvas) -> None:
        panels.draw_curves(page, self._feed.curves, self._session.plan.env_edits)
