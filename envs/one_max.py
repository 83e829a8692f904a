"""OneMax-v0: the smallest hill to climb."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from pydantic import Field

from evoarena import limits
from evoarena.drawing import Canvas, colours
from evoarena.envs.task import Past, Task
from evoarena.envs.world import Rules, World
from evoarena.kernels import clamp, convert, kernel
from evoarena.options import Options

_MOST_BARS = 128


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
    """One step, which pays the mean of the action.

    Actions: Eight numbers. For the `vector` agent they are the genome itself.

    Observations: Always 0.

    Rewards: The mean of the action, after clipping. The best return is 1.

    End: It terminates after one step.

    Origin: The task, with its eight genes, is from the part "A simple hill climber" of a blog post on hill
    climbers and neural networks.
    """

    kernels = Rules(World, reset=nothing, step=step, observe=nothing)
    nothing_held_out = True
    render_fps = 2

    class Arguments(Options):
        genes: int = Field(8, ge=1, le=limits.WEIGHTS, description="Numbers in the action")

    def spaces(self) -> tuple[Box, Box]:
        return Box(0, 1, (1,)), Box(0, 1, (self.arguments.genes,))

    def scripted(self, observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """All ones."""
        return np.ones((len(observations), self.arguments.genes))

    def names(self) -> tuple[list[str], list[str]]:
        return ["zero"], [f"gene {gene + 1}" for gene in range(self.arguments.genes)]

    def draw(self, canvas: Canvas, world: Any, past: Past) -> None:
        """A bar for each gene, which is full at 1."""
        genes = world.action[:_MOST_BARS].clip(0, 1).tolist()
        width = 1.8 / len(genes)
        canvas.field(-0.05, 1.85, -0.08, 1.08, margin=0.01)
        for index, gene in enumerate(genes):
            for height, colour in (1, colours.RULE), (gene, colours.BLUE):
                canvas.box((index + 0.15) * width, 0, 0.7 * width, height, colour, rounding=15 * width)

    def draw_crowd(self, canvas: Canvas, read: Callable[[str], np.ndarray], fills: list[str]) -> None:
        genes = read("action")[:, :_MOST_BARS].clip(0, 1).T
        spots = np.linspace(0.2, 0.8, len(fills))
        for index, values in enumerate(genes):
            canvas.circle((index + spots) * 1.8 / len(genes), values, 0.008, fills)
