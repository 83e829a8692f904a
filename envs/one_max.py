"""OneMax-v0: the smallest hill to climb."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from pydantic import Field

from evoarena import limits
from evoarena.envs.task import Task
from evoarena.envs.world import Rules, World
from evoarena.kernels import clamp, convert, kernel
from evoarena.options import Options


@kernel
def nothing(world: Any) -> None:
    pass


@kernel
def step(world: Any) -> None:
    total = 0.0
    for gene in range(len(world.action)):
        total += convert(clamp(world.action[gene], 0, 1), np.float64)
    world.reward, world.terminated = total / len(world.action), True


class OneMax(Task):
    """One step, which pays the mean of the action."""

    kernels = Rules(World, reset=nothing, step=step, observe=nothing)
    nothing_held_out = True

    class Arguments(Options):
        genes: int = Field(8, ge=1, le=limits.WEIGHTS, description="Numbers in the action")

    def spaces(self) -> tuple[Box, Box]:
        return Box(0, 1, (1,)), Box(0, 1, (self.arguments.genes,))

    def scripted(self, observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """All ones."""
        return np.ones((len(observations), self.arguments.genes))

    def names(self) -> tuple[list[str], list[str]]:
        return ["zero"], [f"gene {gene + 1}" for gene in range(self.arguments.genes)]
