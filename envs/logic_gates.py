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
    """Say whether all three bits are set.

    Actions: A number for false and one for true. The larger is the answer.

    Observations: One row of the truth table in each step, in shuffled order.

    Rewards: 1 minus the mean squared error between the action and the row's targets, (1, 0) or (0, 1). The
    best return is 8.

    End: It terminates after the 8 rows. It is solved when all are answered rightly.

    Origin: The truth table and its two outputs are from the blog post "wtf are neural nets" by
    garethnelsonuk. Playing it as an episode, and the reward, are ours.
    """

    bits = 3
    independent_steps = True
    outputs: ClassVar = ["false", "true"]

    def scripted(self, observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """The truth table."""
        return np.eye(2, dtype=np.float32)[observations.all(axis=1).astype(int)]


class Xor(Gate):
    """Say whether exactly one of two bits is set.

    Actions: One number, where 0 is false and 1 is true.

    Observations: One row of the truth table in each step, in shuffled order.

    Rewards: 1 minus the squared error of the action. The best return is 4, as in neat-python's own example.

    End: It terminates after the 4 rows. It is solved when all four answers are on the right side of 0.5.

    Origin: XOR is the customary first test of NEAT. The blog post "Neural Networks - Part 3" mentions it as
    its author's earlier exercise. Playing it as an episode is ours.
    """

    bits = 2
    outputs: ClassVar = ["a xor b"]

    def scripted(self, observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """The truth table."""
        return abs(observations[:, :1] - observations[:, 1:])
