"""An env's spaces as an agent sees them: a flat row of numbers in, and a flat row out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from evoarena import limits
from evoarena.errors import UserError

SIMPLE = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


class Elements(NamedTuple):
    """Each element of a space, flattened: its bounds, and whether it is a choice among whole numbers."""

    low: np.ndarray
    high: np.ndarray
    is_choice: np.ndarray

    @property
    def choices(self) -> np.ndarray:
        """How many values each element can take, or 0 for a Box's."""
        return np.where(self.is_choice, self.high - self.low + 1, 0).astype(int)


@dataclass(frozen=True)
class Interface:
    observation_space: Any
    action_space: Any
    action_is_direction: bool = False
    independent_steps: bool = False

    @cached_property
    def inputs(self) -> int:
        try:
            size = spaces.flatdim(self.observation_space)
        except (ValueError, NotImplementedError):
            raise UserError(
                f"A network needs observations of a fixed size, not {self.observation_space}."
            ) from None
        limits.check("The number of inputs", size, limits.WEIGHTS)
        return size

    @cached_property
    def actions(self) -> Elements:
        if not all(isinstance(leaf, SIMPLE) for leaf in leaves(self.action_space)):
            raise UserError(
                f"Agents need actions made of Box, Discrete or MultiBinary, not {self.action_space}."
            )
        return elements(self.action_space)

    @cached_property
    def output_counts(self) -> tuple[int, ...]:
        """The numbers of network outputs that fit, the usual one first."""
        usual = int(self.output_widths().sum())
        return (usual, 1) if isinstance(self.action_space, spaces.Discrete) and usual == 2 else (usual,)

    def output_widths(self, outputs: int | None = None) -> np.ndarray:
        """Outputs per action element: one for each choice, but one for a number or a bit."""
        sizes = [
            (math.prod(leaf.shape), isinstance(leaf, spaces.MultiBinary))
            for leaf in leaves(self.action_space)
        ]
        is_bit = np.concatenate([np.full(size, binary) for size, binary in sizes])
        return np.where(self.actions.is_choice & ~is_bit & (outputs != 1), self.actions.choices, 1)

    def flatten(self, observations: Sequence[Any] | np.ndarray) -> np.ndarray:
        """Network inputs, a row for each observation."""
        if isinstance(self.observation_space, spaces.Box):
            return self.raw(observations)
        if isinstance(self.observation_space, spaces.Discrete):
            one_hot = self.raw(observations) == self.observation_space.start + np.arange(self.inputs)
            if not one_hot.any(axis=1).all():
                raise ValueError("out of range")
            return one_hot.astype(float)
        return np.array([spaces.flatten(self.observation_space, each) for each in observations], float)

    def raw(self, observations: Sequence[Any] | np.ndarray) -> np.ndarray:
        """The observations' own numbers, a row for each."""
        space = self.observation_space
        if not isinstance(space, SIMPLE):
            return np.array([np.concatenate(list(_numbers(space, each))) for each in observations], float)
        array = np.array(observations, float)
        if array.shape[1:] != space.shape:
            raise ValueError(f"its shape is {array.shape[1:]}")
        return array.reshape(len(array), -1)

    def unflatten(self, rows: np.ndarray) -> Any:
        """An action for each row of action elements, as an array or a list."""
        return _assemble(self.action_space, rows)


def leaves(space: Any) -> Iterator[Any]:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        for part in space.values() if isinstance(space, spaces.Dict) else space:
            yield from leaves(part)
    else:
        yield space


def elements(space: Any) -> Elements:
    parts = []
    for leaf in leaves(space):
        if isinstance(leaf, spaces.Box):
            low, high = leaf.low, leaf.high
        elif isinstance(leaf, spaces.MultiBinary):
            low, high = np.zeros(leaf.shape), np.ones(leaf.shape)
        else:
            low, high = (
                leaf.start,
                leaf.start + (leaf.n if isinstance(leaf, spaces.Discrete) else leaf.nvec) - 1,
            )
        is_choice = np.full(np.size(low), not isinstance(leaf, spaces.Box))
        parts.append((np.ravel(low).astype(float), np.ravel(high).astype(float), is_choice))
    if not parts:
        raise UserError(f"The space {space} is empty.")
    return Elements(*map(np.concatenate, zip(*parts, strict=True)))


def _numbers(space: Any, value: Any) -> Iterator[np.ndarray]:
    if isinstance(space, spaces.Dict):
        for key, part in space.items():
            yield from _numbers(part, value[key])
    elif isinstance(space, spaces.Tuple):
        for part, item in zip(space, value, strict=True):
            yield from _numbers(part, item)
    else:
        yield np.reshape(value, math.prod(space.shape))


def _assemble(space: Any, rows: np.ndarray) -> Any:
    if isinstance(space, spaces.Discrete):
        return rows[:, 0].astype(np.int64).tolist()
    if isinstance(space, SIMPLE):
        whole = rows if space.dtype is not None and space.dtype.kind == "f" else np.rint(rows)
        return whole.astype(space.dtype).reshape(len(rows), *(space.shape or ()))
    parts = list(space.values() if isinstance(space, spaces.Dict) else space)
    ends = np.cumsum([sum(math.prod(leaf.shape) for leaf in leaves(part)) for part in parts])
    by_action = zip(*map(_assemble, parts, np.split(rows, ends[:-1], axis=1)), strict=True)
    return [
        dict(zip(space, each, strict=True)) if isinstance(space, spaces.Dict) else each for each in by_action
    ]
