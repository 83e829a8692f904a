"""Players that are not evolved: random play, a task's script, and other people's models."""

import copy
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from evoarena.agents.players import Players
from evoarena.envs.task import SCRIPT_MEMORY, Task
from evoarena.errors import UserError
from evoarena.harness.source import EnvSource

NAMES = ("random", "scripted")


class Reference:
    """Stands in for both a policy and its agent. `make_players(lanes)` gives its players."""

    genomes = (None,)

    def __init__(self, name: str, make_players: Callable[[int], Players], side_by_side: bool = True) -> None:
        self.name, self.plays_side_by_side, self._make_players = name, side_by_side, make_players
        self._player = make_players(1)

    def players(self, _: Any, lanes: int) -> Players:
        return self._make_players(lanes)

    def can_compile(self, _: Any) -> bool:
        return False

    def reset(self) -> None:
        self._player.reset(np.ones(1, bool))

    def act(self, observation: Any) -> Any:
        return self._player.act([observation])[0]

    def act_on_rows(self, observations: np.ndarray) -> np.ndarray:
        self.reset()
        return np.array([self.act(observation) for observation in observations])


def reference(name: str, source: EnvSource) -> Reference:
    if name == "random":
        return Reference(name, lambda lanes: _RandomPlayers(source.interface.action_space, lanes))
    task = source.task
    if task is None or not task.has_script:
        raise UserError(f"{source.name} has no scripted policy.")
    return Reference(name, lambda lanes: _ScriptedPlayers(task, lanes))


def available(source: EnvSource) -> tuple[str, ...]:
    task = source.task
    return tuple(compress(NAMES, (task.compares_with_random, task.has_script))) if task else NAMES[:1]


def outsider(model: Any) -> Reference:
    """Anything with `act` and perhaps `reset`, a Stable-Baselines3 model, or a function of the observation."""
    if not (hasattr(model, "act") or hasattr(model, "predict") or callable(model)):
        raise UserError(
            f"A policy needs an act or predict method, or must be a function; {model!r} is neither."
        )
    if any(base.__module__.startswith("stable_baselines3.") for base in type(model).__mro__):
        return Reference(type(model).__name__, lambda lanes: _PredictingPlayers(model, lanes))
    return Reference(type(model).__name__, lambda _: _OutsidePlayer(model), side_by_side=False)


class _ScriptedPlayers(Players):
    def __init__(self, task: Task, lanes: int) -> None:
        self._task, self._memory = task, np.zeros((lanes, SCRIPT_MEMORY))

    def seat(self, lane: int, genome: int, seed: int = 0) -> None:
        self._memory[lane] = 0

    def act(self, observations: Sequence[Any] | np.ndarray) -> Any:
        return self._task.scripted(np.asarray(observations), self._memory).astype(
            self._task.action_space.dtype
        )


class _RandomPlayers(Players):
    """An episode's actions follow from its seed alone, and are drawn ahead in bulk where the space allows."""

    _AHEAD = 128

    def __init__(self, space: Any, lanes: int) -> None:
        self._space = copy.deepcopy(space)
        self._generators = [np.random.default_rng([lane, 1]) for lane in range(lanes)]
        self._in_bulk = isinstance(space, Discrete) or (
            isinstance(space, Box) and space.is_bounded() and np.dtype(space.dtype).kind == "f"
        )
        self._ahead = (
            np.empty((lanes, self._AHEAD, *space.shape), space.dtype) if self._in_bulk else np.empty(0)
        )
        self._used = np.full(lanes, self._AHEAD)

    def seat(self, lane: int, genome: int, seed: int = 0) -> None:
        self._generators[lane], self._used[lane] = np.random.default_rng([seed, 1]), self._AHEAD

    def reset(self, chosen: np.ndarray) -> None:
        pass  # without a seed, the streams just go on

    def act(self, observations: Sequence[Any] | np.ndarray) -> Any:
        space = self._space
        if not self._in_bulk:
            return [self._sample(generator) for generator in self._generators]
        for lane in np.flatnonzero(self._used == self._AHEAD).tolist():
            generator, self._used[lane] = self._generators[lane], 0
            if isinstance(space, Discrete):
                self._ahead[lane] = space.start + generator.integers(space.n, size=self._AHEAD)
            else:
                self._ahead[lane] = space.low + (space.high - space.low) * generator.random(
                    self._ahead.shape[1:]
                )
        self._used += 1
        return self._ahead[np.arange(len(self._used)), self._used - 1]

    def _sample(self, generator: np.random.Generator) -> Any:
        self._space.seed(int(generator.integers(2**31)))
        return self._space.sample()


class _PredictingPlayers(Players):
    """A Stable-Baselines3 model, whose `predict` takes all lanes at once and keeps their memories apart."""

    def __init__(self, model: Any, lanes: int) -> None:
        self._model, self._state, self._starting = model, None, np.ones(lanes, bool)

    def seat(self, lane: int, genome: int, seed: int = 0) -> None:
        self._starting[lane] = True

    def act(self, observations: Sequence[Any] | np.ndarray) -> Any:
        if isinstance(first := observations[0], dict):
            batch: Any = {key: np.array([each[key] for each in observations]) for key in first}
        else:
            batch = np.asarray(observations)
        starting, self._starting = self._starting, np.zeros_like(self._starting)
        try:
            actions, self._state = self._model.predict(batch, self._state, starting, deterministic=True)
        except ValueError as error:
            raise UserError(
                f"The {type(self._model).__name__} model cannot play this env. {error}"
            ) from error
        return actions


class _OutsidePlayer(Players):
    def __init__(self, model: Any) -> None:
        self._model, self._state, self._starting = model, None, True

    def seat(self, lane: int, genome: int, seed: int = 0) -> None:
        self._state, self._starting = None, True
        if hasattr(self._model, "act") and hasattr(self._model, "reset"):
            self._model.reset()

    def act(self, observations: Sequence[Any] | np.ndarray) -> Any:
        model, observation = self._model, observations[0]
        if hasattr(model, "act") or not hasattr(model, "predict"):
            return [getattr(model, "act", model)(observation)]
        starting, self._starting = np.array([self._starting]), False
        action, self._state = model.predict(observation, self._state, starting, deterministic=True)
        return [action[()] if isinstance(action, np.ndarray) else action]
