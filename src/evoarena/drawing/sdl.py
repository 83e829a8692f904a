"""Starting SDL, which pygame and many envs' `render` do, without a false alarm."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_NAME = "XDG_RUNTIME_DIR"


@contextmanager
def quiet_start() -> Iterator[None]:
    """SDL looks for Wayland, whose library prints "error: ..." on any server where this variable is unset."""
    unset = _NAME not in os.environ
    os.environ.setdefault(_NAME, os.devnull)
    try:
        yield
    finally:
        if unset:
            del os.environ[_NAME]
