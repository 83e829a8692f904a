"""A hash table of integers for the NEAT kernels. It probes as CPython's `set` does, and so has its order."""

from typing import cast

import numpy as np
from numba.extending import register_jitable

from evoarena.kernels.compiling import Function

EMPTY = -(2**63)
SMALLEST_MASK = 7
_LINEAR_PROBES = 9
_PERTURB_SHIFT = 5
_UNSIGNED = 2 ** (64 - _PERTURB_SHIFT) - 1  # clears the sign bits that the shift brings in


def routine(function: Function) -> Function:
    """Mark compiled code that is too big to inline, and allocates nothing: it counts no references."""
    return cast(Function, register_jitable(error_model="numpy", _nrt=False, no_cfunc_wrapper=True)(function))


@routine
def mask_above(count: int) -> int:
    """One less than the size of the smallest table that has more than `count` places."""
    mask = SMALLEST_MASK
    while mask < count:
        mask = 2 * mask + 1
    return mask


@routine
def place_of(table: np.ndarray, mask: int, key: int) -> int:
    """Where `key` is in `table[:mask + 1]`, or the empty place where it belongs. One must be empty."""
    perturb = -2 if key == -1 else key  # Python's hash of an int
    start = perturb & mask
    while True:
        last = start + _LINEAR_PROBES if start + _LINEAR_PROBES <= mask else start
        place = start
        while place <= last:
            found = table[np.uint64(place)]
            if (found == key) | (found == EMPTY):
                return place
            place += 1
        perturb = (perturb >> _PERTURB_SHIFT) & _UNSIGNED
        start = (5 * start + 1 + perturb) & mask
