"""Any of evoarena's vector envs behind Stable-Baselines3's own vector interface."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv


class TaskVecEnv(VecEnv):
    """Gives what `make_vec_env` would, without a Python call for each env. All envs share their attributes."""

    def __init__(self, env_id: str, num_envs: int, **arguments: Any) -> None:
        self.envs = gym.make_vec(
            f"evoarena:{env_id}", num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **arguments
        )
        super().__init__(num_envs, self.envs.single_observation_space, self.envs.single_action_space)

    def reset(self) -> Any:
        """All envs take the first one's options."""
        observations, _ = self.envs.reset(seed=self._seeds, options=self._options[0])  # type: ignore[arg-type]
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        """Only the last step of an episode has anything in its info."""
        observations, rewards, terminated, truncated, batched = self.envs.step(self._actions)
        ended = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for index in np.flatnonzero(ended):
            infos[index] = {
                **{key: values[index] for key, values in batched["final_info"].items() if key[0] != "_"},
                "terminal_observation": batched["final_obs"][index],
                "TimeLimit.truncated": not terminated[index],
            }
        return observations, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.envs.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError("A task's arguments are fixed when it is made.")

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        raise NotImplementedError("There is no env object for each index.")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
