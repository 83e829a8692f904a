"""Agents playing any number of episodes side by side, stepped from Python."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from evoarena.agents.brain import open_brain, seat, sense, think
from evoarena.errors import UserError
from evoarena.kernels import LANES, lane_of
from evoarena.kernels.blocks import Blocks, block_size
from evoarena.kernels.compiling import compiled

if TYPE_CHECKING:
    from evoarena.agents.agent import Agent

KEEP = -1


class Players:
    """One player per lane."""

    def seat(self, lane: int, genome: int, seed: int = 0) -> None:
        """Start an episode in a lane. Only a policy that draws random numbers needs the episode's seed."""
        raise NotImplementedError

    def reset(self, chosen: np.ndarray) -> None:
        """Start an episode for the first genome wherever `chosen` holds."""
        for lane in np.flatnonzero(chosen).tolist():
            self.seat(lane, 0)

    def act(self, observations: Sequence[Any] | np.ndarray) -> Any:
        """An action for each lane's observation, as an array or a list."""
        raise NotImplementedError


@compiled
def _act(header: int, address: int, newcomers: np.ndarray, inputs: np.ndarray, actions: np.ndarray) -> bool:
    """Returns whether all inputs were numbers."""
    all_numbers = True
    for first in range(0, len(inputs), LANES):
        brain = open_brain(header, address + first // LANES * block_size(open_brain(header, address)))
        last = min(first + LANES, len(inputs))
        for index in range(first, last):
            lane = lane_of(brain, index - first)
            if newcomers[index] != KEEP:
                seat(lane, newcomers[index])
                lane.live, newcomers[index] = True, KEEP
            for column in range(inputs.shape[1]):
                sense(lane, column, inputs[index, column])
                all_numbers &= not np.isnan(inputs[index, column])
        think(brain)
        for index in range(first, last):
            for element in range(actions.shape[1]):
                actions[index, element] = lane_of(brain, index - first).actions[element]
    return all_numbers


class CompiledPlayers(Players):
    def __init__(self, agent: Agent, blocks: Blocks) -> None:
        self.agent, self.blocks = agent, blocks
        self._newcomers = np.zeros(blocks.lanes, np.int64)
        self._actions = np.empty((blocks.lanes, blocks.values["actions"]))
        self._room = blocks.values.get("values") or blocks.values["precise_values"]

    def seat(self, lane: int, genome: int, seed: int = 0) -> None:
        self._newcomers[lane] = genome

    def reset(self, chosen: np.ndarray) -> None:
        self._newcomers[chosen] = 0

    def act(self, observations: Sequence[Any] | np.ndarray) -> Any:
        agent, blocks = self.agent, self.blocks
        try:
            inputs = np.ascontiguousarray(agent.encode(observations))
            if len(inputs) != blocks.lanes or inputs.shape[1] > self._room:
                raise ValueError(f"there are {len(inputs)} of {inputs.shape[1]} numbers each")
        except (ValueError, TypeError, KeyError, IndexError) as error:
            space = agent.interface.observation_space
            cause = f"it has no key {error}" if isinstance(error, KeyError) else error
            raise UserError(f"An observation does not fit the agent's space {space}: {cause}.") from None
        if not _act.dispatcher(blocks.header_address, blocks.address, self._newcomers, inputs, self._actions):
            raise UserError("An observation holds NaN.")
        return agent.interface.unflatten(self._actions)
