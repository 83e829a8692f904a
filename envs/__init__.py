"""Our tasks, and how to register one. Importing this loads none of them."""

from typing import Any

import gymnasium as gym

from evoarena import limits

TASK_IDS: list[str] = []


def register_task(env_id: str, entry_point: Any, *, max_episode_steps: int, **spec: Any) -> None:
    """Register a `Task` subclass, or its "module:Class" name, for `gym.make` and `gym.make_vec`."""
    vector_entry_point = f"evoarena.envs.vector:{env_id}"
    gym.register(
        env_id,
        entry_point,
        max_episode_steps=max_episode_steps,
        vector_entry_point=vector_entry_point,
        **spec,
    )
    TASK_IDS.append(env_id)


register_task("TargetGame-v0", "evoarena.envs.target_game:TargetGame", max_episode_steps=100)
register_task("Forager-v0", "evoarena.envs.forager:Forager", max_episode_steps=800)
register_task("Robby-v0", "evoarena.envs.forager:Robby", max_episode_steps=200)
register_task("Dots-v0", "evoarena.envs.dots:Dots", max_episode_steps=400)
register_task("CatMouse-v0", "evoarena.envs.cat_mouse:CatMouse", max_episode_steps=25)
register_task(
    "DoublePole-v0",
    "evoarena.envs.double_pole:DoublePole",
    max_episode_steps=100_000,
    reward_threshold=100_000,
)
# These end by themselves, so their time limit is never reached.
register_task("OneMax-v0", "evoarena.envs.one_max:OneMax", max_episode_steps=limits.EPISODE_STEPS)
register_task("And3-v0", "evoarena.envs.logic_gates:And3", max_episode_steps=limits.EPISODE_STEPS)
register_task("Xor-v0", "evoarena.envs.logic_gates:Xor", max_episode_steps=limits.EPISODE_STEPS)
register_task("Dataset-v0", "evoarena.envs.dataset:Dataset", max_episode_steps=limits.EPISODE_STEPS)
