"""An episode that is played one step at a time, to be looked at."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evoarena.agents.agent import Agent
from evoarena.agents.players import CompiledPlayers, Players
from evoarena.drawing import Canvas
from evoarena.drawing.rendering import Scenes
from evoarena.drawing.sdl import quiet_start
from evoarena.envs.cat_mouse import OTHER_PLAYER
from evoarena.envs.worlds import Worlds
from evoarena.errors import UserError
from evoarena.harness.source import EnvSource, blamed_on, close_quietly
from evoarena.policy import Policy

_LONGEST_SHOWN_WHOLE = 1000
_SECONDS_OF_A_LONGER_ONE = 8


class Cast(NamedTuple):
    """Who plays. Each genome has its own copy of the level, and the first is the one in focus."""

    agent: Any
    genomes: Any
    rival: Policy | None = None  # the other side of a two-player task, in place of the env's own

    @classmethod
    def of(cls, policy: Any, rival: Policy | None = None) -> "Cast":
        return cls(policy.agent if isinstance(policy, Policy) else policy, policy.genomes, rival)

    @property
    def description(self) -> str:
        return self.agent.describe() if isinstance(self.agent, Agent) else f"{self.agent.name} play"


class Stage:
    """An env that plays any number of episodes in turn. Without a cast, `step` takes the action."""

    can_draw: bool
    steps_per_second: float
    observations: Any
    ended: np.ndarray
    returns: np.ndarray

    def __init__(self, source: EnvSource) -> None:
        self.source, self.steps = source, 0
        self._players: Players | None = None
        self._values: np.ndarray | None = None

    def require_drawing(self) -> None:
        if not self.can_draw:
            raise UserError(f"{self.source.name} cannot render pictures, so there is nothing to show.")

    @cached_property
    def last_step(self) -> int:
        """Only the start of a very long episode is shown."""
        limit = self.source.step_limit
        if limit <= _LONGEST_SHOWN_WHOLE or self.source.interface.independent_steps:
            return min(limit, _LONGEST_SHOWN_WHOLE)
        return min(_LONGEST_SHOWN_WHOLE, max(100, round(_SECONDS_OF_A_LONGER_ONE * self.steps_per_second)))

    @property
    def over(self) -> bool:
        return bool(self.ended.all()) or self.steps >= self.last_step

    @property
    def cut_short(self) -> bool:
        return not self.ended[0] and self.last_step <= self.steps < self.source.step_limit

    @property
    def score(self) -> float:
        return float(self.returns[0])

    def begin(self, cast: Cast | None, seed: int) -> None:
        self.observations = self._reset(cast, seed)
        count = len(self.observations)
        self.steps, self.ended, self.returns = 0, np.zeros(count, bool), np.zeros(count)
        self._players = cast.agent.players(cast.genomes, count) if cast else None
        for lane in range(count if self._players else 0):
            self._players.seat(lane, lane, seed)  # type: ignore[union-attr]
        self._values = None
        if isinstance(self._players, CompiledPlayers):
            blocks = self._players.blocks
            self._values = blocks.view("values" if blocks.values.get("values") else "precise_values")[0, :, 0]

    def step(self, action: Any = None) -> None:
        actions = self._players.act(self.observations) if self._players else [action]
        self.observations, rewards, ends = self._advance(actions)
        self.returns += np.where(self.ended, 0, rewards)
        self.steps, self.ended = self.steps + 1, self.ended | ends

    def play_out(self) -> None:
        while not self.over:
            self.step()

    def activity(self) -> np.ndarray | None:
        """The values in the first brain after its last step. Only compiled agents show them."""
        return None if self._values is None else self._values.astype(float)

    def draw(self, crowd: Sequence[str] | None = None) -> Canvas:
        """The first player's episode. `crowd` has a colour for each player, to show them all."""
        raise NotImplementedError

    def close(self) -> None:
        pass

    def _reset(self, cast: Cast | None, seed: int) -> Any:
        raise NotImplementedError

    def _advance(self, actions: Any) -> tuple[Any, Any, Any]:
        raise NotImplementedError


def open_stage(source: EnvSource, split: str = "test") -> Stage:
    return TaskStage(source, split) if source.task else _GymnasiumStage(source)


class TaskStage(Stage):
    def __init__(self, source: EnvSource, split: str) -> None:
        super().__init__(source)
        assert source.task is not None
        self._split, self.task = split, source.task.for_split(split)
        self.can_draw = bool(self.task.metadata["render_modes"])
        self.steps_per_second = self.task.metadata["render_fps"]

    def _reset(self, cast: Cast | None, seed: int) -> Any:
        count, task = len(cast.genomes) if cast else 1, self.task
        if cast and cast.rival:
            task = self.source.with_args(opponent=OTHER_PLAYER).task  # type: ignore[assignment]
            task.rival = cast.rival
        self.worlds = Worlds(task, count)
        self.worlds.begin(np.full(count, seed, np.uint64))
        self._state = [self.worlds.blocks.view(name) for name in ("narrow_rows", "wide_rows")]
        self._scenes = Scenes(self.worlds, lanes=1)
        self._scenes.note()
        return self.worlds.observations()

    def _advance(self, actions: Any) -> tuple[Any, Any, Any]:
        before = [rows.copy() for rows in self._state] if self.ended.any() else None
        observations, rewards, terminated, truncated, _ = self.worlds.step(actions, self.source.step_limit)
        if before:
            # Kernels step whole blocks, so those whose episode is over are put back where they stopped.
            stopped = np.resize(self.ended, (len(before[0]), 1, before[0].shape[2]))
            for rows, old in zip(self._state, before, strict=True):
                np.copyto(rows, old, where=stopped)
        self._scenes.note()
        return observations, rewards, terminated | truncated

    def draw(self, crowd: Sequence[str] | None = None) -> Canvas:
        canvas, read = self._scenes.draw(), self.worlds.blocks.read
        if crowd is not None:  # backwards, so that the first are on top
            self.task.draw_crowd(canvas, lambda name: read(name)[::-1], list(crowd[::-1]))
        return canvas


class _GymnasiumStage(Stage):
    """Someone else's env plays only the first genome, and is drawn by its own `render`."""

    def __init__(self, source: EnvSource) -> None:
        super().__init__(source)
        self._env = source.make()
        if self._env.render_mode != "rgb_array" and "rgb_array" in self._env.metadata.get("render_modes", ()):
            with suppress(UserError):  # a function that makes an env need not take a render mode
                plain, self._env = self._env, source.make(render_mode="rgb_array")
                close_quietly(plain)
        self.can_draw = self._env.render_mode == "rgb_array"
        self.steps_per_second = self._env.metadata.get("render_fps") or 30

    def _reset(self, cast: Cast | None, seed: int) -> Any:
        with blamed_on(self.source.name, "in reset"):
            return [self._env.reset(seed=seed)[0]]

    def _advance(self, actions: Any) -> tuple[Any, Any, Any]:
        with blamed_on(self.source.name, "in step"):
            observation, reward, terminated, truncated, _ = self._env.step(actions[0])
            return [observation], np.array(reward, float).ravel(), bool(terminated or truncated)

    def draw(self, crowd: Sequence[str] | None = None) -> Canvas:
        with blamed_on(self.source.name, "while rendering"), quiet_start():
            pixels = np.asarray(self._env.render(), np.uint8)[:, :, :3]
        down, across, _ = pixels.shape
        canvas = Canvas.page(across, down)
        canvas.image(0, 0, across, down, pixels)
        return canvas

    def close(self) -> None:
        close_quietly(self._env)
