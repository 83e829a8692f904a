"""The PettingZoo face of CatMouse-v0."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from pettingzoo import ParallelEnv

from evoarena import limits
from evoarena.envs.cat_mouse import OTHER_PLAYER, ROLES, CatMouse
from evoarena.errors import UserError
from evoarena.options import checked_array


class ParallelCatMouse(ParallelEnv):
    metadata = {**CatMouse.metadata, "name": "cat_mouse_v0", "is_parallelizable": True}  # noqa: RUF012

    def __init__(
        self, max_cycles: int | None = None, render_mode: str | None = None, **arguments: Any
    ) -> None:
        if chosen := {"role", "opponent"} & arguments.keys():
            raise UserError(f"In PettingZoo you play both sides, so there is no argument {chosen.pop()!r}.")
        self._task = CatMouse(render_mode, role="cat", opponent=OTHER_PLAYER, **arguments)
        ticks = gym.spec("CatMouse-v0").max_episode_steps if max_cycles is None else max_cycles
        self.max_cycles = limits.checked_count("max_cycles", ticks)
        self.render_mode = render_mode
        self.possible_agents = list(ROLES)
        self.agents: list[str] = []
        spaces = {role: self._task.spaces() for role in ROLES}
        self.observation_spaces = {role: spaces[role][0] for role in ROLES}
        self.action_spaces = {role: spaces[role][1] for role in ROLES}
        self.state_space = self._task.observation_space

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> tuple[Any, Any]:
        # PettingZoo's contract lets callers pass options that mean nothing here.
        places = {role: place for role, place in (options or {}).items() if role in ROLES}
        observation, info = self._task.reset(seed=seed, options=places)
        self.agents, self._distance = list(ROLES), 0.0
        return _for_both(observation), _for_both(info)

    def step(self, actions: Mapping[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        if not self.agents:
            raise gym.error.ResetNeeded("Call reset before step, and after the episode ends.")
        cat, mouse = (checked_array(actions.get(role), f"The {role}'s action", (2,)) for role in ROLES)
        self._task.world.rival_action = mouse.clip(-1, 1)
        observation, reward, _, _, info = self._task.step(cat)
        rewards = {"cat": reward, "mouse": info["distance"] - self._distance}
        self._distance = info["distance"]
        over = self._task.world.steps >= self.max_cycles
        self.agents = [] if over else self.agents
        ends = dict.fromkeys(ROLES, False), dict.fromkeys(ROLES, over)
        return _for_both(observation), rewards, *ends, _for_both(info)

    def state(self) -> np.ndarray:
        return self._task.worlds.observations()[0]

    def render(self) -> Any:
        return self._task.render()

    def close(self) -> None:
        self._task.close()


def _for_both(value: Any) -> dict[str, Any]:
    return {role: value.copy() for role in ROLES}
