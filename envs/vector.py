"""The native vector env of every task: `gym.make_vec` without a Python loop over the envs."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import load_env_creator
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from evoarena import limits
from evoarena.drawing.rendering import Renderer
from evoarena.envs.task import Task
from evoarena.envs.worlds import Worlds
from evoarena.errors import UserError, unknown


class TaskVectorEnv(VectorEnv):
    """Equal to `SyncVectorEnv` of the single env, seed for seed, in each autoreset mode."""

    _renderer: Renderer | None = None  # older Gymnasiums close even an env whose constructor raised

    def __init__(
        self,
        task_class: type[Task],
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **arguments: Any,
    ) -> None:
        self.task = task_class(**arguments)
        self.num_envs = limits.checked_count("num_envs", num_envs, limits.VECTOR_ENVS)
        unlimited = max_episode_steps in (None, -1)
        self._step_limit = (
            2**62 if unlimited else limits.checked_count("max_episode_steps", max_episode_steps)
        )
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = {**self.task.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = self.task.render_mode
        self.single_observation_space = self.task.observation_space
        self.single_action_space = self.task.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.worlds = Worlds(self.task, self.num_envs)
        self._renderer = Renderer(self.worlds) if self.render_mode else None
        self._started = False
        self._everywhere = np.ones(self.num_envs, bool)
        self._ended = ~self._everywhere

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        options = dict(options or {})
        chosen = np.asarray(options.pop("reset_mask", self._everywhere))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise UserError(
                f"reset_mask must be {self.num_envs} booleans, not {chosen.dtype} {chosen.shape}."
            )
        if not (self._started or chosen.all()):
            raise gym.error.ResetNeeded("Reset all envs once before using reset_mask.")
        seeds, seeded = self._seeds(seed)
        self.worlds.begin(seeds, chosen=chosen.copy(), seeded=seeded, options=options)
        self._started, self._ended = True, self._ended & ~chosen
        if self._renderer:
            self._renderer.note()
        return self.worlds.observations(), self._infos(self.worlds.measures(), chosen)

    def _seeds(self, seed: Any) -> tuple[np.ndarray, np.ndarray]:
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            return np.arange(self.num_envs, dtype=np.uint64) + np.uint64(int(seed) % 2**64), self._everywhere
        listed = [None] * self.num_envs if seed is None else list(seed) if np.iterable(seed) else []
        if len(listed) != self.num_envs or not all(
            each is None or (isinstance(each, int | np.integer) and each >= 0) for each in listed
        ):
            raise UserError(f"seed must be a whole number from 0, or a list of {self.num_envs} of them.")
        given = np.array([each is not None for each in listed])
        seeds = self.np_random.integers(2**63, size=self.num_envs, dtype=np.uint64)
        seeds[given] = [int(each) % 2**64 for each in listed if each is not None]
        return seeds, given if self._started else self._everywhere

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        mode = self.autoreset_mode
        if not self._started or (mode is AutoresetMode.DISABLED and self._ended.any()):
            raise gym.error.ResetNeeded("Reset each env before its first step, and after its episode ends.")
        restart = self._ended if mode is AutoresetMode.NEXT_STEP else None
        observations, rewards, terminated, truncated, measures = self.worlds.step(
            actions, self._step_limit, restart
        )
        ended = self._ended = terminated | truncated
        if mode is not AutoresetMode.SAME_STEP or not ended.any():
            if self._renderer:
                self._renderer.note()
            return observations, rewards, terminated, truncated, self._infos(measures, self._everywhere)
        last_seen = np.full(self.num_envs, None, object)
        for index in np.flatnonzero(ended):
            last_seen[index] = observations[index]
        final = {"final_obs": last_seen, "final_info": self._infos(measures, ended)}
        self.worlds.begin(chosen=ended)
        if self._renderer:
            self._renderer.note()
        infos = self._infos(self.worlds.measures(), self._everywhere) | final
        infos |= {f"_{key}": ended.copy() for key in final}
        return self.worlds.observations(), rewards, terminated, truncated, infos

    def render(self) -> Any:
        """A frame for each env. In a window, only the first env is shown."""
        if self._renderer is None:
            return self.task.render()
        if not self._started:
            raise gym.error.ResetNeeded("Call reset before render.")
        if self.render_mode == "human":
            return self._renderer.render()
        return tuple(map(self._renderer.render, range(self.num_envs)))

    def close_extras(self, **_: Any) -> None:
        if self._renderer:
            self._renderer.close()

    def _infos(self, measures: np.ndarray, present: np.ndarray) -> dict[str, Any]:
        infos = {}
        for row, (name, measure) in enumerate(self.task.measures.items()):
            values = measures[row] if present is self._everywhere else measures[row] * present
            infos[name], infos[f"_{name}"] = values.astype(measure.kind), present.copy()
        return infos


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        raise unknown("autoreset mode", mode, [known.value for known in AutoresetMode]) from None


def __getattr__(env_id: str) -> Callable[..., TaskVectorEnv]:
    """Makes "evoarena.envs.vector:ID" an entry point: Gymnasium tells a vector env nothing of its id."""
    if env_id not in gym.registry:
        raise AttributeError(env_id)
    entry_point: Any = gym.registry[env_id].entry_point
    task_class: Any = entry_point if callable(entry_point) else load_env_creator(entry_point)
    return partial(TaskVectorEnv, task_class)
