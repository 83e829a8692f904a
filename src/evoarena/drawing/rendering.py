"""A task's episodes as canvases, and Gymnasium's render modes on top of them."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from evoarena.drawing.canvas import Canvas
from evoarena.kernels import LANES

if TYPE_CHECKING:
    from evoarena.envs.worlds import Worlds

RENDER_MODES = ("human", "rgb_array")
_LONGEST_PAST = 1024
_MOST_LANE_STEPS = 2**24
_WINDOW_SIDE = 640


class Scenes:
    """Remembers the traced fields of the first `lanes` episodes. Call `note` after each reset and step."""

    def __init__(self, worlds: Worlds, lanes: int | None = None) -> None:
        self._worlds, self._lanes = worlds, np.arange(lanes or worlds.count)
        self._length = max(2, min(_LONGEST_PAST, _MOST_LANE_STEPS // len(self._lanes)))
        blocks, lanes_in_block = np.divmod(self._lanes, LANES)
        self._at = blocks, ..., lanes_in_block
        self._rings = {
            name: np.zeros((self._length, *(now := self._read(name)).shape), now.dtype)
            for name in worlds.task.traced
        }

    @cached_property
    def _views(self) -> dict[str, np.ndarray]:
        """Looked up once, since `note` comes with every step."""
        return {name: self._worlds.blocks.view(name) for name in ("steps", *self._worlds.task.traced)}

    def _read(self, name: str) -> np.ndarray:
        return self._views[name][self._at]

    def note(self) -> None:
        if self._rings:
            slots = self._read("steps") % self._length
            for name, ring in self._rings.items():
                ring[slots, self._lanes] = self._read(name)

    def draw(self, lane: int = 0) -> Canvas:
        canvas, world = Canvas(), self._worlds.blocks.lane(lane)
        slots = np.arange(max(0, world.steps + 1 - self._length), world.steps + 1) % self._length
        self._worlds.task.draw(canvas, world, {name: ring[slots, lane] for name, ring in self._rings.items()})
        return canvas


class Renderer(Scenes):
    """What an env with a `render_mode` has. A window opens at the first frame, and shows the first episode."""

    _screen: Any = None

    def note(self) -> None:
        super().note()
        if self._worlds.task.render_mode == "human":
            self.render()

    def render(self, lane: int = 0) -> np.ndarray | None:
        task, canvas = self._worlds.task, self.draw(lane)
        if task.render_mode == "rgb_array":
            from evoarena.drawing.raster import picture

            return np.array(picture(canvas))
        from evoarena.drawing.screen import Screen

        self._screen = self._screen or Screen(type(task).__name__, canvas.size(_WINDOW_SIDE))
        self._screen.events()
        self._screen.show(canvas, task.metadata["render_fps"])
        return None

    def close(self) -> None:
        if self._screen:
            self._screen.close()
            self._screen = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_views", "_screen")}
