"""The window of `evoarena watch`."""

from pathlib import Path

from evoarena.drawing import Canvas
from evoarena.drawing.colours import BLUE, FAINT
from evoarena.envs.dots_levels import Walls
from evoarena.harness import seeds
from evoarena.report.episodes import Cast, Stage
from evoarena.window import panels
from evoarena.window.editing import EditingWindow
from evoarena.window.panels import Button

_EARLIER_SCORES = 4


class WatchWindow(EditingWindow):
    """Plays one test episode after another."""

    def __init__(self, stage: Stage, cast: Cast, seed: int) -> None:
        super().__init__(stage, Path())
        stage.last_step = stage.source.step_limit
        self._star, self._seed = cast, seed
        self._earlier: list[float] = []
        self._replay()

    def _replay(self) -> None:
        self.begin(self._star, int(seeds.for_testing(len(self._earlier) + 1, self._seed)[-1]))

    def next_episode(self) -> None:
        self._earlier.append(self.stage.score)
        self._replay()

    def level_changed(self, walls: Walls) -> None:
        self._earlier.clear()
        self._replay()

    def heading(self) -> str:
        return f"{self._star.description} · test episode {len(self._earlier) + 1:,}"

    def buttons(self) -> list[Button]:
        return [
            *super().buttons(),
            Button("r", "Again", self._replay),
            Button("n", "Next episode", self.next_episode),
        ]

    def draw_more(self, page: Canvas) -> None:
        earlier = [(f"episode {index + 1}", score, FAINT) for index, score in enumerate(self._earlier)]
        panels.draw_scores(
            page, "Scores", [("now", self.stage.score, BLUE), *earlier[::-1][:_EARLIER_SCORES]]
        )
