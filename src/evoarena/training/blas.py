"""Keeps BLAS on one thread during runs: its idle threads spin, and its sums depend on their number."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

_lock = threading.Lock()
_limit = ExitStack()
_runs = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the last run to end lifts it."""
    global _runs
    with _lock:
        _runs += 1
        if _runs == 1:
            _limit.enter_context(threadpool_limits(1, "blas"))
    try:
        yield
    finally:
        with _lock:
            _runs -= 1
            if _runs == 0:
                _limit.close()
