"""Three ranges of seeds that never overlap. All lie below 2**31, which some envs require."""

import numpy as np

from evoarena import limits
from evoarena.errors import UserError

_TRAINING = range(0, 2**30)
_VALIDATION = range(2**30, 2**30 + 2**29)
_TEST = range(2**30 + 2**29, 2**31)


def _stretch(within: range, count: int, *key: int) -> np.ndarray:
    start = int(np.random.SeedSequence([within.start, *key]).generate_state(1)[0])
    return within.start + (start + np.arange(count)) % len(within)


def for_training(run_seed: int, generation: int, count: int, fixed: int = 0) -> np.ndarray:
    """New for each generation, but for the first `fixed`, which every generation plays."""
    seeds = _stretch(_TRAINING, count, run_seed, generation + 1)
    if fixed:
        seeds[:fixed] = _stretch(_TRAINING, min(fixed, count), run_seed, 0)
    return seeds


def for_validation(run_seed: int, count: int, second_look: int = 0) -> np.ndarray:
    """The same throughout a run, so that champions are compared on equal terms."""
    return _stretch(_VALIDATION, count, run_seed, second_look)


def for_testing(count: int, seed: int = 0) -> np.ndarray:
    """The same for all runs, so that their scores can be compared."""
    if seed < 0:
        raise UserError(f"seed must be a whole number from 0, not {seed}.")
    return _stretch(_TEST, limits.checked_count("episodes", count, limits.EPISODES), seed)
