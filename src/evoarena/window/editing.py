"""Drawing and removing the walls of Dots-v0."""

import itertools
import shlex
from pathlib import Path
from typing import Any

import numpy as np

from evoarena.drawing import Canvas
from evoarena.drawing.colours import AMBER, RED
from evoarena.drawing.screen import pygame
from evoarena.envs.dots import Dots
from evoarena.envs.dots_levels import RANDOM, Walls, write_level
from evoarena.envs.dots_rules import BORDERS
from evoarena.errors import UserError
from evoarena.report.episodes import Stage, open_stage
from evoarena.window.panels import SCENE, Button
from evoarena.window.window import Window

_REACH = 0.012  # as a share of the world: a shorter drag is a click, and a click this near picks a wall


class EditingWindow(Window):
    """On Dots, a drag adds a wall and a click removes one. On other tasks this adds nothing."""

    def __init__(self, stage: Stage, level_folder: Path) -> None:
        super().__init__(stage)
        self._level_folder, self._is_dots = level_folder, isinstance(stage.source.task, Dots)
        self._message = "Drag to add a wall. Click a wall to remove it." * self._is_dots
        self._pressed_at: complex | None = None
        self._pointer: complex | None = None

    def level_changed(self, walls: Walls) -> None:
        """The stage is a new one by now, and needs an episode."""
        raise NotImplementedError

    def level_saved(self, message: str) -> None:
        print(message)

    def hint(self) -> str:
        return self._message

    def buttons(self) -> list[Button]:
        return super().buttons() + [Button("s", "Save level", self._save)] * self._is_dots

    @property
    def _task(self) -> Any:
        return self.stage.source.task

    @property
    def _reach(self) -> float:
        return _REACH * max(self._task.arguments.width, self._task.arguments.height)

    def _walls(self) -> Walls:
        """Editing a random level keeps the walls that are on show."""
        if self._task.arguments.level != RANDOM or self._scene is None:
            return list(self._task.level_walls)
        walls = self.stage.worlds.blocks.lane(0).walls.reshape(-1, 4).tolist()  # type: ignore[attr-defined]
        return [wall for wall in walls if wall not in walls[:BORDERS]]

    def handle(self, event: Any) -> None:
        super().handle(event)
        if not (self._is_dots and self._scene and hasattr(event, "pos")):
            return
        rules, on_scene = self._task.arguments, SCENE.holds(*self.on_page(event.pos))
        place = complex(*np.clip(self.in_world(event.pos), 0, (rules.width, rules.height)).round(1))
        self._pointer = place if on_scene or self._pressed_at is not None else None
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == 1 and on_scene:
            self._pressed_at = place
        elif event.type == pygame.MOUSEBUTTONUP and event.button == 1 and self._pressed_at is not None:
            start, self._pressed_at = self._pressed_at, None
            if abs(place - start) > self._reach:
                self._change_level([*self._walls(), [start.real, start.imag, place.real, place.imag]])
                self._pointer = None
            elif picked := self._wall_near(place):
                self._change_level([wall for wall in self._walls() if wall != picked])

    def _wall_near(self, place: complex) -> list[float] | None:
        nearest = min(self._walls(), key=lambda wall: _distance(place, wall), default=None)
        return nearest if nearest and _distance(place, nearest) <= self._reach else None

    def _change_level(self, walls: Walls) -> None:
        try:
            self.stage = open_stage(self.stage.source.with_args(level=walls))
        except UserError as error:
            self._message = str(error)
        else:
            self.level_changed(walls)

    def _save(self) -> None:
        paths = (self._level_folder / f"level-{number}.json" for number in itertools.count(1))
        path = next(path for path in paths if not path.exists())
        try:
            write_level(path, self._walls())
            self._message = f"Level saved. Use it with --env-arg {shlex.quote(f'level={path}')}"
        except UserError as error:
            self._message = str(error)
        self.level_saved(self._message)

    def draw_scene(self) -> Canvas:
        scene, start, end = super().draw_scene(), self._pressed_at, self._pointer
        if end is not None and start is not None and abs(end - start) > self._reach:
            scene.front.line([start.real, end.real], [start.imag, end.imag], AMBER, 3.5)
        elif end is not None and (wall := self._wall_near(end)):
            scene.front.line(wall[::2], wall[1::2], RED, 3.5)
        return scene


def _distance(place: complex, wall: list[float]) -> float:
    start, end = complex(*wall[:2]), complex(*wall[2:])
    along = min(1, max(0, ((place - start) / (end - start)).real)) if start != end else 0
    return abs(start + along * (end - start) - place)
