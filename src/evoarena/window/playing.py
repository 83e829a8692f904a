"""The window of `evoarena play`."""

from typing import Any

from evoarena.drawing import Canvas
from evoarena.drawing.colours import AMBER, BLUE, INK, MUTED
from evoarena.drawing.screen import pygame
from evoarena.drawing.words import shortened
from evoarena.harness import seeds
from evoarena.report.episodes import Cast, Stage, TaskStage
from evoarena.window import panels
from evoarena.window.controls import KEYS, Hands, controls_for
from evoarena.window.panels import LOWER_CARD, SCENE, UPPER_CARD, Button
from evoarena.window.window import Window

_KEY_REPEAT_MILLISECONDS = 250, 70


class PlayWindow(Window):
    """The user plays a level, and then the champion does."""

    def __init__(self, stage: Stage, champion_name: str, champion: Cast, seed: int) -> None:
        super().__init__(stage)
        self._controls, self._seed = controls_for(stage.source), seed
        self._champion_name, self._champion = champion_name, champion
        self.speed = (
            0.25 if stage.steps_per_second >= 50 else 1
        )  # such tasks run in real time, too fast for hands
        self._held: set[str] = set()
        self._tapped: set[str] = set()  # since the last step, so that a quick tap is not lost
        self._pointer: tuple[int, int] | None = None
        self._level = 0
        self._start()

    def _start(self) -> None:
        self.your_score: float | None = None
        self.champion_score: float | None = None
        self._waiting, self.paused, self.brain_title = True, False, "How to play"
        self.begin(None, self._episode_seed)

    def _next_level(self) -> None:
        self._level += 1
        self._start()

    @property
    def _episode_seed(self) -> int:
        return int(seeds.for_testing(self._level + 1, self._seed)[-1])

    def next_episode(self) -> None:
        if self.your_score is None:
            self.your_score, self.brain_title = self.stage.score, "The champion's brain"
            self.begin(self._champion, self._episode_seed)
            self.stage.play_out()
            self.champion_score = self.stage.score
            self.begin(self._champion, self._episode_seed)

    def heading(self) -> str:
        turn = "your turn" if self.your_score is None else shortened(self._champion_name, 60)
        return f"level {self._level + 1} · {turn}"

    def hint(self) -> str:
        if self.your_score is not None:
            return "The champion plays the same level."
        return "The game starts with your first move." if self._waiting else ""

    def buttons(self) -> list[Button]:
        pause, *others = super().buttons()
        return [
            pause._replace(key="p"),  # the space bar is a move
            *others,
            Button("return", "End your turn", self.next_episode),
            Button("r", "Try again", self._start),
            Button("n", "New level", self._next_level),
        ]

    def handle(self, event: Any) -> None:
        super().handle(event)
        key, moved = pygame.key.name(event.key) if hasattr(event, "key") else None, False
        if key in KEYS and event.type == pygame.KEYDOWN:
            self._held.add(key)
            self._tapped.add(key)
            moved = True
        elif key in KEYS:
            self._held.discard(key)
        elif event.type == pygame.MOUSEBUTTONDOWN and SCENE.holds(*self.on_page(event.pos)):
            self._pointer, moved = event.pos, True
        elif event.type == pygame.MOUSEMOTION and self._pointer:
            self._pointer = event.pos
        elif event.type == pygame.MOUSEBUTTONUP:
            self._pointer = None
        if moved and self.your_score is None and not (self.paused or self.episode_is_over):
            self._waiting = False
            if self._controls.takes_turns:
                pygame.key.set_repeat(*_KEY_REPEAT_MILLISECONDS)
                self._held.clear()
                self.step()

    def advance(self) -> None:
        if (
            self.your_score is not None
            or self.episode_is_over
            or not (self._waiting or self._controls.takes_turns)
        ):
            super().advance()

    def step(self) -> None:
        if self.your_score is not None:
            self.stage.step()
            return
        hands = Hands(self._held | self._tapped, self._pointer and complex(*self.in_world(self._pointer)))
        world = self.stage.worlds.blocks.lane(0) if isinstance(self.stage, TaskStage) else None
        self._tapped.clear()
        self.stage.step(self._controls.action(hands, world))

    def draw_more(self, page: Canvas) -> None:
        yours, theirs = self.your_score, self.champion_score
        rows = [("you", self.stage.score if yours is None else yours, AMBER), ("champion", theirs, BLUE)]
        cut = self.stage.last_step < self.stage.source.step_limit
        panels.draw_scores(page, f"The first {self.stage.last_step:,} steps" if cut else "This level", rows)
        if yours is None or theirs is None:
            for row, line in enumerate(self._controls.lines):
                page.text(UPPER_CARD.left + 16, UPPER_CARD.top + 56 + 26 * row, line, MUTED, 14, "left")
        else:
            verdict = "You win!" if yours > theirs else "A draw." if yours == theirs else "The champion wins."
            page.text(
                LOWER_CARD.left + LOWER_CARD.width / 2, LOWER_CARD.top + 142, verdict, INK, 22, bold=True
            )
