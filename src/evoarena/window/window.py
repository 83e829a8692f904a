"""What every window is: a stage, a brain, a row of buttons, and the loop that shows them."""

from collections.abc import Sequence
from typing import Any

from evoarena.drawing import Canvas
from evoarena.drawing.canvas import Rect
from evoarena.drawing.colours import INK, MUTED
from evoarena.drawing.painter import Fit, Point
from evoarena.drawing.screen import Screen, pygame
from evoarena.drawing.words import score, shortened
from evoarena.report.brains import LiveBrain
from evoarena.report.episodes import Cast, Stage
from evoarena.window import panels
from evoarena.window.panels import BRAIN, SCENE, SIZE, UPPER_CARD, Button

FRAMES_PER_SECOND = 30
_CLOCK_RATE = 31  # sleeping overshoots, so this aims a little high
_SLOWEST, _FASTEST = 1 / 8, 16
_KEY_ALIASES = {"=": "+", "[+]": "+", "[-]": "-"}


class Window:
    """Time is counted in frames, so on a busy machine the animation slows down and skips nothing."""

    brain_title = "Brain"
    rest_frames = FRAMES_PER_SECOND  # between episodes

    def __init__(self, stage: Stage) -> None:
        self.stage, self.speed = stage, 1.0
        self.is_open, self.paused, self.shows_sensors = True, False, True
        self.brain: LiveBrain | None = None
        self._cast: Cast | None = None
        self._scene: Canvas | None = None
        self._steps_due, self._rested, self._begun = 0.0, 0, False

    # What a window defines

    def next_episode(self) -> None:
        """Called for each frame from the start, and from a short rest after an episode, until `begin` is."""
        raise NotImplementedError

    def heading(self) -> str:
        raise NotImplementedError

    def hint(self) -> str:
        return ""

    def draw_more(self, page: Canvas) -> None:
        raise NotImplementedError

    def crowd(self) -> Sequence[str] | None:
        return None

    def buttons(self) -> list[Button]:
        return [
            Button("space", "Pause", lambda: self.toggle("paused"), self.paused),
            Button("-", "Slower", lambda: self._scale_speed(0.5)),
            Button("+", "Faster", lambda: self._scale_speed(2)),
            Button("v", "Sensors", lambda: self.toggle("shows_sensors"), self.shows_sensors),
        ]

    def handle(self, event: Any) -> None:
        key = pygame.key.name(event.key) if event.type == pygame.KEYDOWN else None
        if event.type == pygame.QUIT or key in ("escape", "q"):
            self.is_open = False
        typed = {_KEY_ALIASES.get(key, key), getattr(event, "unicode", None)} if key else set()
        click = (
            self.on_page(event.pos) if event.type == pygame.MOUSEBUTTONDOWN and event.button == 1 else None
        )
        buttons = self.buttons() if typed or click else []
        for button, place in zip(buttons, panels.button_places(buttons), strict=True):
            if button.key in typed or (click and place.holds(*click)):
                button.press()

    # What it gets

    def run(self) -> None:
        with Screen(f"evoarena: {self.stage.source.name}", SIZE) as self.screen:
            while self.is_open:
                self.frame()

    def frame(self) -> None:
        for event in self.screen.events():
            self.handle(event)
        if not self.paused:
            self.advance()
        self.screen.show(self._page(), _CLOCK_RATE)

    def begin(self, cast: Cast | None, seed: int) -> None:
        if cast is not self._cast:
            self.brain = cast and LiveBrain(cast.agent, cast.genomes, self.stage.source.task, BRAIN)
        self.stage.begin(cast, seed)
        self._cast, self._steps_due, self._rested, self._begun = cast, 0, 0, True

    @property
    def episode_is_over(self) -> bool:
        return self.stage.over

    def advance(self) -> None:
        if not self._begun or self.episode_is_over:
            self._rested += 1
            if not self._begun or self._rested > self.rest_frames:
                self.next_episode()
            return
        self._steps_due += self.speed * self.stage.steps_per_second / FRAMES_PER_SECOND
        while self._steps_due >= 1 and not self.episode_is_over:
            self._steps_due -= 1
            self.step()

    def step(self) -> None:
        self.stage.step()

    def toggle(self, name: str) -> None:
        setattr(self, name, not getattr(self, name))

    def _scale_speed(self, factor: float) -> None:
        self.speed = min(_FASTEST, max(_SLOWEST, factor * self.speed))

    def on_page(self, pixel: Point) -> Point:
        return Fit(Canvas.page(*SIZE), self.screen.place).inwards(*pixel)

    def in_world(self, pixel: Point) -> Point:
        return Fit(self._scene or Canvas(), SCENE).inwards(*self.on_page(pixel))

    def draw_scene(self) -> Canvas:
        scene = self.stage.draw(self.crowd())
        if not self.shows_sensors:
            scene.sensors.shapes.clear()
        return scene

    def _page(self) -> Canvas:
        page, stage = Canvas.page(*SIZE), self.stage
        if self._begun and stage.can_draw:
            self._scene = self.draw_scene()
            page.inset(self._scene, SCENE)
        else:
            _say_in(
                page,
                SCENE,
                "Waiting for the first generation" if stage.can_draw else "This env cannot render",
            )
        page.text(24, 24, shortened(stage.source.name, 50), INK, 21, "left", bold=True)
        page.text(24, 49, self.heading(), MUTED, 14, "left")
        figures = {"speed": f"{self.speed:g}\N{MULTIPLICATION SIGN}"}
        figures |= {"step": f"{stage.steps:,}", "score": score(stage.score)} if self._begun else {}
        for x, (label, value) in zip((980, 1070, 1178), figures.items(), strict=False):
            page.text(x, 24, value, INK, 19, "right", bold=True)
            page.text(x, 49, label, MUTED, 13, "right")
        panels.card(page, UPPER_CARD, self.brain_title)
        if self.brain:
            page.inset(self.brain.draw(stage.activity()), BRAIN)
        self.draw_more(page)
        page.text(24, panels.HINT_LINE, shortened(self.hint(), 150), MUTED, 14, "left")
        panels.draw_buttons(page, self.buttons())
        return page


def _say_in(page: Canvas, place: Rect, text: str) -> None:
    page.text(place.left + place.width / 2, place.top + place.height / 2, text, MUTED, 16)
