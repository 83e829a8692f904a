"""A genome that can act: what `evoarena.load` returns."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate

from evoarena.agents.agent import Agent, Genomes
from evoarena.agents.interface import elements, leaves
from evoarena.agents.players import Players
from evoarena.errors import UserError

_ROWS_AT_ONCE = 64


class Policy:
    """`genomes` is a batch of one. `about` is what its file says beside it, such as `env` and `env_args`."""

    def __init__(self, agent: Agent, genomes: Genomes, about: Mapping[str, Any] | None = None) -> None:
        self.agent, self.genomes, self.about = agent, genomes, dict(about or {})
        self.observation_space = agent.interface.observation_space
        self.action_space = agent.interface.action_space

    def reset(self) -> None:
        """Clear the memory. Call it once per episode."""
        self._player.seat(0, 0)

    def act(self, observation: Any) -> Any:
        """An action inside the env's action space."""
        return self._player.act((observation,))[0]

    def act_on_rows(self, observations: np.ndarray) -> np.ndarray:
        """An action for each of any number of unrelated observations, in little memory."""
        players, everyone, actions = self.players(_ROWS_AT_ONCE), np.ones(_ROWS_AT_ONCE, bool), []
        for first in range(0, len(observations), _ROWS_AT_ONCE):
            players.reset(everyone)
            actions.append(
                players.act(observations.take(range(first, first + _ROWS_AT_ONCE), 0, mode="clip"))
            )
        return np.concatenate(actions)[: len(observations)]

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Any, Any]:
        """Stable-Baselines3's interface: actions and memory, for one observation or for a batch of them."""
        first_space, first = self.observation_space, observation
        while not hasattr(first_space, "shape") or first_space.shape is None:
            key = next(iter(first_space.keys())) if hasattr(first_space, "keys") else 0
            first_space, first = first_space[key], first[key]
        is_batch = np.ndim(first) > len(first_space.shape)
        count = len(first) if is_batch else 1
        players = self.players(count) if state is None else state
        if episode_start is not None:
            players.reset(np.atleast_1d(episode_start).astype(bool))
        if not is_batch:
            return players.act((observation,))[0], players
        if self.observation_space.shape is None:
            observation = list(iterate(batch_space(self.observation_space, count), observation))
        actions = list(players.act(observation))
        batch: Any = create_empty_array(self.action_space, count)
        return concatenate(self.action_space, actions, batch), players

    def players(self, count: int) -> Players:
        """This policy in `count` episodes side by side, each with its own memory."""
        return self.agent.players(self.genomes, count)

    @cached_property
    def _player(self) -> Players:
        return self.players(1)

    def check_fits(self, observation_space: Any, action_space: Any) -> None:
        """Observations may have other bounds, except for a table. Actions may not."""
        exact = self.agent.name == "table"
        for kind, own, other, bounds_matter in (
            ("observations", self.observation_space, observation_space, exact),
            ("actions", self.action_space, action_space, True),
        ):
            if own != other and _outline(own, bounds_matter) != _outline(other, bounds_matter):
                raise UserError(
                    f"This champion does not fit the env: its {kind} are {own}, and the env's {other}."
                )

    def save(self, path: str | Path) -> None:
        """Write a champion file, which `evoarena.load` reads."""
        from evoarena.runs.champions import write_champion

        write_champion(Path(path), self)

    def __str__(self) -> str:
        stored = self.agent.genome_to_json(self.genomes) if self.agent.name == "table" else None
        return stored if isinstance(stored, str) else repr(self)

    def __repr__(self) -> str:
        return f"<Policy: {self.agent.describe()} for {self.about.get('env') or self.observation_space}>"


def _outline(space: Any, with_bounds: bool) -> list[Any]:
    outline: list[Any] = [list(space.keys()) if hasattr(space, "keys") else type(space)]
    for leaf in leaves(space):
        if leaf.shape is None:
            outline.append(leaf)
            continue
        low, high, is_choice = elements(leaf)
        outline += [
            type(leaf),
            leaf.shape,
            leaf.dtype if with_bounds else None,
            *((low.tolist(), high.tolist()) if with_bounds or is_choice.any() else ()),
        ]
    return outline
