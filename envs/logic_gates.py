"""And3-v0 and Xor-v0: truth tables as labelled rows."""

from itertools import product
from typing import ClassVar

import numpy as np
from gymnasium.spaces import Box

from evoarena.envs.labelled_rows import LabelledRows


class Gate(LabelledRows):
    """A gate's scripted policy is its truth table."""

    bits: ClassVar[int]
    outputs: ClassVar[list[str]]
    solved_by = "all_right"
    nothing_held_out = True

    def spaces(self) -> tuple[Box, Box]:
        return Box(0, 1, (self.bits,)), Box(0, 1, (len(self.outputs),))

    def labelled_rows(self) -> tuple[np.ndarray, np.ndarray]:
        inputs = np.array(list(product((0, 1), repeat=self.bits)), np.float32)
        return inputs, self.scripted(inputs, np.empty(0))

    def names(self) -> tuple[list[str], list[str]]:
        return list("abc"[: self.bits]), self.outputs


class And3(Gate):
    """Say whether all three bits are set."""

    bits = 3
    outputs: ClassVar = ["false", "true"]

    def scripted(self, observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """The truth table."""
        return np.eye(2, dtype=np.float32)[observations.all(axis=1).astype(int)]


class Xor(Gate):
    """Say whether exactly one of two bits is set."""

    bits = 2
    outputs: ClassVar = ["a xor b"]

    def scripted(self, observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """The truth table."""
        return abs(observations[:, :1] - observations[:, 1:])
