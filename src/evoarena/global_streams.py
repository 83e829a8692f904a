"""Python's and NumPy's global random streams, which other people's code draws from."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

_lock = threading.RLock()


@contextmanager
def borrowed() -> Iterator[None]:
    """One thread at a time may seed them, and nobody else notices."""
    with _lock:
        python_state, numpy_state = random.getstate(), np.random.get_state()
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def seed(number: int) -> None:
    random.seed(number)
    np.random.seed(number % 2**32)
